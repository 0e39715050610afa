package storage

import "slices"

// The fields of a record that is an edge.
const (
	relationField = iota
	sourceField
	targetField
	weightField // an index into edgeList.weights
)

// edgeList holds many edges in little memory.
type edgeList struct {
	records []record
	weights []float64 // the first is that of all plain edges
	touched float64   // keeps the compiler from dropping loads
}

func newEdgeList(room int, plain float64) edgeList {
	return edgeList{records: make([]record, 0, room), weights: []float64{plain}}
}

func (l *edgeList) edge(r *record) Edge {
	return Edge{NodeID(r[sourceField]), RelationID(r[relationField]), NodeID(r[targetField]), l.weights[r[weightField]]}
}

func (l *edgeList) add(e Edge) {
	l.records = append(l.records, record{uint32(e.Relation), uint32(e.Source), uint32(e.Target), l.indexOf(e.Weight)})
}

// indexOf returns an index for weight.
func (l *edgeList) indexOf(weight float64) uint32 {
	if weight == l.weights[0] {
		return 0
	}
	if weight != l.weights[len(l.weights)-1] {
		l.weights = append(l.weights, weight)
	}
	return uint32(len(l.weights) - 1)
}

// collect lists the edges of r by source, then target.
func (tx *Tx) collect(work job, r RelationID) edgeList {
	work.reserve(recordBytes * tx.existing(r).Edges)
	list := newEdgeList(tx.existing(r).Edges, 1)
	for e := range tx.Edges(r) {
		work.poll(len(list.records))
		list.add(e)
	}
	return list
}

// sort orders the edges by relation, source and target, and keeps the order of
// repeats. It returns a spare list that is as long.
func (l *edgeList) sort(work job, lastNode NodeID, lastRelation RelationID) (spare []record) {
	work.reserve(recordBytes * len(l.records))
	spare = make([]record, len(l.records))
	if !work.isSorted(l.records, func(a, b *record) bool { return slices.Compare(a[:weightField], b[:weightField]) <= 0 }) {
		l.records, spare = work.sortBy(l.records, spare, targetField, uint32(lastNode))
		l.records, spare = work.sortBy(l.records, spare, sourceField, uint32(lastNode))
		l.records, spare = work.sortBy(l.records, spare, relationField, uint32(lastRelation))
	}
	return spare
}

// weightOf returns the weight of the first of some records. Sorting scatters
// the weights, so it reads those of the next records together now and then,
// which lets their cache misses overlap.
func (l *edgeList) weightOf(records []record) float64 {
	const ahead = 64
	if len(records)%ahead == 0 {
		for i := range records[:ahead] {
			l.touched += l.weights[records[i][weightField]]
		}
	}
	return l.weights[records[0][weightField]]
}
