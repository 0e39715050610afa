package storage

import (
	"cmp"
	"slices"
)

// edit is the change of a single edge. A relation remembers its latest, in memory, so
// that cached arrays can be brought up to date by copying instead of rebuilding.
type edit struct {
	Edge
	previous *edit
	length   int // of the list that starts here
}

const maxEdits = 256

func (r *Relation) remember(e Edge) {
	if r.edits == nil || r.edits.length == maxEdits {
		r.edits = &edit{e, nil, 1}
	} else {
		r.edits = &edit{e, r.edits, r.edits.length + 1}
	}
}

// editsSince returns the edits that followed an earlier count of changes, as
// one direction sees them: in order, and only the last of each edge.
func (r *Relation) editsSince(changes uint64, d Direction) (edges []Edge, known bool) {
	if r.edits == nil || changes >= r.Changes || r.Changes-changes > uint64(r.edits.length) {
		return nil, false
	}
	for e, left := r.edits, r.Changes-changes; left > 0; e, left = e.previous, left-1 {
		if d == Forward || r.Symmetric {
			edges = append(edges, e.Edge)
		}
		if d == Backward || r.Symmetric {
			edges = append(edges, Edge{e.Target, e.Relation, e.Source, e.Weight})
		}
	}
	order := func(a, b Edge) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target)) }
	slices.SortStableFunc(edges, order)
	return slices.CompactFunc(edges, func(a, b Edge) bool { return order(a, b) == 0 }), true
}

// TouchedSince lists the ends of the edges that have changed since r.Changes was
// changes. It reports false if they are too many, or too old, to be remembered.
func (r *Relation) TouchedSince(changes uint64) (nodes []NodeID, known bool) {
	edges, known := r.editsSince(changes, Forward)
	for _, e := range edges {
		nodes = append(nodes, e.Source, e.Target)
	}
	return nodes, known
}

// patch fills a, which is empty, with old's edges after some edits.
func (a *Adjacency) patch(work job, old *Adjacency, edits []Edge) {
	if old.Weights != nil {
		a.startWeights(work)
	}
	copied := uint32(0)
	for _, e := range edits {
		row, found := slices.BinarySearch(old.Nodes, e.Source)
		at := old.Offsets[row]
		if found {
			var i int
			i, found = slices.BinarySearch(old.Neighbours[at:old.Offsets[row+1]], e.Target)
			at += uint32(i)
		}
		a.copyEdges(old, copied, at)
		if copied = at; found {
			copied++
		}
		if e.Weight != 0 {
			a.add(work, e.Source, e.Target, e.Weight)
		}
	}
	a.copyEdges(old, copied, uint32(len(old.Neighbours)))
}

// copyEdges appends the edges at old.Neighbours[from:to].
func (a *Adjacency) copyEdges(old *Adjacency, from, to uint32) {
	if from == to {
		return
	}
	next, _ := slices.BinarySearch(old.Offsets, from+1)
	end, _ := slices.BinarySearch(old.Offsets, to)
	a.startRow(old.Nodes[next-1])
	rows, shift := len(a.Nodes), uint32(len(a.Neighbours))-from
	a.Nodes, a.Offsets = append(a.Nodes, old.Nodes[next:end]...), append(a.Offsets, old.Offsets[next:end]...)
	for i := range a.Offsets[rows:] {
		a.Offsets[rows+i] += shift
	}
	a.Neighbours = append(a.Neighbours, old.Neighbours[from:to]...)
	if old.Weights != nil {
		a.Weights = append(a.Weights, old.Weights[from:to]...)
	}
	for a.Weights != nil && len(a.Weights) < len(a.Neighbours) {
		a.Weights = append(a.Weights, 1)
	}
}
