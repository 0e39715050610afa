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

func TestSurePredictionsOnNELLAreManyAndRight(t *testing.T) {
	db := open(t, &engine.Options{Files: engine.Files{Dir: dataFolder(t)}})
	run(t, db, "LOAD 'nell-995/train.tsv.gz'")
	if score := numbersIn(t, db, 0, "SCORE teamplaysinleague(knicks, nba)")[0]; score < 0.8 {
		t.Errorf("the Knicks play in the NBA at %.2f", score)
	}
	run(t, db, "INSERT PREDICT athleteplaysinleague WITH (min_score = 0.9) INTO sure; LOAD 'nell-995/valid.tsv.gz'")
	stored := len(run(t, db, "FIND s, t WHERE sure(s, t)"))
	checked := len(run(t, db, "FIND s, t WHERE sure(s, t), athleteplaysinleague(s, _)"))
	right := len(run(t, db, "FIND s, t WHERE sure(s, t), athleteplaysinleague(s, t)"))
	if stored < 100 || checked < 10 || right < checked*9/10 {
		t.Errorf("%d edges are stored, and %d of the %d that can be checked are right", stored, right, checked)
	}
}
