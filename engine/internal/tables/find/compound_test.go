package find_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// This file generates the conditions that hold others, each with the naive way
// to answer it. In a binding, null is the empty text.

// conjunction solves conditions in their order, and writes them in a random one.
func (g *generator) conjunction(conditions []condition) condition {
	var texts []string
	for _, i := range g.Perm(len(conditions)) {
		texts = append(texts, conditions[i].text)
	}
	var from func(i int, b binding, then func())
	from = func(i int, b binding, then func()) {
		switch {
		case !g.spend():
		case i == len(conditions):
			then()
		default:
			conditions[i].solve(b, func() { from(i+1, b, then) })
		}
	}
	return condition{strings.Join(texts, ", "), func(b binding, then func()) { from(0, b, then) }}
}

// nested generates a conjunction in a scope of its own. It returns the variables
// that the conjunction adds, and those of them that may be null.
func (g *generator) nested(depth int, first ...condition) (c condition, added, nullable []string) {
	outer := g.scope
	defer func() { g.scope = outer }()
	g.scope = scope{bound: slices.Clone(outer.bound), suffix: g.blank()}
	conditions := first
	for len(conditions) == 0 || g.oneIn(3) {
		conditions = append(conditions, g.atom(false))
	}
	conditions = g.addCompound(conditions, depth)
	if g.oneIn(3) {
		conditions = append(conditions, g.test())
	}
	return g.conjunction(conditions), g.bound[len(outer.bound):], g.nullable
}

func (g *generator) addCompound(conditions []condition, depth int) []condition {
	for depth > 0 && len(g.bound) < 12 && g.IntN(5) < depth+1 {
		conditions = append(conditions, pick(g, g.or, g.notGroup, g.optional, g.subquery, g.computed, g.property, g.equiJoin)(depth-1)...)
	}
	return conditions
}

// edgeAt returns an atom with those variables at its ends, either way round.
func (g *generator) edgeAt(source, target string) condition {
	if g.oneIn(2) {
		source, target = target, source
	}
	relation, weight := pick(g, relations...), g.blank()
	return condition{fmt.Sprintf("%s(%s, %s)", relation, g.write(source), g.write(target)), func(b binding, then func()) {
		g.matchEdges(b, relation, source, target, weight, then)
	}}
}

func (g *generator) fresh(kind string) string { return "?" + kind + "new" + g.blank() }

func isNull(v string, negated bool) condition {
	return filter(v+map[bool]string{false: " IS NULL", true: " IS NOT NULL"}[negated], func(b binding) bool { return (b[v] == "") != negated })
}

func (g *generator) notGroup(depth int) []condition {
	inner, _, _ := g.nested(depth)
	inner.text = "(" + inner.text + ")"
	return []condition{not(inner)}
}

// or binds one variable in every branch, or none.
func (g *generator) or(depth int) []condition {
	export := pick(g, "", g.fresh("n"))
	var branches []condition
	var texts []string
	for len(branches) < 2 || g.oneIn(4) {
		var branch condition
		switch {
		case export != "":
			branch, _, _ = g.nested(depth, g.edgeAt(export, pick(g, append(g.boundOf("n"), g.blank())...)))
		case g.oneIn(2):
			branch = g.test()
		default:
			branch, _, _ = g.nested(depth)
		}
		branches = append(branches, branch)
		texts = append(texts, "("+branch.text+")")
	}
	or := condition{strings.Join(texts, " OR "), func(b binding, then func()) {
		found := map[string]bool{}
		for _, branch := range branches {
			branch.solve(b, func() { found[b[export]] = true })
		}
		for text := range found {
			b.with(then, cmp.Or(export, "_none"), text)
		}
	}}
	if export == "" {
		return []condition{or}
	}
	g.bound = append(g.bound, export)
	return []condition{or, isNull(export, true)} // A variable that is used nowhere else would mean "any".
}

func (g *generator) optional(depth int) []condition {
	own := g.fresh("n")
	anchor := g.edgeAt(pick(g, g.boundOf("n")...), own)
	inner, added, nullable := g.nested(depth, anchor)
	all := slices.Concat([]string{own}, added, nullable)
	g.nullable = append(g.nullable, all...)
	conditions := []condition{{"OPTIONAL (" + inner.text + ")", func(b binding, then func()) {
		matched := false
		inner.solve(b, func() {
			matched = true
			then()
		})
		if !matched {
			var pairs []string
			for _, v := range all {
				pairs = append(pairs, v, "")
			}
			b.with(then, pairs...)
		}
	}}}
	switch g.IntN(6) {
	case 0:
		conditions = append(conditions, isNull(own, g.oneIn(2)))
	case 1:
		conditions = append(conditions, not(g.edgeAt(own, g.blank())))
	case 2:
		test := pick(g, g.equality, g.comparison)(own)
		if g.oneIn(2) {
			test = not(test)
		}
		conditions = append(conditions, condition{test.text, g.conjunction([]condition{isNull(own, true), test}).solve})
	}
	return conditions
}

// subquery is a FIND whose inputs are the bound variables that it happens to use.
func (g *generator) subquery(depth int) []condition {
	key := g.fresh("n")
	inner, _, _ := g.nested(depth, g.edgeAt(key, pick(g, g.blank(), g.blank(), pick(g, g.boundOf("n")...))))
	columns := pick(g, []column{{"", key}}, []column{{"", key}, {"count", key}}, []column{{"count", key}})
	var listed, names []string
	for _, c := range columns {
		listed = append(listed, c.String())
		names = append(names, pick(g, g.fresh("w"), g.fresh("w"), g.blank()))
		if c.function == "" {
			names[len(names)-1] = pick(g, g.fresh("n"), pick(g, g.boundOf("n")...), g.blank())
		}
	}
	text := "FIND " + strings.Join(listed, ", ") + " WHERE " + inner.text
	limit := pick(g, 1000, 1000, 1, 2)
	if limit < 1000 {
		text += fmt.Sprintf(" ORDER BY %d DESC LIMIT %d", len(columns), limit)
	}
	var written []string
	for _, name := range names {
		if written = append(written, g.write(name)); name[0] == '?' && !slices.Contains(g.bound, name) {
			g.bound = append(g.bound, name)
		}
	}
	return []condition{{"(" + text + ") AS (" + strings.Join(written, ", ") + ")", func(b binding, then func()) {
		var matches []binding
		inner.solve(b, func() { matches = append(matches, maps.Clone(b)) })
		rows := slices.SortedFunc(slices.Values(project(matches, columns)), compareRows)
		slices.SortStableFunc(rows, func(x, y []string) int { return compareCells(y[len(y)-1], x[len(x)-1]) })
		for _, row := range page(rows, limit, 0) {
			var pairs []string
			for i, name := range names {
				pairs = append(pairs, name, row[i])
			}
			b.with(then, pairs...)
		}
	}}}
}

// computed binds a variable to a number that is worked out from another.
func (g *generator) computed(int) []condition {
	from, to := pick(g, g.boundOf("nw")...), g.fresh("w")
	text, value := to+" = length("+from+") / 2", func(b binding) float64 {
		_, name := typeAndName(b[from])
		return float64(len(name)) / 2
	}
	if kindOf(from) == 'w' {
		text, value = "abs("+from+" * 2 - 3) + 0.5 = "+to, func(b binding) float64 {
			number, _ := nameAsNumber(b[from])
			return max(number*2-3, 3-number*2) + 0.5
		}
	}
	g.bound = append(g.bound, to)
	return []condition{{text, func(b binding, then func()) { b.with(then, to, numberText(value(b))) }}}
}

// equiJoin is an edge that only the name of one end, or its length, joins to the rest.
func (g *generator) equiJoin(int) []condition {
	known, other := pick(g, g.boundOf("n")...), g.fresh("n")
	g.bound = append(g.bound, other)
	function := pick(g, "name", "name", "length")
	equal := filter(fmt.Sprintf("%s(%s) = %[1]s(%[3]s)", function, known, other), func(b binding) bool {
		_, x := typeAndName(b[known])
		_, y := typeAndName(b[other])
		return x == y || function == "length" && len(x) == len(y)
	})
	return []condition{g.edgeAt(other, g.blank()), equal}
}

// property is an edge with the property mark, which is a constant, or any value, or a variable's.
func (g *generator) property(int) []condition {
	source, target, relation := pick(g, g.boundOf("n")...), g.fresh("n"), pick(g, relations...)
	if g.oneIn(3) { // Only the property can join it to the rest.
		source = g.fresh("n")
		g.bound = append(g.bound, source)
	}
	mark, weight := pick(g, "2", g.blank(), g.fresh("wtext"), pick(g, append(g.boundOf("w"), "3")...)), g.blank()
	text := mark
	if isVariable(mark) {
		text = g.write(mark)
	}
	if g.bound = append(g.bound, target); mark[0] == '?' && !slices.Contains(g.bound, mark) {
		g.bound = append(g.bound, mark)
	}
	return []condition{{fmt.Sprintf("%s(%s, %s, mark = %s)", relation, source, target, text), func(b binding, then func()) {
		g.matchEdges(b, relation, source, target, weight, func() {
			if stored, ok := g.marks[edge{b[source], relation, b[target]}.stored()]; ok {
				b.with(then, mark, stored)
			}
		})
	}}}
}

// compoundWhere is where with conditions that hold others.
func (g *generator) compoundWhere() (string, []binding) {
	g.args = nil
	g.scope = scope{}
	var conditions []condition
	for len(g.boundOf("n")) == 0 || g.oneIn(4) {
		conditions = append(conditions, g.atom(false))
	}
	g.suffix = "root"
	for atoms := len(conditions); len(conditions) == atoms && len(g.bound) < 12; {
		conditions = g.addCompound(conditions, 2)
	}
	for g.oneIn(2) {
		conditions = append(conditions, g.test())
	}
	all := g.conjunction(conditions)
	return all.text, g.solve([]condition{all})
}
