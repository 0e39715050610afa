package engine_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

func TestClassifyYeastFromATenthOfItsLabels(t *testing.T) {
	db := open(t, &engine.Options{Files: engine.Files{Dir: dataFolder(t)}})
	run(t, db, `LOAD 'yeast/links.tsv' INTO interacts(protein, protein) SYMMETRIC; LOAD 'yeast/papers.jsonl.gz' AS paper;
		LOAD 'yeast/categories.tsv' INTO category(protein, category)`)
	var unlabelled []string
	for i, protein := range run(t, db, "FIND p WHERE category(p, _) ORDER BY p") {
		if i%10 > 0 {
			unlabelled = append(unlabelled, protein)
		}
	}
	hidden := run(t, db, "FIND p, c WHERE category(p, c), p IN ($1)", unlabelled)
	run(t, db, "DELETE category(?p, ?c) WHERE category(?p, ?c), ?p IN ($1)", unlabelled)
	right := 0
	for _, row := range run(t, db, "CLASSIFY protein BY category WITH (top = 15) LIMIT $1", len(hidden)) {
		if slices.Contains(hidden, row[:strings.LastIndexByte(row, '\t')]) {
			right++
		}
	}
	if f1 := float64(right) / float64(len(hidden)); f1 < 0.6 {
		t.Errorf("F1 is %.3f", f1)
	}
}
