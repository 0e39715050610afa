package query

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

func FuzzParse(f *testing.F) {
	for _, test := range slices.Concat(trees, mistakes) {
		f.Add(strings.ReplaceAll(test[0], "‸", ""))
	}
	for _, test := range readings {
		f.Add("FIND x WHERE " + test[0])
	}
	f.Fuzz(func(t *testing.T, text string) {
		if expected := Expect(text); !strings.HasSuffix(text, expected.Partial) {
			t.Errorf("the word being written is %q", expected.Partial)
		}
		if got := Highlight(text, func(_ Class, token string) string { return token }); got != text {
			t.Errorf("highlighting changed the text to %q", got)
		}
		sources := slices.Collect(Split(text))
		parsed, err := Parse(text)
		if err != nil {
			fault, ok := errors.AsType[*Error](err)
			if !ok || fault.Pos.Line < 1 || fault.Pos.Offset > len(text) || fault.Message == "" || strings.HasSuffix(fault.Message, "wanted something else") {
				t.Fatalf("poor error: %#v", err)
			}
			return
		}
		if len(sources) != 1 || sources[0].Start != parsed.Position() {
			t.Fatalf("one statement at %v was split into %+v", parsed.Position(), sources)
		}
		mustParse(t, sources[0].Text)
		if find, ok := parsed.(*Find); ok {
			printsBack(t, find.Where)
		}
	})
}

func printsBack(t *testing.T, where []Condition) {
	printed := join(where, ", ", Condition.String)
	again := mustParse(t, "DELETE NODE a WHERE "+printed).(*DeleteNode).Where
	if got := join(again, ", ", Condition.String); got != printed {
		t.Errorf("%s came back as %s", printed, got)
	}
}

func FuzzQuote(f *testing.F) {
	for _, name := range []string{"a", "a b", "_", ":a", "a:", "and", `"`, "a--b", "?x", "$1", "-1", "+1", ".5", "/film/genre", "a:'b'", "\u0338"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		if name == "" || !utf8.ValidString(name) || !norm.NFC.IsNormalString(name) {
			t.Skip("not a name that can be stored")
		}
		edge := mustParse(t, "WHY "+QuoteName(name)+"("+QuoteNode(name)+", b)").(*Why).Edge
		if edge.Path.Relation != name || edge.Source.Text != name || edge.Source.Kind != Literal || edge.Source.Untyped {
			t.Errorf("%q came back as %v", name, edge)
		}
	})
}
