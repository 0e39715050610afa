package engine_test

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

// The few names and types of these tests collide all the time.
var (
	collidingNames = []string{"Emma", "Anne", "7", "b:Emma"}
	collidingTypes = []string{"", "a", "b", "text"}
)

// twins is two databases that have the same relation r. Only the second has
// another relation, whose nodes have the same names under any type or none.
type twins struct {
	*testing.T
	*rand.Rand
	alone, crowded *engine.DB
}

// No insert into one relation changes what a statement about another means. It
// may decide whether a name that matches nothing is an error, and whether a
// write is refused as ambiguous, but never which edges are found or changed.
func TestOtherRelationsDoNotChangeWhatANameMeans(t *testing.T) {
	skipIfShort(t)
	declarations := []string{"r", "r", "r(a, b)", "r(_, b)", "r(a, text)", "r(a, a) SYMMETRIC"}
	for seed := range 60 {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &twins{T: t, Rand: rand.New(rand.NewPCG(uint64(seed), 13))}
			for _, db := range []**engine.DB{&w.alone, &w.crowded} {
				var err error
				if *db, err = engine.Open("", nil); err != nil {
					t.Fatal(err)
				}
				defer (*db).Close()
				w.mustRun(*db, "CREATE RELATION "+declarations[seed%len(declarations)])
			}
			answered := 0
			for range 80 {
				if w.IntN(6) == 0 {
					w.mustRun(w.crowded, fmt.Sprintf("INSERT other(%s, %s)", w.exactNode(), w.exactNode()))
				}
				w.write()
				answered += w.read()
			}
			if answered == 0 {
				t.Error("no query had an answer")
			}
		})
	}
}

func (w *twins) pick(among ...string) string { return among[w.IntN(len(among))] }

// exactNode returns a literal that means one node wherever it stands.
func (w *twins) exactNode() string {
	return w.pick(collidingTypes...) + ":" + w.pick(collidingNames[:3]...)
}

// statement fills in a template's places with literals and parameters, most of them without a type.
func (w *twins) statement(template string) (text string, args []any) {
	for text = template; strings.Contains(text, "#"); {
		name := w.pick(collidingNames...)
		term := "'" + name + "'"
		switch w.IntN(5) {
		case 0:
			term = w.exactNode()
		case 1, 2:
			args = append(args, name)
			term = fmt.Sprint("$", len(args))
		}
		text = strings.Replace(text, "#", term, 1)
	}
	return text, args
}

func (w *twins) run(db *engine.DB, text string, args ...any) (rows []string, err error) {
	result, err := db.Query(w.Context(), text, args...)
	if err != nil {
		return nil, err
	}
	defer result.Close()
	for result.Next() {
		rows = append(rows, fmt.Sprint(result.Values()))
	}
	slices.Sort(rows)
	return rows, result.Err()
}

func (w *twins) mustRun(db *engine.DB, text string) []string {
	w.Helper()
	rows, err := w.run(db, text)
	if err != nil {
		w.Fatalf("%s: %v", text, err)
	}
	return rows
}

func isAboutNames(err error) bool {
	return errors.Is(err, engine.ErrNotFound) || errors.Is(err, engine.ErrAmbiguous) || errors.Is(err, engine.ErrInvalid)
}

const allOfR = "FIND s, t WHERE r(s, t)"

// edges lists r with each pair of a symmetric relation both ways, so that ids make no difference.
func (w *twins) edges(db *engine.DB) []string { return w.mustRun(db, allOfR) }

func (w *twins) write() {
	template := w.pick("INSERT r(#, #)", "INSERT r(#, #)", "INSERT r(#, #)", "SET r(#, #)", "DELETE r(#, #)", "DELETE r(_, #)",
		"DELETE r(?s, ?t) WHERE r(?s, ?t), ?s = #")
	text, args := w.statement(template)
	before := w.edges(w.crowded)
	_, refusal := w.run(w.crowded, text, args...)
	if refusal != nil && (!isAboutNames(refusal) || !slices.Equal(w.edges(w.crowded), before)) {
		w.Fatalf("%s %v: %v", text, args, refusal)
	}
	if refusal != nil && !strings.HasPrefix(text, "DELETE") {
		return
	}
	_, err := w.run(w.alone, text, args...)
	if err != nil && !strings.HasPrefix(text, "DELETE") {
		w.catchUp()
		return
	}
	if got, want := w.edges(w.crowded), w.edges(w.alone); !slices.Equal(got, want) {
		w.Fatalf("%s %v on %v\ngives  %v (%v)\nalone: %v (%v)", text, args, before, got, refusal, want, err)
	}
	if err == nil && refusal == nil && strings.HasPrefix(text, "INSERT") {
		w.findsWhatItStored(strings.TrimPrefix(text, "INSERT "), args)
	}
}

// catchUp copies r after a write that was ambiguous only in the database that has nothing else.
func (w *twins) catchUp() {
	w.mustRun(w.alone, "DELETE r(_, _)")
	exact := func(node string) string {
		if !strings.Contains(node, ":") {
			return ":" + node
		}
		return "'" + node + "'"
	}
	edges := map[string]bool{}
	for _, row := range w.edges(w.crowded) {
		source, target, _ := strings.Cut(strings.Trim(row, "[]"), " ")
		edges["r("+exact(source)+", "+exact(target)+")"] = true
	}
	w.mustRun(w.alone, "INSERT "+strings.Join(slices.Sorted(maps.Keys(edges)), ", "))
}

// findsWhatItStored checks that a read means by a name what the write before it meant.
func (w *twins) findsWhatItStored(atom string, args []any) {
	rows, err := w.run(w.crowded, "FIND count(*) WHERE "+atom, args...)
	if !errors.Is(err, engine.ErrAmbiguous) && !slices.Equal(rows, []string{"[1]"}) {
		w.Fatalf("after INSERT %s %v, FIND gives %v (%v) in %v", atom, args, rows, err, w.edges(w.crowded))
	}
}

// read returns 1 if its query had an answer.
func (w *twins) read() int {
	text, args := w.statement(w.pick("FIND t WHERE r(#, t)", "FIND s WHERE r(s, #)", "FIND s WHERE r(s, ?t), ?t = #",
		"FIND s WHERE r(s, ?t), ?t IN (#)", "FIND t WHERE r+(#, t)", "FIND t WHERE (r|^r)(#, t)", "FIND s WHERE r(s, _), NOT r(s, #)"))
	want, wantErr := w.run(w.alone, text, args...)
	got, gotErr := w.run(w.crowded, text, args...)
	for _, err := range []error{wantErr, gotErr} {
		if err != nil && (!isAboutNames(err) || strings.Contains(text, "$") && (wantErr == nil || gotErr == nil)) {
			w.Fatalf("%s %v: %v, and alone %v", text, args, gotErr, wantErr)
		}
	}
	// A literal that is an error in one database may name a node without such edges in the other.
	if strings.Contains(text, "NOT") && (wantErr != nil || gotErr != nil) {
		return 0
	}
	if !slices.Equal(got, want) {
		w.Fatalf("%s %v on %v\ngives  %v (%v)\nalone: %v (%v)", text, args, w.edges(w.alone), got, gotErr, want, wantErr)
	}
	return min(len(got), 1)
}
