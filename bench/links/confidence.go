package main

import (
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/query"
)

// confidence counts the predictions scored 0.9 or more for NELL's test relations,
// each by its automatic model. NELL is far from complete, so a prediction is checked
// only if the split has an answer for its source.
func (s suite) confidence() ([][]string, error) {
	held, err := readEdges(s.file(nell, s.split+".tsv.gz"))
	if err != nil {
		return nil, err
	}
	answers := map[[2]string][]string{}
	for _, e := range held {
		question := [2]string{e[0], query.QuoteName(e[1])}
		answers[question] = append(answers[question], e[2])
	}
	d := open("")
	d.query("LOAD $1", s.file(nell, "train.tsv.gz"))
	rows := [][]string{{"relation", "scored 0.9 or more", "checked", "right"}}
	for _, relation := range quotedRelations(held) {
		predictions := d.query(fmt.Sprintf("PREDICT %s WITH (min_score = 0.9, %s) LIMIT ALL", relation, s.with))
		var checked, right int
		for _, row := range predictions {
			if known, ok := answers[[2]string{row[0].String(), relation}]; ok {
				checked++
				if slices.Contains(known, row[1].String()) {
					right++
				}
			}
		}
		rows = append(rows, []string{relation, fmt.Sprint(len(predictions)), fmt.Sprint(checked), fmt.Sprint(right)})
	}
	return rows, d.close()
}
