package plan

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
)

// inner starts the plan of a pipeline that runs for each binding of d.
func (d *partial) inner(conditions []*bind.Condition, g goal, wanted bind.VarSet) *partial {
	sureRows := d.rows
	if d.mayStop {
		sureRows = min(d.rows, d.sureRows)
	}
	return &partial{
		sureRows:  sureRows,
		estimator: d.estimator, goal: g, wanted: wanted,
		repeats: !d.runsOnce(), mayStop: d.mayStop || g == anyBinding, scans: d.scans,
		pending: conditions, bound: d.bound, outer: d.bound, enclosing: slices.Concat(d.enclosing, d.loops.variables),
		rows: d.rows,
	}
}

// tally plans a pipeline whose bindings are only counted. Its caller has found
// that no part of it can be split off, so it starts with a move.
func (d *partial) tally(conditions []*bind.Condition, g goal) *partial {
	inner := d.inner(conditions, g, 0)
	inner.tallied = true
	if inner.applyReady(); len(inner.pending) > 0 {
		inner.advance()
	}
	return inner
}

// detachUnwanted turns into a subplan each part of what is pending that has no
// wanted variable and shares no free variable with the rest.
func (d *partial) detachUnwanted() {
	for _, part := range d.parts() {
		switch {
		case bind.VarsOf(part)&^d.bound&d.wanted != 0:
		case d.goal == allBindings:
			d.addCount(part)
		case len(part) == 1 && part[0].Optional != nil: // It always holds.
			d.pending = without(d.pending, part...)
		default:
			d.addSubplan(exec.Exists, part, d.tally(part, anyBinding))
		}
	}
}

// parts splits what is pending into its connected components: groups that share no free variable.
func (d *partial) parts() (parts [][]*bind.Condition) {
	for rest := d.pending; len(rest) > 0; {
		free := rest[0].Vars &^ d.bound
		for before := bind.VarSet(0); free != before; {
			before = free
			for _, c := range rest {
				if c.Vars&free != 0 {
					free |= c.Vars &^ d.bound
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
func (d *partial) addSemiJoin(q exec.Question, c *bind.Condition, branches ...[]*bind.Condition) {
	var plans []*partial
	for _, branch := range branches {
		plans = append(plans, d.tally(branch, anyBinding))
	}
	d.addSubplan(q, []*bind.Condition{c}, plans...)
}

func (d *partial) addSubplan(q exec.Question, met []*bind.Condition, branches ...*partial) {
	var operators [][]exec.Operator
	var found float64
	for _, branch := range branches {
		operators = append(operators, branch.operators)
		found += branch.rows / d.rows
		if q == exec.CountMatches {
			d.cost += branch.cost
		} else {
			d.cost += branch.cost / max(1, branch.rows/d.rows)
		}
	}
	s := exec.NewSubplan(q, operators...)
	// An answer is kept if it takes more than one list, and may be asked for again.
	inputs := bind.VarsOf(met) & d.bound
	isCheap := !slices.ContainsFunc(operators, func(branch []exec.Operator) bool { return len(branch) > 1 || !readsOneList(branch[0]) })
	if inputs.Len() == 1 && !isCheap && inputs != bind.SetOf(slices.Concat(d.enclosing, d.loops.variables)...)|d.m.Query.Given.Set() {
		s.MemoKey = inputs.Slots()[0]
	}
	switch {
	case q == exec.CountMatches:
		d.add(s, "count", min(1, found), 0, met...)
	case q == exec.NotExists:
		d.add(s, "not", guessedSelectivity, 0, met...)
	case len(branches) > 1:
		d.add(s, "or", min(1, found), 0, met...)
	default:
		d.add(s, "exists", min(1, found), 0, met...)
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
func (d *partial) branchesOf(c *bind.Condition) (branches []*partial) {
	for _, conditions := range c.Or {
		branch := d.inner(conditions, distinctBindings, c.Vars)
		branch.complete()
		branches = append(branches, branch)
	}
	return branches
}

func (d *partial) union(c *bind.Condition) move {
	key := unionKey{c, d.bound & c.Vars}
	estimate, ok := d.unions[key]
	if !ok {
		for _, branch := range d.branchesOf(c) {
			estimate.work += branch.cost / d.rows / readCost
			estimate.scans = estimate.scans || branch.scans && !d.scans || d.bound&c.Vars == 0 && branch.rows/d.rows > mostMeasured
		}
		d.unions[key] = estimate
	}
	mv := move{rank: connected, work: estimate.work, scans: estimate.scans, apply: func(d *partial) { d.addUnion(c) }}
	if estimate.scans {
		mv.rank = unconnected
	}
	return mv
}

func (d *partial) addUnion(c *bind.Condition) {
	var operators [][]exec.Operator
	var rows float64
	for _, branch := range d.branchesOf(c) {
		operators = append(operators, branch.operators)
		rows += branch.rows
		d.cost += branch.cost + hashCost*branch.rows
	}
	binds := c.Vars &^ d.bound
	d.add(exec.NewUnion(binds, operators), "or", rows/d.rows, binds, c)
	if binds.Len() == 1 {
		d.loops.enter(binds.Slots()[0])
	} else {
		d.loops.enterUnordered(binds)
	}
}

func (d *partial) addOptional(c *bind.Condition) {
	own := c.Vars &^ d.bound
	needed := bind.VarsOf(without(d.pending, c))
	// A variable that every match binds, and that is only counted, need not be listed.
	edges := slices.DeleteFunc(slices.Clone(c.Optional), func(c *bind.Condition) bool { return c.Edge == nil })
	counted := own & d.counted &^ needed & bind.VarsOf(edges)
	used := own & (d.wanted | needed) &^ counted
	g := distinctBindings
	if d.goal == allBindings {
		g = allBindings
	}
	inner := d.inner(c.Optional, g, used)
	inner.complete()
	d.cost += inner.cost
	d.add(exec.NewOptional(used, counted, inner.operators), "optional", max(1, inner.rows/d.rows), own, c)
	d.lastOperator().Base().Binds = used
	d.loops.enterUnordered(used)
}

// Nothing is known of a subquery but its kind, so these are guesses. They make a
// table without inputs a good start, and put a model's questions after the
// conditions that may spare some.
const (
	guessedTableRows, guessedRowsPerInput = 100, 10
	guessedCostPerInput                   = 200
)

// addJoin plans a subquery whose inputs are bound.
func (d *partial) addJoin(c *bind.Condition) {
	s, action := c.Subquery, "subquery"
	hasInputs := c.Needs != 0
	// A FIND may have to read a whole relation, which a few keyed runs avoid.
	wholeCost := d.totals().edges / d.totals().relations
	for _, keyed := range s.Keyed {
		key := keyed.Inputs[len(keyed.Inputs)-1]
		if d.knows(key.Slot) && (hasInputs || d.rows*guessedCostPerInput < wholeCost) {
			s = keyed
			hasInputs = true
			action = "subquery by key"
			break
		}
	}
	method, fanOut := exec.PerInput, float64(guessedRowsPerInput)
	switch {
	case hasInputs:
		d.cost += d.rows * guessedCostPerInput
		if d.outermost && !d.runsOnce() {
			method = exec.Batched
		}
	case d.runsOnce():
		d.cost += wholeCost
		method = exec.Stream
		fanOut = guessedTableRows
	default:
		d.cost += wholeCost + hashCost*d.rows
		method = exec.Materialize
		fanOut = guessedTableRows
		action = "subquery once"
	}
	if (c.Vars&^c.Needs)&d.bound != 0 {
		fanOut = 1
	}
	binds := c.Vars &^ d.bound
	// A value may equal several others, as 7 does 007 and 7.0.
	joinsValues := slices.ContainsFunc(s.Columns, func(c bind.Column) bool { return c.Kind == bind.ValueKind && d.bound.Covers(c.Vars) })
	d.add(exec.NewJoin(s, method, d.bound), action, fanOut, binds, c)
	d.loops.mayRepeat = d.loops.mayRepeat || !s.Distinct || joinsValues
	if !d.loops.mayRepeat && binds.Len() == 1 {
		d.loops.enter(binds.Slots()[0])
	} else {
		d.loops.enterUnordered(binds)
	}
}
