package repl

import (
	"io"
	"strings"
	"testing"
)

const labelled = `CREATE RELATION name(_, text) LABEL;
	INSERT P1(Q1, Q2), P1(Q1, Q3), name(Q1, 'Ada Lovelace'), name(P1, 'worked with'), name(Q3, Q3);
	INSERT "rdfs:label"(Q2, '"Karl"@de'), "rdfs:label"(Q2, '"Charles"@en-GB')`

func TestOnlyTablesShowLabels(t *testing.T) {
	for format, want := range map[string][]string{
		"table": {"Ada Lovelace (Q1)", "worked with (P1)", "Charles (Q2)", "│ Q3  "},
		"tsv":   {"Q1\tP1\tQ2\t", "Q1\tP1\tQ3\t"},
	} {
		var out strings.Builder
		s, err := Open(Config{Stdout: &out, Stderr: io.Discard, Format: format})
		must(t, err)
		must(t, s.RunText(t.Context(), "test", labelled+"; DESCRIBE Q1"))
		must(t, s.Close())
		for _, text := range want {
			if !strings.Contains(out.String(), text) {
				t.Errorf("the %s lacks %q:\n%s", format, text, &out)
			}
		}
	}
}

func TestLabelsAreCompletedOnlyInReads(t *testing.T) {
	c := &completer{ctx: t.Context(), session: open(t, labelled), screen: terminal(80)}
	for typed, want := range map[string]string{
		"FIND x WHERE P1(x, Char": "FIND x WHERE P1(x, Charles",
		"FIND x WHERE P1(Ada":     `FIND x WHERE P1("Ada Lovelace"`,
		"INSERT P1(Q1, Char":      "INSERT P1(Q1, Char",
	} {
		if got, _ := tab(c, typed); got != want {
			t.Errorf("%s gives %s, want %s", typed, got, want)
		}
	}
}
