package models

import (
	"slices"

	"github.com/kgdb/kgdb/internal/csr"
)

// Run is the part of a row that follows one step. It is never empty.
type Run struct {
	Step       Step
	start, end uint32
	// Total is the sum of the run's weights.
	Total float32
}

// Len is the number of edges in the run.
func (r Run) Len() int { return int(r.end - r.start) }

// Row is a node's edges in both directions, grouped by step.
type Row struct {
	// Runs are in ascending order of step.
	Runs   []Run
	arrays *arrays
}

// arrays holds the edges of one or many rows.
type arrays struct {
	runs  []Run
	edges csr.Edges[float32]
}

// Nodes returns a run's neighbours in ascending order. Do not modify them.
func (r Row) Nodes(run Run) []Node { return r.arrays.edges.Neighbours[run.start:run.end] }

// Weights returns a run's weights, or nil, which means that all are 1.
func (r Row) Weights(run Run) []float32 {
	if r.arrays.edges.Weights == nil {
		return nil
	}
	return r.arrays.edges.Weights[run.start:run.end]
}

// Find returns the run that follows step, if the node has such edges.
func (r Row) Find(step Step) (Run, bool) {
	low := 0
	high := len(r.Runs)
	for low < high {
		if mid := int(uint(low+high) >> 1); r.Runs[mid].Step < step {
			low = mid + 1
		} else {
			high = mid
		}
	}
	if low < len(r.Runs) && r.Runs[low].Step == step {
		return r.Runs[low], true
	}
	return Run{}, false
}

// Neighbours returns the nodes that step reaches, in ascending order.
func (r Row) Neighbours(step Step) []Node {
	if run, ok := r.Find(step); ok {
		return r.Nodes(run)
	}
	return nil
}

// Weight returns the weight of the edge that reaches to by step, or 0.
func (r Row) Weight(step Step, to Node) float32 {
	run, ok := r.Find(step)
	if !ok {
		return 0
	}
	at, ok := slices.BinarySearch(r.Nodes(run), to)
	if !ok {
		return 0
	}
	return WeightAt(r.Weights(run), at)
}

// Degree is the number of edges in the row.
func (r Row) Degree() int {
	if len(r.Runs) == 0 {
		return 0
	}
	return int(r.Runs[len(r.Runs)-1].end - r.Runs[0].start)
}

// WeightAt returns one of the weights that Row.Weights gave.
func WeightAt(weights []float32, at int) float32 {
	if weights == nil {
		return 1
	}
	return weights[at]
}

// RowWriter collects rows, one edge at a time.
type RowWriter struct {
	arrays
	rowStart int // index in runs of the open row's first run
}

// Add appends an edge to the open row. Edges must come in ascending order of
// step, then of neighbour.
func (w *RowWriter) Add(step Step, to Node, weight float32) {
	if len(w.runs) == w.rowStart || w.runs[len(w.runs)-1].Step != step {
		at := uint32(len(w.edges.Neighbours))
		w.runs = append(w.runs, Run{Step: step, start: at, end: at})
	}
	run := &w.runs[len(w.runs)-1]
	run.end++
	run.Total += weight
	w.edges.Add(to, weight)
}

// readOne reads a single row, which lasts until the next call.
func (w *RowWriter) readOne(source Source, n Node) Row {
	w.runs = w.runs[:0]
	w.edges.Neighbours = w.edges.Neighbours[:0]
	w.edges.Weights = w.edges.Weights[:0]
	source.ReadRow(n, w)
	return Row{w.runs, &w.arrays}
}

// endRow closes the open row and returns the index of the next row's first run.
func (w *RowWriter) endRow() uint32 {
	w.rowStart = len(w.runs)
	return uint32(w.rowStart)
}

// Among reports whether n is one of the nodes, which are in ascending order.
func Among(nodes []Node, n Node) bool {
	_, found := slices.BinarySearch(nodes, n)
	return found
}
