package engine_test

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

const (
	everyEdge     = "FIND s, ?r, t, ?w WHERE ?r(s, t, ?w)"
	everyProperty = "FIND source, relation, target, properties WHERE ?r(?n, _), (DESCRIBE ?n)"
)

// awkwardText draws names that a format might mistake for its own syntax.
var awkwardText = rapid.OneOf(
	rapid.SampledFrom([]string{
		"source", "relation", "target", "weight", "declare", "concept:r", "concept_a_b", "007", "null", "a;b", "a,b", "text:x",
		`"x"@en`, `"x`, `"a"b"^^<a:b>`, "http://a/b", "urn:kgdb:a", "a b", "100%", `\u0041`, "#a", "\ufeffa", " a", "a\tb", "a\nb", "\u0303",
	}),
	rapid.StringN(1, 6, -1),
)

func drawGraph(t *rapid.T, db *engine.DB) {
	exec := func(text string, args ...any) {
		// A name may not fit a declaration, be ambiguous, or be no name at all.
		_, err := db.Exec(t.Context(), text, args...)
		if err != nil && !errors.Is(err, engine.ErrInvalid) && !errors.Is(err, engine.ErrAmbiguous) && !errors.Is(err, engine.ErrSyntax) {
			t.Fatalf("%s: %v", text, err)
		}
	}
	weights := rapid.Just(1.0)
	if rapid.Bool().Draw(t, "weighted") {
		weights = rapid.OneOf(weights, rapid.Float64Range(math.SmallestNonzeroFloat64, math.MaxFloat64))
	}
	for _, relation := range rapid.SliceOfN(awkwardText, 1, 3).Draw(t, "relations") {
		name := query.QuoteName(relation)
		if declaration := rapid.SampledFrom([]string{"", "", "", "(a, b)", "(a, a) SYMMETRIC", " SYMMETRIC", "(_, text) LABEL"}).Draw(t, "declaration"); declaration != "" {
			exec("CREATE RELATION " + name + declaration)
		}
		for range rapid.IntRange(0, 4).Draw(t, "edges") {
			exec("INSERT "+name+"($1, $2, $3)", awkwardText.Draw(t, "source"), awkwardText.Draw(t, "target"), weights.Draw(t, "weight"))
		}
		if rapid.IntRange(0, 3).Draw(t, "annotated") == 0 {
			property := query.QuoteName(awkwardText.Draw(t, "property"))
			exec("CREATE RELATION IF NOT EXISTS " + name)
			exec("INSERT "+name+"(?s, ?t, "+property+" = $1) WHERE "+name+"(?s, ?t)", awkwardText.Draw(t, "value"))
		}
	}
}

func contents(t *rapid.T, db *engine.DB, statements ...string) (all []string) {
	for _, statement := range statements {
		rows, err := db.Query(t.Context(), statement)
		if err != nil {
			t.Fatalf("%s: %v", statement, err)
		}
		for rows.Next() {
			all = append(all, fmt.Sprintf("%#v", rows.Values()))
		}
	}
	slices.Sort(all)
	return all
}

// JSON Lines holds any graph. The others hold its edges exactly, or refuse.
func TestExportThenLoadGivesTheSameGraph(t *testing.T) {
	skipIfShort(t)
	options := &engine.Options{Files: engine.Files{Dir: t.TempDir()}}
	temporary := func(t *rapid.T) *engine.DB {
		db, err := engine.Open("", options)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { _ = db.Close() })
		return db
	}
	rapid.Check(t, func(t *rapid.T) {
		original, copied := temporary(t), temporary(t)
		drawGraph(t, original)
		file := rapid.SampledFrom([]string{"g.jsonl", "g.jsonl.gz", "g.tsv", "g.nt"}).Draw(t, "file")
		with, compared, mayRefuse := "", []string{everyEdge, everyProperty, "SHOW RELATIONS"}, file == "g.tsv" || file == "g.nt"
		if mayRefuse {
			with, compared = ", drop = (declarations, properties)", compared[:1]
		}
		_, err := original.Exec(t.Context(), "EXPORT TO $1 WITH (overwrite = true"+with+")", file)
		if mayRefuse && errors.Is(err, engine.ErrInvalid) {
			return
		}
		if err == nil { // Names like NELL's would make nell of tsv.
			_, err = copied.Exec(t.Context(), "LOAD $1"+map[string]string{"g.tsv": " FORMAT tsv"}[file], file)
		}
		if got, want := contents(t, copied, compared...), contents(t, original, compared...); err != nil || !slices.Equal(got, want) {
			t.Fatalf("got %v and\n%s\nwant\n%s", err, got, want)
		}
	})
}
