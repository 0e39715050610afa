package plan

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

const (
	// firstMovesTried bounds the first moves that are each planned to the end, and
	// mostPlansTried all such plans of one query, however deep its conditions nest.
	firstMovesTried, mostPlansTried = 12, 400
	// Estimates stay within these, so that their ratios are numbers.
	fewestRows, mostRows = 1e-9, 1e30
	// A cost of 1 is that of passing on one binding.
	readCost, hashCost = 4, 3
)

// goal is what a pipeline must find out.
type goal uint8

const (
	// distinctBindings wants each binding of the wanted variables once.
	distinctBindings goal = iota
	// allBindings wants the number of ways to bind all variables too.
	allBindings
	// anyBinding wants to know whether there is one.
	anyBinding
)

// partial is a plan in the making: the operators so far, and what is left to do.
type partial struct {
	*estimator
	goal              goal
	wanted, groupKeys bind.VarSet
	// counted are the wanted variables of which it matters only whether they are null.
	counted bind.VarSet
	// outermost says that the pipeline is inside no operator, tallied that its
	// bindings are only counted, and repeats that it runs more than once.
	outermost, tallied, repeats bool
	// mayStop says that the operators may be stopped early, so no read is certain.
	mayStop bool
	// sureRows is the number of times that such a pipeline is sure to start.
	sureRows float64
	// scans says that the rows come from a pass over the graph. If not, they hang
	// on a few nodes' degrees, and their estimate is too unsure to build arrays on.
	scans bool

	operators []exec.Operator
	pending   []*bind.Condition
	// bound holds the variables that have values, and outer those that had them
	// before the pipeline.
	bound, outer bind.VarSet
	loops        loops
	// enclosing lists the loops of the pipelines that this one is inside.
	enclosing []bind.Slot
	// rows estimates the bindings after the operators, and cost their work.
	rows, cost float64
}

// loops describes the order in which a pipeline gives its bindings.
type loops struct {
	// variables lists those whose values the operators enumerate, outermost first.
	variables []bind.Slot
	// nested counts the first of them, which each have a loop over distinct values.
	// A union or a subquery gives its values in no such order.
	nested int
	// merged holds those that a distinct operator has done away with.
	merged bind.VarSet
	// mayRepeat says that one binding may come twice, as from the rows of a file.
	mayRepeat bool
}

// enter notes a loop over distinct values of a variable.
func (l *loops) enter(v bind.Slot) {
	if l.nested == len(l.variables) {
		l.nested++
	}
	l.variables = append(l.variables, v)
}

// enterUnordered notes a loop over tuples of variables.
func (l *loops) enterUnordered(variables bind.VarSet) {
	l.variables = append(append(l.variables, bind.NoSlot), variables.Slots()...)
}

func (p *partial) knows(s bind.Slot) bool { return p.bound.Covers(s.Set()) }

// runsOnce reports whether the next operator gets a single binding in the whole run.
func (p *partial) runsOnce() bool { return !p.repeats && len(p.loops.variables) == 0 }

func (p *partial) clone() *partial {
	c := *p
	c.operators = slices.Clone(p.operators)
	c.loops.variables = slices.Clone(p.loops.variables)
	return &c
}

// add appends an operator that multiplies the rows by fanOut and meets some conditions.
func (p *partial) add(o exec.Operator, action string, fanOut float64, binds bind.VarSet, met ...*bind.Condition) {
	p.rows = min(max(p.rows*fanOut, fewestRows), mostRows)
	p.cost += p.rows
	*o.Base() = exec.Stage{Action: action, Binds: binds &^ p.bound, Conditions: met, Estimate: p.rows}
	p.operators = append(p.operators, o)
	p.bound |= binds
	p.pending = without(p.pending, met...)
}

func without(conditions []*bind.Condition, met ...*bind.Condition) []*bind.Condition {
	return slices.DeleteFunc(slices.Clone(conditions), func(c *bind.Condition) bool { return slices.Contains(met, c) })
}

// reader returns a reader for an operator that reads once for each row.
func (p *partial) reader(relation bind.Slot, direction storage.Direction) exec.Reader {
	p.cost += readCost * p.rows
	r := exec.Reader{Relation: relation, Direction: direction}
	if !p.scans || p.mayStop && p.sureRows == 0 {
		return r
	}
	if p.mayStop {
		r.Expected = min(p.rows, p.sureRows)
		return r
	}
	if direction == storage.Backward {
		p.cost += min(p.edges(relation), exec.EdgesPerRead*p.rows) // its arrays take a sort
	}
	r.Expected = max(1, p.rows)
	return r
}

func (p *partial) weight(e *bind.Edge) exec.Weight {
	return exec.Weight{Slot: e.Weight, Bound: p.knows(e.Weight)}
}

// complete plans all that is pending.
func (p *partial) complete() {
	p.applyReady()
	p.detachUnwanted()
	p.dropRepeats()
	if len(p.pending) > 0 {
		p.advance()
	} else if last, ok := p.lastOperator().(*exec.Extend); ok && p.tallied {
		last.Counted = true
		p.cost -= p.rows
	} else {
		p.cost += p.hashingCost(p.keyOf(p.groupKeys))
	}
}

func (p *partial) lastOperator() exec.Operator {
	if len(p.operators) == 0 {
		return nil
	}
	return p.operators[len(p.operators)-1]
}

// advance makes a move and completes the plan.
func (p *partial) advance() {
	moves := p.moves()
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.work, b.work)) })
	if p.repeats { // The cost of one run hides that all of them share a hash table, and few meet a hub.
		best := moves[0].rank
		moves = slices.DeleteFunc(moves, func(mv move) bool { return mv.rank > best })
	}
	tried := 1
	if p.bound == 0 && p.plansTried < mostPlansTried {
		tried = min(len(moves), firstMovesTried)
		p.plansTried += tried
	}
	var best *partial
	for _, mv := range moves[:tried] {
		halt.On(p.m.Env.Ctx.Err())
		candidate := p.clone()
		candidate.scans = p.scans || mv.scans
		mv.apply(candidate)
		if candidate.complete(); best == nil || candidate.cost < best.cost {
			best = candidate
		}
	}
	*p = *best
}

// dropRepeats adds a distinct operator once an enumerated variable is of no more
// use. Otherwise bindings are distinct as they come, and nothing is hashed.
func (p *partial) dropRepeats() {
	live := (p.wanted | bind.VarsOf(p.pending)) & p.bound &^ p.outer
	dead := bind.SetOf(p.loops.variables...) &^ live
	if p.goal != distinctBindings || p.loops.merged.Covers(dead) && !p.loops.mayRepeat {
		return
	}
	p.loops.merged = dead
	p.loops.mayRepeat = false
	key := p.keyOf(live)
	p.cost += p.hashingCost(key)
	distinct := exec.NewDistinct(key)
	p.add(distinct, "distinct", 1, 0)
	distinct.Binds = live
	// A computed variable now tells bindings apart in place of those that it came from.
	if computed := live &^ bind.SetOf(p.loops.variables...); computed != 0 {
		p.loops.enterUnordered(computed)
	}
}

// hashingCost is higher for a table that is never emptied, and so outgrows the processor's cache.
func (p *partial) hashingCost(k exec.Key) float64 {
	switch {
	case len(k.Rest) == 0:
		return 0
	case len(k.Prefix) == 0:
		return 3 * hashCost * p.rows
	}
	return hashCost * p.rows
}

// keyOf splits some variables into those of the outermost loops and the rest.
func (p *partial) keyOf(variables bind.VarSet) exec.Key {
	length := 0
	for length < p.loops.nested && variables.Has(p.loops.variables[length]) {
		length++
	}
	prefix := slices.Clone(p.loops.variables[:length])
	return exec.Key{Prefix: prefix, Rest: (variables &^ bind.SetOf(prefix...)).Slots()}
}
