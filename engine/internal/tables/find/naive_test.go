package find_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// This file is the naive evaluator: text for nodes, maps for bindings, and
// nested loops in the order of the conditions.

type edge struct{ source, relation, target string }

// symmetric is the one relation that is declared so.
const symmetric = "s"

func (e edge) stored() edge {
	if e.relation == symmetric && e.target < e.source {
		e.source, e.target = e.target, e.source
	}
	return e
}

type world struct {
	weights map[edge]float64
	// marks holds the property mark of the edges that have it.
	marks map[edge]string
	// The rest follows from weights. A symmetric pair is listed both ways.
	edges    []edge
	from, to map[string][]edge
	nodes    []string
	// effort is what a query may still spend before it is given up as too large.
	effort int
}

// stored returns a copy of what the database holds, which needs an index.
func (w *world) stored() world {
	return world{weights: maps.Clone(w.weights), marks: maps.Clone(w.marks)}
}

func (w *world) index() {
	w.edges, w.from, w.to, w.nodes = nil, map[string][]edge{}, map[string][]edge{}, nil
	for e := range w.weights {
		w.edges, w.nodes = append(w.edges, e), append(w.nodes, e.source, e.target)
		if e.relation == symmetric && e.source != e.target {
			w.edges = append(w.edges, edge{e.target, e.relation, e.source})
		}
	}
	for _, e := range w.edges {
		w.from[e.source], w.to[e.target] = append(w.from[e.source], e), append(w.to[e.target], e)
	}
	slices.Sort(w.nodes)
	w.nodes = slices.Compact(w.nodes)
}

func (w *world) spend() bool {
	w.effort--
	return w.effort > 0
}

// binding maps variables, which start with ? or _, to text. Any other term stands for itself.
type binding map[string]string

func isVariable(term string) bool { return term[0] == '?' || term[0] == '_' }

func (b binding) get(term string) (string, bool) {
	if !isVariable(term) {
		return term, true
	}
	text, ok := b[term]
	return text, ok
}

func (b binding) of(term string) string {
	text, _ := b.get(term)
	return text
}

// with calls then if each term, at an even index, can take the text after it.
func (b binding) with(then func(), pairs ...string) {
	if len(pairs) == 0 {
		then()
	} else if text, ok := b.get(pairs[0]); !ok {
		b[pairs[0]] = pairs[1]
		b.with(then, pairs[2:]...)
		delete(b, pairs[0])
	} else if text == pairs[1] {
		b.with(then, pairs[2:]...)
	}
}

// condition calls then for each way in which it extends a binding.
type condition struct {
	text  string
	solve func(b binding, then func())
}

func (w *world) solve(conditions []condition) (all []binding) {
	b := binding{}
	var from func(i int)
	from = func(i int) {
		switch {
		case !w.spend():
		case i == len(conditions):
			all = append(all, maps.Clone(b))
			w.effort -= 10
		default:
			conditions[i].solve(b, func() { from(i + 1) })
		}
	}
	from(0)
	return all
}

func (w *world) matchEdges(b binding, relation, source, target, weight string, then func()) {
	candidates := w.edges
	if n, ok := b.get(source); ok {
		candidates = w.from[n]
	} else if n, ok := b.get(target); ok {
		candidates = w.to[n]
	}
	for _, e := range candidates {
		if !w.spend() {
			return
		}
		if r, ok := b.get(relation); !ok || r == e.relation {
			b.with(then, relation, e.relation, source, e.source, target, e.target, weight, numberText(w.weights[e.stored()]))
		}
	}
}

// count counts the matches of atoms, each a relation, a source and a target.
func (w *world) count(b binding, atoms [][3]string) (total int) {
	if len(atoms) == 0 {
		return 1
	}
	w.matchEdges(b, atoms[0][0], atoms[0][1], atoms[0][2], fmt.Sprint("_", len(atoms)), func() { total += w.count(b, atoms[1:]) })
	return total
}

func numberText(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

type nodeSet map[string]bool

// path is a path expression, with the nodes that it leads to from a set.
type path struct {
	text  string
	image func(from nodeSet, backward bool) nodeSet
}

func (w *world) step(relation string) path {
	return path{relation, func(from nodeSet, backward bool) nodeSet {
		reached := nodeSet{}
		for n := range from {
			edges := w.from[n]
			if backward {
				edges = w.to[n]
			}
			for _, e := range edges {
				if !w.spend() {
					return nodeSet{}
				}
				if e.relation == relation && backward {
					reached[e.source] = true
				} else if e.relation == relation {
					reached[e.target] = true
				}
			}
		}
		return reached
	}}
}

func inverse(p path) path {
	return path{"(^" + p.text + ")", func(from nodeSet, backward bool) nodeSet { return p.image(from, !backward) }}
}

func sequence(p, q path) path {
	return path{"(" + p.text + "/" + q.text + ")", func(from nodeSet, backward bool) nodeSet {
		if backward {
			return p.image(q.image(from, true), true)
		}
		return q.image(p.image(from, false), false)
	}}
}

func either(p, q path) path {
	return path{"(" + p.text + "|" + q.text + ")", func(from nodeSet, backward bool) nodeSet {
		reached := p.image(from, backward)
		maps.Copy(reached, q.image(from, backward))
		return reached
	}}
}

func closure(p path, sign string) path {
	return path{"(" + p.text + sign + ")", func(from nodeSet, backward bool) nodeSet {
		reached := nodeSet{}
		for next := from; len(next) > 0; {
			next = p.image(next, backward)
			maps.DeleteFunc(next, func(n string, _ bool) bool { return reached[n] })
			maps.Copy(reached, next)
		}
		if sign == "*" {
			maps.Copy(reached, from)
		}
		return reached
	}}
}

func (w *world) matchPath(b binding, p path, source, target string, then func()) {
	_, backward := b.get(target)
	if backward {
		source, target = target, source
	}
	starts := w.nodes
	if n, ok := b.get(source); ok {
		starts = []string{n}
	}
	for _, start := range starts {
		if _, exists := slices.BinarySearch(w.nodes, start); exists && w.spend() {
			for end := range p.image(nodeSet{start: true}, backward) {
				b.with(then, source, start, target, end)
			}
		}
	}
}

func typeAndName(node string) (typ, name string) {
	if typ, name, ok := strings.Cut(node, ":"); ok {
		return typ, name
	}
	return "", node
}

func nameAsNumber(node string) (float64, bool) {
	_, name := typeAndName(node)
	number, err := strconv.ParseFloat(name, 64)
	return number, err == nil
}

// compareCells is the order of ORDER BY, for the names that the generator makes.
func compareCells(a, b string) int {
	aType, _ := typeAndName(a)
	bType, _ := typeAndName(b)
	aNumber, aIs := nameAsNumber(a)
	bNumber, bIs := nameAsNumber(b)
	if aIs && bIs && aType == bType {
		return cmp.Compare(aNumber, bNumber)
	}
	if aIs != bIs && aType == bType && a != "" && b != "" {
		return map[bool]int{true: -1, false: 1}[aIs]
	}
	return strings.Compare(a, b)
}

// column is a function, or "", of a variable.
type column struct{ function, variable string }

func (c column) String() string {
	switch c.function {
	case "":
		return c.variable
	case "count":
		return "count(*)"
	case "count of":
		return "count(" + c.variable + ")"
	case "string_agg":
		return "string_agg(" + c.variable + ", '|')"
	case "distinct":
		return "count(DISTINCT " + c.variable + ")"
	}
	return c.function + "(" + c.variable + ")"
}

func (c column) groups() bool {
	return c.function == "" || c.function == "name" || c.function == "type"
}

func (c column) cell(group []binding) string {
	var texts []string
	var sum, numbers float64
	for _, b := range group {
		if b[c.variable] != "" {
			texts = append(texts, b[c.variable])
		}
		if number, ok := nameAsNumber(b[c.variable]); ok {
			sum, numbers = sum+number, numbers+1
		}
	}
	slices.SortFunc(texts, compareCells)
	switch {
	case c.function == "count":
		return strconv.Itoa(len(group))
	case c.function == "distinct":
		return strconv.Itoa(len(slices.Compact(texts)))
	case c.function == "count of":
		return strconv.Itoa(len(texts))
	case len(texts) == 0, numbers == 0 && (c.function == "sum" || c.function == "avg"):
		return ""
	}
	typ, name := typeAndName(texts[0])
	return map[string]string{
		"": texts[0], "name": name, "type": typ, "min": texts[0], "max": texts[len(texts)-1],
		"sum": numberText(sum), "avg": numberText(sum / numbers), "string_agg": strings.Join(texts, "|"),
	}[c.function]
}

func project(bindings []binding, columns []column) (rows [][]string) {
	groups := map[string][]binding{}
	if !slices.ContainsFunc(columns, column.groups) {
		groups[""] = nil
	}
	for _, b := range bindings {
		var cells []string
		for _, c := range columns {
			if typ, name := typeAndName(b[c.variable]); c.groups() {
				cells = append(cells, map[string]string{"": b[c.variable], "name": name, "type": typ}[c.function])
			}
		}
		key := strings.Join(cells, "\t")
		groups[key] = append(groups[key], b)
	}
	for _, group := range groups {
		var row []string
		for _, c := range columns {
			row = append(row, c.cell(group))
		}
		rows = append(rows, row)
	}
	return rows
}
