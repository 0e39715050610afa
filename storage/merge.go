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
	list := edgeList{make([]record, 0, tx.existing(r).Edges), []float64{1}}
	for e := range tx.Edges(r) {
		work.poll(len(list.records))
		list.add(e)
	}
	return list
}

// precedence says which of an edge's weights a merge keeps.
type precedence uint8

const (
	lastGiven precedence = iota
	highestGiven
	highestGivenOrStored
)

// merge stores edges, and deletes those whose weight is 0, which counts as
// Reweighted. It uses up the list.
func (tx *Tx) merge(work job, list edgeList, keep precedence) (effects [Reweighted + 1]int) {
	if len(list.records) == 0 {
		return effects
	}
	for i := range list.records {
		work.poll(i)
		if r := &list.records[i]; r[targetField] < r[sourceField] && tx.relations[r[relationField]].Symmetric {
			r[sourceField], r[targetField] = r[targetField], r[sourceField]
		}
	}
	work.reserve(recordBytes * len(list.records))
	spare, lastNode := make([]record, len(list.records)), uint32(tx.nodeBound-1)
	list.records, spare = work.sortBy(list.records, spare, targetField, lastNode)
	list.records, spare = work.sortBy(list.records, spare, sourceField, lastNode)
	list.records, spare = work.sortBy(list.records, spare, relationField, uint32(len(tx.relations)-1))
	effects = tx.mergeEdges(work, &list, keep)

	work.reserve((recordBytes + storedEdgeBytes) * len(list.records))
	backward := slices.Clone(list.records)
	list.records, spare = work.sortBy(list.records, spare[:len(backward)], sourceField, lastNode)
	backward, _ = work.sortBy(backward, spare, targetField, lastNode)
	if len(backward) > tx.NodeBound()/16 {
		tx.NodeTypes() // cheaper than looking up so many
	}
	tx.mergeRows(work, list.records, backward, list.weights)
	return effects
}

// storedEdgeBytes is about what an edge's three entries take in blocks, and
// again in bbolt's pages during the commit.
const storedEdgeBytes = 26

// mergeEdges edits the edge table, and leaves in the sorted list only what changed it.
func (tx *Tx) mergeEdges(work job, list *edgeList, keep precedence) (effects [Reweighted + 1]int) {
	editor, changed := &tx.writer.edges, list.records[:0]
	for i := 0; i < len(list.records); {
		work.poll(i)
		r := list.records[i]
		for i++; i < len(list.records) && sameEdge(&list.records[i], &r); i++ {
			work.poll(i)
			if repeat := list.records[i][weightField]; keep == lastGiven || list.weights[repeat] > list.weights[r[weightField]] {
				r[weightField] = repeat
			}
		}
		e := list.edge(&r)
		was := editor.take(e.triple())
		if keep == highestGivenOrStored {
			e.Weight = max(e.Weight, was)
		}
		if editor.put(e.triple(), was); e.Weight != was {
			tx.countEdge(e, was).edits = nil
			changed = append(changed, r)
		}
		effects[effect(was, e.Weight)]++
	}
	editor.close()
	list.records = changed
	return effects
}

func sameEdge(a, b *record) bool {
	return a[targetField] == b[targetField] && a[sourceField] == b[sourceField] && a[relationField] == b[relationField]
}

// mergeRows edits the row table from the same edges sorted by source and by target.
func (tx *Tx) mergeRows(work job, forward, backward []record, weights []float64) {
	next := func(records []record, d Direction) triple {
		if len(records) == 0 {
			return triple{run: noRun}
		}
		r := &records[0]
		s := tx.relations[r[relationField]].step(d)
		return arcOf(NodeID(r[sourceField+d]), s, NodeID(r[targetField-d]), weights[r[weightField]])
	}
	rows := &tx.writer.rows
	out, in := next(forward, Forward), next(backward, Backward)
	for i := 0; out.run != noRun || in.run != noRun; i++ {
		work.poll(i)
		if out.below(in) {
			tx.countArc(out, rows.set(out))
			forward = forward[1:]
			out = next(forward, Forward)
			continue
		}
		if !in.is(out) { // a symmetric loop is in both lists
			tx.countArc(in, rows.set(in))
		}
		backward = backward[1:]
		in = next(backward, Backward)
	}
	rows.close()
}
