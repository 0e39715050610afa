package match

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

const (
	// openingsTried bounds the first moves that are each planned to the end.
	openingsTried = 12
	// Estimates stay within these, so that their ratios are numbers.
	fewestRows, mostRows = 1e-9, 1e30
	// A cost of 1 is that of passing on one binding.
	readCost, hashCost = 4, 3
)

// draft is a plan in the making: the steps so far, and what is left to do.
type draft struct {
	*statistics
	goal   goal
	wanted varSet
	// groupKeys are the wanted variables by which the bindings will be grouped.
	groupKeys varSet
	// nested says that the steps are a subplan's.
	nested bool
	// mayStop says that the steps may be stopped early, so no read is certain.
	mayStop bool
	// scans says that the rows come from a pass over the graph. If not, they hang
	// on a few nodes' degrees, and their estimate is too unsure to build arrays on.
	scans bool

	steps   []step
	pending []*clause
	bound   varSet
	// order lists the variables whose values the steps enumerate, outermost
	// first, and merged those of them that a distinct step has done away with.
	order  []slot
	merged varSet
	// rows estimates the bindings after the steps, and cost their work.
	rows, cost float64
}

func (d *draft) knows(s slot) bool { return s.bit()&^d.bound == 0 }

func (d *draft) clone() *draft {
	c := *d
	c.steps, c.pending, c.order = slices.Clone(d.steps), slices.Clone(d.pending), slices.Clone(d.order)
	return &c
}

// add appends a step that multiplies the rows by fanOut and meets some clauses.
func (d *draft) add(s step, action string, fanOut float64, binds varSet, met ...*clause) {
	d.rows = min(max(d.rows*fanOut, fewestRows), mostRows)
	d.cost += d.rows
	*s.base() = stage{action: action, binds: binds &^ d.bound, clauses: met, estimate: d.rows}
	d.steps = append(d.steps, s)
	d.bound |= binds
	d.pending = without(d.pending, met...)
}

func without(clauses []*clause, met ...*clause) []*clause {
	return slices.DeleteFunc(slices.Clone(clauses), func(c *clause) bool { return slices.Contains(met, c) })
}

// reader returns a reader for a step that reads once for each row.
func (d *draft) reader(relation slot, direction storage.Direction) reader {
	d.cost += readCost * d.rows
	if d.mayStop || !d.scans {
		return reader{relation: relation, direction: direction}
	}
	if direction == storage.Backward {
		d.cost += min(d.edges(relation), edgesPerRead*d.rows) // its arrays take a sort
	}
	return reader{relation: relation, direction: direction, expected: max(1, d.rows)}
}

func (d *draft) weighing(l *link) weighing { return weighing{l.weight, d.knows(l.weight)} }

// complete plans all that is pending.
func (d *draft) complete() {
	d.settle()
	d.detachUnwanted()
	d.mergeRepeats()
	if len(d.pending) > 0 {
		d.advance()
	} else if last, ok := d.lastStep().(*extend); ok && d.nested {
		last.counted = true
		d.cost -= d.rows
	} else {
		d.cost += d.hashingCost(d.keyedBy(d.groupKeys))
	}
}

func (d *draft) lastStep() step {
	if len(d.steps) == 0 {
		return nil
	}
	return d.steps[len(d.steps)-1]
}

// advance binds a variable and completes the plan. The opening matters most,
// so several are tried; later moves are greedy.
func (d *draft) advance() {
	moves := d.moves()
	slices.SortStableFunc(moves, func(a, b move) int {
		return cmp.Or(-compareBools(a.connected, b.connected), cmp.Compare(a.work, b.work))
	})
	tried := 1
	if d.bound == 0 {
		tried = min(len(moves), openingsTried)
	}
	var best *draft
	for _, mv := range moves[:tried] {
		d.m.checkContext()
		trial := d.clone()
		trial.scans = d.scans || !mv.connected
		mv.apply(trial)
		if trial.complete(); best == nil || trial.cost < best.cost {
			best = trial
		}
	}
	*d = *best
}

func compareBools(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// settle plans the clauses that have nothing left to enumerate, cheap ones first.
func (d *draft) settle() {
	for {
		var next *clause
		for _, c := range d.pending {
			if c.needs&^d.bound == 0 && (next == nil || c.expense() < next.expense()) {
				next = c
			}
		}
		if next == nil {
			return
		}
		d.check(next)
	}
}

func (d *draft) check(c *clause) {
	switch {
	case c.link != nil:
		d.checkLink(c, d.earlierEnd(c.link.ends))
	case c.route != nil && c.vars == 0:
		d.add(&joined{bridge: newBridge(c.route.automata[storage.Forward]), ends: c.route.ends}, "check path", guessedSelectivity, 0, c)
	case c.route != nil:
		way := d.earlierEnd(c.route.ends)
		d.cost += d.rows * d.reached(c.route.automata[way])
		d.add(newReach(c.route, way, true), "check path", guessedSelectivity, 0, c)
	case c.absent != nil:
		inner := d.subdraft([]*clause{c.absent}, noWay)
		if inner.settle(); len(inner.pending) > 0 {
			inner.advance()
		}
		d.addSubplan(inner, c)
	case c.vars != c.needs:
		d.add(&filter{holds: c.test.holds}, "compute", 1, c.vars, c)
	default:
		d.add(&filter{holds: c.test.holds}, "filter", guessedSelectivity, 0, c)
	}
}

func (d *draft) checkLink(c *clause, way storage.Direction) {
	l := c.link
	p := &probe{reader: d.reader(l.relation, way), from: l.ends[way], to: l.ends[way.Reverse()], weight: d.weighing(l)}
	if d.followed(c) {
		d.add(p, "weigh", 1, c.vars, c)
	} else {
		d.add(p, "check", d.selectivity(c, way), c.vars, c)
	}
}

// followed reports whether an earlier step has found c's edge, though not its weight.
func (d *draft) followed(c *clause) bool {
	return slices.ContainsFunc(d.steps, func(s step) bool {
		e, ok := s.(*extend)
		return ok && e.cursors[0].from != noSlot && slices.Contains(e.clauses, c)
	})
}

// earlierEnd returns the direction that starts at the end that changes less often.
func (d *draft) earlierEnd(ends [2]slot) storage.Direction {
	if slices.Index(d.order, ends[storage.Backward]) < slices.Index(d.order, ends[storage.Forward]) {
		return storage.Backward
	}
	return storage.Forward
}

// mergeRepeats adds a distinct step once an enumerated variable is of no more
// use. Otherwise rows are distinct as they come, and nothing is hashed.
func (d *draft) mergeRepeats() {
	live := (d.wanted | variablesOf(d.pending)) & d.bound
	dead := setOf(d.order) &^ live
	if d.goal != distinctRows || dead&^d.merged == 0 {
		return
	}
	d.merged = dead
	s := &distinct{seen: d.keyedBy(live)}
	d.cost += d.hashingCost(s.seen)
	d.add(s, "distinct", 1, 0)
	s.binds = live
}

// hashingCost is higher for a table that is never emptied, and so outgrows the processor's cache.
func (d *draft) hashingCost(k keyed) float64 {
	switch {
	case len(k.rest) == 0:
		return 0
	case len(k.scope) == 0:
		return 3 * hashCost * d.rows
	}
	return hashCost * d.rows
}

// keyedBy returns an empty table for the bindings of some variables.
func (d *draft) keyedBy(variables varSet) keyed {
	outer := 0
	for outer < len(d.order) && d.order[outer].bit()&variables != 0 {
		outer++
	}
	scope := slices.Clone(d.order[:outer])
	return keyed{scope: scope, rest: (variables &^ setOf(scope)).slots()}
}
