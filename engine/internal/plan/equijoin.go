package plan

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
)

// equiJoin is a pending equality between a value that is known, the probe, and a
// key that reads only free variables.
type equiJoin struct {
	condition *bind.Condition
	key       exec.JoinKey
	keyVars   bind.VarSet
	probe     *bind.Expr
}

// hashJoins lists the moves that spare a scan for each row, where only equal
// values connect it to what is known.
func (p *partial) hashJoins() (moves []move) {
	if p.runsOnce() {
		return nil
	}
	for _, join := range p.equiJoins() {
		for _, c := range p.pending {
			size, ok := p.standsAlone(c)
			if !ok {
				continue
			}
			build := append([]*bind.Condition{c}, p.freeProperties(c, join.condition)...)
			if bind.VarsOf(build).Covers(join.keyVars) {
				moves = append(moves, move{rank: hashed, work: size, scans: true, apply: func(p *partial) { p.addHashJoin(join, build) }})
			}
		}
	}
	return moves
}

func (p *partial) equiJoins() (joins []equiJoin) {
	q := p.m.Query
	isProbe := func(e *bind.Expr) bool { return p.bound.Covers(e.Vars) && (e.Vars != 0 || q.ReadsInput(e.Leaves()...)) }
	for _, c := range p.pending {
		if property := c.Property; property != nil && property.Target != nil && property.Target.Kind == bind.ValueKind {
			if isProbe(property.Target.Expr) && c.Needs != 0 {
				joins = append(joins, equiJoin{c, exec.JoinKey{Property: property}, c.Needs, property.Target.Expr})
			}
		}
		sides := c.EqualSides()
		for i, key := range sides {
			if probe := sides[1-i]; isProbe(probe) && key.Vars != 0 && !q.ReadsInput(key.Leaves()...) {
				joins = append(joins, equiJoin{c, exec.JoinKey{Expr: key}, key.Vars, probe})
			}
		}
	}
	return joins
}

// standsAlone reports whether c has the same matches for every row and every input, and estimates them.
func (p *partial) standsAlone(c *bind.Condition) (size float64, ok bool) {
	switch {
	case c.Vars&p.bound != 0 || c.Needs != 0 || c.ReadsInputs:
	case c.Edge != nil:
		return p.edges(c.Edge.Relation), !p.m.Query.ReadsInput(c.Edge.Ends[:]...)
	case c.Subquery != nil:
		return p.totals().edges / p.totals().relations, len(c.Subquery.Inputs) == 0
	case c.HasType != nil, c.Like != nil:
		return p.totals().nodes, true
	}
	return 0, false
}

// freeProperties returns the conditions on an edge's properties that can go with it, other than one.
func (p *partial) freeProperties(edge, except *bind.Condition) []*bind.Condition {
	return slices.DeleteFunc(slices.Clone(p.pending), func(c *bind.Condition) bool {
		return c == except || c.Property == nil || c.Property.Edge != edge.Edge || c.Vars&p.bound != 0 ||
			c.Property.Target != nil && p.m.Query.ReadsInput(c.Property.Target.Slot)
	})
}

func (p *partial) addHashJoin(join equiJoin, build []*bind.Condition) {
	binds := bind.VarsOf(build)
	inner := &partial{estimator: p.estimator, goal: allBindings, wanted: binds, pending: build, rows: 1}
	inner.complete()
	p.cost += inner.cost + hashCost*(inner.rows+p.rows)
	p.add(exec.NewHashJoin(inner.operators, binds, join.key, join.probe), "hash join", 1, binds, build...)
	p.loops.mayRepeat = p.loops.mayRepeat || inner.loops.mayRepeat
	p.loops.enterUnordered(binds)
}
