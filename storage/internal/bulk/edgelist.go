package bulk

import (
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// The fields of a record that is an edge.
const (
	relationField = iota
	sourceField
	targetField
	payloadField // an index into a list beside the records, such as EdgeList.weights
)

// RecordBytes is the memory that an edge takes in a list.
const RecordBytes = 16

// edgeOf returns an edge as its relation lists it: relation, source, target.
func edgeOf(r *radix.Record, weight float64) triples.Triple {
	return triples.New(r[relationField], r[sourceField], r[targetField], weight)
}

// EdgeList holds many edges in little memory. It takes and gives them as triples
// of relation, source and target.
type EdgeList struct {
	records []radix.Record
	weights []float64 // the first is that of all plain edges
}

// NewEdgeList returns an empty list with room for some edges, most of which have the weight plain.
func NewEdgeList(room int, plain float64) EdgeList {
	return EdgeList{records: make([]radix.Record, 0, room), weights: []float64{plain}}
}

// Len is the number of edges.
func (l *EdgeList) Len() int { return len(l.records) }

// At returns an edge.
func (l *EdgeList) At(i int) triples.Triple {
	return edgeOf(&l.records[i], l.weights[l.records[i][payloadField]])
}

// Add appends an edge.
func (l *EdgeList) Add(edge triples.Triple) {
	l.records = append(l.records, radix.Record{edge.First(), edge.Second(), edge.Last, l.indexOf(edge.Weight)})
}

// indexOf returns an index for weight.
func (l *EdgeList) indexOf(weight float64) uint32 {
	if weight == l.weights[0] {
		return 0
	}
	if weight != l.weights[len(l.weights)-1] {
		l.weights = append(l.weights, weight)
	}
	return uint32(len(l.weights) - 1)
}

func sortBy(work task.Task, records, spare []radix.Record, field int, highest uint32) (sorted, other []radix.Record) {
	return radix.SortRecords(records, spare, field, highest, work.Threads, work.Check)
}
