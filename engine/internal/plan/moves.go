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
	// hashed moves scan once, and then look their values up.
	hashed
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
func (p *partial) moves() (moves []move) {
	var enumerable bind.VarSet
	for _, c := range p.pending {
		switch {
		case !c.CanRun(p.bound):
		case c.Or != nil:
			moves = append(moves, p.union(c))
		case c.Optional != nil:
			moves = append(moves, move{rank: last, apply: func(p *partial) { p.addOptional(c) }})
		case c.Subquery != nil:
			moves = append(moves, move{rank: unconnected, work: guessedRowsPerInput, apply: func(p *partial) { p.addJoin(c) }})
		case c.In != nil:
			moves = append(moves, p.scanList(c))
		default:
			enumerable |= c.Vars
		}
	}
	for _, v := range (enumerable &^ p.bound).Slots() {
		switch p.m.Query.Variables[v].Kind {
		case bind.RelationKind:
			moves = append(moves, p.scanRelations(v))
		case bind.NodeKind:
			moves = append(moves, p.nodeMove(v))
		}
	}
	for _, c := range p.pending {
		for _, way := range directions {
			switch {
			case c.Edge != nil && !p.knows(c.Edge.Relation) && p.knows(c.Edge.Ends[way]):
				moves = append(moves, p.expand(c, way))
			case c.Path != nil && p.knows(c.Path.Ends[way]):
				moves = append(moves, p.followPath(c, way))
			}
		}
	}
	return append(moves, p.hashJoins()...)
}

// nodeMove returns the best source of values for a node variable, paths from
// bound nodes apart.
func (p *partial) nodeMove(v bind.Slot) move {
	if lists := p.listsOf(v); len(lists) > 0 {
		return intersection(v, lists)
	}
	best := p.scanNodes(v)
	for _, c := range p.pending {
		for _, way := range directions {
			next := best
			switch {
			case c.Edge != nil && c.Edge.Ends[way] == v && p.knows(c.Edge.Relation):
				next = p.scanEnd(c, way)
			case c.Path != nil && c.Path.Ends[way] == v && !p.knows(c.Path.Ends[way.Reverse()]):
				next = p.scanStarts(c, way)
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
func (p *partial) listsOf(v bind.Slot) (lists []list) {
	for _, c := range p.pending {
		if listsNodes(c) && c.Member.Subject == v {
			lists = append(lists, list{condition: c, size: float64(len(p.m.Nodes(c.Member.List))) + 0.5, selectivity: guessedSelectivity})
		}
		for _, way := range directions {
			if e := c.Edge; e != nil && e.Ends[way.Reverse()] == v && p.knows(e.Ends[way]) && p.knows(e.Relation) {
				lists = append(lists, list{c, way, p.degree(e, way), p.selectivity(e, way)})
			}
		}
	}
	slices.SortStableFunc(lists, func(a, b list) int { return cmp.Compare(a.size, b.size) })
	return lists
}

func intersection(v bind.Slot, lists []list) move {
	return move{rank: connected, work: lists[0].size, apply: func(p *partial) {
		extend := &exec.Extend{Variable: v}
		action, fanOut := "follow", lists[0].size
		var met, unweighed []*bind.Condition
		for i, l := range lists {
			if i > 0 {
				p.cost += p.rows * lists[0].size
				action = "intersect"
				fanOut *= l.selectivity
			}
			met = append(met, l.condition)
			e := l.condition.Edge
			if e == nil {
				extend.Cursors = append(extend.Cursors, exec.Cursor{List: l.condition.Member.List})
				continue
			}
			extend.Cursors = append(extend.Cursors, exec.Cursor{Reader: p.reader(e.Relation, l.way), From: e.Ends[l.way]})
			if e.Weight != bind.NoSlot {
				unweighed = append(unweighed, l.condition)
			}
		}
		p.enumerate(extend, action, fanOut, v, met...)
		p.pending = append(p.pending, unweighed...)
	}}
}

func (p *partial) enumerate(o exec.Operator, action string, fanOut float64, v bind.Slot, met ...*bind.Condition) {
	p.add(o, action, fanOut, v.Set(), met...)
	p.loops.enter(v)
}

// scan adds an operator that binds v to candidates for c, which stays pending.
func (p *partial) scan(o exec.Operator, size float64, v bind.Slot, c *bind.Condition) {
	p.enumerate(o, "scan", size, v)
	o.Base().Conditions = []*bind.Condition{c}
}

func scanning(work float64, apply func(*partial)) move {
	return move{rank: unconnected, work: work, scans: true, apply: apply}
}

func (p *partial) scanEnd(c *bind.Condition, way storage.Direction) move {
	v, size := c.Edge.Ends[way], p.endSize(c.Edge.Relation, way)
	return scanning(size, func(p *partial) {
		end := exec.Cursor{Reader: p.reader(c.Edge.Relation, way), From: bind.NoSlot}
		if !p.mayStop {
			end.Expected *= size
		}
		if way == storage.Backward {
			p.cost += p.sortingCost(c.Edge.Relation)
		}
		p.scan(&exec.Extend{Variable: v, Cursors: []exec.Cursor{end}}, size, v, c)
		if p.wantsOnly(c, v) {
			p.pending = without(p.pending, c)
		}
	})
}

// sortingCost is that of the arrays without which a relation's targets cannot be
// listed, less what an operator that follows them is charged for the same arrays.
// An early stop spares most of the other costs, but not this one.
func (p *partial) sortingCost(relation bind.Slot) float64 {
	if p.mayStop {
		return exec.EdgesPerRead * p.edges(relation)
	}
	return max(0, p.edges(relation)-exec.EdgesPerRead*p.endSize(relation, storage.Backward))
}

// wantsOnly reports whether all that matters about edge c is that v is at its end.
func (p *partial) wantsOnly(c *bind.Condition, v bind.Slot) bool {
	others := bind.VarsOf(without(p.pending, c))
	far := bind.SetOf(c.Edge.Ends[:]...) &^ v.Set()
	return p.goal != allBindings && c.Edge.Weight == bind.NoSlot && far&^(p.bound|p.wanted|others) != 0
}

func (p *partial) scanStarts(c *bind.Condition, way storage.Direction) move {
	v, a := c.Path.Ends[way], c.Path.Automata[way]
	if a.First&bind.Accept != 0 {
		return p.scanNodes(v) // the empty path starts anywhere
	}
	var size float64
	for i := range a.First.Steps() {
		size += p.endSize(a.Steps[i].Relation, a.Steps[i].Direction)
	}
	return scanning(size, func(p *partial) { p.scan(exec.NewPathStarts(v, a), size, v, c) })
}

// usesNameIndex reports whether c is a LIKE whose constant pattern could narrow a scan.
func usesNameIndex(c *bind.Condition) bool {
	return c.Like != nil && !c.Negated && c.Like.Subject.Kind == bind.NodeKind && c.Like.Pattern.Vars == 0
}

// scanNodes passes over all nodes, or over a range of names. It applies the tests
// of v alone as it goes, so that a scan which repeats keeps only what passes.
func (p *partial) scanNodes(v bind.Slot) move {
	scan := exec.NodeScan{Variable: v, Repeats: !p.runsOnce()}
	visited := max(1, float64(p.m.Tx.NodeCount()))
	action, share := "scan nodes", 1.0
	var tests []*bind.Condition
	for _, c := range p.pending {
		if c.Vars != v.Set() || c.HasType == nil && (c.Like == nil || !c.Like.Subject.IsLeaf()) {
			continue
		}
		tests = append(tests, c)
		switch {
		case c.HasType != nil && !c.Negated:
			share *= p.nodesOf(c.HasType.Types) / p.totals().nodes
		case scan.Prefix == nil && usesNameIndex(c) && len(p.m.PrefixOf(c.Like)) > 0:
			scan.Prefix = c.Like
			action = "scan names"
			visited = min(visited, max(fewestNamesInRange, visited*math.Pow(sharePerLetter, float64(len(p.m.PrefixOf(c.Like))))))
		default:
			share *= guessedSelectivity
		}
	}
	return scanning(visited+1, func(p *partial) {
		p.cost += visited
		scan := scan
		for _, c := range tests {
			scan.AddTest(c)
		}
		p.enumerate(&scan, action, share*visited, v, tests...)
	})
}

func (p *partial) scanRelations(v bind.Slot) move {
	count := p.totals().relations
	return scanning(count, func(p *partial) { p.enumerate(&exec.RelationScan{Variable: v}, "scan relations", count, v) })
}

// scanList binds the variable of an IN that lists values to be stored.
func (p *partial) scanList(c *bind.Condition) move {
	return move{rank: unconnected, work: guessedRowsPerInput, apply: func(p *partial) {
		p.add(&exec.ListScan{In: c.In}, "scan list", guessedRowsPerInput, c.Vars, c)
	}}
}

// expand binds a relation variable from the edges of a known node.
func (p *partial) expand(c *bind.Condition, way storage.Direction) move {
	e, degree := c.Edge, p.degree(c.Edge, way)
	return move{rank: connected, work: degree, apply: func(p *partial) {
		to := e.Ends[way.Reverse()]
		expand := &exec.Expand{Relation: e.Relation, From: e.Ends[way], To: to, ToBound: p.knows(to), Direction: way, Weight: p.weight(e)}
		p.cost += p.rows * (readCost + degree)
		p.loops.enter(e.Relation)
		if expand.ToBound {
			p.add(expand, "follow", guessedSelectivity, c.Vars, c)
		} else {
			p.add(expand, "follow", degree, c.Vars, c)
			p.loops.enter(to)
		}
	}}
}

func (p *partial) followPath(c *bind.Condition, way storage.Direction) move {
	size := p.reached(c.Path.Automata[way])
	return move{rank: connected, work: size, apply: func(p *partial) {
		p.cost += p.rows * size * (readCost + hashCost)
		p.enumerate(exec.NewReach(c.Path, way, false), "follow path", size, c.Path.Ends[way.Reverse()], c)
	}}
}
