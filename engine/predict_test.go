package engine_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// loadRandomEdges stores edges of two relations that mean nothing.
func loadRandomEdges(t *testing.T, db *engine.DB, nodes, edges int) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for i := range edges {
		fmt.Fprintf(&rows, "n%d\tr%d\tn%d\n", random.IntN(nodes), i%2, random.IntN(nodes))
	}
	_, err := db.Load(t.Context(), strings.NewReader(rows.String()), "FORMAT tsv")
	must(t, err)
}

// numbersIn returns one column of a statement's rows.
func numbersIn(t *testing.T, db *engine.DB, column int, text string) (numbers []float64) {
	t.Helper()
	rows, err := db.Query(t.Context(), text)
	must(t, err)
	for rows.Next() {
		numbers = append(numbers, rows.Values()[column].Float())
	}
	return numbers
}

// A held-out edge that leaked into training or scoring would lift the first
// figure, and a stored edge that vouched for itself the second.
func TestRandomEdgesScoreAtChance(t *testing.T) {
	skipIfShort(t)
	const nodes = 200
	db := open(t, nil)
	loadRandomEdges(t, db, nodes, 1600)
	chance := (math.Log(nodes) + 0.577) / nodes
	for _, method := range []string{"PRA WITH (effort = 0.1", "RWR WITH (trained = false, restart = 0.7"} {
		name, with, _ := strings.Cut(method, " ")
		if mrr := numbersIn(t, db, 2, fmt.Sprintf("EVALUATE %s FOR r0 %s, holdout = 0.3)", name, with))[0]; mrr > 1.6*chance || mrr < chance/2 {
			t.Errorf("%s has MRR %.4f where chance is %.4f", name, mrr, chance)
		}
		if scores := numbersIn(t, db, 2, "AUDIT r0 USING "+method+") LIMIT ALL"); scores[len(scores)/2] > 0.03 {
			t.Errorf("%s gives the median stored edge %.4f", name, scores[len(scores)/2])
		}
	}
}

func TestWhyAgreesWithRank(t *testing.T) {
	db := open(t, nil)
	loadDemo(t, db)
	for _, who := range []string{"Charlotte", "Dickens"} {
		score := numbersIn(t, db, 1, fmt.Sprintf("RANK t WHERE IsA(%s, t), t = writer", who))[0]
		rows, err := db.Query(t.Context(), fmt.Sprintf("WHY IsA(%s, writer)", who))
		must(t, err)
		sum := 0.0
		for rows.Next() {
			sum += rows.Values()[1].Float()
			if example := rows.Values()[2].String(); example != "" && len(run(t, db, "FIND ?r WHERE ?r(Dickens, writer), "+example)) == 0 {
				t.Errorf("the example %s is not stored", example)
			}
		}
		var shown, raw float64
		_, err = fmt.Sscanf(rows.Result().Summary, "score %g, from a raw score of %g", &shown, &raw)
		if must(t, err); math.Abs(shown-score) > 0.001 || math.Abs(raw-sum) > 0.01 {
			t.Errorf("RANK gives %s %v and the terms add up to %v, but WHY says: %s", who, score, sum, rows.Result().Summary)
		}
	}
}

func TestRulesReadDifferently(t *testing.T) {
	db := open(t, nil)
	loadDemo(t, db)
	seen := map[string]bool{}
	for _, row := range run(t, db, "SHOW PATHS FOR IsA") {
		rule, _, _ := strings.Cut(row, "\t")
		if seen[rule] {
			t.Errorf("%s is listed twice", rule)
		}
		seen[rule] = true
	}
}

// A model that learned the test edges remembers their targets as popular.
func TestDeletedTestEdgesDoNotFlatterAModel(t *testing.T) {
	skipIfShort(t)
	dir := t.TempDir()
	var train, test strings.Builder
	for i := range 200 {
		fmt.Fprintf(&train, "n%d\tr\tc%d\nn%d\tnear\tc%d\n", i, i%20, i, (i+7)%20)
	}
	for i := range 15 {
		fmt.Fprintf(&test, "n%d\tr\tstar\n", 20*(i%10)+i/10)
	}
	train.WriteString("star\tnear\tsky\n")
	must(t, os.WriteFile(filepath.Join(dir, "train.tsv"), []byte(train.String()), 0o600))
	must(t, os.WriteFile(filepath.Join(dir, "test.tsv"), []byte(test.String()), 0o600))
	db := open(t, &engine.Options{Files: engine.Files{Dir: dir}})
	run(t, db, `LOAD 'train.tsv'; LOAD 'test.tsv';
		CREATE MODEL seen USING PRA FOR r; CREATE MODEL pinned USING PRA FOR r WITH (refresh = manual, stale_after = 0);
		CREATE MODEL refreshed USING BLOCKLDA FOR r FROM (near) WITH (topics = 4, sweeps = 5);
		DELETE r(?n, star) WHERE r(?n, star); CREATE MODEL unseen USING PRA FOR r;
		REFRESH MODEL refreshed; CREATE MODEL cold USING BLOCKLDA FOR r FROM (near) WITH (topics = 4, sweeps = 5)`)
	before := run(t, db, "SHOW MODELS")
	for model, honest := range map[string]string{"seen": "unseen", "pinned": "unseen", "refreshed": "cold"} {
		wantRows(t, run(t, db, "EVALUATE "+model+" ON 'test.tsv'"), run(t, db, "EVALUATE "+honest+" ON 'test.tsv'")...)
	}
	wantRows(t, run(t, db, "SHOW MODELS"), before...)
}

func TestPredictOfAllRelationsMergesTheirLists(t *testing.T) {
	const limit = 25
	db := open(t, nil)
	loadDemo(t, db)
	run(t, db, "CREATE MODEL m USING PRA FOR IsA, Wrote, category WITH (effort = 0.1)")
	var want []float64
	for _, relation := range []string{"IsA", "Wrote", "category"} {
		want = append(want, numbersIn(t, db, 2, fmt.Sprintf("PREDICT %s USING m LIMIT %d", relation, limit))...)
	}
	slices.Sort(want)
	slices.Reverse(want)
	if got := numbersIn(t, db, 2, fmt.Sprintf("PREDICT * USING m LIMIT %d OFFSET 5", limit-5)); !slices.Equal(got, want[5:limit]) {
		t.Errorf("got the scores %v, want %v", got, want[5:limit])
	}
}

// Either edge of a pair would give the other away, to EVALUATE and to calibration.
func TestRandomPairsListedBothWaysScoreAtChance(t *testing.T) {
	skipIfShort(t)
	const nodes = 200
	random := rand.New(rand.NewPCG(1, 2))
	var rows strings.Builder
	for range 800 {
		fmt.Fprintf(&rows, "n%d\tlink\tn%d\nn%[2]d\tlink\tn%[1]d\n", random.IntN(nodes), random.IntN(nodes))
	}
	db := open(t, nil)
	_, err := db.Load(t.Context(), strings.NewReader(rows.String()), "FORMAT tsv")
	must(t, err)
	chance := (math.Log(nodes) + 0.577) / nodes
	for _, method := range []string{"PRA FOR link WITH (effort = 0.1,", "RWR FOR link WITH (trained = false,"} {
		if mrr := numbersIn(t, db, 2, "EVALUATE "+method+" holdout = 0.3)")[0]; mrr > 2*chance {
			t.Errorf("%s) has MRR %.3f where chance is %.3f", method, mrr, chance)
		}
	}
	if scores := numbersIn(t, db, 2, "PREDICT link WITH (effort = 0.1)"); scores[0] > 0.2 {
		t.Errorf("a random pair scores %.3f", scores[0])
	}
}

func TestTheDefaultEffortClassifiesAsNoOptionDoes(t *testing.T) {
	db := open(t, nil)
	loadDemo(t, db)
	const classify = "CLASSIFY protein BY category"
	wantRows(t, run(t, db, classify+" WITH (effort = 1)"), run(t, db, classify)...)
	wantRows(t, modelNames(t, db))
}
