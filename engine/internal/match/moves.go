package match

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

var directions = [2]storage.Direction{storage.Forward, storage.Backward}

// move is a way to bind a free variable.
type move struct {
	// connected says that the values come from what is already known, and not
	// from a pass over the graph.
	connected bool
	// work estimates the values looked at for each row.
	work  float64
	apply func(*draft)
}

// moves lists the ways to go on. There is one for every free node or relation.
func (d *draft) moves() (moves []move) {
	for _, v := range (variablesOf(d.pending) &^ d.bound).slots() {
		switch d.variables[v].kind {
		case RelationKind:
			moves = append(moves, d.everyRelation(v))
		case NodeKind:
			moves = append(moves, d.nodeMove(v))
		}
	}
	for _, c := range d.pending {
		for _, way := range directions {
			switch {
			case c.link != nil && !d.knows(c.link.relation) && d.knows(c.link.ends[way]):
				moves = append(moves, d.fanOut(c, way))
			case c.route != nil && d.knows(c.route.ends[way]):
				moves = append(moves, d.followPath(c, way))
			}
		}
	}
	return moves
}

// nodeMove returns the best source of values for a node variable, paths from
// bound nodes apart.
func (d *draft) nodeMove(v slot) move {
	if lists := d.listsOf(v); len(lists) > 0 {
		return intersection(v, lists)
	}
	best := d.everyNode(v)
	for _, c := range d.pending {
		for _, way := range directions {
			next := best
			switch {
			case c.link != nil && c.link.ends[way] == v && d.knows(c.link.relation):
				next = d.scanEnd(c, way)
			case c.route != nil && c.route.ends[way] == v && !d.knows(c.route.ends[way.Reverse()]):
				next = d.scanStarts(c, way)
			}
			if next.work < best.work {
				best = next
			}
		}
	}
	return best
}

// list is a sorted list that must hold a variable's value: the neighbours that
// a link reaches one way, or the nodes of a test.
type list struct {
	clause            *clause
	way               storage.Direction
	size, selectivity float64
}

// listsOf returns the lists that are known for v, shortest first.
func (d *draft) listsOf(v slot) (lists []list) {
	for _, c := range d.pending {
		if c.test != nil && c.test.nodes != nil && c.vars == v.bit() {
			lists = append(lists, list{clause: c, size: float64(len(c.test.nodes(d.m))) + 0.5, selectivity: guessedSelectivity})
		}
		for _, way := range directions {
			if l := c.link; l != nil && l.ends[way.Reverse()] == v && d.knows(l.ends[way]) && d.knows(l.relation) {
				lists = append(lists, list{c, way, d.degree(c, way), d.selectivity(c, way)})
			}
		}
	}
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(a.size, b.size) })
	return lists
}

func intersection(v slot, lists []list) move {
	return move{connected: true, work: lists[0].size, apply: func(d *draft) {
		e, action, fanOut := &extend{variable: v}, "follow", lists[0].size
		var met, unweighed []*clause
		for i, l := range lists {
			if i > 0 {
				d.cost += d.rows * lists[0].size
				action, fanOut = "intersect", fanOut*l.selectivity
			}
			met = append(met, l.clause)
			link := l.clause.link
			if link == nil {
				e.cursors = append(e.cursors, cursor{list: l.clause.test.nodes})
				continue
			}
			e.cursors = append(e.cursors, cursor{reader: d.reader(link.relation, l.way), from: link.ends[l.way]})
			if link.weight != noSlot {
				unweighed = append(unweighed, l.clause)
			}
		}
		d.enumerate(e, action, fanOut, v, met...)
		d.pending = append(d.pending, unweighed...)
	}}
}

func (d *draft) enumerate(s step, action string, fanOut float64, v slot, met ...*clause) {
	d.add(s, action, fanOut, v.bit(), met...)
	d.order = append(d.order, v)
}

// scan adds a step that binds v to candidates for c, which stays pending.
func (d *draft) scan(s step, size float64, v slot, c *clause) {
	d.enumerate(s, "scan", size, v)
	s.base().clauses = []*clause{c}
}

func (d *draft) scanEnd(c *clause, way storage.Direction) move {
	v, size := c.link.ends[way], d.endSize(c.link.relation, way)
	return move{work: size, apply: func(d *draft) {
		end := cursor{reader: d.reader(c.link.relation, way), from: noSlot}
		if end.expected *= size; way == storage.Backward {
			d.cost += d.sortingCost(c.link.relation)
		}
		d.scan(&extend{variable: v, cursors: []cursor{end}}, size, v, c)
		if d.wantsOnly(c, v) {
			d.pending = without(d.pending, c)
		}
	}}
}

// sortingCost is that of the arrays without which a relation's targets cannot be
// listed, less what a step that follows them is charged for the same arrays. An
// early stop spares most of the other costs, but not this one.
func (d *draft) sortingCost(relation slot) float64 {
	if d.mayStop {
		return edgesPerRead * d.edges(relation)
	}
	return max(0, d.edges(relation)-edgesPerRead*d.endSize(relation, storage.Backward))
}

// wantsOnly reports whether all that matters about link c is that v is at its end.
func (d *draft) wantsOnly(c *clause, v slot) bool {
	others := variablesOf(without(d.pending, c))
	far := setOf(c.link.ends[:]) &^ v.bit()
	return d.goal != allWays && c.link.weight == noSlot && far&^(d.bound|d.wanted|others) != 0
}

func (d *draft) scanStarts(c *clause, way storage.Direction) move {
	v, a, size := c.route.ends[way], c.route.automata[way], 0.0
	if a.first&finish != 0 {
		return d.everyNode(v) // the empty path starts anywhere
	}
	for i := range a.first.steps() {
		size += d.endSize(a.steps[i].relation, a.steps[i].direction)
	}
	return move{work: size, apply: func(d *draft) { d.scan(newStarts(v, a), size, v, c) }}
}

func (d *draft) everyNode(v slot) move {
	all := max(1, float64(d.m.tx.NodeCount()))
	return move{work: all + 1, apply: func(d *draft) {
		d.cost += d.rows * all
		for _, c := range d.pending {
			if c.test != nil && c.test.types != nil && c.vars == v.bit() {
				d.enumerate(&allNodes{variable: v, types: c.test.types}, "scan nodes", d.nodesOf(c.test.types), v, c)
				return
			}
		}
		d.enumerate(&allNodes{variable: v}, "scan nodes", all, v)
	}}
}

func (d *draft) everyRelation(v slot) move {
	count := d.totals().relations
	return move{work: count, apply: func(d *draft) {
		d.enumerate(&allRelations{variable: v}, "scan relations", count, v)
	}}
}

func (d *draft) fanOut(c *clause, way storage.Direction) move {
	l, degree := c.link, d.degree(c, way)
	return move{connected: true, work: degree, apply: func(d *draft) {
		to := l.ends[way.Reverse()]
		f := &fan{relation: l.relation, from: l.ends[way], to: to, toBound: d.knows(to), direction: way, weight: d.weighing(l)}
		d.cost += d.rows * (readCost + degree)
		d.order = append(d.order, l.relation)
		if f.toBound {
			d.add(f, "follow", guessedSelectivity, c.vars, c)
		} else {
			d.add(f, "follow", degree, c.vars, c)
			d.order = append(d.order, to)
		}
	}}
}

func (d *draft) followPath(c *clause, way storage.Direction) move {
	size := d.reached(c.route.automata[way])
	return move{connected: true, work: size, apply: func(d *draft) {
		d.cost += d.rows * size * (readCost + hashCost)
		d.enumerate(newReach(c.route, way, false), "follow path", size, c.route.ends[way.Reverse()], c)
	}}
}
