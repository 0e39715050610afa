package query

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

// readings pairs conditions with their shape.
var readings = [][2]string{
	{"a(x, y) OR b(x, y), c(x, y)", "or[a(?x, y) | b(?x, y)] c(?x, y)"},
	{"(a(x, y) AND b(x, y)) OR (c(x, y))", "or[a(?x, y) b(?x, y) | c(?x, y)]"},
	{"a(x, y) AND b(x, y), x = 1 OR x = 2", "a(?x, y) b(?x, y) or[?x = 1 | ?x = 2]"},
	{"a(x, y) AND (x = 1 OR (x = 2 OR x = 3))", "a(?x, y) or[?x = 1 | or[?x = 2 | ?x = 3]]"},
	{"((a(x, y), (b(x, y))), c(x, y))", "a(?x, y) b(?x, y) c(?x, y)"},
	{"NOT a(x, y) OR OPTIONAL b(x, y) OR x IS t", "or[NOT a(?x, y) | optional[b(?x, y)] | ?x IS t]"},
	{"NOT (a(x, y), NOT (x = 1))", "not[a(?x, y) not[?x = 1]]"},
	{"OPTIONAL (a(x, y), OPTIONAL (a/b)(x, y))", "optional[a(?x, y) optional[(a/b)(?x, y)]]"},
	{"x IS NULL, x is not null, NOT x IS NOT NULL, x IS 'null'", "?x IS NULL ?x IS NOT NULL ?x IS NULL ?x IS (null)"},
	{"r(x, y, ?w, at = x, via = _), ^r(x, y, at = 'NULL')", `r(?x, y, ?w, at = ?x, via = _) ^r(?x, y, at = "NULL")`},

	// Expressions.
	{"?z = x * 2 + 1, (x + 1) * 2 > ((3)), x - (1 - ?y) <= -x / -2", "?z = ?x * 2 + 1 (?x + 1) * 2 > 3 ?x - (1 - ?y) <= -?x / -2"},
	{"- - x = - 1, x*2=?x+?y", "-(-?x) = - 1 ?x * 2 = ?x + ?y"},
	{"LOWER(label(x)) LIKE 'a%', type(x) NOT IN (a), (x) IS t", `lower(label(?x)) LIKE "a%" NOT type(?x) IN (a) ?x IS t`},

	// What starts alike.
	{"round(x, 2), round(x, 2) > 1, (round(x, 2)) > 1", "round(?x, 2) round(?x, 2) > 1 round(?x, 2) > 1"},
	{"x/round(x, 2), x/round(x, 2) > 1, x*(x, y), x*(x) > 1", "(x/round)(?x, 2) ?x / round(?x, 2) > 1 x*(?x, y) ?x * ?x > 1"},
	{"(a/b)(x, y), ((a/b)(x, y)), (x/2) = 1, (walk)(x, y), (check) = 1", "(a/b)(?x, y) (a/b)(?x, y) ?x / 2 = 1 walk(?x, y) check = 1"},
	{"(find(x, y)), (score(x, y), or(x, y)) OR or(x, y), (score > 1)", "find(?x, y) or[score(?x, y) or(?x, y) | or(?x, y)] score > 1"},
	{"optional(x, y), optional+(x, y), optional IN (x), OPTIONAL optional(x, y)", "optional(?x, y) optional+(?x, y) optional IN (?x) optional[optional(?x, y)]"},
	{"x = or OR or = x", "or[?x = or | or = ?x]"},

	// Subqueries.
	{"(CHECK), NOT (SCORE (r)(x, y)), ((WALK) AS (n))", "Check(CHECK) Score NOT (SCORE (r)(x, y)) Walk(WALK) AS (?n)"},
	{"(FIND (x) -- a comment\n WHERE (FIND x WHERE r(x, y)))", "Find(FIND (x) WHERE (FIND x WHERE r(x, y)))"},
}

// shape prints conditions with brackets around each list inside them.
func shape(list []Condition) string {
	return join(list, " ", func(d Condition) string {
		switch {
		case d.Or != nil:
			return "or[" + join(d.Or, " | ", shape) + "]"
		case d.Optional != nil:
			return "optional[" + shape(d.Optional) + "]"
		case d.Group != nil && d.Not:
			return "not[" + shape(d.Group) + "]"
		case d.Subquery != nil:
			kind := strings.TrimPrefix(fmt.Sprintf("%T", d.Subquery.Statement), "*query.")
			return kind + strings.Replace(d.String(), "NOT ", " NOT ", 1)
		}
		return d.String()
	})
}

func TestConditions(t *testing.T) {
	for _, test := range readings {
		where := mustParse(t, "FIND x WHERE "+test[0]).(*Find).Where
		if got := shape(where); got != test[1] {
			t.Errorf("%s\n got %s\nwant %s", test[0], got, test[1])
		}
		again := mustParse(t, "DELETE r(a, b) WHERE "+join(where, ", ", Condition.String)).(*Delete).Where
		if got := shape(again); got != test[1] {
			t.Errorf("%s was printed as %s", test[0], got)
		}
	}
}

func TestHeadings(t *testing.T) {
	for column, want := range map[string]string{
		"?x":                             "x",
		"COUNT( * )":                     "count(*)",
		"count(distinct)":                "count(distinct)",
		"sum(DISTINCT (x*2))":            "sum(DISTINCT x * 2)",
		`string_agg(name(x), ", ")`:      "string_agg(name(x), ', ')",
		"((x + 1)) * -(y / 2) - (1 + 2)": "(x + 1) * -(y / 2) - (1 + 2)",
		"(x - 1) - round(log(y),2)":      "x - 1 - round(log(y), 2)",
		"coalesce(x, $1, year:2000, '')": "coalesce(x, $1, year:2000, '')",
	} {
		if got := mustParse(t, "FIND "+column+" WHERE r(x, y)").(*Find).Columns[0].Heading(); got != want {
			t.Errorf("%s: got %s, want %s", column, got, want)
		}
	}
}

func TestVariables(t *testing.T) {
	for text, want := range map[string]string{
		"FIND x + abs(y), 1, t:a, 'z' WHERE r(x, y), r(1, t:a), r(z, ?w) ORDER BY w":           "x y x y w w",
		"FIND a, n WHERE (FIND a, count(*) AS n WHERE author(_, a) ORDER BY n), n >= 20":       "a n a a n",
		"FIND y WHERE (FIND p WHERE year(p, y), (RANK t WHERE r({p, q}, t), t != y)), r(p, t)": "y p p y t p t t y",
		"FIND n WHERE (PREDICT r) AS (s, _, n), NOT (r(s, t) OR OPTIONAL q(s, t, at = n))":     "n s n s s n",
		"FIND x WHERE (FIND y WHERE (WALK) AS (z), r(y, z)), r(x, z)":                          "x y z y z x",
		"FIND weight, a WHERE (PATH FROM a TO ?b WITH (cost = weight)), (READ a)":              "weight a a b",
		"FIND a WHERE (TOPICS OF a a), (SIMILAR TO a), (TOPICS IN a), (SHOW TOPIC a)":          "a a a a a",
		"FIND a WHERE (SEARCH a), (DESCRIBE a), (WALK FROM a, b), (WHY a(a, b)), (AUDIT a)":    "a a a a a",
		"INSERT r(s, t, at = s) WHERE (READ f) AS (s, t), (SCORE r(s, t))":                     "s t s s t s t",
		"DELETE NODE n WHERE (SEARCH 'a') AS (n)":                                              "n n",
		"EXPORT (EXPLAIN FIND x WHERE r(x, y)) TO x":                                           "x x",
	} {
		if got := join(Variables(mustParse(t, text)), " ", func(v Term) string { return v.Text }); got != want {
			t.Errorf("%s\n got %s\nwant %s", text, got, want)
		}
	}
}

func TestEachSubqueryHasItsOwnParameters(t *testing.T) {
	outer := mustParse(t, "FIND x WHERE r($a, x), (FIND x WHERE (SEARCH $b) LIMIT $c), x = $d").(*Find)
	middle := outer.Where[1].Subquery.Statement.(*Find)
	var got []string
	for _, s := range []Statement{outer, middle, middle.Where[0].Subquery.Statement} {
		got = append(got, join(s.Parameters(), "", Term.String))
	}
	if want := []string{"$a$b$c$d", "$b$c", "$b"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// If a level of nesting were parsed twice, these would never finish.
func TestDeepNestingIsParsedOnce(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and has one caller")
	}
	const depth = MaxNesting - 2
	for _, opening := range []string{
		"(", "NOT (", "OPTIONAL (", "(find(x, y), ", "(x = 1 OR ", "(FIND x WHERE ", "(FIND (x) WHERE optional(x, y), OPTIONAL ", "(find IN (x), ",
	} {
		for innermost, valid := range map[string]bool{"r(x, y)": true, "x + 1 > 2": true, "r(x": false, "r(x, y) z": false} {
			text := "FIND x WHERE " + strings.Repeat(opening, depth) + innermost + strings.Repeat(")", depth)
			if _, err := Parse(text); (err == nil) != valid {
				t.Errorf("%s…%s: got %v", opening, innermost, err)
			}
		}
	}
}
