package plan

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/storage"
)

var directions = [2]storage.Direction{storage.Forward, storage.Backward}

// rank orders moves before their work does.
type rank uint8

const (
	// connected moves take their values from what is already known.
	connected rank = iota
	unconnected
	// last is the rank of OPTIONAL, which never drops a row.
	last
)

// move is a way to bind one or more free variables.
type move struct {
	rank rank
	// work estimates the values looked at for each row.
	work float64
	// scans says that it passes over a part of the graph.
	scans bool
	apply func(*partial)
}

// moves lists the ways to go on. Package bind has made sure that there is one.
func (d *partial) moves() (moves []move) {
	var enumerable bind.VarSet
	for _, c := range d.pending {
		switch {
		case !c.CanRun(d.bound):
		case c.Or != nil:
			moves = append(moves, d.union(c))
		case c.Optional != nil:
			moves = append(moves, move{rank: last, apply: func(d *partial) { d.addOptional(c) }})
		case c.Subquery != nil:
			moves = append(moves, move{rank: unconnected, work: guessedRowsPerInput, apply: func(d *partial) { d.addJoin(c) }})
		default:
			enumerable |= c.Vars
		}
	}
	for _, v := range (enumerable &^ d.bound).Slots() {
		switch d.m.Query.Variables[v].Kind {
		case bind.RelationKind:
			moves = append(moves, d.scanRelations(v))
		case bind.NodeKind:
			moves = append(moves, d.nodeMove(v))
		}
	}
	for _, c := range d.pending {
		for _, way := range directions {
			switch {
			case c.Edge != nil && !d.knows(c.Edge.Relation) && d.knows(c.Edge.Ends[way]):
				moves = append(moves, d.expand(c, way))
			case c.Path != nil && d.knows(c.Path.Ends[way]):
				moves = append(moves, d.followPath(c, way))
			}
		}
	}
	return moves
}

// nodeMove returns the best source of values for a node variable, paths from
// bound nodes apart.
func (d *partial) nodeMove(v bind.Slot) move {
	if lists := d.listsOf(v); len(lists) > 0 {
		return intersection(v, lists)
	}
	best := d.scanNodes(v)
	for _, c := range d.pending {
		for _, way := range directions {
			next := best
			switch {
			case c.Edge != nil && c.Edge.Ends[way] == v && d.knows(c.Edge.Relation):
				next = d.scanEnd(c, way)
			case c.Path != nil && c.Path.Ends[way] == v && !d.knows(c.Path.Ends[way.Reverse()]):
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
// an edge reaches one way, or the nodes of a test.
type list struct {
	condition         *bind.Condition
	way               storage.Direction
	size, selectivity float64
}

// listsNodes reports whether c is a test that a node variable is among some constants.
func listsNodes(c *bind.Condition) bool {
	return c.Member != nil && !c.Negated && c.Member.List.Kind == bind.NodeKind && c.Member.Variables == nil
}

// listsOf returns the lists that are known for v, shortest first.
func (d *partial) listsOf(v bind.Slot) (lists []list) {
	for _, c := range d.pending {
		if listsNodes(c) && c.Member.Subject == v {
			lists = append(lists, list{condition: c, size: float64(len(d.m.Nodes(c.Member.List))) + 0.5, selectivity: guessedSelectivity})
		}
		for _, way := range directions {
			if e := c.Edge; e != nil && e.Ends[way.Reverse()] == v && d.knows(e.Ends[way]) && d.knows(e.Relation) {
				lists = append(lists, list{c, way, d.degree(e, way), d.selectivity(e, way)})
			}
		}
	}
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(a.size, b.size) })
	return lists
}

func intersection(v bind.Slot, lists []list) move {
	return move{rank: connected, work: lists[0].size, apply: func(d *partial) {
		extend := &exec.Extend{Variable: v}
		action, fanOut := "follow", lists[0].size
		var met, unweighed []*bind.Condition
		for i, l := range lists {
			if i > 0 {
				d.cost += d.rows * lists[0].size
				action = "intersect"
				fanOut *= l.selectivity
			}
			met = append(met, l.condition)
			e := l.condition.Edge
			if e == nil {
				extend.Cursors = append(extend.Cursors, exec.Cursor{List: l.condition.Member.List})
				continue
			}
			extend.Cursors = append(extend.Cursors, exec.Cursor{Reader: d.reader(e.Relation, l.way), From: e.Ends[l.way]})
			if e.Weight != bind.NoSlot {
				unweighed = append(unweighed, l.condition)
			}
		}
		d.enumerate(extend, action, fanOut, v, met...)
		d.pending = append(d.pending, unweighed...)
	}}
}

func (d *partial) enumerate(o exec.Operator, action string, fanOut float64, v bind.Slot, met ...*bind.Condition) {
	d.add(o, action, fanOut, v.Set(), met...)
	d.loops.enter(v)
}

// scan adds an operator that binds v to candidates for c, which stays pending.
func (d *partial) scan(o exec.Operator, size float64, v bind.Slot, c *bind.Condition) {
	d.enumerate(o, "scan", size, v)
	o.Base().Conditions = []*bind.Condition{c}
}

func scanning(work float64, apply func(*partial)) move {
	return move{rank: unconnected, work: work, scans: true, apply: apply}
}

func (d *partial) scanEnd(c *bind.Condition, way storage.Direction) move {
	v, size := c.Edge.Ends[way], d.endSize(c.Edge.Relation, way)
	return scanning(size, func(d *partial) {
		end := exec.Cursor{Reader: d.reader(c.Edge.Relation, way), From: bind.NoSlot}
		if !d.mayStop {
			end.Expected *= size
		}
		if way == storage.Backward {
			d.cost += d.sortingCost(c.Edge.Relation)
		}
		d.scan(&exec.Extend{Variable: v, Cursors: []exec.Cursor{end}}, size, v, c)
		if d.wantsOnly(c, v) {
			d.pending = without(d.pending, c)
		}
	})
}

// sortingCost is that of the arrays without which a relation's targets cannot be
// listed, less what an operator that follows them is charged for the same arrays.
// An early stop spares most of the other costs, but not this one.
func (d *partial) sortingCost(relation bind.Slot) float64 {
	if d.mayStop {
		return exec.EdgesPerRead * d.edges(relation)
	}
	return max(0, d.edges(relation)-exec.EdgesPerRead*d.endSize(relation, storage.Backward))
}

// wantsOnly reports whether all that matters about edge c is that v is at its end.
func (d *partial) wantsOnly(c *bind.Condition, v bind.Slot) bool {
	others := bind.VarsOf(without(d.pending, c))
	far := bind.SetOf(c.Edge.Ends[:]...) &^ v.Set()
	return d.goal != allBindings && c.Edge.Weight == bind.NoSlot && far&^(d.bound|d.wanted|others) != 0
}

func (d *partial) scanStarts(c *bind.Condition, way storage.Direction) move {
	v, a := c.Path.Ends[way], c.Path.Automata[way]
	if a.First&bind.Accept != 0 {
		return d.scanNodes(v) // the empty path starts anywhere
	}
	var size float64
	for i := range a.First.Steps() {
		size += d.endSize(a.Steps[i].Relation, a.Steps[i].Direction)
	}
	return scanning(size, func(d *partial) { d.scan(exec.NewPathStarts(v, a), size, v, c) })
}

// usesNameIndex reports whether c is a LIKE whose constant pattern could narrow a scan.
func usesNameIndex(c *bind.Condition) bool {
	return c.Like != nil && !c.Negated && c.Like.Subject.Kind == bind.NodeKind && c.Like.Pattern.Vars == 0
}

// scanNodes passes over all nodes, or over a range of names. It applies the tests
// of v alone as it goes, so that a scan which repeats keeps only what passes.
func (d *partial) scanNodes(v bind.Slot) move {
	scan := exec.NodeScan{Variable: v, Repeats: !d.runsOnce()}
	visited := max(1, float64(d.m.Tx.NodeCount()))
	action, share := "scan nodes", 1.0
	var tests []*bind.Condition
	for _, c := range d.pending {
		if c.Vars != v.Set() || c.HasType == nil && (c.Like == nil || !c.Like.Subject.IsLeaf()) {
			continue
		}
		tests = append(tests, c)
		switch {
		case c.HasType != nil && !c.Negated:
			share *= d.nodesOf(c.HasType.Types) / d.totals().nodes
		case scan.Prefix == nil && usesNameIndex(c) && len(d.m.PrefixOf(c.Like)) > 0:
			scan.Prefix = c.Like
			action = "scan names"
			visited = min(visited, max(fewestNamesInRange, visited*math.Pow(sharePerLetter, float64(len(d.m.PrefixOf(c.Like))))))
		default:
			share *= guessedSelectivity
		}
	}
	return scanning(visited+1, func(d *partial) {
		d.cost += visited
		scan := scan
		for _, c := range tests {
			scan.AddTest(c)
		}
		d.enumerate(&scan, action, share*visited, v, tests...)
	})
}

func (d *partial) scanRelations(v bind.Slot) move {
	count := d.totals().relations
	return scanning(count, func(d *partial) { d.enumerate(&exec.RelationScan{Variable: v}, "scan relations", count, v) })
}

// expand binds a relation variable from the edges of a known node.
func (d *partial) expand(c *bind.Condition, way storage.Direction) move {
	e, degree := c.Edge, d.degree(c.Edge, way)
	return move{rank: connected, work: degree, apply: func(d *partial) {
		to := e.Ends[way.Reverse()]
		expand := &exec.Expand{Relation: e.Relation, From: e.Ends[way], To: to, ToBound: d.knows(to), Direction: way, Weight: d.weight(e)}
		d.cost += d.rows * (readCost + degree)
		d.loops.enter(e.Relation)
		if expand.ToBound {
			d.add(expand, "follow", guessedSelectivity, c.Vars, c)
		} else {
			d.add(expand, "follow", degree, c.Vars, c)
			d.loops.enter(to)
		}
	}}
}

func (d *partial) followPath(c *bind.Condition, way storage.Direction) move {
	size := d.reached(c.Path.Automata[way])
	return move{rank: connected, work: size, apply: func(d *partial) {
		d.cost += d.rows * size * (readCost + hashCost)
		d.enumerate(exec.NewReach(c.Path, way, false), "follow path", size, c.Path.Ends[way.Reverse()], c)
	}}
}
