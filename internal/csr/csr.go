// Package csr builds the arrays of a graph in compressed sparse row (CSR) form:
// the edges of all rows end to end, and an offset to where each row starts.
//
// Most graphs have no weights, so their array exists only from the first weight
// that is not 1.
package csr

import (
	"slices"

	"github.com/kgdb/kgdb/internal/ids"
)

// Edges holds the edges of consecutive rows.
type Edges[W float32 | float64] struct {
	Neighbours []ids.Node
	// Weights runs beside Neighbours, or is nil, which means that all are 1.
	Weights []W
}

// Add appends an edge to the last row.
func (e *Edges[W]) Add(to ids.Node, weight W) {
	if e.Weights != nil || weight != 1 {
		e.addWeight(weight)
	}
	e.Neighbours = append(e.Neighbours, to)
}

func (e *Edges[W]) addWeight(weight W) {
	if e.Weights == nil {
		e.Weights = slices.Repeat([]W{1}, cap(e.Neighbours))[:len(e.Neighbours)]
	}
	e.Weights = append(e.Weights, weight)
}

// Group sorts the items from 0 to count-1 by their rows, stably, by counting.
// Those of row r are order[offsets[r]:offsets[r+1]].
func Group(rows, count int, rowOf func(item int) int) (offsets, order []uint32) {
	// While the items are dealt out, next[r+1] is the place of row r's next one.
	// So it ends as the start of row r+1.
	next := make([]uint32, rows+2)
	for item := range count {
		next[rowOf(item)+2]++
	}
	for r := range rows {
		next[r+2] += next[r+1]
	}
	order = make([]uint32, count)
	for item := range count {
		place := &next[rowOf(item)+1]
		order[*place] = uint32(item)
		*place++
	}
	return next[:rows+1], order
}
