package main

import (
	"fmt"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/query"
)

// recommend ranks a split forwards only, as recommenders are tested.
func (s suite) recommend() ([][]string, error) {
	binary, err := harness.BuildKgdb(s.scratch)
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"data", "NDCG@10", "recall@20", "time", "peak"}}
	for _, set := range s.ratings {
		quoted := func(split string) string { return query.QuoteNode(s.file(set, split+".tsv.gz")) }
		usage, err := harness.Kgdb(binary, filepath.Join(s.scratch, set+".kgdb"),
			"LOAD "+quoted("train"),
			"CREATE MODEL m USING PRA FOR * WITH ("+s.with+")",
			fmt.Sprintf("FIND ndcg10, recall20 WHERE (EVALUATE m ON %s WITH (direction = forward, known = (%s, %s))), ?relation = 'all'",
				quoted(s.split), quoted("valid"), quoted("test")))
		if err != nil {
			return nil, err
		}
		row := []string{set}
		for _, cell := range strings.Fields(usage.Stdout)[2:] {
			figure, err := strconv.ParseFloat(cell, 64)
			if err != nil {
				return nil, err
			}
			row = append(row, decimal(figure))
		}
		rows = append(rows, append(row, harness.Format(usage.Wall), harness.Bytes(usage.Peak).String()))
	}
	return rows, nil
}
