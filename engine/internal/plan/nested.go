package plan

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// inner starts the plan of a pipeline that runs for each binding of p.
func (p *partial) inner(conditions []*bind.Condition, g goal, wanted bind.VarSet) *partial {
	sureRows := p.rows
	if p.mayStop {
		sureRows = min(p.rows, p.sureRows)
	}
	return &partial{
		sureRows:  sureRows,
		estimator: p.estimator, goal: g, wanted: wanted,
		repeats: !p.runsOnce(), mayStop: p.mayStop || g == anyBinding, scans: p.scans,
		pending: conditions, bound: p.bound, outer: p.bound, enclosing: slices.Concat(p.enclosing, p.loops.variables),
		rows: p.rows,
	}
}

// tally plans a pipeline whose bindings are only counted. Its caller has found
// that no part of it can be split off, so it starts with a move.
func (p *partial) tally(conditions []*bind.Condition, g goal) *partial {
	inner := p.inner(conditions, g, 0)
	inner.tallied = true
	if inner.applyReady(); len(inner.pending) > 0 {
		inner.advance()
	}
	return inner
}

// detachUnwanted turns into a subplan each part of what is pending that has no
// wanted variable and shares no free variable with the rest.
func (p *partial) detachUnwanted() {
	for _, part := range p.parts() {
		switch {
		case bind.VarsOf(part)&^p.bound&p.wanted != 0:
		case p.goal == allBindings:
			p.addCount(part)
		case len(part) == 1 && part[0].Optional != nil: // It always holds.
			p.pending = without(p.pending, part...)
		default:
			p.addSubplan(exec.Exists, part, p.tally(part, anyBinding))
		}
	}
}

// parts splits what is pending into its connected components: groups that share no free variable.
func (p *partial) parts() (parts [][]*bind.Condition) {
	for rest := p.pending; len(rest) > 0; {
		free := rest[0].Vars &^ p.bound
		for before := bind.VarSet(0); free != before; {
			before = free
			for _, c := range rest {
				if c.Vars&free != 0 {
					free |= c.Vars &^ p.bound
				}
			}
		}
		part := slices.DeleteFunc(slices.Clone(rest), func(c *bind.Condition) bool { return c.Vars&free == 0 })
		parts = append(parts, part)
		rest = without(rest, part...)
	}
	return parts
}

// addSemiJoin plans NOT, or an OR whose variables are all bound.
func (p *partial) addSemiJoin(q exec.Question, c *bind.Condition, branches ...[]*bind.Condition) {
	var plans []*partial
	for _, branch := range branches {
		plans = append(plans, p.tally(branch, anyBinding))
	}
	p.addSubplan(q, []*bind.Condition{c}, plans...)
}

func (p *partial) addSubplan(q exec.Question, met []*bind.Condition, branches ...*partial) {
	var operators [][]exec.Operator
	var found float64
	for _, branch := range branches {
		operators = append(operators, branch.operators)
		found += branch.rows / p.rows
		if q == exec.CountMatches {
			p.cost += branch.cost
		} else {
			p.cost += branch.cost / max(1, branch.rows/p.rows)
		}
	}
	s := exec.NewSubplan(q, operators...)
	// An answer is kept if it takes more than one list, and may be asked for again.
	inputs := bind.VarsOf(met) & p.bound
	isCheap := !slices.ContainsFunc(operators, func(branch []exec.Operator) bool { return len(branch) > 1 || !readsOneList(branch[0]) })
	if inputs.Len() == 1 && !isCheap && inputs != bind.SetOf(slices.Concat(p.enclosing, p.loops.variables)...)|p.m.Query.Given.Set() {
		s.MemoKey = inputs.Slots()[0]
	}
	switch {
	case q == exec.CountMatches:
		p.add(s, "count", min(1, found), 0, met...)
	case q == exec.NotExists:
		p.add(s, "not", guessedSelectivity, 0, met...)
	case len(branches) > 1:
		p.add(s, "or", min(1, found), 0, met...)
	default:
		p.add(s, "exists", min(1, found), 0, met...)
	}
}

// readsOneList reports whether an operator costs no more than a look into the memo would save.
func readsOneList(o exec.Operator) bool {
	switch o.(type) {
	case *exec.Extend, *exec.Probe, *exec.Filter, *exec.Expand:
		return true
	}
	return false
}

// branchesOf plans the branches of an OR that binds variables.
func (p *partial) branchesOf(c *bind.Condition) (branches []*partial) {
	for _, conditions := range c.Or {
		branch := p.inner(conditions, distinctBindings, c.Vars)
		branch.complete()
		branches = append(branches, branch)
	}
	return branches
}

func (p *partial) union(c *bind.Condition) move {
	key := unionKey{c, p.bound & c.Vars}
	estimate, ok := p.unions[key]
	if !ok {
		for _, branch := range p.branchesOf(c) {
			estimate.work += branch.cost / p.rows / readCost
			estimate.scans = estimate.scans || branch.scans && !p.scans || p.bound&c.Vars == 0 && branch.rows/p.rows > mostMeasured
		}
		p.unions[key] = estimate
	}
	mv := move{rank: connected, work: estimate.work, scans: estimate.scans, apply: func(p *partial) { p.addUnion(c) }}
	if estimate.scans {
		mv.rank = unconnected
	}
	return mv
}

func (p *partial) addUnion(c *bind.Condition) {
	var operators [][]exec.Operator
	var rows float64
	for _, branch := range p.branchesOf(c) {
		operators = append(operators, branch.operators)
		rows += branch.rows
		p.cost += branch.cost + hashCost*branch.rows
	}
	binds := c.Vars &^ p.bound
	p.add(exec.NewUnion(binds, operators), "or", rows/p.rows, binds, c)
	if binds.Len() == 1 {
		p.loops.enter(binds.Slots()[0])
	} else {
		p.loops.enterUnordered(binds)
	}
}

func (p *partial) addOptional(c *bind.Condition) {
	own := c.Vars &^ p.bound
	needed := bind.VarsOf(without(p.pending, c))
	// A variable that every match binds, and that is only counted, need not be listed.
	edges := slices.DeleteFunc(slices.Clone(c.Optional), func(c *bind.Condition) bool { return c.Edge == nil })
	counted := own & p.counted &^ needed & bind.VarsOf(edges)
	used := own & (p.wanted | needed) &^ counted
	g := distinctBindings
	if p.goal == allBindings {
		g = allBindings
	}
	inner := p.inner(c.Optional, g, used)
	inner.complete()
	p.cost += inner.cost
	p.add(exec.NewOptional(used, counted, inner.operators), "optional", max(1, inner.rows/p.rows), own, c)
	p.lastOperator().Base().Binds = used
	p.loops.enterUnordered(used)
}

// Nothing is known of a subquery but its kind, so these are guesses. They make a
// table without inputs a good start, and put a model's questions after the
// conditions that may spare some.
const (
	guessedTableRows, guessedRowsPerInput = 100, 10
	guessedCostPerInput                   = 200
)

// floorOf looks for a pending test that a column of s is at least some constant, as in SQL's HAVING.
func (p *partial) floorOf(s *bind.Subquery) (column int, least *bind.Expr) {
	for _, c := range p.pending {
		if c.Compare == nil || c.Negated || c.Compare.Op != query.Greater && c.Compare.Op != query.GreaterOrEqual {
			continue
		}
		subject, constant := c.Compare.Sides[0], c.Compare.Sides[1]
		for _, given := range s.Columns {
			if subject.IsLeaf() && subject.Slot == given.Slot && subject.Type == value.IntType && constant.IsWritten() {
				return given.Index, constant
			}
		}
	}
	return 0, nil
}

// addJoin plans a subquery whose inputs are bound.
func (p *partial) addJoin(c *bind.Condition) {
	s, action := c.Subquery, "subquery"
	hasInputs := c.Needs != 0
	// A FIND may have to read a whole relation, which a few keyed runs avoid.
	wholeCost := p.totals().edges / p.totals().relations
	for _, keyed := range s.Keyed {
		key := keyed.Inputs[len(keyed.Inputs)-1]
		if p.knows(key.Slot) && (hasInputs || p.rows*guessedCostPerInput < wholeCost) {
			s = keyed
			hasInputs = true
			action = "subquery by key"
			break
		}
	}
	method, fanOut := exec.PerInput, float64(guessedRowsPerInput)
	switch {
	case hasInputs:
		p.cost += p.rows * guessedCostPerInput
		if p.outermost && !p.runsOnce() {
			method = exec.Batched
		}
	case p.runsOnce():
		p.cost += wholeCost
		method = exec.Stream
		fanOut = guessedTableRows
	default:
		p.cost += wholeCost + hashCost*p.rows
		method = exec.Materialize
		fanOut = guessedTableRows
		action = "subquery once"
	}
	if (c.Vars&^c.Needs)&p.bound != 0 {
		fanOut = 1
	}
	binds := c.Vars &^ p.bound
	// A value may equal several others, as 7 does 007 and 7.0.
	joinsValues := slices.ContainsFunc(s.Columns, func(c bind.Column) bool { return c.Kind == bind.ValueKind && p.bound.Covers(c.Vars) })
	join := exec.NewJoin(s, method, p.bound)
	join.MayStop = p.mayStop
	join.Unrepeated = method == exec.Batched && !p.repeats && !p.loops.mayRepeat && c.Needs.Covers(p.bound)
	join.Floored, join.Least = p.floorOf(s)
	p.add(join, action, fanOut, binds, c)
	p.loops.mayRepeat = p.loops.mayRepeat || !s.Distinct || joinsValues
	if !p.loops.mayRepeat && binds.Len() == 1 {
		p.loops.enter(binds.Slots()[0])
	} else {
		p.loops.enterUnordered(binds)
	}
}
