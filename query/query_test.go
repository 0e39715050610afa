package query

import (
	"errors"
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// trees pairs a statement of every kind with the outline of its tree.
var trees = [][2]string{
	{"create relation if not exists r(a, b) symmetric", "CreateRelation{IfNotExists Relation:{Name:r Source:a Target:b Symmetric}}"},
	{"CREATE RELATION if", "CreateRelation{Relation:{Name:if}}"},
	{`DROP RELATION IF EXISTS "a b";`, "DropRelation{IfExists Name:a b}"},
	{"INSERT r(a, b), s(010, :c, 0.9)", "Insert{Edges:[r(a, b) s(010, :c, 0.9)]}"},
	{"INSERT predict(a, ?b) WHERE node(?b, _)", "Insert{Edges:[predict(a, ?b)] Where:[node(?b, _)]}"},
	{"DELETE node(?x, ?y) WHERE r(?x, ?y, ?w) AND ?w<.5", "Delete{Edges:[node(?x, ?y)] Where:[r(?x, ?y, ?w) ?w < .5]}"},
	{"DELETE NODE a, $1", "DeleteNode{Nodes:[a $1]}"},
	{"BEGIN", "Begin{}"},
	{"commit", "Commit{}"},
	{"/* a; */ ROLLBACK -- b", "Rollback{}"},
	{"FIND author WHERE author(paper:1, author), r('author', :author)", `Find{Columns:[{Expr:author}] Where:[author(paper:1, ?author) r("author", :author)]}`},
	{"FIND ?r, count(*) AS n WHERE ?r(n, _) ORDER BY 2 DESC, r ASC LIMIT 010 OFFSET $k", "Find{Columns:[{Expr:r} {Expr:count(*) As:n}] Where:[?r(n, _)] OrderBy:[{Expr:count(*) Descending Column:2} {Expr:r Column:1}] Limit:{Count:010 Offset:$k}}"},
	{"FIND COUNT(DISTINCT x) WHERE x IS NOT (a|b), NOT x NOT IN (c, d), x LIKE '%e', x <> f", `Find{Columns:[{Expr:count(DISTINCT x)}] Where:[NOT ?x IS (a|b) ?x IN (c, d) ?x LIKE "%e" ?x != f]}`},
	{"FIND x WHERE a/^b+|(c|d)*(x, y), (^a)+(x, y), is(x, y)", "Find{Columns:[{Expr:x}] Where:[(a/^b+|(c|d)*)(?x, y) (^a)+(?x, y) is(?x, y)]}"},
	{"EXPLAIN ANALYZE FIND x WHERE r(x, y)", "Explain{Analyze Find:{Columns:[{Expr:x}] Where:[r(?x, y)]}}"},
	{"PATH FROM to TO via VIA a|^a", "ShortestPath{From:to To:via Via:a|^a}"},
	{"WALK FROM a, b WITH (Restart = 0.15) LIMIT ALL", "Walk{From:[a b] With:[{Name:restart Items:[{Term:0.15 Path:0.15}]}] Limit:{All}}"},
	{"SHOW RELATIONS", "ShowRelations{}"},
	{"SHOW TYPES", "ShowTypes{}"},
	{"SHOW MODELS", "ShowModels{}"},
	{"DESCRIBE model", "Describe{Node:model}"},
	{"CHECK", "Check{}"},
	{"COMPACT", "Compact{}"},
	{"BACKUP TO $1", "Backup{File:$1}"},
	{"LOAD 'f' FORMAT tsv INTO r SYMMETRIC", `Load{File:"f" Format:tsv Into:{Name:r Symmetric}}`},
	{"LOAD f AS paper WITH (fields = (a AS b), lists = ())", "Load{File:f As:paper With:[{Name:fields List Items:[{Term:a Path:a As:b}]} {Name:lists List}]}"},
	{"EXPORT (FIND x WHERE r(x, y)) TO f", "Export{Query:{Columns:[{Expr:x}] Where:[r(?x, y)]} File:f}"},
	{"EXPORT (CHECK) TO f", "Export{Query:{} File:f}"},
	{"EXPORT MODEL m TO f", "ExportModel{Name:m File:f}"},
	{"RANK p WHERE cites({text, TEXT 'a b', $1}, p) USING m LIMIT 3", `Rank{Columns:[{Expr:p}] Where:[cites({text, TEXT "a b", $1}, ?p)] Using:{Model:m} Limit:{Count:3}}`},
	{"WHY r(a, b)", "Why{Edge:r(a, b)}"},
	{"PREDICT rank", "Predict{Relation:rank}"},
	{"AUDIT r USING rwr", "Audit{Relation:r Using:{Model:rwr}}"},
	{"INSERT PREDICT r WITH (top = $n) INTO s", "InsertPredict{Relation:r Using:{With:[{Name:top Items:[{Term:$n}]}]} Into:s}"},
	{"CLASSIFY by BY by", "Classify{Type:by By:by}"},
	{"TOPICS OF protein YAL001C", "TopicsOf{Subject:{Type:protein Node:YAL001C}}"},
	{"TOPICS IN 'a'", `TopicsIn{Text:"a"}`},
	{"SIMILAR TO protein:a OFFSET 2", "Similar{Subject:{Node:protein:a} Limit:{Offset:2}}"},
	{"SHOW TOPICS", "ShowTopics{}"},
	{"SHOW TOPIC 3", "ShowTopic{Topic:3}"},
	{"SHOW BLOCKS", "ShowBlocks{}"},
	{"SHOW PATHS FOR r", "ShowPaths{Relation:r}"},
	{"CREATE OR REPLACE MODEL m USING PRA FOR * WITH (paths = (a/b, ^c))", "CreateModel{OrReplace Name:m Method:PRA Inputs:{ForAll} With:[{Name:paths List Items:[{Path:a/b} {Path:^c}]}]}"},
	{"CREATE MODEL IF NOT EXISTS m USING x FOR a, b FROM (c)", "CreateModel{IfNotExists Name:m Method:x Inputs:{For:[a b] From:[c]}}"},
	{"DESCRIBE MODEL m", "DescribeModel{Name:m}"},
	{"REFRESH MODEL m", "RefreshModel{Name:m}"},
	{"DROP MODEL if", "DropModel{Name:if}"},
	{"EVALUATE m ON f FORMAT nell", "Evaluate{Model:m On:f Format:nell}"},
	{"EVALUATE m AGAINST r", "Evaluate{Model:m Against:r}"},
	{"SCORE r(a, $1) USING m", "Score{Edge:r(a, $1) Using:{Model:m}}"},
	{"RANK ?r WHERE ?r(a, b)", "Rank{Columns:[{Expr:r}] Where:[?r(a, b)]}"},
	{"PREDICT * LIMIT 1", "Predict{All Limit:{Count:1}}"},
	{"READ 'f' FORMAT csv WITH (skip = 1)", `Read{File:"f" Format:csv With:[{Name:skip Items:[{Term:1 Path:1}]}]}`},
	{"SEARCH 'a b' LIMIT 2", `Search{Text:"a b" Limit:{Count:2}}`},
	{"WALK", "Walk{}"},
	{"WALK WITH (relations = (cites, ^author))", "Walk{With:[{Name:relations List Items:[{Term:cites Path:cites} {Path:^author}]}]}"},
	{"COMPONENTS VIA a|b", "Components{Via:a|b}"},
	{"PATH FROM a TO b WITH (cost = weight)", "ShortestPath{From:a To:b With:[{Name:cost Items:[{Term:weight Path:weight}]}]}"},
	{"INSERT r(a, b, 2, at = '2020', via = NULL), r(a, b, 'p q' = $1)", `Insert{Edges:[r(a, b, 2, at = "2020", via = NULL) r(a, b, "p q" = $1)]}`},
	{"SET r(s, t) WHERE (READ f) AS (s, _, ?t)", "SetEdges{Edges:[r(?s, ?t)] Where:[(READ f) AS (?s, _, ?t)]}"},
	{"CREATE RELATION name(_, text) LABEL", "CreateRelation{Relation:{Name:name Source: Target:text Label}}"},
	{"LOAD f INTO r('_', _)", "Load{File:f Into:{Name:r Source:_ Target:}}"},
	{"RENAME NODE to TO $1", "RenameNode{Node:to To:$1}"},
	{"RENAME RELATION r TO s", "RenameRelation{Name:r To:s}"},
	{"RENAME TOPIC 3 TO 'flow' USING m", `RenameTopic{Topic:3 To:"flow" Using:{Model:m}}`},
	{"MERGE NODE a INTO b", "MergeNode{Node:a Into:b}"},
	{"FIND x, 2 * count(*) AS n WHERE r(x, ?w) ORDER BY -n, 'n', w", "Find{Columns:[{Expr:x} {Expr:2 * count(*) As:n}] Where:[r(?x, ?w)] OrderBy:[{Expr:-(2 * count(*))} {Expr:2 * count(*) Column:2} {Expr:w}]}"},
	{"FIND abs(x) AS x WHERE r(x, _) ORDER BY x, -x", "Find{Columns:[{Expr:abs(x) As:x}] Where:[r(?x, _)] OrderBy:[{Expr:abs(x) Column:1} {Expr:-x}]}"},
}

// outline prints the fields of a tree that are set, without positions.
func outline(v reflect.Value) string {
	switch node := v.Interface().(type) {
	case Name:
		return node.Text
	case fmt.Stringer:
		return node.String()
	}
	var parts []string
	switch v.Kind() {
	case reflect.Pointer, reflect.Interface:
		return outline(v.Elem())
	case reflect.Slice:
		for _, item := range v.Seq2() {
			parts = append(parts, outline(item))
		}
		return "[" + strings.Join(parts, " ") + "]"
	case reflect.Struct:
		for field, value := range v.Fields() {
			if field.IsExported() && field.Name != "Pos" && !value.IsZero() {
				parts = append(parts, strings.TrimSuffix(field.Name+":"+outline(value), ":true"))
			}
		}
		return "{" + strings.Join(parts, " ") + "}"
	}
	return fmt.Sprint(v)
}

func mustParse(t testing.TB, text string) Statement {
	t.Helper()
	parsed, err := Parse(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	return parsed
}

func TestTrees(t *testing.T) {
	kinds := map[string]bool{}
	for _, test := range trees {
		tree := reflect.ValueOf(mustParse(t, test[0])).Elem()
		kinds[tree.Type().Name()] = true
		if got := tree.Type().Name() + outline(tree); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
	}
	if len(kinds) != len(Forms()) {
		t.Errorf("tested %d kinds of statement, of %d", len(kinds), len(Forms()))
	}
}

func TestKeywordsCoverTheGrammar(t *testing.T) {
	known, keyword := strings.Fields(keywords), regexp.MustCompile(`\b[A-Z]{2,}\b`)
	for _, form := range Forms() {
		for _, word := range keyword.FindAllString(form.Usage, -1) {
			if !slices.Contains(known, word) {
				t.Errorf("%s is missing from keywords", word)
			}
		}
	}
}

func TestLiterals(t *testing.T) {
	for written, want := range map[string]string{
		"Brontë": "Brontë", "Bronte\u0308": "Brontë", "YBR084C-A": "YBR084C-A", "00260881": "00260881",
		"paper:pmid:12": "paper:pmid:12", "paper:P02-1040": "paper:P02-1040", "1e5": "1e5", "-1.5e+3": "-1.5e+3",
		"dog.n.01": "dog.n.01", "_hypernym": "_hypernym", "東京": "東京", "offset:-3": "offset:-3", "3rd": "3rd",
		`book:"Jane Eyre"`: "book:Jane Eyre", `'O''Brien'`: "O'Brien", `"a'b;--"`: "a'b;--", `'WHERE'`: "WHERE",
		`:"a b"`: "a b", `'_'`: "_", `'$1'`: "$1", "a--b\n": "a", `''''`: "'",
	} {
		got := mustParse(t, "DESCRIBE "+written).(*Describe).Node
		if got.Kind != Literal || got.Text != want || got.Untyped != (written[0] == ':') {
			t.Errorf("%s: got %#v, want the literal %q", written, got, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	for text, want := range map[string]float64{"010": 10, "1e5": 1e5, "-.5": -0.5, "+2": 2, "1.5E-1": 0.15} {
		if got, ok := ParseNumber(text); !ok || got != want {
			t.Errorf("%s: got %v, %v", text, got, ok)
		}
	}
	for _, text := range []string{"", "-", "0x10", "1_000", "inf", "NaN", "1e", "1e999", "1.2.3"} {
		if got, ok := ParseNumber(text); ok {
			t.Errorf("%q was read as %v", text, got)
		}
	}
}

func TestParametersAndPositions(t *testing.T) {
	parsed := mustParse(t, "\uFEFF-- é\r\n  EXPORT (FIND x WHERE r('é', $2), s(x, $who)) TO $1")
	var got []string
	for _, p := range parsed.Parameters() {
		got = append(got, fmt.Sprint(p.Text, " ", p.Index, " ", p.Pos))
	}
	if want := []string{"2 2 2:31", "who 0 2:41", "1 1 2:51"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	if at := parsed.Position(); at.Line != 2 || at.Column != 3 {
		t.Errorf("the statement is at %v", at)
	}
}

// mistakes have ‸ where the error must point, then a part of its words.
var mistakes = [][2]string{
	{"‸", "wanted a statement"},
	{"‸SELECT 1", "found SELECT, wanted a statement"},
	{"‸'FIND' x WHERE r(x, y)", "wanted a statement"},
	{"SHOW ‸MODLES", "MODELS"},
	{"FIND x‸  ", `found the end of the statement, wanted ",", WHERE or AS`},
	{"FIND x ‸'WHERE' r(x, y)", "found 'WHERE'"},
	{"FIND ‸* WHERE r(x, y)", "list the variables"},
	{"FIND ‸r(x, y)", "r is no function"},
	{"FIND x WHERE\n  r(Jane ‸Eyre, x)", "in quotes"},
	{"FIND x WHERE r(x‸)", "two ends"},
	{"FIND x WHERE r(‸order, x)", "reserved"},
	{"FIND x WHERE r(x, y)\n‸FIND y", "end each statement with ;"},
	{"FIND x WHERE r(x, y) LIMIT ‸-1", "a number of rows"},
	{"FIND x WHERE r(x, y) ORDER BY ‸2", "no column 2"},
	{"FIND x WHERE r(‸{a}, x)", "only in the first condition of RANK"},
	{"RANK x WHERE ‸x IS a", "the edge to predict"},
	{"RANK t WHERE r(a, t) LIMIT 3 ‸USING PRA", "[USING model] [WITH (…)] [LIMIT n]"},
	{"RANK t, ‸score WHERE r(a, t)", "adds the column score"},
	{"RANK t WHERE r(a, t), ‸score > 0.5", "outside a subquery"},
	{"RANK t WHERE r(a, t), s(t, ?score), ?score > 1, ‸?known = false", "cannot test the column known"},
	{"RANK t WHERE r(protein ‸YAL001C, t)", "a colon after a type"},
	{"INSERT ‸a/b(c, d)", "wanted one relation"},
	{"INSERT r(O‸'Brien, b)", "never closed"},
	{"INSERT r(a‸@b, c)", "in quotes"},
	{"INSERT r(‸“a”, c)", "no quote here"},
	{"INSERT r(‸'\xff', c)", "UTF-8"},
	{"INSERT r(‸$0, c)", "from $1"},
	{"INSERT ‸''(a, b)", "empty name"},
	{"CHECK ‸/* a", "never closed"},
	{"CHECK; ‸CHECK", "only one statement"},
	{"LOAD data‸/a.tsv", "in quotes"},
	{"LOAD ‸?x", "wanted a file's name"},
	{"LOAD f WITH (a = 1, ‸A = 2)", "given twice"},
	{"EXPORT (‸COMMIT) TO f", "no rows"},
	{"EXPORT (COMMIT ‸f", `wanted ")"`},
	{"EXPORT (FIND x WHERE r(x, y) ‸z) TO f", `")"`},
	{"‸CREATE OR REPLACE MODEL IF NOT EXISTS m USING PRA", "contradict"},
}

func TestMistakes(t *testing.T) {
	for _, test := range mistakes {
		before, after, _ := strings.Cut(test[0], "‸")
		_, err := Parse(before + after)
		fault, ok := errors.AsType[*Error](err)
		if !ok || fault.Pos.Offset != len(before) || !strings.Contains(fault.Error(), test[1]) {
			t.Errorf("%q: got %v, want %q", test[0], err, test[1])
		}
	}
}

func TestLimits(t *testing.T) {
	texts := []string{
		"FIND x WHERE " + strings.Repeat("(", 1_000_000),
		strings.Repeat("EXPORT (", 1000),
		"CHECK" + strings.Repeat(" ", MaxStatementSize),
	}
	if !testing.Short() {
		texts = append(texts, "DELETE NODE "+strings.Repeat("a,", MaxTokens/2)+"a")
	}
	for _, text := range texts {
		_, err := Parse(text)
		if fault, ok := errors.AsType[*Error](err); !ok || !fault.TooLarge {
			t.Errorf("%.30s: got %v", text, err)
		}
	}
}

func TestExpect(t *testing.T) {
	for text, want := range map[string]Slot{
		"FIND ": NoSlot, "FIND count(": NoSlot, "FIND x WHERE ": RelationSlot, "FIND x WHERE r(a, x), NOT a/": RelationSlot,
		"FIND x WHERE r(": NodeSlot, "FIND x WHERE r+(x, book:": NodeSlot, "FIND x WHERE x IS (a|": TypeSlot,
		"FIND x WHERE x IS a, ": RelationSlot, "FIND x WHERE x != ": NodeSlot, "FIND x WHERE x IN (a, ": NodeSlot,
		"FIND x WHERE r(a, x) ": NoSlot, "FIND x WHERE r(a, x) ORDER BY ": NoSlot, "FIND x WHERE -- ": NoSlot,
		"RANK x WHERE r({a, ": NodeSlot, "RANK x WHERE r(a, x) USING ": ModelSlot, "WHY r(a, b) WITH (a = 1, ": OptionSlot,
		"WHY r(a, b) WITH (ignore = (": RelationSlot, "PATH FROM a TO ": NodeSlot, "LOAD 'da": FileSlot,
		"LOAD f INTO r(": TypeSlot, "EXPORT TO ": FileSlot, "CLASSIFY a BY ": RelationSlot, "DROP MODEL ": ModelSlot,
	} {
		if got := Expect(text).Slot; got != want {
			t.Errorf("%q: got slot %d, want %d", text, got, want)
		}
	}
	got := Expect(`describe book:"Jane E`)
	want := Expected{Partial: `book:"Jane E`, Prefix: "book:Jane E", Keywords: []string{"MODEL"}, Slot: NodeSlot, Statement: "DESCRIBE"}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestHighlight(t *testing.T) {
	got := Highlight("find x WHERE rank(?a, b:'c') -- and\n LIMIT 'open", func(class Class, token string) string {
		return fmt.Sprint(class, "<", token, ">")
	})
	if want := "0<find> x 0<WHERE> rank(2<?a>, 1<b:'c'>) -- and\n 0<LIMIT> 'open"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"insert":        "INSERT HasFather(person:charlotte, person:patrick);",
		"find":          "FIND t WHERE HasFather(Charlotte, ?f), IsA(?f, t) LIMIT 5;",
		"insert 1000":   "INSERT " + strings.Repeat("HasFather(person:charlotte, person:patrick), ", 999) + "r(a, b)",
		"insert 100000": "INSERT " + strings.Repeat("HasFather(person:charlotte, person:patrick), ", 99_999) + "r(a, b)",
	} {
		b.Run(name, func(b *testing.B) {
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				mustParse(b, text)
			}
		})
	}
}
