package bulk

import (
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Graph is what sorting needs to know of the graph that edges go into.
type Graph struct {
	// NodeBound is above every node id.
	NodeBound ids.Node
	// Symmetric has an entry for each relation id. A symmetric pair is stored with
	// the smaller id as its source, and has the forward step in both rows.
	Symmetric []bool
}

// sort orders edges as they are stored, and keeps the order of repeats. It also
// returns a spare list that is as long.
func (g Graph) sort(work task.Task, records []radix.Record) (sorted, spare []radix.Record) {
	inOrder := true
	for i := range records {
		work.Poll(i)
		r := &records[i]
		if r[targetField] < r[sourceField] && g.Symmetric[r[relationField]] {
			r[sourceField], r[targetField] = r[targetField], r[sourceField]
		}
		inOrder = inOrder && (i == 0 || !edgeOf(r, 0).Below(edgeOf(&records[i-1], 0)))
	}
	work.Need(RecordBytes * len(records))
	spare = make([]radix.Record, len(records))
	if !inOrder {
		records, spare = sortBy(work, records, spare, targetField, uint32(g.NodeBound-1))
		records, spare = sortBy(work, records, spare, sourceField, uint32(g.NodeBound-1))
		records, spare = sortBy(work, records, spare, relationField, uint32(len(g.Symmetric)-1))
	}
	return records, spare
}

// Precedence says which of an edge's weights a merge keeps.
type Precedence uint8

// The weights that may count.
const (
	LastGiven Precedence = iota
	HighestGiven
	HighestGivenOrStored
)

// Merge stores a list of edges, and deletes those whose weight is 0. Call Edges
// and then Rows. They use the list up.
type Merge struct {
	Task  task.Task
	Graph Graph
	List  EdgeList
	Keep  Precedence
	spare []radix.Record
}

// Edges edits the set of (relation, source, target). It calls changed for each
// edge whose weight was another, and returns how many distinct edges it has met.
func (m *Merge) Edges(set *triples.Editor, changed func(edge triples.Triple, was float64)) (distinct int) {
	list := &m.List
	list.records, m.spare = m.Graph.sort(m.Task, list.records)
	kept := list.records[:0]
	for i := 0; i < len(list.records); distinct++ {
		m.Task.Poll(i)
		r := list.records[i]
		weight := list.weightOf(list.records[i:])
		for i++; i < len(list.records) && sameEdge(&list.records[i], &r); i++ {
			m.Task.Poll(i)
			if repeat := list.weightOf(list.records[i:]); m.Keep == LastGiven || repeat > weight {
				r = list.records[i]
				weight = repeat
			}
		}
		edge := edgeOf(&r, weight)
		was := set.Take(edge)
		if m.Keep == HighestGivenOrStored {
			edge.Weight = max(weight, was)
		}
		set.Put(edge, was)
		if edge.Weight != was {
			changed(edge, was)
			kept = append(kept, r)
		}
	}
	set.Close()
	list.records = kept // only these concern the rows
	return distinct
}

// storedEdgeBytes is about what an edge's three entries take in blocks,
// with the stored triples that share them.
const storedEdgeBytes = 26

// Rows edits the set of (node, step, neighbour), and calls changed for each arc.
// It interleaves the edges by source with the same edges by target.
func (m *Merge) Rows(set *triples.Editor, changed func(arc triples.Triple, at triples.Site)) {
	m.Task.Need((RecordBytes + storedEdgeBytes) * m.List.Len())
	lastNode := uint32(m.Graph.NodeBound - 1)
	backward := task.Clone(m.Task, m.List.records)
	forward, spare := sortBy(m.Task, m.List.records, m.spare[:len(backward)], sourceField, lastNode)
	backward, _ = sortBy(m.Task, backward, spare, targetField, lastNode)
	m.List.records = nil
	m.spare = nil

	out, in := m.arcOut(forward), m.arcIn(backward)
	for i := 0; out.Run != triples.NoRun || in.Run != triples.NoRun; i++ {
		m.Task.Poll(i)
		if out.Below(in) {
			changed(out, set.Set(out))
			forward = forward[1:]
			out = m.arcOut(forward)
			continue
		}
		if !in.Is(out) { // a symmetric loop is in both lists
			changed(in, set.Set(in))
		}
		backward = backward[1:]
		in = m.arcIn(backward)
	}
	set.Close()
}

// arcOut returns the first of some edges as its source sees it.
func (m *Merge) arcOut(records []radix.Record) triples.Triple {
	if len(records) == 0 {
		return triples.Triple{Run: triples.NoRun}
	}
	r := &records[0]
	return triples.New(r[sourceField], ids.Relation(r[relationField]).Forward(), r[targetField], m.List.weightOf(records))
}

// arcIn returns the first of some edges as its target sees it.
func (m *Merge) arcIn(records []radix.Record) triples.Triple {
	if len(records) == 0 {
		return triples.Triple{Run: triples.NoRun}
	}
	r := &records[0]
	relation := ids.Relation(r[relationField])
	step := relation.Backward()
	if m.Graph.Symmetric[relation] {
		step = relation.Forward()
	}
	return triples.New(r[targetField], step, r[sourceField], m.List.weightOf(records))
}
