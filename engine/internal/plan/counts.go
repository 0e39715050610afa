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
func (p *partial) addCount(part []*bind.Condition) {
	if len(part) == 1 && p.isWholeRelation(part[0]) {
		p.add(&exec.StoredCount{Reader: exec.Reader{Relation: part[0].Edge.Relation}}, "stored count", 1, 0, part...)
		return
	}
	if c := part[0]; len(part) == 1 && c.HasType != nil && !c.Negated {
		p.add(&exec.TypeCount{Types: c.HasType.Types}, "stored count", 1, 0, c)
		return
	}
	if arms := p.starOf(part); arms != nil {
		p.add(&exec.StarCount{Arms: arms}, "count by degrees", 1, 0, part...)
		return
	}
	plansTried := p.plansTried
	inner := p.tally(part, allBindings)
	if !p.paysToShare(inner, part) {
		p.addSubplan(exec.CountMatches, part, inner)
		return
	}
	count := new(exec.ParallelCount)
	for range p.m.Env.Threads {
		p.plansTried = plansTried // so that each copy is planned as inner was
		count.Copies = append(count.Copies, exec.NewSubplan(exec.CountMatches, p.tally(part, allBindings).operators))
	}
	p.cost += inner.cost
	p.add(count, "count in parallel", 1, 0, part...)
}

func (p *partial) isWholeRelation(c *bind.Condition) bool {
	e := c.Edge
	return e != nil && e.Weight == bind.NoSlot && p.knows(e.Relation) &&
		e.Ends[0] != e.Ends[1] && !p.knows(e.Ends[0]) && !p.knows(e.Ends[1])
}

// paysToShare reports whether inner is a large count that runs once, and that
// arrays alone can answer.
func (p *partial) paysToShare(inner *partial, part []*bind.Condition) bool {
	scan, ok := inner.operators[0].(*exec.Extend)
	if !ok || scan.Cursors[0].From != bind.NoSlot || scan.Cursors[0].List != nil {
		return false
	}
	edges := 0.0
	for _, c := range part {
		switch {
		case c.Edge != nil && c.Edge.Relation.IsConstant():
			edges += p.edges(c.Edge.Relation)
		case c.Member == nil || c.Member.List.Kind == bind.RelationKind:
			return false
		}
	}
	return p.bound == 0 && p.m.Env.Threads > 1 && inner.cost > max(parallelCost, edges/readCost)
}

// starOf returns the steps that lead out from the centre, if the conditions
// form a star that is large enough.
func (p *partial) starOf(part []*bind.Condition) (arms []bind.Step) {
	centre := ^bind.VarSet(0)
	edges := 0.0
	for _, c := range part {
		if !p.isWholeRelation(c) || !c.Edge.Relation.IsConstant() {
			return nil
		}
		centre &= c.Vars
		edges += p.edges(c.Edge.Relation)
	}
	isStar := centre != 0 && bind.VarsOf(part).Len() == len(part)+1
	if !isStar || edges < max(fewestStarEdges, float64(len(part)*p.m.Tx.NodeBound()/nodesPerEdge)) {
		return nil
	}
	for _, c := range part {
		arm := bind.Step{Relation: c.Edge.Relation, Direction: storage.Forward}
		if centre.Has(c.Edge.Ends[storage.Backward]) {
			arm.Direction = storage.Backward
		}
		if p.edges(arm.Relation) < edges/exec.EdgesPerRead/float64(len(part)) {
			return nil // it is better to start from so small a relation
		}
		arms = append(arms, arm)
	}
	return arms
}
