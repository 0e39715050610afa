package query

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestScannerCutsAtSemicolons(t *testing.T) {
	script := "\uFEFFa ';' \"'\";; -- b;\r\n /*/ ; */ é /* ; */ -- ;\n; c;\n.help x; y\n-d"
	want := []string{
		`1:1 "a ';' \"'\";" true`, `2:11 "é /* ; */ -- ;\n;" true`, `3:3 "c;" true`, `4:1 ".help x; y\n" true`, `5:1 "-d" false`,
	}
	var got []string
	for s := NewScanner(iotest.OneByteReader(strings.NewReader(script))); s.Scan(); {
		got = append(got, fmt.Sprintf("%v %q %v", s.Source().Start, s.Source().Text, s.Source().Complete))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestCarriageReturnEndsALine(t *testing.T) {
	var got []string
	for source := range Split("-- a;\rb -- c;\r;\r.d\r\ne;") {
		got = append(got, fmt.Sprintf("%v %q", source.Start, source.Text))
	}
	if want := []string{`2:1 "b -- c;\r;"`, `4:1 ".d\r"`, `5:1 "e;"`}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestScannerDropsAStatementCutByAnError(t *testing.T) {
	broken := errors.New("broken")
	s := NewScanner(io.MultiReader(strings.NewReader("CHECK; DELETE r(?a, ?b)"), iotest.ErrReader(broken)))
	if !s.Scan() || s.Err() != nil {
		t.Fatalf("the first statement waited for more input: %v", s.Err())
	}
	if s.Scan() || !errors.Is(s.Err(), broken) {
		t.Errorf("got %q and %v", s.Source().Text, s.Err())
	}
}

func TestLocate(t *testing.T) {
	source := Source{Start: Position{Line: 4, Column: 10}}
	if line, column := source.Locate(1, 3); line != 4 || column != 12 {
		t.Errorf("first line: got %d:%d", line, column)
	}
	if line, column := source.Locate(2, 3); line != 5 || column != 3 {
		t.Errorf("second line: got %d:%d", line, column)
	}
}
