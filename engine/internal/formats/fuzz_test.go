package formats

import (
	"errors"
	"fmt"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
)

// fuzzReader checks that a file gives sound edges or a worded error, and the
// same however it is cut into chunks.
func fuzzReader(f *testing.F, name string, options Options, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed, uint8(5), true)
		f.Add(gzipped(seed), uint8(1), false)
	}
	f.Fuzz(func(t *testing.T, text string, chunkBytes uint8, skipErrors bool) {
		whole := testFile{name: name, text: text, options: options}
		whole.options.SkipErrors = skipErrors
		cut := whole
		cut.chunkBytes = 1 + int(chunkBytes)
		if a, b := outcome(t, whole), outcome(t, cut); a != b {
			t.Fatalf("whole:\n%s\nin chunks:\n%s", a, b)
		}
	})
}

func outcome(t *testing.T, f testFile) string {
	edges, report, err := f.read(t.Context())
	if _, worded := errors.AsType[*value.Error](err); worded {
		return err.Error()
	} else if err != nil {
		t.Fatalf("the error %v has no place", err)
	}
	lines := make([]int, len(edges))
	for i, e := range edges {
		for _, text := range [][]byte{e.Source, e.Relation, e.Target} {
			if len(text) == 0 || !utf8.Valid(text) || string(norm.NFC.Bytes(text)) != string(text) || !(e.Weight > 0) {
				t.Fatalf("unsound edge %q", describe(edges[i:i+1]))
			}
		}
		lines[i] = e.line
	}
	return fmt.Sprint(describe(edges), lines, report.Rows, report.Skipped, report.Declarations)
}

func FuzzTSV(f *testing.F) {
	fuzzReader(f, "a.tsv", Options{}, cleanTable, "Title\nhead\trelation\ttail\na\tb\tc\r\n\t\t\nshort\n", zstdOf(cleanTable), "\xff\xfea\x00\t\x00")
}

func FuzzCSV(f *testing.F) {
	fuzzReader(f, "a.csv", Options{}, "a,\"b\"\"\n\" , c,1\n\"open,b,c\nd,e,\"f\"\n", "a;b;c;0,5\n")
}

func FuzzPairs(f *testing.F) {
	fuzzReader(f, "a.csv", pairs(), "source,target\na,b\n", "a;b;0,5")
}

func FuzzNELL(f *testing.F) {
	fuzzReader(f, "a.csv", Options{Format: NELL}, "concept:a:b\tcandidate:concept:r\tconcept:c\t[1]\t[0.5, NaN]\tx\n", "concept_a_b\tgeneralizations\t1,2\n")
}

func FuzzJSONLines(f *testing.F) {
	fuzzReader(f, "a.jsonl", Options{}, `{"declare":"r","symmetric":true}`+"\n"+`{"source":"e\u0301","relation":"r","target":1,"weight":2,"x":{}}`+"\n[1,2,3]\n[[]]")
}

func FuzzJSONRecords(f *testing.F) {
	fuzzReader(f, "a.jsonl", records(Records{Words: words.Rules{Stop: words.English()}}), `{"id":1,"text":"It's a Moor","by":["a",true,null]}`+"\n{\"x\":{}}\n{\"y\":1}")
}

func FuzzTableRecords(f *testing.F) {
	fuzzReader(f, "a.csv", records(Records{Lists: []string{"by"}}), "Title\nid,by,text\n1,a;b,\"x\ny\"\n2\n", "by;year\na;1\n")
}

func FuzzLines(f *testing.F) {
	fuzzReader(f, "a.txt", Options{Format: Lines, Records: Records{Words: words.Rules{Stop: words.English()}}}, "The Brontës’ moor.\n\n// 漢字 e.g. EF-1\n\xff")
}

func FuzzNQuads(f *testing.F) {
	fuzzReader(f, "a.nq", Options{}, "_:a <a:p> \"x\\n\\u00e9\"^^<a:\\u0074> <a:g> . # c\n<urn:kgdb:a%20b><a:p>\"y\"@en-GB.\n<a:s> <a:p> _:a.b .\n<a")
}

func FuzzTurtle(f *testing.F) {
	fuzzReader(f, "a.ttl", Options{}, "@prefix : <a:/b/> . BASE <../c>\n:s a :o, [ :p (1 2.0 -3e4 true) ] ; <p> \"\"\"x\ny\"\"\"@en-GB, 'z\\u00e9'^^:t\\- . # c\n_:_1 :p [] .")
}

func FuzzGraphML(f *testing.F) {
	fuzzReader(f, "a.graphml", Options{}, `<graphml><key id="w" for="edge" attr.name="weight"><default>2</default></key>`+
		`<graph edgedefault="undirected"><node id="a"><graph/></node><edge source="a" target="b"><data key="w">3</data></edge></graph></graphml>`)
}

func FuzzJSONDocument(f *testing.F) {
	fuzzReader(f, "a.json", pairs(), `[{"source":"a","target":"b","properties":{"x":[1]}},["c","d",2]]`, `{"directed":false,"nodes":[{"id":1}],"links":[{"source":1,"target":2}]}`)
}

func FuzzFrame(f *testing.F) {
	o := records(Records{Position: "at"})
	o.Format = Frame
	fuzzReader(f, "a", o, `["id","by"]`+"\n"+`[1,["a","b'",2]]`+"\n"+`["x",null]`, `["id","by"] [2,[]] [3,"['a', \"b\\n\"]"]`)
}

func FuzzSpaces(f *testing.F) {
	fuzzReader(f, "a.txt", pairs(), "# From To\n 1  2\n3 4 {'weight': 2}\n", "% sym x\n\"a\" \"b\"\n\"1\" \"c d\" e\n", "%%MatrixMarket\n2 2 1\n1 2\n")
}

func FuzzSIF(f *testing.F) { fuzzReader(f, "a.sif", Options{}, "a pp b c\nd\ne pp\n") }

func FuzzAdjList(f *testing.F) { fuzzReader(f, "a.adjlist", Options{}, "# c\na b c\nd\n") }
