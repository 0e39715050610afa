package storage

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
	lastNode := tx.nodeBound - 1
	spare := list.sort(work, lastNode, RelationID(len(tx.relations)-1))
	effects = tx.mergeEdges(work, &list, keep)

	work.reserve((recordBytes + storedEdgeBytes) * len(list.records))
	backward := clone(work, list.records)
	list.records, spare = work.sortBy(list.records, spare[:len(backward)], sourceField, uint32(lastNode))
	backward, _ = work.sortBy(backward, spare, targetField, uint32(lastNode))
	if len(backward) > tx.NodeBound()/16 {
		tx.committedTypes() // cheaper than looking up so many
	}
	tx.mergeRows(work, &list, backward)
	return effects
}

// storedEdgeBytes is about what an edge's three entries take in blocks,
// with the stored triples that share them.
const storedEdgeBytes = 26

// mergeEdges edits the edge table, and leaves in the sorted list only what changed it.
func (tx *Tx) mergeEdges(work job, list *edgeList, keep precedence) (effects [Reweighted + 1]int) {
	editor, changed := &tx.writer.edges, list.records[:0]
	for i := 0; i < len(list.records); {
		work.poll(i)
		r, weight := list.records[i], list.weightOf(list.records[i:])
		for i++; i < len(list.records) && sameEdge(&list.records[i], &r); i++ {
			work.poll(i)
			if repeat := list.weightOf(list.records[i:]); keep == lastGiven || repeat > weight {
				r, weight = list.records[i], repeat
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

// mergeRows edits the row table from a list sorted by source, and the same edges by target.
func (tx *Tx) mergeRows(work job, list *edgeList, backward []record) {
	forward := list.records
	next := func(records []record, d Direction) triple {
		if len(records) == 0 {
			return triple{run: noRun}
		}
		r := &records[0]
		s := tx.relations[r[relationField]].step(d)
		return arcOf(NodeID(r[sourceField+d]), s, NodeID(r[targetField-d]), list.weightOf(records))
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
