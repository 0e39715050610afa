package match

import (
	"golang.org/x/sync/errgroup"

	"github.com/kgdb/kgdb/storage"
)

const (
	// fewestStarEdges repay starting goroutines.
	fewestStarEdges = 2048
	// nodesPerEdge bounds the graph's size, against a star's edges, for a table of
	// all nodes' degrees to be cheaper than arrays.
	nodesPerEdge = 8
)

// starCount counts the matches of links that meet at one variable and share no
// other: the sum over nodes of the product of their degrees. One pass over each
// relation gives those, with no sort and no arrays of neighbours.
type starCount struct {
	stage
	arms []pathStep
}

// starOf returns the steps that lead out from the centre, if the clauses form a
// star that is large enough.
func (d *draft) starOf(part []*clause) (arms []pathStep) {
	centre, edges := ^varSet(0), 0.0
	for _, c := range part {
		if !d.isWholeRelation(c) || !c.link.relation.isConstant() {
			return nil
		}
		centre &= c.vars
		edges += d.edges(c.link.relation)
	}
	isStar := centre != 0 && len(variablesOf(part).slots()) == len(part)+1
	if !isStar || edges < max(fewestStarEdges, float64(len(part)*d.m.tx.NodeBound()/nodesPerEdge)) {
		return nil
	}
	for _, c := range part {
		arm := pathStep{c.link.relation, storage.Forward}
		if c.link.ends[storage.Backward].bit() == centre {
			arm.direction = storage.Backward
		}
		if d.edges(arm.relation) < edges/edgesPerRead/float64(len(part)) {
			return nil // it is better to start from so small a relation
		}
		arms = append(arms, arm)
	}
	return arms
}

func (s *starCount) run(m *machine, ways uint64) bool {
	const degreeBytes = 4
	size := int64(degreeBytes * m.tx.NodeBound() * len(s.arms))
	must(m.env.Reserve(size))
	defer m.env.Release(size)
	var group errgroup.Group
	group.SetLimit(m.env.Threads)
	snapshot, degrees := shareSnapshot(m), make([][]uint32, len(s.arms))
	for i, arm := range s.arms {
		group.Go(func() error {
			return snapshot.read(func(worker *machine) { degrees[i] = degreesOf(worker, m.relation(arm.relation), arm.direction) })
		})
	}
	must(group.Wait())
	var total uint64
	for n := range degrees[0] {
		m.tick(1)
		product := uint64(1)
		for _, arm := range degrees {
			product = times(product, uint64(arm[n]))
		}
		total = plus(total, product)
	}
	return total == 0 || s.pass(m, times(ways, total))
}

// degreesOf returns, by node, how many others r reaches in direction d.
func degreesOf(m *machine, r storage.RelationID, d storage.Direction) []uint32 {
	degrees := make([]uint32, m.tx.NodeBound())
	if arrays := m.tx.CachedAdjacency(r, d); arrays != nil {
		for i, n := range arrays.Nodes {
			m.tick(1)
			degrees[n] = arrays.Offsets[i+1] - arrays.Offsets[i]
		}
		return degrees
	}
	symmetric := m.tx.Relation(r).Symmetric
	for e := range m.tx.Edges(r) {
		if m.tick(1); d == storage.Backward {
			e.Source, e.Target = e.Target, e.Source
		}
		if degrees[e.Source]++; symmetric && e.Source != e.Target {
			degrees[e.Target]++
		}
	}
	return degrees
}
