package engine_test

import (
	"archive/zip"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ulikunitz/xz"

	"github.com/kgdb/kgdb/engine"
)

// bzippedEdge is a, r and b with tabs between them. The standard library cannot write bzip2.
const bzippedEdge = "425a6839314159265359fffabdc7000001c180003030001000200030cd00c1a1805c5dc914e14243ffeaf71c"

// inFolder writes files, given as names and texts in turn, and opens a database that may reach them.
func inFolder(t *testing.T, namesAndTexts ...string) (*engine.DB, string) {
	dir := t.TempDir()
	for file := range slices.Chunk(namesAndTexts, 2) {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(dir, file[0])), 0o700))
		must(t, os.WriteFile(filepath.Join(dir, file[0]), []byte(file[1]), 0o600))
	}
	return openAt(t, "", &engine.Options{Files: engine.Files{Dir: dir}}), dir
}

// edgesOf lists the graph as r(s t), with any weight but 1 after the target.
func edgesOf(t *testing.T, db *engine.DB) string {
	var edges []string
	for _, row := range run(t, db, "FIND ?r, s, t, ?w WHERE ?r(s, t, ?w) ORDER BY 1, 2, 3") {
		relation, rest, _ := strings.Cut(strings.TrimSuffix(row, "\t1"), "\t")
		edges = append(edges, relation+"("+strings.ReplaceAll(rest, "\t", " ")+")")
	}
	return strings.Join(edges, " ")
}

func zipOf(t *testing.T, namesAndTexts ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for file := range slices.Chunk(namesAndTexts, 2) {
		w, err := archive.Create(file[0])
		must(t, err)
		_, err = io.WriteString(w, file[1])
		must(t, err)
	}
	must(t, archive.Close())
	return out.String()
}

func numbered(format string, n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i+1)
	}
	return text.String()
}

func TestUsualLayoutsNeedNoOptions(t *testing.T) {
	skipIfShort(t)
	const ab, both = "r(a b)", "r(a b) r(b a)"
	const graphML = `<graphml><key id="0" for="edge" attr.name="weight"/><key id="1" for="edge" attr.name="label"><default>r</default></key>
		<key id="2" for="node" attr.name="age"/><graph edgedefault="undirected"><node id="a"><data key="2">7</data></node>
		<edge source="a" target="b"><data key="0">2</data></edge><edge source="b" target="c" directed="true"><data key="1">q</data></edge></graph></graphml>`
	for name, c := range map[string]struct{ file, text, clauses, want string }{
		"Neo4j":                  {"f.csv", "who:START_ID,:END_ID,:TYPE,since:int\na,b,r,1\n", "", ab},
		"Neo4j with id spaces":   {"f.csv", ":START_ID(Cook),:END_ID(Dish)\n1,1\n", "INTO r", "r(Cook:1 Dish:1)"},
		"Neo4j's nodes":          {"f.csv", "key:ID(Cook),age:int,:LABEL,x:IGNORE\n1,30,A;B,y\n", "AS cook", "age(cook:1 age:30) labels(cook:1 labels:A) labels(cook:1 labels:B)"},
		"Neptune's nodes":        {"f.csv", "~id,~label,age:int\n1,cook,30\n", "AS x", "age(x:1 age:30) label(x:1 label:cook)"},
		"Neptune's edges":        {"f.csv", "~id,~from,~to,~label,since:int\n9,a,b,r,1\n", "", ab},
		"TinkerPop":              {"f.graphml", strings.ReplaceAll(graphML, `"label"`, `"labelE"`), "", "q(b c) r(a b 2) r(b a 2)"},
		"SIF with a header":      {"f.sif", "source\tkind\ttarget\na\tr\tb\n", "", ab},
		"an oblong matrix":       {"f.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 5 1\n1 1\n", "INTO r", "r(left:1 right:1)"},
		"D3's nodes without ids": {"f.json", `{"nodes": [{"n": "a"}, {"n": "b"}], "links": []}`, "AS x", "n(x:0 n:a) n(x:1 n:b)"},
		"MovieLens":              {"f.dat", "1::Moss: a life, retold::A|B\n", "AS x WITH (columns = (id, n, g), fields = n)", "n(x:1 n:Moss: a life, retold)"},
		"a doubled delimiter":    {"f.txt", "a|1||b\n", "INTO r WITH (delimiter = '||')", "r(a|1 b)"},
		"numbers of one kind":    {"f.csv", "citing_id,cited_id\n1,2\n", "INTO r", "r(1 2)"},
		"KGX":                    {"f.tsv", "id\tsubject\tpredicate\tobject\trelation\n1\ta\tr\tb\tRO:1\n", "", ab},
		"an empty rival":         {"f.tsv", "source\trelation\ttarget\tpredicate\na\t\tb\tr\n", "", ab},
		"KGTK":                   {"f.tsv", "node1\tlabel\tnode2\tid\na\tr\tb\te1\n", "", ab},
		"nodes called node1":     {"f.tsv", "node1\tnode2\nnode2\tnode3\n", "INTO r", "r(node1 node2) r(node2 node3)"},
		"a column of types":      {"f.csv", "from,to,type\na,b,r\n", "", ab},
		"from and to":            {"f.csv", "subject,from,to,value\nlunch,a,b,9\n", "INTO r", ab},
		"the same in JSON":       {"f.jsonl", `{"subject":"lunch","from":"a","to":"b","value":9}`, "INTO r", ab},
		"Gephi":                  {"f.csv", "Source,Target,Type\na,b,Undirected\n", "INTO r", both},
		"Gephi, mixed":           {"f.csv", "Source,Target,Type\na,b,Undirected\nb,c,Directed\n", "INTO r", both + " r(b c)"},
		"Gephi, two types":       {"f.csv", "Source,Target,Type\na,b,Undirected\n", "INTO r(x, y)", "r(x:a y:b)"},
		"SNAP":                   {"f.txt", "# Directed graph: f\n# FromNodeId\tToNodeId\n1\t2\n", "INTO r", "r(1 2)"},
		"SNAP, undirected":       {"f.txt", "# Undirected graph: f\n# one\tother\n1\t2\n", "INTO r", "r(1 2) r(2 1)"},
		"many comments":          {"f.csv", numbered("# note %d\n", 2000) + "to,from\nb,a\n", "INTO r", ab},
		"KONECT":                 {"out.f", "% bip unweighted\n% 1 1 1\n1 1 \n", "INTO r", "r(left:1 right:1)"},
		"Matrix Market":          {"f.mtx", "%%MatrixMarket matrix coordinate pattern symmetric\n5 5 1\n2 1\n", "INTO r", "r(1 2) r(2 1)"},
		"networkx":               {"f.edgelist", "a b {'weight': 2.5, 'x': 1}\nb c {}\n", "INTO r", "r(a b 2.5) r(b c)"},
		"graphology's JSON":      {"f.json", `{"options": {"type": "undirected"}, "nodes": [{"key": "a"}], "edges": [{"source": "a", "target": "b"}]}`, "INTO r", both},
		"node-link JSON":         {"f.json", `{"directed": false, "nodes": [{"id": "a"}], "links": [{"source": "a", "target": "b"}]}`, "INTO r", both},
		"its nodes":              {"f.json", `{"nodes": [{"id": "a", "n": 1}], "links": []}`, "AS x", "n(x:a n:1)"},
		"a JSON array":           {"f.json", "[\n{\"head\": \"a\",\n\"rel\": \"r\", \"tail\": \"b\"}]", "", ab},
		"records on one line":    {"f.json", `[{"n": 1}, {"n": 2}]`, "AS x", "n(x:f.json:1 n:1) n(x:f.json:2 n:2)"},
		"pandas":                 {"f.csv", ",cook,dish\n0,a,b\n", "INTO r", ab},
		"pandas, no names":       {"f.csv", "0,1,2\na,r,b\n", "", ab},
		"R's write.csv":          {"f.csv", "\"\",\"x\",\"y\"\n\"1\",\"a\",\"b\"\n", "INTO r", ab},
		"R's write.table":        {"f.txt", "\"to\" \"from\"\n\"1\" \"b\" \"a\"\n", "INTO r", ab},
		"SIF":                    {"f.sif", "a r b c\nlone\n", "", "r(a b) r(a c)"},
		"an adjacency list":      {"f.adjlist", "# made today\na b c\nlone\n", "INTO r", "r(a b) r(a c)"},
		"RecBole":                {"f.kg", "head_id:token\trelation_id:token\ttail_id:token\na\tr\tb\n", "", ab},
		"followers":              {"f.csv", "user_id,follower_id\n1,2\n", "INTO r", "r(1 2)"},
		"GraphML":                {"f.graphml", graphML, "", "q(b c) r(a b 2) r(b a 2)"},
		"GraphML's nodes":        {"f.graphml", graphML, "AS x", "age(x:a age:7)"},
		"aligned columns":        {"f.txt", "  9   10\n 10  100\n", "INTO r", "r(9 10) r(10 100)"},
		"bars":                   {"f.csv", "a|r|b\n", "", ab},
		"CR and a last LF":       {"f.csv", "from,to\ra,b\rb,a\n", "INTO r", both},
		"a quoted cell in tabs":  {"f.tsv", "a\tr\t\"say \"\"b\"\"\"\n", "", `r(a say "b")`},
		"quotes under a comment": {"f.tsv", "# pairs\n\"a\"\t\"b\"\n", "INTO r", ab},
		"a hashtag":              {"f.tsv", "a\tr\tb\n#go\tr\tb\n", "", "r(#go b) " + ab},
		"types as names":         {"f.csv", "dish,note,cook\nb,x,a\n", "INTO r(cook, dish)", "r(cook:a dish:b)"},
		"ids and names":          {"f.csv", "id,name\na,year:1\n", "INTO r(_, text) LABEL", "r(a text:year:1)"},
		"a short record":         {"f.tsv", "id\tx\ty\n1\ta\n", "AS n", "x(n:1 x:a)"},
		"semicolons in lists":    {"f.csv", "id,by\n1,a;b;c\n2,a;a;b\n", "AS n WITH (lists = by)", "by(n:1 by:a) by(n:1 by:b) by(n:1 by:c) by(n:2 by:a 2) by(n:2 by:b)"},
		"Python's lists":         {"f.csv", "id,by\n1,\"['a, b', \"\"c's\"\"]\"\n2,d|e\n", "AS n WITH (lists = by, list_separator = '|')", "by(n:1 by:a, b) by(n:1 by:c's) by(n:2 by:d) by(n:2 by:e)"},
		"one literal":            {"f.nt", "<a:s> <a:p> \"x\" .\n<a:s> <a:p> \"x\"^^<http://www.w3.org/2001/XMLSchema#string> .\n", "", `a:p(a:s "x")`},
		"a frame":                {"f", "{\"kgdb_frame\":[\"id\",\"by\"]}\n[\"# 1\",[\"a\",2]]\n[2,null]\n", "AS n", "by(n:# 1 by:2) by(n:# 1 by:a)"},
		"numbered triples":       {"f.tsv", "1\t0\t2\n2\t0\t3\n", "", "0(1 2) 0(2 3)"},
		"numbers as targets":     {"f.tsv", "a\tname\tb\nc\tage\t3\n", "", "age(c 3) name(a b)"},
	} {
		t.Run(name, func(t *testing.T) {
			db, _ := inFolder(t, c.file, c.text)
			run(t, db, "LOAD '"+c.file+"' "+c.clauses)
			if got := edgesOf(t, db); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// Each file is refused, and the statement in the hint then loads it rightly.
func TestHintsArePromises(t *testing.T) {
	skipIfShort(t)
	const ab = "r(a b)"
	for name, c := range map[string]struct{ file, text, clauses, cause, want string }{
		"pairs":                {"r.csv", "a,b\n", "", "these are pairs", ab},
		"named pairs":          {"r.csv", "Source,Target,Weight\na,b,2\n", "", "these are pairs", "r(a b 2)"},
		"weighted pairs":       {"r.tsv", "a\tb\t0.5\nb\tc\t2\n", "", "these are pairs", "r(a b 0.5) r(b c 2)"},
		"pairs of numbers":     {"r.txt", "% asym\n1 2 1\n1 3 1\n", "", "these are pairs", "r(1 2) r(1 3)"},
		"pairs with times":     {"r.txt", "1 2 1 900\n1 3 1 901\n", "", "pairs with 2 more", "r(1 2) r(1 3)"},
		"attributes":           {"r.tsv", "a\tb\t{}\n", "", "these are pairs", ab},
		"an index":             {"r.csv", ",cook,dish\n0,a,b\n", "", "these are pairs", ab},
		"unknown names":        {"r.csv", "n,gene1,gene2\n5,a,b\n", "", "which are the source", ab},
		"two kinds of number":  {"r.csv", "cookId,dishId,stars,time\n1,1,5,9\n", "", "which are the source", "r(cook:1 dish:1)"},
		"the same with INTO":   {"f.csv", "cookId,dishId,stars,time\n1,1,5,9\n", "INTO r", "which are the source", "r(cook:1 dish:1)"},
		"the same as pairs":    {"r.csv", "cook_id,dish_id\n1,1\n", "", "these are pairs", "r(cook:1 dish:1)"},
		"the same, both":       {"f.csv", "cook_id,dish_id\n1,1\n", "INTO r", "would be one node", "r(cook:1 dish:1)"},
		"the same in RecBole":  {"r.inter", "cook_id:token\tdish_id:token\tstars:float\n1\t1\t5\n", "INTO r", "which are the source", "r(cook:1 dish:1)"},
		"users and items":      {"f.csv", "user,item\n1,1\n", "INTO r", "would be one node", "r(user:1 item:1)"},
		"a table with a key":   {"f.csv", "dishId,n,m\n1,a,b\n", "", "which are the source", "m(dish:1 m:b) n(dish:1 n:a)"},
		"an adjacency list":    {"r.txt", "1 2 3 4\n2 3\n3 1 4\n", "", "different numbers", "r(1 2) r(1 3) r(1 4) r(2 3) r(3 1) r(3 4)"},
		"Excel's text":         {"f.txt", "a\tr\t\"b, c\"\nd\tr\t\"e, f\"\n", "", "as a spreadsheet", "r(a b, c) r(d e, f)"},
		"a field as the file":  {"n.csv", "id,n,m\n1,1,\n", "", "which are the source", "n(n_row:1 n:1)"},
		"a doubtful header":    {"f.csv", "Cook,Dish\na,b\nc,d\n", "INTO r", "header or data", "r(a b) r(c d)"},
		"a count first":        {"f.txt", "2\n1 2 0\n3 4 0\n", "", "fewer cells", "0(1 2) 0(3 4)"},
		"the relation third":   {"f.tsv", "a\tb\tr\nb\tc\tr\n", "", "looks like nodes", "r(a b) r(b c)"},
		"a title":              {"r.csv", "Our pairs\n\na,b\nb,c\n", "", "fewer cells", "r(a b) r(b c)"},
		"data above a header":  {"f.csv", "x,y,z\nhead,relation,tail\na,r,b\n", "", "looks like a header", ab},
		"a header of two rows": {"f.csv", "Key,Details\nid,n\n1,a\n", "AS x", "and so does", "n(x:1 n:a)"},
		"two sources":          {"f.csv", "from,to,source,target\n1,2,a,b\n", "INTO r", "two columns could be", ab},
		"triples with INTO":    {"f.tsv", "a\tr\tb\n", "INTO q", "no numbers", ab},
		"relations with INTO":  {"f.csv", "head,rel,tail\na,r,b\n", "INTO q WITH (skip = 0)", "its own relations", ab},
		"a comment or a name":  {"f.csv", "# notes\na,r,b\n#a,r,c\n", "", "comment or data", ab},
		"stray quotes":         {"f.csv", "a,r,\"b\nc,r,d\"\n", "", "spans lines", `r(a "b) r(c d")`},
		"an empty end":         {"f.csv", "from,to\na,b\nc,\n", "INTO r", "is empty", ab},
		"a missing weight":     {"f.csv", "a,r,b,NA\n", "", "not a number", ab},
		"a null weight":        {"f.csv", "a,r,b,NULL\n", "", "not a number", ab},
		"signed weights":       {"f.csv", "a,b,-1\n", "INTO r", "not above 0", ab},
		"a bad row":            {"f.tsv", "a\tr\tb\nc\td\n", "", `in the row "c\td"`, ab},
		"Windows":              {"f.tsv", "a\tr\t\xe9\n", "", "not UTF-8", "r(a é)"},
		"records":              {"x.csv", "Id,Label\n1,a\n", "", "which are the source", "Label(x:1 Label:a)"},
		"no header":            {"f.tsv", "1\tsoup\tit is an onion\n2\tpie\tit is a pear\n", "AS x WITH (fields = (text))", "need names", "text(x:1 text:it is an onion) text(x:2 text:it is a pear) word(x:1 word:onion) word(x:2 word:pear)"},
		"a nested field":       {"f.jsonl", `{"id":1,"by":{"n":2},"n":3}`, "AS x", "holds an object", "n(x:1 n:3)"},
		"a relative IRI":       {"f.nq", "<a> <r> <b> .\n", "", "relative", "file:///r(file:///a file:///b)"},
		"Turtle by a bad name": {"f.nt", "<x:a> <x:r> <x:b>, <x:c> .\n", "", "full stop", "x:r(x:a x:b) x:r(x:a x:c)"},
		"an option too many":   {"f.nt", "<x:a> <x:r> <x:b> .\n", "WITH (header = true)", "does not apply", "x:r(x:a x:b)"},
	} {
		t.Run(name, func(t *testing.T) {
			db, _ := inFolder(t, c.file, c.text)
			followHint(t, db, "LOAD '"+c.file+"' "+c.clauses, c.cause)
			if got := edgesOf(t, db); got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}

// followHint checks that a statement is refused and stores nothing, and runs the one in its hint.
func followHint(t *testing.T, db *engine.DB, statement, cause string) {
	t.Helper()
	before := edgesOf(t, db)
	_, err := db.Exec(t.Context(), statement)
	refusal, ok := errors.AsType[*engine.Error](err)
	if !ok || !strings.Contains(refusal.Message, cause) || !strings.Contains(refusal.Hint, ": LOAD '") || edgesOf(t, db) != before {
		t.Fatalf("got %v, want %q and a statement", err, cause)
	}
	_, rest, _ := strings.Cut(refusal.Hint, "LOAD '")
	run(t, db, "LOAD '"+rest)
}

func TestFilesThatCannotBeLoaded(t *testing.T) {
	for name, c := range map[string]struct{ file, text, clauses, cause string }{
		"only bad rows":        {"f.jsonl", "1\n2\n", "WITH (on_error = skip)", "every row is bad"},
		"only null ends":       {"f.csv", "from,to\na,NA\n", "INTO r WITH (null = NA)", "both its ends"},
		"a matrix":             {"f.csv", ",a,b,c,d\na,0,1,0,0\nb,1,0,0,1\n", "INTO r", "matrix"},
		"a wide table":         {"f.gaf", "!note\nx\ta\ty\t\tb\tz\n", "INTO r", "6 cells"},
		"ratings as triples":   {"f.tsv", numbered("u%[1]d\tm%[1]d\t4\n", 30), "", "these are pairs"},
		"a misspelt column":    {"f.csv", "cook,dish\na,b\n", "INTO r WITH (source = cook, target = dosh)", "did you mean dish"},
		"no such column":       {"f.csv", "a,b\n", "INTO r WITH (source = 1, target = 3)", "no column 3"},
		"a misspelt key":       {"f.jsonl", `{"from":1,"to":2,"at":3}`, "INTO r WITH (properties = (ta))", `field "ta"`},
		"a late quoted cell":   {"f.tsv", numbered("a\tr\tb%d\n", 1000) + "a\tr\t\"\"\"x\"\"\"\n", "", "quoted as in CSV"},
		"a quote in a comment": {"f.csv", "a,r,b\n# see,\"x\nc,r,d\"\n", "WITH (comment = '#')", "runs on"},
		"RDF/XML":              {"f.xml", `<?xml version="1.0"?><rdf:RDF/>`, "", "rdfpipe -i xml"},
		"JSON-LD":              {"f.json", `{"@context": {}}`, "", "rdfpipe -i json-ld"},
		"an LFS pointer":       {"f.txt", "version https://git-lfs.example/spec/v1\noid sha256:0\nsize 1\n", "INTO r", "Git LFS"},
		"a web page":           {"f.parquet", "\n<!DOCTYPE html>\n<p>a, b</p>\n", "", "web page"},
		"GML in an archive":    {"f.zip", zipOf(t, "a/g.gml", "graph []"), "", "unzip 'f.zip' && python"},
		"an empty gzip":        {"f.tsv.gz", "", "", "cut off"},
		"an empty zstd":        {"f.tsv.zst", "", "", "cut off"},
		"a cut array":          {"f.json", `[["a","r","b"],["c"`, "", "cut off"},
		"a cut GraphML":        {"f.graphml", `<graphml><graph><edge source="a" target="b"/>`, "", "bad XML"},
		"a cut Turtle":         {"f.ttl", "<a> <r> <b> ;\n", "", "end of the file"},
		"deep Turtle":          {"f.ttl", "<a> <r> " + strings.Repeat("(", 100_000), "", "nested deeper"},
		"Parquet, not added":   {"f.parquet", "PAR1\x15", "", "engine/parquet"},
	} {
		db, _ := inFolder(t, c.file, c.text)
		if _, err := db.Exec(t.Context(), "LOAD '"+c.file+"' "+c.clauses); err == nil || !strings.Contains(err.Error(), c.cause) || edgesOf(t, db) != "" {
			t.Errorf("%s gave %v, want %q", name, err, c.cause)
		}
	}
}

func TestNodeFilesAndEdgeFilesJoin(t *testing.T) {
	const nodes, edges = "LOAD 'nodes.csv' AS x", "LOAD 'edges.csv' INTO r"
	for _, ids := range [][2]string{{"a", "b"}, {"GO:1", "GO:2"}, {"1", "2"}} {
		files := []string{"nodes.csv", "id,n\n" + ids[0] + ",p\n" + ids[1] + ",q\n", "edges.csv", "from,to\n" + ids[0] + "," + ids[1] + "\n"}
		want := fmt.Sprintf("n(x:%[1]s n:p) n(x:%[2]s n:q) r(x:%[1]s x:%[2]s)", ids[0], ids[1])
		nodesFirst, _ := inFolder(t, files...)
		if run(t, nodesFirst, nodes); ids[0] == "1" {
			followHint(t, nodesFirst, edges, "another thing with that number")
		} else {
			run(t, nodesFirst, edges)
		}
		edgesFirst, _ := inFolder(t, files...)
		run(t, edgesFirst, edges)
		followHint(t, edgesFirst, nodes, "would not join")
		for _, db := range []*engine.DB{nodesFirst, edgesFirst} {
			if run(t, db, nodes+";"+edges); edgesOf(t, db) != want {
				t.Errorf("got %s, want %s", edgesOf(t, db), want)
			}
		}
	}
}

func TestAQuadKeepsItsGraphAsAProperty(t *testing.T) {
	db, _ := inFolder(t, "f.nq", "<x:a> <x:r> <x:b> <x:g> .\n_:n <x:r> <x:c> <x:h> .\n<x:a> <x:r> <x:d> .\n")
	run(t, db, "LOAD 'f.nq'; LOAD 'f.nq' WITH (properties = (graph AS g))")
	got := run(t, db, "FIND t, g WHERE 'x:r'(_, t, g = g) ORDER BY t")
	if count := run(t, db, "FIND count(*) WHERE 'x:r'(?s, ?t)"); strings.Join(got, " ") != "x:b\tx:g x:c\tx:h" || count[0] != "3" {
		t.Errorf("got %q among %s edges", got, count)
	}
}

func TestRecordsWithoutIdsFromTwoStreamsStayApart(t *testing.T) {
	db := open(t, nil)
	for _, text := range []string{`{"n":"a"}`, `{"n":"b"}`, `{"n":"a"}`, `{"n":"b"}`} {
		_, err := db.Load(t.Context(), strings.NewReader(text), "AS x")
		must(t, err)
	}
	if got := edgesOf(t, db); got != "n(x:stdin:1 n:a) n(x:stdin:1#2 n:b)" {
		t.Errorf("got %s", got)
	}
}

func TestFoldersGlobsAndArchives(t *testing.T) {
	bzipped, err := hex.DecodeString(bzippedEdge)
	must(t, err)
	var xzipped bytes.Buffer
	w, err := xz.NewWriter(&xzipped)
	must(t, err)
	_, err = io.WriteString(w, "a\tr\tb\n")
	must(t, errors.Join(err, w.Close()))
	files := []string{
		"f.tsv.bz2", string(bzipped), "f.xz", xzipped.String(), "cut.xz", xzipped.String()[:xzipped.Len()-14], "cut.bz2", string(bzipped[:len(bzipped)-6]),
		"parts/1.csv", "from,to,weight\na,b,2\n", "parts/deep/2.csv", "from,to,weight\na,b,3\nb,c,1\n", "parts/README", "Notes", "parts/.hidden", "x",
		"texts/one.txt", "Plums are ripe\n", "texts/sub/two.txt", "Figs", "odd[1].tsv", "a\tr\tb\n",
		"one.zip", zipOf(t, "README.md", "Notes", "d/f.tsv", "a\tr\tb\n", "__MACOSX/d/._f.tsv", "x"),
		"two.zip", zipOf(t, "d/edges.csv", "from,to\na,b\n", "d/nodes.csv", "id,n\na,b\n", "notes.md", "x"),
		"texts.zip", zipOf(t, "d/a/1.txt", "Figs", "d/b/1.txt", "Plums"),
		"graph/edges.csv", "from,relation,to\na,r,b\n", "graph/nodes.csv", "id,n\na,b\n",
		"nested.zip", zipOf(t, "inner.zip", zipOf(t, "f.tsv", "a\tr\tb\n")),
	}
	const ab = "r(a b)"
	for statement, want := range map[string]string{
		"'f.tsv.bz2'": ab, "'f.xz'": ab, "'one.zip'": ab, "'odd[1].tsv'": ab, "'two.zip/d/edges.csv' INTO r": ab, "'two.zip/*/e*' INTO r": ab,
		"'parts' INTO r": "r(a b 3) r(b c)", "'parts/*.csv' INTO r": "r(a b 2)", "'p*/*/*.csv' INTO r": "r(a b 3) r(b c)",
		"'texts/' WITH (stopwords = (english, 'texts/one.txt'))": "text(document:one text:Plums are ripe) text(document:sub/two text:Figs) word(document:sub/two word:figs)",
		"'texts/sub/*.txt' FORMAT text AS x":                     "text(x:two text:Figs) word(x:two word:figs)",

		"'parts/**/*.csv' INTO r": "r(a b 3) r(b c)", "'**/1.csv' INTO r": "r(a b 2)", "'one.zip/**/d/**/*.tsv'": ab,
		"'texts.zip/d/*/*.txt' AS x": "text(x:a/1 text:Figs) text(x:b/1 text:Plums) word(x:a/1 word:figs) word(x:b/1 word:plums)",

		"'graph'": "other columns", "'l*/**'": "not inside",
		"'cut.xz'": "cut off", "'cut.bz2'": "cut off", "'two.zip' INTO r": "several kinds", "'two.zip/d' INTO r WITH (source = 1, target = 2)": "other columns",
		"'two.zip/x.csv'": "holds nothing called", "'nested.zip'": "inside an archive", "'*.none'": "stands for no files",
		"'../*'": "not inside", "'out/*'": "not inside", "'links'": "not inside", "'l*/*'": "not inside", "'o*/*.tsv'": "stands for no files",
	} {
		db, dir := inFolder(t, files...)
		_, outside := inFolder(t, "f.tsv", "x\tr\ty\n")
		must(t, errors.Join(os.Symlink(outside, filepath.Join(dir, "out")), os.Mkdir(filepath.Join(dir, "links"), 0o700)))
		must(t, os.Symlink(filepath.Join(outside, "f.tsv"), filepath.Join(dir, "links", "f.tsv")))
		_, err := db.Exec(t.Context(), "LOAD "+statement)
		if got := edgesOf(t, db); got != want && (got != "" || err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q and %v, want %s", statement, got, err, want)
		}
	}
}

func TestAnArchivePastTheLimitIsRefusedUnread(t *testing.T) {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "f.tsv", Method: zip.Deflate, UncompressedSize64: 1 << 30})
	must(t, errors.Join(err, archive.Close()))
	_, err = open(t, nil).Load(t.Context(), &out, "")
	wantKind(t, err, engine.ErrLimit)
}

// READ streams a pipe, even after the query's context has ended, and stops at its limit.
func TestReadStreamsStandardInput(t *testing.T) {
	const count = 200_000
	for statement, want := range map[string]int{"READ '-'": count, "READ '-' LIMIT 3 OFFSET 2": 3} {
		db := open(t, &engine.Options{Files: engine.Files{Stdin: strings.NewReader(numbered("some source %d\tb\n", count))}})
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := db.Query(ctx, statement)
		cancel()
		must(t, err)
		got := 0
		for rows.Next() {
			got++
		}
		if must(t, rows.Err()); got != want {
			t.Errorf("%s gave %d rows, want %d", statement, got, want)
		}
	}
}

func TestReadClosesItsFileEvenIfItIsNeverScanned(t *testing.T) {
	db, dir := inFolder(t, "f.tsv", "a\tb\n")
	for _, statement := range []string{"READ 'f.tsv'", "EXPLAIN FIND s WHERE (READ 'f.tsv') AS (s)", "FIND s WHERE (READ 'f.tsv') AS (s), unknown(s, _)"} {
		_, _ = try(t.Context(), db, statement)
		open, err := filepath.Glob("/proc/self/fd/*")
		if err != nil || len(open) == 0 {
			t.Skip("the system does not list open files")
		}
		for _, descriptor := range open {
			if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, dir) {
				t.Errorf("%s left %s open", statement, target)
			}
		}
	}
}

func TestPeopleSeePrefixedNames(t *testing.T) {
	db, _ := inFolder(t, "f.ttl", `@prefix : <http://e/> . @prefix x: <http://e/> . @prefix go: <http://e/GO_> . @prefix xsd: <http://www.w3.org/2001/XMLSchema#> .
		go:1 x:r 7, <http://e/a/b> ; <http://www.w3.org/2000/01/rdf-schema#label> "One" .`)
	run(t, db, "LOAD 'f.ttl'")
	rows, err := db.Query(engine.WithLabels(t.Context()), "FIND s, ?r, t WHERE ?r(s, t), ?r = x:r ORDER BY t")
	must(t, err)
	var shown []string
	for rows.Next() {
		for _, cell := range rows.Values() {
			shown = append(shown, cell.Display())
		}
	}
	if got := strings.Join(shown, " "); got != `One (go:1) x:r "7"^^xsd:integer One (go:1) x:r http://e/a/b` {
		t.Errorf("got %s", got)
	}
}

// A test of evaluation must give the same graph as its N-Triples, up to the names of blank nodes.
func TestTurtleGivesTheResultsOfTheW3C(t *testing.T) {
	const base = "https://w3c.github.io/rdf-tests/rdf/rdf11/rdf-turtle/"
	options := &engine.Options{Files: engine.Files{Dir: filepath.Join(dataFolder(t), "rdf/turtle")}}
	manifest := openAt(t, "", options)
	run(t, manifest, "LOAD 'manifest.ttl' WITH (base = $1)", base)
	tests := run(t, manifest, "FIND kind, action, result WHERE rdf:first(_, ?test), rdf:type(?test, kind), mf:action(?test, action), OPTIONAL mf:result(?test, result)")
	for _, test := range tests {
		cells := strings.Split(strings.ReplaceAll(test, base, ""), "\t")
		db := openAt(t, "", options)
		_, err := db.Exec(t.Context(), "LOAD $1 WITH (base = $2)", cells[1], base+cells[1])
		if isNegative := strings.Contains(cells[0], "Negative"); isNegative != errors.Is(err, engine.ErrBadInput) || !isNegative && err != nil {
			t.Errorf("%s, a %s, gave %v", cells[1], cells[0], err)
		}
		if cells[2] != "" {
			expected := openAt(t, "", options)
			run(t, expected, "LOAD $1", cells[2])
			if got, want := canonical(t, db), canonical(t, expected); !slices.Equal(got, want) {
				t.Errorf("%s gave\n%q\nwant\n%q", cells[1], got, want)
			}
			must(t, expected.Close())
		}
		must(t, db.Close())
	}
	if len(tests) != 313 {
		t.Errorf("found %d tests, want 313", len(tests))
	}
}

// canonical lists the edges with each blank node named by its surroundings (colour refinement).
func canonical(t *testing.T, db *engine.DB) (edges []string) {
	all := run(t, db, "FIND s, ?r, t WHERE ?r(s, t)")
	colours := map[string]uint32{}
	name := func(node string) string {
		if strings.HasPrefix(node, "_:") {
			return fmt.Sprint("_:", colours[node])
		}
		return node
	}
	for range all {
		next := map[string]uint32{}
		edges = nil
		for _, row := range all {
			e := strings.Split(row, "\t")
			text := name(e[0]) + " " + e[1] + " " + name(e[2])
			next[e[0]] += crc32.ChecksumIEEE([]byte("from " + text))
			next[e[2]] += crc32.ChecksumIEEE([]byte("to " + text))
			edges = append(edges, text)
		}
		colours = next
	}
	slices.Sort(edges)
	return edges
}
