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
	// lazy is set if some runs are deferred.
	lazy *lazyRows
}

// arrays holds the edges of one or many rows.
type arrays struct {
	runs  []Run
	edges csr.Edges[float32]
	// deferred holds the long runs of a lazy graph's row, in ascending order of step.
	deferred []*deferredRun
	// degree counts all the edges of such a row.
	degree int
}

// Nodes returns a run's neighbours in ascending order. Do not modify them.
func (r Row) Nodes(run Run) []Node {
	nodes, _ := r.Edges(run)
	return nodes
}

// Weights returns a run's weights, or nil, which means that all are 1.
func (r Row) Weights(run Run) []float32 {
	_, weights := r.Edges(run)
	return weights
}

// Edges returns what Nodes and Weights do.
func (r Row) Edges(run Run) ([]Node, []float32) {
	if r.defers(run) {
		return r.long(run).Read()
	}
	edges := &r.arrays.edges
	if edges.Weights == nil {
		return edges.Neighbours[run.start:run.end], nil
	}
	return edges.Neighbours[run.start:run.end], edges.Weights[run.start:run.end]
}

// AllEdges is Edges for all the runs, end to end. It reports false if some are not in memory.
func (r Row) AllEdges() (nodes []Node, weights []float32, ok bool) {
	if r.lazy != nil || len(r.Runs) == 0 {
		return nil, nil, false
	}
	nodes, weights = r.Edges(Run{start: r.Runs[0].start, end: r.Runs[len(r.Runs)-1].end})
	return nodes, weights, true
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
	if r.defers(run) {
		_, weight := r.long(run).Find(to)
		return weight
	}
	nodes, weights := r.Edges(run)
	_, weight := FindEdge(nodes, weights, to)
	return weight
}

// Degree is the number of edges in the row.
func (r Row) Degree() int {
	if r.lazy != nil {
		return r.arrays.degree
	}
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
	// total is the open run's. In single precision a hub's would stop growing.
	total float64
}

// Add appends an edge to the open row. Edges must come in ascending order of
// step, then of neighbour.
func (w *RowWriter) Add(step Step, to Node, weight float32) {
	if len(w.runs) == w.rowStart || w.runs[len(w.runs)-1].Step != step {
		at := uint32(len(w.edges.Neighbours))
		w.runs = append(w.runs, Run{Step: step, start: at, end: at})
		w.total = 0
	}
	run := &w.runs[len(w.runs)-1]
	run.end++
	w.total += float64(weight)
	run.Total = float32(w.total)
	w.edges.Add(to, weight)
}

// readOne reads a single row, which lasts until the next call.
func (w *RowWriter) readOne(read func(Node, *RowWriter), n Node) Row {
	w.deferred = nil
	w.runs = w.runs[:0]
	w.edges.Neighbours = w.edges.Neighbours[:0]
	w.edges.Weights = w.edges.Weights[:0]
	read(n, w)
	return Row{Runs: w.runs, arrays: &w.arrays}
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
