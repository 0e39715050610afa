package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/query"
)

// nell is the data set on which FOIL and PRA are compared.
const nell = "nell-995"

// foil compares FOIL with PRA as Lao, Mitchell and Cohen (EMNLP 2011) do: each
// question gets its one best new answer, and those are ordered by score. The questions
// are the split's. An answer is right if the split has it, and an unanswered question
// is wrong.
func (s suite) foil() ([][]string, error) {
	held, err := readEdges(s.file(nell, s.split+".tsv.gz"))
	if err != nil {
		return nil, err
	}
	isRight, isAsked := map[edge]bool{}, map[[2]string]bool{}
	for _, e := range held {
		isRight[e] = true
		isAsked[[2]string{e[0], e[1]}] = true
	}
	relations := quotedRelations(held)
	d := open("")
	d.query("LOAD $1", s.file(nell, "train.tsv.gz"))
	rows := [][]string{{"", "rules", "answered", "p@10", "p@100", "p@1000"}}
	for _, v := range []variant{{"FOIL", "FOIL", "seed = 1"}, {"PRA, linear", "PRA", "features = linear"}, {"PRA", "PRA", "seed = 1"}} {
		d.query(fmt.Sprintf("CREATE OR REPLACE MODEL m USING %s FOR %s WITH (%s)", v.method, strings.Join(relations, ", "), v.with))
		var outcomes []bool
		for _, row := range d.query("PREDICT * USING m WITH (top = 1) LIMIT ALL") {
			if e := (edge{row[0].String(), row[3].String(), row[1].String()}); isAsked[[2]string{e[0], e[1]}] {
				outcomes = append(outcomes, isRight[e])
			}
		}
		row := []string{v.name, fmt.Sprintf("%.1f", d.meanRules(relations)), fmt.Sprintf("%d of %d", len(outcomes), len(isAsked))}
		rows = append(rows, append(row, precisionAt(10, outcomes), precisionAt(100, outcomes), precisionAt(1000, outcomes)))
	}
	return rows, d.close()
}

func quotedRelations(edges []edge) (relations []string) {
	for _, e := range edges {
		relations = append(relations, query.QuoteName(e[1]))
	}
	slices.Sort(relations)
	return slices.Compact(relations)
}

// meanRules is the mean number of rows that SHOW PATHS lists for the model m.
func (d *database) meanRules(relations []string) float64 {
	rules := 0
	for _, r := range relations {
		rules += len(d.query("SHOW PATHS FOR " + r + " USING m"))
	}
	return float64(rules) / float64(len(relations))
}

func precisionAt(k int, outcomes []bool) string {
	right := 0
	for _, isRight := range outcomes[:min(k, len(outcomes))] {
		if isRight {
			right++
		}
	}
	return decimal(float64(right) / float64(k))
}
