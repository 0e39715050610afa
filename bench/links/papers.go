package main

import (
	"fmt"
	"log"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// task is one of the recommendation tasks of Lao and Cohen (ECML 2010).
type task struct{ name, relation, from string }

func tasks() []task {
	return []task{
		{"references", "cites", "title_word, year"},
		{"venues", "venue", "title_word"},
		{"experts", "author", "title_word"},
	}
}

// variant is a method with its options.
type variant struct{ name, method, with string }

const plainPRA = "independent = false, biases = false, constants = false"

// papers compares the walk with restart, PRA and its two extensions.
func (s suite) papers() ([][]string, error) {
	variants := []variant{
		{"RWR, untrained", "RWR", "trained = false"},
		{"RWR", "RWR", "trained = true"},
		{"PRA", "PRA", plainPRA},
		{"+independent", "PRA", "biases = false, constants = false"},
		{"+biases", "PRA", "independent = false, constants = false"},
		{"both", "PRA", "constants = false"},
		{"default", "PRA", "constants = true"},
	}
	return s.compare(variants, func(r, _ outcome) string { return decimal(r.meanPrecision) })
}

// strategies compares the fast walks of Lao and Cohen (KDD 2010) with exact ones,
// at one depth for all.
func (s suite) strategies() ([][]string, error) {
	var variants []variant
	for _, walk := range []string{"exact", "fingerprint", "particle", "fixed", "beam"} {
		variants = append(variants, variant{walk, "PRA", plainPRA + ", depth = 3, walk = " + walk})
	}
	return s.compare(variants, func(r, exact outcome) string {
		return fmt.Sprintf("%s (%+.1f%%) in %s (%.1fx)", decimal(r.meanPrecision), 100*(r.meanPrecision/exact.meanPrecision-1),
			harness.Format(r.ranking), exact.ranking.Seconds()/r.ranking.Seconds())
	})
}

type outcome struct {
	meanPrecision float64
	ranking       time.Duration
}

// compare has a row for each variant and a column for each task. A cell may
// refer to the first variant's outcome.
func (s suite) compare(variants []variant, cell func(r, first outcome) string) ([][]string, error) {
	edges, err := readEdges(s.file("aan", "graph.tsv.gz"))
	if err != nil {
		return nil, err
	}
	rows := [][]string{{"MAP"}}
	for _, v := range variants {
		rows = append(rows, []string{v.name})
	}
	for _, t := range tasks() {
		outcomes, err := s.runTask(t, edges, variants)
		if err != nil {
			return nil, err
		}
		rows[0] = append(rows[0], t.name)
		for i, r := range outcomes {
			rows[i+1] = append(rows[i+1], cell(r, outcomes[0]))
		}
	}
	return rows, nil
}

func (s suite) runTask(t task, edges []edge, variants []variant) (outcomes []outcome, err error) {
	train, test := splitByYear(edges, t.relation)
	testFile := filepath.Join(s.scratch, "test.tsv")
	if err := os.WriteFile(testFile, []byte(tsv(test)), 0o600); err != nil {
		return nil, err
	}
	d := open("")
	d.load(train)
	for _, v := range variants {
		d.query(fmt.Sprintf("CREATE OR REPLACE MODEL m USING %s FOR %s FROM (%s) WITH (time = year, %s)", v.method, t.relation, t.from, v.with))
		start := time.Now()
		if rows := d.query("EVALUATE m ON $1", testFile); rows != nil {
			outcomes = append(outcomes, outcome{rows[0][5].Float(), time.Since(start)})
			log.Printf("%s, %s: MAP %.3f", t.name, v.name, rows[0][5].Float())
		}
	}
	return outcomes, d.close()
}

// splitByYear tests on a sample of the papers of the last whole year, and drops
// later ones. It leaves out answers that no edge of the training graph names,
// such as a venue whose name holds that year.
func splitByYear(edges []edge, relation string) (train, test []edge) {
	const testYear, testPapers = "year:2010", 500
	years, named := map[string]string{}, map[string]bool{}
	var papers []string
	for _, e := range edges {
		if e[1] == "year" {
			years[e[0]] = e[2]
		}
		if e[2] == testYear {
			papers = append(papers, e[0])
		}
	}
	for _, e := range edges {
		if year := years[e[0]]; year == testYear && e[1] == relation {
			test = append(test, e)
		} else if year <= testYear {
			train, named[e[0]], named[e[2]] = append(train, e), true, true
		}
	}
	papers = evenly(papers, testPapers)
	return train, slices.DeleteFunc(test, func(e edge) bool { return !named[e[2]] || !slices.Contains(papers, e[0]) })
}
