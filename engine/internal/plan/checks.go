package plan

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/storage"
)

// isReady reports whether c has nothing left to enumerate: it gives each
// binding at most one value for each of its other variables.
func (p *partial) isReady(c *bind.Condition) bool {
	switch {
	case c.Edge != nil:
		return p.knows(c.Edge.Relation) && p.bound.Covers(bind.SetOf(c.Edge.Ends[:]...))
	case c.Property != nil:
		return p.bound.Covers(c.Needs)
	case c.Equal != nil, c.Convert != nil:
		return c.CanRun(p.bound)
	}
	return p.bound.Covers(c.Vars)
}

// expense orders the conditions that are ready at one point.
func expense(c *bind.Condition) int {
	switch {
	case c.Member != nil, c.Convert != nil:
		return 0
	case c.Edge != nil:
		return 1
	case c.Path != nil:
		return 3
	case c.Subquery != nil:
		return 4
	}
	return 2
}

// applyReady plans the conditions that are ready, cheap ones first.
func (p *partial) applyReady() {
	for {
		var next *bind.Condition
		for _, c := range p.pending {
			if p.isReady(c) && (next == nil || expense(c) < expense(next)) {
				next = c
			}
		}
		if next == nil {
			return
		}
		p.check(next)
	}
}

func (p *partial) check(c *bind.Condition) {
	switch {
	case c.Edge != nil:
		p.checkEdge(c)
	case c.Path != nil:
		p.checkPath(c)
	case c.Property != nil:
		p.cost += readCost * p.rows
		p.add(&exec.Property{Property: c.Property, Bound: p.bound}, "property", guessedSelectivity, c.Vars, c)
	case c.Convert != nil:
		p.add(&exec.Convert{Convert: c.Convert, Bound: p.bound}, "look up", 1, c.Vars, c)
	case c.Not != nil:
		p.addSemiJoin(exec.NotExists, c, c.Not)
	case c.Or != nil:
		p.addSemiJoin(exec.Exists, c, c.Or...)
	case c.Optional != nil:
		p.addOptional(c)
	case c.Subquery != nil:
		p.addJoin(c)
	case !p.bound.Covers(c.Vars):
		to, _ := c.Equal.Target(p.bound)
		p.add(&exec.Assign{To: c.Equal.Sides[to], From: c.Equal.Sides[1-to], KeepsNull: c.Equal.KeepsNull}, "compute", 1, c.Vars, c)
	default:
		p.add(exec.NewFilter(c), "filter", guessedSelectivity, 0, c)
	}
}

func (p *partial) checkEdge(c *bind.Condition) {
	e := c.Edge
	way := p.earlierEnd(c.Edge.Ends)
	probe := &exec.Probe{Reader: p.reader(e.Relation, way), From: e.Ends[way], To: e.Ends[way.Reverse()], Weight: p.weight(e)}
	if p.followed(c) {
		p.add(probe, "weigh", 1, c.Vars, c)
	} else {
		p.add(probe, "check", p.selectivity(e, way), c.Vars, c)
	}
}

func (p *partial) checkPath(c *bind.Condition) {
	if c.Vars == 0 {
		p.add(exec.NewPathCheck(c.Path), "check path", guessedSelectivity, 0, c)
		return
	}
	way := p.earlierEnd(c.Path.Ends)
	p.cost += p.rows * p.reached(c.Path.Automata[way])
	p.add(exec.NewReach(c.Path, way, true), "check path", guessedSelectivity, 0, c)
}

// followed reports whether an earlier operator has found c's edge, though not its weight.
func (p *partial) followed(c *bind.Condition) bool {
	return slices.ContainsFunc(p.operators, func(o exec.Operator) bool {
		e, ok := o.(*exec.Extend)
		return ok && e.Cursors[0].From != bind.NoSlot && slices.Contains(e.Conditions, c)
	})
}

// earlierEnd returns the direction that starts at the end that changes less often.
func (p *partial) earlierEnd(ends [2]bind.Slot) storage.Direction {
	if p.depthOf(ends[storage.Backward]) < p.depthOf(ends[storage.Forward]) {
		return storage.Backward
	}
	return storage.Forward
}

// depthOf returns the position of the loop that binds a variable, or -1 for a constant.
func (p *partial) depthOf(v bind.Slot) int {
	if at := slices.Index(p.loops.variables, v); at >= 0 {
		return len(p.enclosing) + 1 + at
	}
	if at := slices.Index(p.enclosing, v); at >= 0 || v.IsConstant() {
		return at
	}
	return len(p.enclosing) // It was given, or computed.
}
