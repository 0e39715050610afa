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
	{"IMPORT MODEL m FROM a, b", "ImportModel{Name:m Files:[a b]}"},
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
	{"INSERT r(a‸-, b)", "in quotes"},
	{"LOAD a‸-", "in quotes"},
	{"CHECK -- a\r‸b", "2:1: found b"},
	{"CHECK\r\n\r\r\n\n‸b", "5:1: found b"},

	// Conditions.
	{"FIND x WHERE a(x, y) AND b(x, y) ‸OR c(x, y)", "(a AND b) OR c"},
	{"FIND x WHERE NOT (a(x, y) ‸OR b(x, y) AND c(x, y))", "mixed without parentheses"},
	{"DELETE a(?x, _) WHERE a(?x, y) AND ?x = 1 ‸OR ?x = 2", "mixed without parentheses"},
	{"FIND x WHERE a(x, y) OR‸", "wanted a condition"},
	{"FIND x WHERE (a(x, y), b(x, y) ‸LIMIT 1", `wanted ",", ")", AND or OR`},
	{"FIND x WHERE NOT ‸NOT a(x, y)", "wanted a condition"},
	{"FIND x WHERE OPTIONAL a(x‸)", "two ends"},
	{"FIND x WHERE name(x) IS ‸book", "only a node has a type"},
	{"FIND x WHERE upper(x‸) = A", "a function is label, name"},
	{"FIND x WHERE (FIND x WHERE r(x, y)‸", `wanted ")"`},
	{"FIND x WHERE (FIND x WHERE r(x, y)) AS ‸t", "AS (a, b)"},
	{"FIND x WHERE (WALK) AS (x, ‸$y)", "wanted a variable"},
	{"FIND x WHERE (‸INSERT r(a, b))", "changes nothing"},
	{"FIND x WHERE NOT (r(x, y), (‸EXPORT TO f))", "changes nothing"},
	{"FIND x WHERE (READ ‸?x)", "wanted a file's name"},
	{"FIND x WHERE (DESCRIBE ‸_)", "wanted a node"},
	{"FIND x WHERE r(x, y) OR r(‸{a}, x)", "only in the first condition of RANK"},
	{"EXPORT (TOPICS OF ‸?x) TO f", "wanted a node"},
	{"RANK t WHERE r({‸?x}, t)", "wanted a node"},
	{"RANK t WHERE ‸r(a, t) OR s(a, t)", "the edge to predict"},
	{"SCORE r(a, ‸?t)", "wanted a node"},
	{"WALK VIA ‸a/b", "needs FROM"},
	{"MERGE NODE a INTO ‸?b", "wanted a node"},

	// Expressions.
	{"FIND ?x‸-1 WHERE r(?x, y)", "need spaces"},
	{"FIND x WHERE r(x, ?w), ?w ‸+1 > 2", "need spaces"},
	{"FIND ‸round(x, 1, 2) WHERE r(x, y)", "round(x, decimals)"},
	{"FIND ‸string_agg(x) WHERE r(x, y)", "string_agg(x, ', ')"},
	{"FIND sum(‸*) WHERE r(x, y)", "wanted a variable"},
	{"FIND 1 + ‸_ WHERE r(x, y)", "list the variables"},
	{"FIND ‸max(1 + count(*)) WHERE r(x, y)", "another aggregate"},
	{"FIND count(*) AS n WHERE r(x, y) ORDER BY ‸max(n)", "another aggregate"},
	{"FIND x WHERE r(x, y) ORDER BY ‸'y'", "there is no column"},
	{"FIND x WHERE r(x, _), ‸count(*) > 1", "outside a subquery"},
	{"RANK ‸name(t) WHERE r(a, t)", "only variables"},

	// Properties.
	{"INSERT r(a, b, p = 1, ‸p = 2)", "given twice"},
	{"INSERT r(a, b, p = 1, 2‸)", "property = value"},
	{"FIND x WHERE r(x, y, p = ‸NULL)", "NOT r(x, y, p = _)"},
	{"DELETE r(a, b, p = ‸null)", "removes a property"},
	{"FIND x WHERE r+(x, y, ‸p = 1)", "a path has no properties"},
	{"RANK t WHERE r(a, t, ‸p = 1)", "takes no properties"},
	{"WHY r(a, b, ‸p = 1)", "takes no properties"},

	// Other languages.
	{"FIND x, count(*) AS n WHERE r(x, _) ‸HAVING n > 1", "outside a subquery"},
	{"FIND x, count(*) WHERE r(x, _) ‸GROUP BY x", "leave GROUP BY out"},
	{"FIND DISTINCT ‸x WHERE r(x, _)", "always distinct"},
	{"FIND x WHERE r(x, _) ‸union FIND x WHERE s(x, _)", "with OR"},
	{"FIND x WHERE (FIND x WHERE r(x, _)) ‸UNION (FIND x WHERE s(x, _))", "with OR"},
	{"FIND x WHERE r(Soviet ‸Union, x)", "in quotes"},
	{"FIND x WHERE r(x, _) ‸LEFT JOIN s(x, y)", "OPTIONAL aged"},
	{"FIND x WHERE r(x, _), LEFT ‸OUTER JOIN s(x, y)", "OPTIONAL aged"},
	{"FIND x WHERE r(x, _) ‸OPTIONAL s(x, y)", "after a comma"},
	{"FIND x WHERE r(x, _) ‸JOIN s(x, y)", "share a variable"},
	{"FIND x WHERE r(x, _), NOT EXISTS (s‸(x, _))", "NOT likes"},
	{"FIND x WHERE x IN (FIND ‸y WHERE r(y, _))", "a condition of its own"},
	{"FIND x WHERE x ‸BETWEEN 1 AND 2", "two comparisons"},
	{"FIND count(*) ‸OVER (PARTITION BY x)", "for each value"},
	{"‸UPDATE paper SET title = 'a' WHERE id = 1", "SET title(p1"},
	{"‸MATCH (a:Person {name: 'Ann'})-[:knows]->(b) RETURN b.name", "FIND b WHERE knows"},
	{"CREATE ‸(a:Person {name: 'Ann'})", "INSERT knows"},
	{"‸SELECT * FROM t WHERE a = ?", "FIND x, y WHERE"},
	{"INSERT INTO ‸t VALUES (1)", "INSERT knows"},
	{"DELETE FROM ‸t", "DELETE NODE Ann"},
	{"SHOW ‸TABLES", "SHOW RELATIONS"},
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
		"FIND x WHERE " + strings.Repeat("NOT (FIND x WHERE OPTIONAL (", 51),
		"FIND " + strings.Repeat("- ", 10*MaxOperators) + "x WHERE r(x, y)",
		"FIND x WHERE (x" + strings.Repeat(" / x", MaxOperators+1) + " > 1)",
		"FIND coalesce(x" + strings.Repeat(", x", 5000) + ") AS n WHERE r(x, y) ORDER BY -n" + strings.Repeat(", -n", 500),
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
		"LOAD f INTO r(": TypeSlot, "EXPORT TO ": FileSlot, "IMPORT MODEL m FROM a, ": FileSlot, "CLASSIFY a BY ": RelationSlot, "DROP MODEL ": ModelSlot,
		"FIND score, node, ": NoSlot, "FIND x WHERE r(x, y) ORDER BY score, abs(": NoSlot, "FIND x WHERE x > 1 + ": NoSlot,
		"FIND x WHERE x IS a OR ": RelationSlot, "FIND x WHERE OPTIONAL (r(x, y), ": RelationSlot, "FIND x WHERE NOT (score(": NodeSlot,
		"FIND x WHERE (FIND ": NoSlot, "FIND x WHERE (FIND count(": NoSlot, "FIND x WHERE (FIND y WHERE ": RelationSlot,
		"FIND x WHERE (READ 'da": FileSlot, "FIND x WHERE (TOPICS OF ": NodeSlot, "FIND x WHERE (WALK) AS (": NoSlot,
		"FIND x WHERE (WALK WITH (a = 1)), x = ": NodeSlot, "FIND x WHERE r(read, ": NodeSlot, "FIND node WHERE node IS a, ": RelationSlot,
		"SET ": RelationSlot, "SCORE r(a, ": NodeSlot, "MERGE NODE a INTO ": NodeSlot, "RENAME RELATION ": RelationSlot,
		"RENAME NODE a TO ": NoSlot, "COMPONENTS VIA ": RelationSlot, "INSERT PREDICT ": RelationSlot, "EXPORT (PREDICT ": RelationSlot,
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

func TestExpectedWords(t *testing.T) {
	for text, want := range map[string]string{
		"FIND x WHERE ":               "NOT OPTIONAL",
		"FIND x WHERE x IS ":          "NOT NULL",
		"FIND x WHERE r(x, y) ":       "AND OR ORDER LIMIT OFFSET",
		"FIND x WHERE (SHOW TYPES) ":  "AND OR AS ORDER LIMIT OFFSET",
		"FIND x WHERE r(":             "",
		"CREATE RELATION r(_, text) ": "SYMMETRIC LABEL FULLTEXT",
		"RENAME ":                     "RELATION TOPIC NODE",
		"DELETE ":                     "NODE",
		"FIND sum(":                   "DISTINCT " + strings.Join(functionNames(), " "),
		"FIND x WHERE (": "NOT FIND EXPLAIN PATH WALK COMPONENTS SEARCH READ RANK SCORE WHY PREDICT AUDIT CLASSIFY TOPICS SIMILAR " +
			"DESCRIBE EVALUATE SHOW CHECK OPTIONAL",
	} {
		expected := Expect(text)
		if got := strings.Join(slices.Concat(expected.Keywords, expected.Functions), " "); got != want {
			t.Errorf("%q: got %s, want %s", text, got, want)
		}
	}
	got := Expect("FIND t WHERE (AUDIT r USING a), (RANK t WHERE r(s, t) USING b WITH (")
	if got.Statement != "RANK" || got.Model != "b" || got.Slot != OptionSlot {
		t.Errorf("in a subquery, got %+v", got)
	}
}

func TestHintsShowValidStatements(t *testing.T) {
	example := regexp.MustCompile(`(?:: |written )((?:FIND|INSERT) .*)`)
	shown := 0
	for _, entry := range foreignSyntax {
		if match := example.FindStringSubmatch(entry.hint); match != nil {
			mustParse(t, match[1])
			shown++
		}
	}
	if shown < len(foreignSyntax)/2 {
		t.Errorf("only %d hints show a statement", shown)
	}
}

func TestHighlight(t *testing.T) {
	for text, want := range map[string]string{
		"find x WHERE rank(?a, b:'c') -- and\n LIMIT 'open":     "0<find> x 0<WHERE> rank(2<?a>, 1<b:'c'>) -- and\n 0<LIMIT> 'open",
		"FIND score WHERE (SCORE or(node, to)) OR(why IS NULL)": "0<FIND> score 0<WHERE> (0<SCORE> or(node, to)) 0<OR>(why 0<IS> 0<NULL>)",
		"FIND count(DISTINCT topic) WHERE OPTIONAL optional(x":  "0<FIND> count(0<DISTINCT> topic) 0<WHERE> 0<OPTIONAL> optional(x",
		"OPTIONAL label(x, y) ORDER BY":                         "0<OPTIONAL> label(x, y) 0<ORDER> 0<BY>",
	} {
		got := Highlight(text, func(class Class, token string) string { return fmt.Sprint(class, "<", token, ">") })
		if got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	for name, text := range map[string]string{
		"insert":        "INSERT HasFather(person:charlotte, person:patrick);",
		"find":          "FIND t WHERE HasFather(Charlotte, ?f), IsA(?f, t) LIMIT 5;",
		"subquery":      "FIND a, n WHERE (FIND a, count(*) AS n WHERE (author/^cites)(_, a)), n * 2 >= 20 OR a IS NULL;",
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
