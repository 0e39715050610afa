package main

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/query"
)

// calibration leaves a random tenth of each training split out, and checks
// against it every prediction scored 0.1 or more, for relations of all sizes.
func (s suite) calibration() ([][]string, error) {
	rows := [][]string{{"data", "predictions", "calibration error", "mean score", "share held out", "score: share held out", "PREDICT"}}
	for _, set := range s.sets {
		row, err := s.calibrationOf(set)
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

func (s suite) calibrationOf(set string) ([]string, error) {
	edges, err := readEdges(s.file(set, "train.tsv.gz"))
	if err != nil {
		return nil, err
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	held := map[edge]bool{}
	for _, e := range edges[:len(edges)/10] {
		held[e] = true
	}
	d := open("")
	d.load(edges[len(edges)/10:])
	var seen metrics.Reliability
	var times []time.Duration
	for _, relation := range evenly(d.relationsBySize(), s.relations) {
		d.query(fmt.Sprintf("CREATE OR REPLACE MODEL m USING PRA FOR %s WITH (%s)", query.QuoteName(relation), s.with))
		start := time.Now()
		rows := d.query(fmt.Sprintf("PREDICT %s USING m WITH (min_score = 0.1) LIMIT ALL", query.QuoteName(relation)))
		times = append(times, time.Since(start))
		for _, row := range rows {
			seen.Add(metrics.Outcome{Score: row[2].Float(), Right: held[edge{row[0].String(), relation, row[1].String()}]}, 1)
		}
	}
	if err := d.close(); err != nil {
		return nil, err
	}
	return append(append([]string{set}, summarise(seen)...), harness.Format(harness.Middle(times))), nil
}

// relationsBySize lists the relations with enough edges to learn from, largest first.
func (d *database) relationsBySize() (relations []string) {
	const fewest = 100
	for _, row := range d.query("FIND ?r, count(*) AS n WHERE ?r(_, _) ORDER BY n DESC, ?r") {
		if row[1].Int() >= fewest {
			relations = append(relations, row[0].String())
		}
	}
	return relations
}

func summarise(seen metrics.Reliability) []string {
	var total metrics.Bin
	var curve []string
	for _, bin := range seen {
		total = metrics.Bin{Count: total.Count + bin.Count, Expected: total.Expected + bin.Expected, Right: total.Right + bin.Right}
		if bin.Count > 0 {
			curve = append(curve, fmt.Sprintf("%.2f: %.2f", bin.Expected/bin.Count, bin.Right/bin.Count))
		}
	}
	return []string{
		fmt.Sprint(total.Count), decimal(seen.CalibrationError()),
		decimal(total.Expected / total.Count), decimal(total.Right / total.Count), strings.Join(curve, ", "),
	}
}
