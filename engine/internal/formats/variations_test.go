package formats

import (
	"fmt"
	"strings"
	"testing"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/words"
)

const (
	cleanTable = "Brontë\tWrote\tJane Eyre\t0.5\nNA\tnull\t007\t1\n1e5\tIsA\t12345678901234567890\t2.25\n"
	cleanEdges = "Brontë|Wrote|Jane Eyre|0.5\nNA|null|007|1\n1e5|IsA|12345678901234567890|2.25\n"
)

func replacing(pairs ...string) func(string) string { return strings.NewReplacer(pairs...).Replace }

func inUTF16(order unicode.Endianness) func(string) string {
	return func(text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
}

// anyFile lists the changes that leave the meaning of every format alone.
var anyFile = map[string]func(string) string{
	"none":             func(s string) string { return s },
	"mark":             func(s string) string { return rows.ByteOrderMark + s },
	"marks of joining": replacing("\n", "\n"+rows.ByteOrderMark),
	"UTF-16LE":         inUTF16(unicode.LittleEndian),
	"UTF-16BE":         inUTF16(unicode.BigEndian),
	"CRLF":             replacing("\n", "\r\n"),
	"CR":               replacing("\n", "\r"),
	"no last newline":  func(s string) string { return strings.TrimSuffix(s, "\n") },
	"trailing spaces":  replacing("\n", "  \n"),
	"blank end":        func(s string) string { return s + "\n \n" },
	"decomposed":       norm.NFD.String,
	"gzip":             gzipped,
	"gzip in members":  func(s string) string { return gzipped(s[:9]) + gzipped(s[9:]) },
	"zstd":             zstdOf,
}

func TestEveryFormatUnderOrdinaryChanges(t *testing.T) {
	paper := records(Records{Lists: []string{"author"}, Words: words.Rules{Stop: words.English()}})
	const paperEdges = "p1|author|Brontë|1\np1|author|Bell|1\np1|text|The moor, the Moor|1\np1|word|moor|2\n"
	for _, c := range []struct {
		testFile
		want string
	}{
		{testFile{name: "a.tsv", text: cleanTable}, cleanEdges},
		{testFile{name: "A.CSV.GZ", text: strings.ReplaceAll(cleanTable, "\t", ",")}, cleanEdges},
		{testFile{name: "a.jsonl", text: `{"head":"Brontë","Predicate":"Wrote","tail":"Jane\u0020Eyre","weight":0.5}
["NA","null","007"]
{"target":12345678901234567890,"source":1e5,"relation":"IsA","probability":"2.25"}
`}, cleanEdges},
		{testFile{name: "a.nt", text: "# notes\n<a:s> <a:p> \"Brontë\"@en-GB .\n<a:s> <a:p> <a:o> .\n"}, "a:s|a:p|\"Brontë\"@en-gb|1\na:s|a:p|a:o|1\n"},
		{testFile{name: "a.csv", text: "concept:writer:brontë\tgeneralizations\tconcept:writer\t7\t0.5\t\"open\nconcept:a:b\tconcept:r\t1,2\t7\t1\t\n"},
			"writer:brontë|IsA|category:writer|0.5\na:b|r|1,2|1\n"},
		{testFile{name: "a.csv", text: "ID,author,text\np1,Brontë; Bell,\"The moor, the Moor\"\n", options: paper}, paperEdges},
		{testFile{name: "a.jsonl", text: `{"author":["Brontë","Bell",null],"text":"The moor, the Moor","x":"","id":"p1"}` + "\n{\"id\":2}\n", options: paper}, paperEdges},
		{testFile{name: "a.txt", text: "Brontë\n\nof Haworth\n", options: Options{Format: Lines, Records: paper.Records}},
			"a.txt:1|text|Brontë|1\na.txt:1|word|brontë|1\na.txt:3|text|of Haworth|1\na.txt:3|word|haworth|1\n"},
	} {
		for name, change := range anyFile {
			t.Run(c.name+"/"+name, func(t *testing.T) {
				changed := c.testFile
				changed.text = change(c.text)
				changed.want(t, c.want)
			})
		}
	}
}

func TestTablesUnderOrdinaryChanges(t *testing.T) {
	headed := func(header string) func(string) string { return func(s string) string { return header + s } }
	for name, change := range map[string]func(string) string{
		"blank and empty rows": func(s string) string { return "\n\t\t\n" + strings.ReplaceAll(s, "\n", "\n\n\t \t\t\n") },
		"trailing separator":   replacing("\n", "\t\n"),
		"spaces":               replacing("\t", "  \t "),
		"semicolons":           replacing("\t", ";"),
		"decimal commas":       replacing("\t", ";", ".", ","),
		"header":               headed("HEAD\tRelation\ttail\tProbability\n"),
		"title":                headed("Facts, as exported\n\nMarch\t2024\nsubject\tpredicate\tobject\tweight\n"),
		"repeated header": func(s string) string {
			return "entity\trelation\tvalue\tweight\n" + s + "entity\trelation\tvalue\tweight\n"
		},
		"other order and columns": func(string) string {
			return "weight\tsource\tobject\tsubject\trelation\n0.5\tweb\tJane Eyre\tBrontë\tWrote\n\tweb\t007\tNA\tnull\n2.25\t\t12345678901234567890\t1e5\tIsA\n"
		},
	} {
		t.Run(name, func(t *testing.T) {
			text := change(cleanTable)
			testFile{name: "a.tsv", text: text}.want(t, cleanEdges)
			testFile{name: "a.csv", text: text}.want(t, cleanEdges)
			testFile{name: "a.csv", text: strings.ReplaceAll(text, "\t", ",")}.want(t, cleanEdges)
		})
	}
}

func TestQuotesMatterInCSVAndWhereTabsShowThem(t *testing.T) {
	quoted := table(layout.Options{Quoted: layout.On})
	testFile{name: "a.csv", text: "\"a, b\" , \"r\",\"say \"\"hi\"\"\r\nagain\"\r\n5\" disk,r,x\"y\n", options: quoted}.
		want(t, "a, b|r|say \"hi\"\nagain|1\n5\" disk|r|x\"y|1\n")
	const allQuoted = "\"a\"\t\"r\"\t\"b\"\n"
	testFile{name: "a.tsv", text: allQuoted}.want(t, "a|r|b|1\n")
	testFile{name: "a.tsv", text: allQuoted, options: Options{Format: TSV}}.want(t, "\"a\"|\"r\"|\"b\"|1\n")
	testFile{name: "a.tsv", text: "a\tr\t\"b\"\nc\tr\t\"d\n"}.want(t, "a|r|\"b\"|1\nc|r|\"d|1\n")
}

func TestOptions(t *testing.T) {
	const edge = "a|r|é|1\n"
	testFile{name: "a.tsv", text: "x\ty\tz\na\tr\té\n", options: table(layout.Options{Header: layout.On})}.want(t, edge)
	testFile{name: "a.tsv", text: "source\trelation\ttarget\n", options: table(layout.Options{Header: layout.Off})}.want(t, "source|relation|target|1\n")
	testFile{name: "a.tsv", text: "x\ty\tz\n\nx\na\tr\té\n", options: Options{Skip: 3}}.want(t, edge)
	testFile{name: "a.dat", text: "a|r|é\n", options: table(layout.Options{Delimiter: '|'})}.want(t, edge)
	testFile{name: "a.tsv", text: "a\tr\t\xe9\n", options: Options{Encoding: charmap.Windows1252}}.want(t, edge)
	testFile{name: "a.tsv", text: "a\tr\té\t1\nb\tr\tc\t0.9\nb\tr\td\t0\n", options: Options{MinWeight: 1}}.want(t, edge)
	testFile{name: "a.csv", text: "Target;Source\né;a\n", options: pairs()}.want(t, edge)
	testFile{name: "a.csv", text: "a;b;0,5\n", options: pairs()}.want(t, "a|r|b|0.5\n")
	testFile{name: "a.jsonl", text: `["a","é"]`, options: pairs()}.want(t, edge)
	testFile{name: "a.tsv", options: records(Records{})}.want(t, "")
}

func TestNELL(t *testing.T) {
	const header = "Entity\tRelation\tValue\tIteration of Candidacy\tCandidate Probability\tSource\n"
	report := testFile{name: "a.csv", text: header +
		"candidate:concept:city:st_ives\tcandidate:concept:near\tconcept:city:a:b\t[1, 2]\t[0.5, NaN, 0.75]\t" + strings.Repeat("x", 200_000) + "\n" +
		"concept:city:a\tconcept:url\thttp://a.example/b\t1\t0.9\t\xff\n" +
		"concept:city:a\tconcept:url\tconcept:city:c\t1\tNaN\t\n",
	}.want(t, "city:st_ives|near|city:a:b|0.75\ncity:a|url|http://a.example/b|0.9\n")
	if report.Rows != 3 || report.Skipped != 1 {
		t.Errorf("got %+v, want the row of NaN skipped", report)
	}
	testFile{name: "a.tsv", text: "concept_city_st__ives\tconcept:at\t50.2,-5.4\n"}.want(t, "city:st__ives|at|50.2,-5.4|1\n")
	for _, text := range []string{
		"probability,object,predicate,subject\n0.5,concept:b:c,concept:r,concept:a:b\n",
		"concept:a:b;concept:r;concept:b:c;12;0,5;x\n",
		"\"concept:a:b\"\t\"concept:r\"\t\"concept:b:c\"\t\"0.5\"\n",
	} {
		testFile{name: "a.csv", text: text}.want(t, "a:b|r|b:c|0.5\n")
	}
	testFile{name: "a.tsv", text: "concept_a_b\tconcept:r\tc\n", options: Options{Format: TSV}}.want(t, "concept_a_b|concept:r|c|1\n")
	testFile{name: "ontology.csv", text: "Entity\tRelation\tValue\nconcept:city\tmemberofsets\tconcept:rtwcategory\nconcept:city\tgeneralizations\tconcept:place\nconcept:city\tvisible\ttrue\n"}.
		want(t, "category:city|memberofsets|category:rtwcategory|1\ncategory:city|IsA|category:place|1\ncategory:city|visible|true|1\n")
	testFile{name: "a.tsv", text: "Entity\tRelation\tValue\nconcept_car_x\tgeneralization\tb\n"}.want(t, "concept_car_x|generalization|b|1\n")
}

func TestBlankNodesBelongToTheirFile(t *testing.T) {
	blank := func(name, text string) string {
		edges, _, err := testFile{name: name, text: text, chunkBytes: 8}.read(t.Context())
		if err != nil || string(edges[0].Source) != string(edges[1].Target) {
			t.Fatalf("got the error %v and\n%swant one node for one label", err, describe(edges))
		}
		return string(edges[0].Source)
	}
	const text = "_:b <a:p> \"1\" .\n<a:s> <a:p> _:b .\n"
	first := blank("a.nt", text)
	if first != blank("a.nt.gz", gzipped(strings.ReplaceAll(text, "\n", "\r\n"))) {
		t.Error("one file gave two nodes")
	}
	if first == blank("b.nt", text) || first == blank("a.nt", strings.ReplaceAll(text, "1", "2")) {
		t.Error("two files gave one node")
	}
}

func TestWordsAreCountedInEachRecordAlone(t *testing.T) {
	var line, want strings.Builder
	for i := range 500 {
		fmt.Fprintf(&line, "w%d ", i)
		fmt.Fprintf(&want, "1|word|w%d|2\n", i)
	}
	text := strings.TrimSpace(line.String())
	options := records(Records{Text: []string{"a", "b"}})
	testFile{name: "a.tsv", text: "id\ta\tb\n1\t" + text + "\t" + text + "\n2\tw7\t\n", options: options}.
		want(t, "1|a|"+text+"|1\n"+want.String()+"1|b|"+text+"|1\n2|a|w7|1\n2|word|w7|1\n")
}
