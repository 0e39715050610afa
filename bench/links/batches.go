package main

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// A batch asks a model about many inputs, with one statement or with one for each.
type batch struct {
	work   string
	inputs [][]any
	// together reads the inputs from the file $1. Its rows are those of apart, each after its inputs.
	together, apart string
}

// batches compares the two ways to ask, on the hypernyms of WN18RR, which has enough sources.
func (s suite) batches() ([][]string, error) {
	const relation = "_hypernym"
	d := open(filepath.Join(s.scratch, "together.kgdb"))
	d.query("LOAD $1", s.file("wn18rr", "train.tsv.gz"))
	d.query("CREATE MODEL m USING PRA FOR " + query.QuoteName(relation))
	edges := d.query("FIND s, min(?t) WHERE $1(s, ?t) ORDER BY s", relation)
	// A copy keeps the separate statements from using the graph that a batch has cached.
	copied := filepath.Join(s.scratch, "apart.kgdb")
	if d.query("BACKUP TO $1", copied); d.err != nil {
		return nil, d.close()
	}
	other := open(copied)
	var sources [][]any
	for _, e := range evenly(edges, 10_000) {
		sources = append(sources, []any{e[0].String()})
	}
	score := func(work string, pairs [][]any) batch {
		return batch{work, pairs,
			fmt.Sprintf("FIND s, t, score, known, why WHERE (READ $1 WITH (header = false)) AS (s, t), (SCORE %s(s, t) USING m)", relation),
			fmt.Sprintf("SCORE %s($1, $2) USING m", relation)}
	}
	var ratios []harness.Ratio
	for _, b := range []batch{
		score("SCORE of 20,000 pairs, 2 for each source", candidates(edges, 10_000, 2)),
		score("SCORE of 20,000 pairs, 50 for each source", candidates(edges, 400, 50)),
		{"a RANK for each of 10,000 sources", sources,
			fmt.Sprintf("FIND s, t, score, known, why WHERE (READ $1 WITH (header = false)) AS (s), (RANK t WHERE %s(s, t) USING m LIMIT 10)", relation),
			fmt.Sprintf("RANK t WHERE %s($1, t) USING m LIMIT 10", relation)},
	} {
		together, apart := b.time(d, other, filepath.Join(s.scratch, "inputs.tsv"))
		ratios = append(ratios, harness.Compare(b.work, "separate statements", together, apart, 2))
	}
	return harness.RatioRows(ratios), errors.Join(d.close(), other.close())
}

// candidates pairs some sources with a stored target each, and with other targets drawn uniformly from the edges.
func candidates(edges [][]engine.Value, sources, perSource int) (pairs [][]any) {
	random := rand.New(rand.NewPCG(1, 0))
	for _, e := range evenly(edges, sources) {
		targets := []string{e[1].String()}
		for len(targets) < perSource {
			if target := edges[random.IntN(len(edges))][1].String(); !slices.Contains(targets, target) {
				targets = append(targets, target)
			}
		}
		for _, target := range targets {
			pairs = append(pairs, []any{e[0].String(), target})
		}
	}
	return pairs
}

// time returns the median times of the two ways, and fails unless they give the same rows.
func (b batch) time(d, other *database, file string) (together, apart time.Duration) {
	const rounds = 3
	if d.err == nil {
		d.err = os.WriteFile(file, []byte(strings.Join(lines(b.inputs), "\n")), 0o600)
	}
	var joined [][]engine.Value
	separate := make([][][]engine.Value, len(b.inputs))
	times, err := harness.Alternate(rounds, func() error {
		joined = d.query(b.together, file)
		return d.err
	}, func() error {
		for i, input := range b.inputs {
			separate[i] = other.query(b.apart, input...)
		}
		return other.err
	})
	if err != nil {
		return 0, 0
	}
	var want []string
	for i, input := range lines(b.inputs) {
		for _, row := range lines(separate[i]) {
			want = append(want, input+"\t"+row)
		}
	}
	if !slices.Equal(slices.Sorted(slices.Values(lines(joined))), slices.Sorted(slices.Values(want))) {
		d.err = fmt.Errorf("the answers differ for %s", b.work)
	}
	return times[0], times[1]
}

// lines prints rows as TSV.
func lines[Cell any](rows [][]Cell) (texts []string) {
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = fmt.Sprint(cell)
		}
		texts = append(texts, strings.Join(cells, "\t"))
	}
	return texts
}
