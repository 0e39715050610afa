package match

import (
	"cmp"
	"math"
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

const (
	// openingsTried bounds the first moves that are each planned to the end.
	openingsTried = 12
	// parallelCost is the least cost that repays starting goroutines.
	parallelCost = 20_000
	// A cost of 1 is that of passing on one binding.
	readCost, hashCost = 4, 3
)

// draft is a plan in the making: the steps so far, and what is left to do.
type draft struct {
	*statistics
	goal   goal
	wanted varSet
	// nested says that the steps are a subplan's.
	nested bool
	// certainty scales the reads that the steps expect: 1, or 0 if they may stop
	// early, or +Inf if they must read arrays.
	certainty float64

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
	d.rows *= fanOut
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
	return reader{relation: relation, direction: direction, expected: (d.rows + 1) * d.certainty}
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

// detachUnwanted turns into a subplan each part of what is pending that has no
// wanted variable and shares no free variable with the rest.
func (d *draft) detachUnwanted() {
	for _, part := range d.parts() {
		if variablesOf(part)&^d.bound&d.wanted != 0 {
			continue
		}
		g := anyWay
		if d.goal == allWays {
			g = allWays
		}
		if g == allWays && len(part) == 1 && d.isWholeRelation(part[0]) {
			d.add(&storedCount{reader: reader{relation: part[0].link.relation}}, "stored count", 1, 0, part...)
			continue
		}
		inner := d.subdraft(part, g)
		if inner.advance(); d.paysToShare(inner, part) {
			d.addParallel(inner, part)
		} else {
			d.addSubplan(inner, part...)
		}
	}
}

// parts splits what is pending into groups that share no free variable.
func (d *draft) parts() (parts [][]*clause) {
	for rest := d.pending; len(rest) > 0; {
		free := rest[0].vars &^ d.bound
		for before := varSet(0); free != before; {
			before = free
			for _, c := range rest {
				if c.vars&free != 0 {
					free |= c.vars &^ d.bound
				}
			}
		}
		part := slices.DeleteFunc(slices.Clone(rest), func(c *clause) bool { return c.vars&free == 0 })
		parts, rest = append(parts, part), without(rest, part...)
	}
	return parts
}

func variablesOf(clauses []*clause) (all varSet) {
	for _, c := range clauses {
		all |= c.vars
	}
	return all
}

func (d *draft) isWholeRelation(c *clause) bool {
	l := c.link
	return l != nil && l.weight == noSlot && d.knows(l.relation) &&
		l.ends[0] != l.ends[1] && !d.knows(l.ends[0]) && !d.knows(l.ends[1])
}

func (d *draft) subdraft(clauses []*clause, g goal) *draft {
	inner := &draft{
		statistics: d.statistics, goal: g, nested: true, certainty: d.certainty,
		pending: slices.Clone(clauses), bound: d.bound, order: slices.Clone(d.order), rows: d.rows,
	}
	if g != allWays {
		inner.certainty = 0
	}
	return inner
}

func (d *draft) addSubplan(inner *draft, met ...*clause) {
	s, found := newSubplan(inner.goal, inner.steps), inner.rows/d.rows
	inputs := variablesOf(met) & d.bound
	// An answer is kept if it takes more than one list, and may be asked for again.
	if bits.OnesCount64(uint64(inputs)) == 1 && inputs != setOf(d.order) && (len(inner.steps) > 1 || met[0].route != nil) {
		s.memoKey = inputs.slots()[0]
	}
	switch inner.goal {
	case allWays:
		d.cost += inner.cost
		d.add(s, "count", min(1, found), 0, met...)
	case anyWay:
		d.cost += inner.cost / max(1, found)
		d.add(s, "exists", min(1, found), 0, met...)
	default:
		d.cost += inner.cost / max(1, found)
		d.add(s, "not", guessedSelectivity, 0, met...)
	}
}

// paysToShare reports whether inner is a large count that runs once, and that
// arrays alone can answer.
func (d *draft) paysToShare(inner *draft, part []*clause) bool {
	scan, ok := inner.steps[0].(*extend)
	if !ok || scan.cursors[0].from != noSlot || scan.cursors[0].list != nil {
		return false
	}
	edges := 0.0
	for _, c := range part {
		switch {
		case c.link != nil && c.link.relation.isConstant():
			edges += d.edges(c.link.relation)
		case c.test == nil || !c.test.byID:
			return false
		}
	}
	return inner.goal == allWays && d.bound == 0 && d.m.env.Threads > 1 && inner.cost > max(parallelCost, edges/readCost)
}

func (d *draft) addParallel(inner *draft, part []*clause) {
	p := &parallelCount{scanned: inner.steps[0].(*extend).cursors[0].reader}
	for range d.m.env.Threads {
		twin := d.subdraft(part, allWays)
		twin.certainty = math.Inf(1)
		twin.advance()
		p.copies = append(p.copies, newSubplan(allWays, twin.steps))
	}
	d.cost += inner.cost
	d.add(p, "count in parallel", 1, 0, part...)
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
	d.cost += hashCost * d.rows
	d.add(&distinct{seen: d.keyedBy(live)}, "distinct", 1, 0)
	d.lastStep().base().binds = live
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
