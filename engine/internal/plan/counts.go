package plan

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/storage"
)

const (
	// parallelCost is the least cost that repays starting goroutines.
	parallelCost = 20_000
	// fewestStarEdges repay starting goroutines.
	fewestStarEdges = 2048
	// nodesPerEdge bounds the graph's size, against a star's edges, for a table of
	// all nodes' degrees to be cheaper than arrays.
	nodesPerEdge = 8
)

// addCount plans conditions whose matches are only counted.
func (d *partial) addCount(part []*bind.Condition) {
	if len(part) == 1 && d.isWholeRelation(part[0]) {
		d.add(&exec.StoredCount{Reader: exec.Reader{Relation: part[0].Edge.Relation}}, "stored count", 1, 0, part...)
		return
	}
	if arms := d.starOf(part); arms != nil {
		d.add(&exec.StarCount{Arms: arms}, "count by degrees", 1, 0, part...)
		return
	}
	trials := d.trials
	inner := d.tally(part, allBindings)
	if !d.paysToShare(inner, part) {
		d.addSubplan(exec.CountMatches, part, inner)
		return
	}
	p := new(exec.ParallelCount)
	for range d.m.Env.Threads {
		d.trials = trials // so that each copy is planned as inner was
		p.Copies = append(p.Copies, exec.NewSubplan(exec.CountMatches, d.tally(part, allBindings).operators))
	}
	d.cost += inner.cost
	d.add(p, "count in parallel", 1, 0, part...)
}

func (d *partial) isWholeRelation(c *bind.Condition) bool {
	e := c.Edge
	return e != nil && e.Weight == bind.NoSlot && d.knows(e.Relation) &&
		e.Ends[0] != e.Ends[1] && !d.knows(e.Ends[0]) && !d.knows(e.Ends[1])
}

// paysToShare reports whether inner is a large count that runs once, and that
// arrays alone can answer.
func (d *partial) paysToShare(inner *partial, part []*bind.Condition) bool {
	scan, ok := inner.operators[0].(*exec.Extend)
	if !ok || scan.Cursors[0].From != bind.NoSlot || scan.Cursors[0].List != nil {
		return false
	}
	edges := 0.0
	for _, c := range part {
		switch {
		case c.Edge != nil && c.Edge.Relation.IsConstant():
			edges += d.edges(c.Edge.Relation)
		case c.Member == nil || c.Member.List.Kind == bind.RelationKind:
			return false
		}
	}
	return d.bound == 0 && d.m.Env.Threads > 1 && inner.cost > max(parallelCost, edges/readCost)
}

// starOf returns the steps that lead out from the centre, if the conditions
// form a star that is large enough.
func (d *partial) starOf(part []*bind.Condition) (arms []bind.Step) {
	centre, edges := ^bind.VarSet(0), 0.0
	for _, c := range part {
		if !d.isWholeRelation(c) || !c.Edge.Relation.IsConstant() {
			return nil
		}
		centre &= c.Vars
		edges += d.edges(c.Edge.Relation)
	}
	isStar := centre != 0 && bind.VarsOf(part).Len() == len(part)+1
	if !isStar || edges < max(fewestStarEdges, float64(len(part)*d.m.Tx.NodeBound()/nodesPerEdge)) {
		return nil
	}
	for _, c := range part {
		arm := bind.Step{Relation: c.Edge.Relation, Direction: storage.Forward}
		if centre.Has(c.Edge.Ends[storage.Backward]) {
			arm.Direction = storage.Backward
		}
		if d.edges(arm.Relation) < edges/exec.EdgesPerRead/float64(len(part)) {
			return nil // it is better to start from so small a relation
		}
		arms = append(arms, arm)
	}
	return arms
}
