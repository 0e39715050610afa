package load

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/storage"
)

// meetStored deals with what the graph already has under a record's name.
func (w *worker) meetStored(row *formats.Row, record []byte) error {
	n, exists := w.tx.Node(string(record))
	switch {
	case !exists && !row.Unnamed:
		return w.considerAdopting(row.ID, record)
	case exists && w.replace:
		return cmp.Or(w.findStale(n, row), w.noteOtherProse(n, row))
	case exists && row.Unnamed && len(row.Edges) > 0:
		w.nameApart(row, record)
	case exists && slices.ContainsFunc(row.Edges, func(e formats.Edge) bool { return e.Prose }):
		return w.noteOtherProse(n, row)
	}
	return nil
}

// noteOtherProse notes a stored record that has prose which its row lacks.
// The batch counts its words in the row alone, so they must be counted again.
func (w *worker) noteOtherProse(n storage.NodeID, row *formats.Row) error {
	const nodeBytes = 8
	for _, r := range w.storedProse {
		for target := range w.tx.Neighbours(n, r.ID, storage.Forward) {
			text := w.tx.Text(target)
			if !slices.ContainsFunc(row.Edges, func(e formats.Edge) bool { return string(e.Relation) == r.Name && string(e.Target) == text }) {
				w.tally.withOtherProse = append(w.tally.withOtherProse, n)
				return w.env.Reserve(nodeBytes)
			}
		}
	}
	return nil
}

// nameApart names a record without an id. Its file's name and its line are its
// name unless another record has that, from a file of the same name: then it
// gets #2, #3 and so on. The same file loaded again finds the same names.
func (w *worker) nameApart(row *formats.Row, usual []byte) {
	name := usual
	for number := 2; ; number++ {
		n, exists := w.tx.Node(string(name))
		if exists && !w.isSameRecord(n, row) {
			name = fmt.Appendf(nil, "%s#%d", usual, number)
			continue
		}
		if !exists {
			w.tally.renamed++
			w.tally.renamedExample = max(w.tally.renamedExample, string(name))
		}
		break
	}
	for i := range row.Edges {
		row.Edges[i].Source = name
	}
}

// isSameRecord reports whether a stored record shares fields with a row, and
// agrees on them. Words are left out, since they follow from the prose.
func (w *worker) isSameRecord(n storage.NodeID, row *formats.Row) bool {
	shared := false
	for _, e := range row.Edges {
		r := w.tx.RelationNamed(string(e.Relation))
		if r == nil || r.Name == words.Type || len(w.tx.AppendNeighbours(nil, n, r.ID, storage.Forward, 0, 1)) == 0 {
			continue
		}
		if target, exists := w.tx.Node(string(e.Target)); !exists || w.tx.Weight(n, r.ID, target) == 0 {
			return false
		}
		shared = true
	}
	return shared
}

// findStale notes the stored edges of a record's fields that the row does not have.
func (w *worker) findStale(n storage.NodeID, row *formats.Row) error {
	const edgeBytes = 64
	type value struct{ relation, target string }
	kept := map[value]bool{}
	for _, e := range row.Edges {
		kept[value{string(e.Relation), string(e.Target)}] = true
	}
	before := len(w.tally.stale)
	for _, field := range row.Fields {
		r := w.tx.RelationNamed(string(field))
		if r == nil {
			continue
		}
		for target := range w.tx.Neighbours(n, r.ID, storage.Forward) {
			if !kept[value{r.Name, w.tx.Text(target)}] {
				w.tally.stale = append(w.tally.stale, storage.Edge{Source: n, Relation: r.ID, Target: target})
			}
		}
	}
	return w.env.Reserve(edgeBytes * int64(len(w.tally.stale)-before))
}

// removeStale comes before the batch is stored, so that two rows with one id both count.
func (l *loading) removeStale(tx *storage.Tx) {
	for _, e := range l.tally.stale {
		if tx.Delete(e.Source, e.Relation, e.Target) {
			l.removed++
		}
	}
}

// spreadOverRows returns the new records that may have got prose from several
// rows with one id. The batch has kept only one row's count of a shared word.
func (l *loading) spreadOverRows(tx *storage.Tx) (records []storage.NodeID) {
	if l.loaded.Duplicates == 0 {
		return nil
	}
	for r := range tx.Relations() {
		if _, inFile := l.schema.prose.Load(r.Name); !inFile || r.Edges == r.Ends[storage.Forward].Nodes {
			continue
		}
		var last storage.Edge
		for e := range tx.Edges(r.ID) {
			if e.Source == last.Source && e.Source >= l.loaded.FirstNew {
				records = append(records, e.Source)
			}
			last = e
		}
	}
	return records
}
