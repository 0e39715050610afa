package find_test

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
)

// generator makes random statements, each with the naive way to answer it.
type generator struct {
	*world
	*rand.Rand
	// size bounds the numbers in node names.
	size int
	// Of the current statement:
	args   []any
	blanks int
	scope
}

// scope is what the conjunction in hand may use.
type scope struct {
	// bound variables always have a value, and nullable ones belong to an OPTIONAL.
	bound, nullable []string
	// suffix sets apart the variables of a nested conjunction.
	suffix string
}

var relations = []string{"p", "q", "r", symmetric}

func pick[T any](g *generator, among ...T) T { return among[g.IntN(len(among))] }

func (g *generator) oneIn(n int) bool { return g.IntN(n) == 0 }

// anyNode returns a node that may not exist. The first few are hubs, and the
// types a and b share their names, which are numbers.
func (g *generator) anyNode() string {
	n := g.IntN(g.size)
	if g.oneIn(3) {
		n = g.IntN(3)
	}
	return fmt.Sprint([]string{"a:", "b:", "m", "c:x"}[n%4], n/4*3)
}

func (g *generator) weight() float64 { return pick(g, 1, 1, 1, 0.5, 2, 3) }

// write returns a term as a statement has it. A node that does not exist must be a parameter.
func (g *generator) write(term string) string {
	if term[0] == '_' {
		return "_"
	}
	if _, exists := slices.BinarySearch(g.nodes, term); term[0] == '?' || exists && !g.oneIn(4) {
		return term
	}
	g.args = append(g.args, term)
	return fmt.Sprint("$", len(g.args))
}

// writeExactly is write for an end where a name without a type might be given one.
func (g *generator) writeExactly(term string) string {
	if term[0] == 'm' {
		return ":" + term
	}
	return g.write(term)
}

func (g *generator) blank() string {
	g.blanks++
	return fmt.Sprint("_", g.blanks)
}

// kindOf tells variables apart by their first letter: n, r or w.
func kindOf(variable string) byte { return variable[1] }

// isText reports whether a variable is a node or a property, and so may be compared as text.
func isText(variable string) bool {
	return kindOf(variable) == 'n' || strings.HasPrefix(variable, "?wtext")
}

func (g *generator) boundOf(kinds string) []string {
	return slices.DeleteFunc(slices.Clone(g.bound), func(v string) bool { return !strings.Contains(kinds, v[1:2]) })
}

// variable returns one of a few variables of a kind. Under NOT it is bound or private.
func (g *generator) variable(kind string, few int, negated bool) string {
	v := fmt.Sprint("?", kind, g.IntN(few))
	if g.suffix != "" {
		v = pick(g, append(g.boundOf(kind), v+g.suffix)...)
	}
	switch {
	case slices.Contains(g.bound, v):
	case negated:
		return fmt.Sprint("?", kind, "private", g.blank())
	default:
		g.bound = append(g.bound, v)
	}
	return v
}

func (g *generator) end(negated bool) string {
	switch g.IntN(8) {
	case 0:
		return g.blank()
	case 1:
		return g.anyNode()
	}
	return g.variable("n", 4, negated)
}

func (g *generator) path(depth int) path {
	if depth == 0 {
		return g.step(pick(g, relations...))
	}
	p, q := g.path(depth-1), g.path(g.IntN(depth))
	return pick(g, inverse(p), sequence(p, q), sequence(q, p), either(p, q), closure(p, "+"), closure(p, "*"))
}

func (g *generator) atom(negated bool) condition {
	source, target := g.end(negated), g.end(negated)
	ends := g.write(source) + ", " + g.write(target)
	if g.oneIn(5) {
		p := g.path(1 + g.IntN(3))
		return condition{p.text + "(" + ends + ")", func(b binding, then func()) { g.matchPath(b, p, source, target, then) }}
	}
	relation, weight := pick(g, relations...), g.blank()
	if g.oneIn(6) {
		relation = g.variable("r", 2, negated)
	}
	if g.oneIn(4) {
		if weight = numberText(g.weight()); !g.oneIn(4) {
			weight = g.variable("w", 2, negated)
		}
		ends += ", " + weight
	}
	text := relation + "(" + ends + ")"
	if !isVariable(relation) && g.oneIn(8) {
		text, source, target = "^"+text, target, source
	}
	return condition{text, func(b binding, then func()) { g.matchEdges(b, relation, source, target, weight, then) }}
}

func not(c condition) condition {
	return filter("NOT "+c.text, func(b binding) bool {
		found := false
		c.solve(b, func() { found = true })
		return !found
	})
}

func filter(text string, holds func(binding) bool) condition {
	return condition{text, func(b binding, then func()) {
		if holds(b) {
			then()
		}
	}}
}

// peer returns a term that v can equal, and how it is written.
func (g *generator) peer(v string) (term, text string) {
	switch {
	case g.oneIn(3):
		term = pick(g, g.boundOf(v[1:2])...)
	case kindOf(v) == 'r':
		term = pick(g, relations...)
	case kindOf(v) == 'w':
		term = numberText(g.weight())
	default:
		term = g.anyNode()
		return term, g.write(term)
	}
	return term, term
}

func (g *generator) equality(v string) condition {
	a, aText := g.peer(v)
	if g.oneIn(2) {
		op := pick(g, "=", "!=", "!=")
		return filter(v+" "+op+" "+aText, func(b binding) bool { return (b.of(v) == b.of(a)) == (op == "=") })
	}
	c, cText := g.peer(v)
	return filter(v+" IN ("+aText+", "+cText+")", func(b binding) bool { return b.of(v) == b.of(a) || b.of(v) == b.of(c) })
}

func (g *generator) comparison(v string) condition {
	op, other := pick(g, "<", "<=", ">", ">="), pick(g, "1", "6", pick(g, g.boundOf("nw")...))
	if kindOf(v) == 'n' && g.oneIn(4) {
		other = "'m3'"
	}
	return filter(v+" "+op+" "+other, func(b binding) bool {
		x, xIs := nameAsNumber(b.of(v))
		y, yIs := nameAsNumber(b.of(other))
		sign := cmp.Compare(x, y)
		switch _, name := typeAndName(b.of(v)); {
		case other[0] == '\'':
			sign = strings.Compare(name, "m3")
		case xIs && yIs:
		case isVariable(other) && isText(v) && isText(other):
			sign = strings.Compare(b.of(v), b.of(other))
		default:
			return false
		}
		return map[string]bool{"<": sign < 0, "<=": sign <= 0, ">": sign > 0, ">=": sign >= 0}[op]
	})
}

func (g *generator) nodeTest(v string) condition {
	if g.oneIn(2) {
		types := pick(g, "a", "b", "(a|c)")
		return filter(v+" IS "+types, func(b binding) bool {
			typ, _ := typeAndName(b.of(v))
			return typ != "" && strings.Contains(types, typ)
		})
	}
	pattern := pick(g, "M%", "%3", "_", "%1%2%", "x_%", "%_0")
	like := regexp.MustCompile("(?i)^" + strings.NewReplacer("%", ".*", "_", ".").Replace(pattern) + "$")
	return filter(v+" LIKE '"+pattern+"'", func(b binding) bool {
		_, name := typeAndName(b.of(v))
		return like.MatchString(name)
	})
}

func (g *generator) test() condition {
	switch v := pick(g, g.bound...); {
	case kindOf(v) == 'n' && g.oneIn(3):
		return g.nodeTest(v)
	case kindOf(v) != 'r' && g.oneIn(2):
		return g.comparison(v)
	default:
		return g.equality(v)
	}
}

// everyNode binds a variable by a test alone.
func (g *generator) everyNode() condition {
	v := g.variable("n", 4, false)
	test := g.nodeTest(v)
	return condition{test.text, func(b binding, then func()) {
		for _, n := range g.nodes {
			if g.spend() {
				b.with(func() { test.solve(b, then) }, v, n)
			}
		}
	}}
}

// where returns conditions in a random order, and all their bindings.
func (g *generator) where() (string, []binding) {
	g.args = nil
	g.scope = scope{}
	var conditions []condition
	for atoms := 1 + g.IntN(4); len(conditions) < atoms || len(g.boundOf("n")) == 0; {
		if g.oneIn(15) {
			conditions = append(conditions, g.everyNode())
		} else {
			conditions = append(conditions, g.atom(false))
		}
	}
	for g.oneIn(2) {
		switch g.IntN(4) {
		case 0:
			conditions = append(conditions, not(g.atom(true)))
		case 1:
			conditions = append(conditions, not(g.test()))
		default:
			conditions = append(conditions, g.test())
		}
	}
	return g.conjunction(conditions).text, g.solve(conditions)
}

func (g *generator) columns() (columns []column) {
	for len(columns) == 0 || g.oneIn(2) {
		c := column{variable: pick(g, g.bound...)}
		if g.oneIn(2) {
			c.function = pick(g, map[byte][]string{
				'n': {"count", "count", "count", "distinct", "name", "type", "min", "max", "sum"},
				'r': {"count", "distinct", "name", "max"},
				'w': {"count", "distinct", "sum", "avg", "min"},
			}[kindOf(c.variable)]...)
		}
		if len(g.nullable) > 0 && g.oneIn(2) {
			c = column{pick(g, "", "", "count of", "distinct", "min", "string_agg"), pick(g, g.nullable...)}
		}
		if !slices.ContainsFunc(columns, func(o column) bool { return o.String() == c.String() }) {
			columns = append(columns, c)
		}
	}
	return columns
}
