package main

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"gonum.org/v1/gonum/stat"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/models/metrics"
)

// classes labels a tenth of the yeast proteins and classifies the rest, from
// links and papers. F1 takes the best-scored pairs at the true density.
func (s suite) classes() ([][]string, error) {
	const seeds = 10
	d := open("")
	d.query("LOAD $1 INTO category(protein, category)", s.file("yeast", "categories.tsv"))
	labels := d.edges()
	d.query("LOAD $1 INTO interacts(protein, protein) SYMMETRIC", s.file("yeast", "links.tsv"))
	d.query("LOAD $1 AS paper", s.file("yeast", "papers.jsonl.gz"))
	rows := [][]string{{"CLASSIFY", "F1", "worst", "best", "calibration error", "time"}}
	for _, using := range []string{"", "USING RWR", "USING PRA"} {
		var scores []float64
		var times []time.Duration
		var seen metrics.Reliability
		for seed := range uint64(seeds) {
			hidden := d.keepATenth(labels, seed)
			start := time.Now()
			outcomes := d.classify(using, hidden)
			times = append(times, time.Since(start))
			scores = append(scores, metrics.Top(outcomes, len(hidden), len(hidden)).F1())
			for _, o := range outcomes {
				seen.Add(o, 1)
			}
		}
		rows = append(rows, []string{
			cmp.Or(using, "default"), decimal(stat.Mean(scores, nil)), decimal(slices.Min(scores)), decimal(slices.Max(scores)),
			decimal(seen.CalibrationError()), harness.Format(harness.Middle(times)),
		})
	}
	return rows, d.close()
}

// keepATenth stores the labels of a random tenth of the proteins, and returns the others.
func (d *database) keepATenth(labels []edge, seed uint64) (hidden map[edge]bool) {
	var proteins []string
	for _, e := range labels {
		proteins = append(proteins, e[0])
	}
	proteins = slices.Compact(proteins)
	rand.New(rand.NewPCG(seed, 1)).Shuffle(len(proteins), func(i, j int) { proteins[i], proteins[j] = proteins[j], proteins[i] })
	hidden = map[edge]bool{}
	kept := slices.DeleteFunc(slices.Clone(labels), func(e edge) bool {
		if slices.Contains(proteins[len(proteins)/10:], e[0]) {
			hidden[e] = true
		}
		return hidden[e]
	})
	d.query("DELETE category(?p, ?c) WHERE category(?p, ?c)")
	d.load(kept)
	return hidden
}

func (d *database) classify(using string, hidden map[edge]bool) (outcomes []metrics.Outcome) {
	for _, row := range d.query(fmt.Sprintf("CLASSIFY protein BY category %s WITH (top = 100)", using)) {
		outcomes = append(outcomes, metrics.Outcome{Score: row[2].Float(), Right: hidden[edge{row[0].String(), "category", row[1].String()}]})
	}
	return outcomes
}
