package engine_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/models/metrics"
)

// world is a complete graph, of which a database gets a part.
type world struct {
	random *rand.Rand
	isTrue map[string]bool
	stored strings.Builder
}

func newWorld() *world {
	return &world{random: rand.New(rand.NewPCG(1, 2)), isTrue: map[string]bool{}}
}

// add makes an edge true, and stores it with some chance.
func (w *world) add(chance float64, source, relation, targetType string, target int) {
	edge := fmt.Sprintf("%s\t%s\t%s:%d", source, relation, targetType, target)
	w.isTrue[edge] = true
	if w.random.Float64() < chance {
		fmt.Fprintln(&w.stored, edge)
	}
}

func (w *world) open(t *testing.T, options *engine.Options) *engine.DB {
	db := open(t, options)
	_, err := db.Load(t.Context(), strings.NewReader(w.stored.String()), "FORMAT tsv")
	must(t, err)
	return db
}

// verdict sums up the rows of a statement, which are a source, a target and a score.
type verdict struct {
	metrics.Reliability
	// sure counts the rows scored 0.9 or more, and sureAndWrong the false ones among them.
	sure, sureAndWrong int
}

func (w *world) judge(t *testing.T, db *engine.DB, relation, statement string) (v verdict) {
	t.Helper()
	rows, err := db.Query(t.Context(), statement)
	must(t, err)
	for rows.Next() {
		row := rows.Values()
		outcome := metrics.Outcome{Score: row[2].Float(), Right: w.isTrue[row[0].String()+"\t"+relation+"\t"+row[1].String()]}
		v.Add(outcome, 1)
		if outcome.Score >= 0.9 {
			v.sure++
			if !outcome.Right {
				v.sureAndWrong++
			}
		}
	}
	return v
}

// unevenWorld knows half its players well, and the others barely.
func unevenWorld() *world {
	w := newWorld()
	for i := range 1500 {
		player := fmt.Sprint("player:", i)
		known := []float64{0.95, 0.25}[w.random.IntN(2)]
		team := w.random.IntN(40)
		w.add(known, player, "team", "team", team)
		w.add(known, player, "league", "league", team/5)
		w.add(known, player, "stadium", "stadium", team)
	}
	return w
}

func TestScoresHoldWhereSomeNodesAreBarelyKnown(t *testing.T) {
	skipIfShort(t)
	w := unevenWorld()
	db := w.open(t, &engine.Options{Files: engine.Files{Dir: t.TempDir()}})
	const predict = "PREDICT league WITH (min_score = 0.1) LIMIT ALL"
	forward := w.judge(t, db, "league", predict)
	if forward.CalibrationError() > 0.08 || forward.sure < 200 || forward.sureAndWrong > 0 {
		t.Errorf("forwards the error is %.3f: %v", forward.CalibrationError(), forward)
	}
	backward := w.judge(t, db, "league", `FIND s, t, score WHERE t IS league, (RANK s WHERE league(s, t), NOT league(s, t)), score >= 0.1`)
	if backward.CalibrationError() > 0.15 || backward.sure < 50 {
		t.Errorf("backwards the error is %.3f: %v", backward.CalibrationError(), backward)
	}
	run(t, db, "EXPORT MODEL auto_pra_league TO 'm.kgm'; IMPORT MODEL m FROM 'm.kgm'")
	if imported := w.judge(t, db, "league", "PREDICT league USING m WITH (min_score = 0.9) LIMIT ALL"); imported.sure != forward.sure {
		t.Errorf("the imported model is sure of %d edges, and the first of %d", imported.sure, forward.sure)
	}
	if given := w.judge(t, db, "league", "PREDICT league WITH (missing = 0.01, min_score = 0.9)"); given.sure > 0 {
		t.Errorf("%d edges are sure, although the relation is said to be all but complete", given.sure)
	}
}

// In each case the rule is always right for the sources that have an answer.
func TestAnOptionalAttributeIsNotTakenForALostOne(t *testing.T) {
	skipIfShort(t)
	const known = 0.9
	for name, describe := range map[string]func(w *world, person string, site int){
		"another attribute is better covered": func(w *world, person string, site int) {
			w.add(known, person, "worksAt", "site", site)
			if w.random.IntN(2) == 0 {
				w.add(known, person, "parksAt", "site", site)
				w.add(0.6, person, "drives", "make", w.random.IntN(9))
			}
		},
		"few have it": func(w *world, person string, site int) {
			w.add(known, person, "visits", "site", site)
			w.add(known, person, "visits", "site", site+30)
			if w.random.IntN(8) == 0 {
				w.add(known, person, "parksAt", "site", site)
			}
		},
		"it is a flag": func(w *world, person string, site int) {
			w.add(known, person, "visits", "site", site)
			w.add(known, person, "visits", "site", site+30)
			if w.random.IntN(2) == 0 {
				w.add(known, person, "parksAt", "site", 99)
				w.add(0.6, person, "drives", "make", w.random.IntN(9))
			}
		},
		"the others are exempt": func(w *world, person string, site int) {
			w.add(0.4, person, "livesNear", "site", site)
			if w.random.Float64() < 0.6 {
				w.add(known, person, "parksAt", "site", site)
			} else {
				w.add(1, person, "cyclesTo", "site", site)
			}
		},
	} {
		w := newWorld()
		for i := range 1500 {
			describe(w, fmt.Sprint("person:", i), w.random.IntN(30))
		}
		v := w.judge(t, w.open(t, nil), "parksAt", "PREDICT parksAt WITH (min_score = 0.3) LIMIT ALL")
		for _, bin := range v.Reliability {
			if bin.Right < bin.Expected/2-3 {
				t.Errorf("where %s: %v", name, v)
			}
		}
	}
}

// Both ends of plate look obligatory, but few plates have another edge to be asked by.
func TestAnAttributeMayHaveTooFewExamplesAtOneEnd(t *testing.T) {
	w := newWorld()
	for i := range 400 {
		car := fmt.Sprint("car:", i)
		w.add(0.8, car, "plate", "plate", i)
		w.add(0.8, car, "make", "make", i%7)
		if i < 30 {
			w.add(1, car, "seenWith", "plate", i)
		}
	}
	v := w.judge(t, w.open(t, nil), "plate", "PREDICT plate WITH (min_score = 0.5) LIMIT ALL")
	if v.sureAndWrong > 0 || v.Reliability == (metrics.Reliability{}) {
		t.Errorf("got %v", v)
	}
}
