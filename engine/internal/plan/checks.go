package plan

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/storage"
)

// isReady reports whether c has nothing left to enumerate: it gives each
// binding at most one value for each of its other variables.
func (d *partial) isReady(c *bind.Condition) bool {
	switch {
	case c.Edge != nil:
		return d.knows(c.Edge.Relation) && d.bound.Covers(bind.SetOf(c.Edge.Ends[:]...))
	case c.Property != nil:
		return d.bound.Covers(c.Needs)
	case c.Equal != nil, c.Convert != nil:
		return c.CanRun(d.bound)
	}
	return d.bound.Covers(c.Vars)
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
func (d *partial) applyReady() {
	for {
		var next *bind.Condition
		for _, c := range d.pending {
			if d.isReady(c) && (next == nil || expense(c) < expense(next)) {
				next = c
			}
		}
		if next == nil {
			return
		}
		d.check(next)
	}
}

func (d *partial) check(c *bind.Condition) {
	switch {
	case c.Edge != nil:
		d.checkEdge(c)
	case c.Path != nil:
		d.checkPath(c)
	case c.Property != nil:
		d.cost += readCost * d.rows
		d.add(&exec.Property{Property: c.Property, Bound: d.bound}, "property", guessedSelectivity, c.Vars, c)
	case c.Convert != nil:
		d.add(&exec.Convert{Convert: c.Convert, Bound: d.bound}, "look up", 1, c.Vars, c)
	case c.Not != nil:
		d.addSemiJoin(exec.NotExists, c, c.Not)
	case c.Or != nil:
		d.addSemiJoin(exec.Exists, c, c.Or...)
	case c.Optional != nil:
		d.addOptional(c)
	case c.Subquery != nil:
		d.addJoin(c)
	case !d.bound.Covers(c.Vars):
		to, _ := c.Equal.Target(d.bound)
		d.add(&exec.Assign{To: c.Equal.Sides[to], From: c.Equal.Sides[1-to], KeepsNull: c.Equal.KeepsNull}, "compute", 1, c.Vars, c)
	default:
		d.add(exec.NewFilter(c), "filter", guessedSelectivity, 0, c)
	}
}

func (d *partial) checkEdge(c *bind.Condition) {
	e, way := c.Edge, d.earlierEnd(c.Edge.Ends)
	p := &exec.Probe{Reader: d.reader(e.Relation, way), From: e.Ends[way], To: e.Ends[way.Reverse()], Weight: d.weight(e)}
	if d.followed(c) {
		d.add(p, "weigh", 1, c.Vars, c)
	} else {
		d.add(p, "check", d.selectivity(e, way), c.Vars, c)
	}
}

func (d *partial) checkPath(c *bind.Condition) {
	if c.Vars == 0 {
		d.add(exec.NewPathCheck(c.Path), "check path", guessedSelectivity, 0, c)
		return
	}
	way := d.earlierEnd(c.Path.Ends)
	d.cost += d.rows * d.reached(c.Path.Automata[way])
	d.add(exec.NewReach(c.Path, way, true), "check path", guessedSelectivity, 0, c)
}

// followed reports whether an earlier operator has found c's edge, though not its weight.
func (d *partial) followed(c *bind.Condition) bool {
	return slices.ContainsFunc(d.operators, func(o exec.Operator) bool {
		e, ok := o.(*exec.Extend)
		return ok && e.Cursors[0].From != bind.NoSlot && slices.Contains(e.Conditions, c)
	})
}

// earlierEnd returns the direction that starts at the end that changes less often.
func (d *partial) earlierEnd(ends [2]bind.Slot) storage.Direction {
	if d.depthOf(ends[storage.Backward]) < d.depthOf(ends[storage.Forward]) {
		return storage.Backward
	}
	return storage.Forward
}

// depthOf returns the position of the loop that binds a variable, or -1 for a constant.
func (d *partial) depthOf(v bind.Slot) int {
	if at := slices.Index(d.loops.variables, v); at >= 0 {
		return len(d.enclosing) + 1 + at
	}
	if at := slices.Index(d.enclosing, v); at >= 0 || v.IsConstant() {
		return at
	}
	return len(d.enclosing) // It was given, or computed.
}
