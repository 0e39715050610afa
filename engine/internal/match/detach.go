package match

import (
	"math/bits"
	"slices"
)

// parallelCost is the least cost that repays starting goroutines.
const parallelCost = 20_000

// detachUnwanted turns into a subplan each part of what is pending that has no
// wanted variable and shares no free variable with the rest.
func (d *draft) detachUnwanted() {
	for _, part := range d.parts() {
		if variablesOf(part)&^d.bound&d.wanted != 0 {
			continue
		}
		if d.goal == allWays {
			d.addCount(part)
			continue
		}
		inner := d.subdraft(part, anyWay)
		inner.advance()
		d.addSubplan(inner, part...)
	}
}

func (d *draft) addCount(part []*clause) {
	if len(part) == 1 && d.isWholeRelation(part[0]) {
		d.add(&storedCount{reader: reader{relation: part[0].link.relation}}, "stored count", 1, 0, part...)
		return
	}
	if arms := d.starOf(part); arms != nil {
		d.add(&starCount{arms: arms}, "count by degrees", 1, 0, part...)
		return
	}
	inner := d.subdraft(part, allWays)
	if inner.advance(); d.paysToShare(inner, part) {
		d.addParallel(inner, part)
	} else {
		d.addSubplan(inner, part...)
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
	return &draft{
		statistics: d.statistics, goal: g, nested: true, mayStop: d.mayStop || g != allWays, scans: d.scans,
		pending: slices.Clone(clauses), bound: d.bound, order: slices.Clone(d.order), rows: d.rows,
	}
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
	return d.bound == 0 && d.m.env.Threads > 1 && inner.cost > max(parallelCost, edges/readCost)
}

func (d *draft) addParallel(inner *draft, part []*clause) {
	p := new(parallelCount)
	for range d.m.env.Threads {
		twin := d.subdraft(part, allWays)
		twin.advance()
		p.copies = append(p.copies, newSubplan(allWays, twin.steps))
	}
	d.cost += inner.cost
	d.add(p, "count in parallel", 1, 0, part...)
}
