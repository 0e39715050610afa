package load

import (
	"bytes"

	"golang.org/x/sys/cpu"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// worker is the sink that puts one chunk after another into the batch.
type worker struct {
	*loading
	// tx is the worker's own fork.
	tx          *storage.Tx
	types       *typer
	recordTypes map[storage.TypeID]bool
	// hasNodes says that the graph has some that a record could meet.
	hasNodes bool
	// storedProse are the relations of prose that it has.
	storedProse []*storage.Relation
	part        *storage.Part
	order       int
	tally       tally
	_           cpu.CacheLinePad // keeps two workers off one cache line
}

// tally is what workers find besides the edges.
type tally struct {
	// first is the first edge as it is written in a statement, and firstOrder that of its chunk.
	first      string
	firstOrder int
	// directions counts, by relation, the edges whose direction the file gives. unmarked counts the others.
	directions map[string]directions
	unmarked   int

	records int
	// hasUnnamed says that some record has no id.
	hasUnnamed bool
	// adopted are the stored nodes that records' ids name as they stand.
	adopted []adoption
	// stale are the edges that records replace.
	stale []storage.Edge
	// withOtherProse are the stored records that have prose besides that in the file.
	withOtherProse []storage.NodeID
	// renamed counts the records without ids whose usual names were taken.
	renamed        int
	renamedExample string
}

type directions struct{ oneWay, mirrored int }

func (t *tally) add(other *tally) {
	if other.first != "" && (t.first == "" || other.firstOrder < t.firstOrder) {
		t.first = other.first
		t.firstOrder = other.firstOrder
	}
	for relation, counts := range other.directions {
		t.countDirections(relation, counts)
	}
	t.unmarked += other.unmarked
	t.records += other.records
	t.hasUnnamed = t.hasUnnamed || other.hasUnnamed
	t.adopted = append(t.adopted, other.adopted...)
	t.stale = append(t.stale, other.stale...)
	t.withOtherProse = append(t.withOtherProse, other.withOtherProse...)
	t.renamed += other.renamed
	t.renamedExample = max(t.renamedExample, other.renamedExample)
}

func (t *tally) countDirections(relation string, more directions) {
	if t.directions == nil {
		t.directions = map[string]directions{}
	}
	counts := t.directions[relation]
	t.directions[relation] = directions{counts.oneWay + more.oneWay, counts.mirrored + more.mirrored}
}

func (l *loading) newWorker(fork *storage.Tx, recordTypes map[storage.TypeID]bool) *worker {
	w := &worker{loading: l, tx: fork, types: newTyper(l.schema), recordTypes: recordTypes, hasNodes: fork.NodeCount() > 0}
	for r := range fork.Relations() {
		if r.Prose != "" {
			w.storedProse = append(w.storedProse, r)
		}
	}
	if l.join != layout.Off && !spellsNodesInFull(l.file.Format()) {
		w.types.joiner = newJoiner(fork, l.schema, recordTypes, l.join == layout.On)
	}
	return w
}

func (w *worker) open(batch *storage.Batch, order int) formats.Sink {
	w.part = batch.Part(order)
	w.order = order
	return w
}

func (w *worker) Add(row *formats.Row) error {
	typed, err := w.types.apply(row)
	if err == nil && w.record != "" && w.hasNodes {
		err = storage.Guard(func() error { return w.meetStored(row, typed.record) })
	}
	if err != nil || len(row.Edges) == 0 {
		return err
	}
	w.tally.records++
	w.tally.hasUnnamed = w.tally.hasUnnamed || row.Unnamed
	e := &row.Edges[0]
	if w.tally.first == "" {
		w.tally.first = query.QuoteName(string(e.Relation)) + "(" + names.Brief(string(e.Source)) + ", " + names.Brief(string(e.Target)) + ")"
		w.tally.firstOrder = w.order
	}
	for i := range row.Edges {
		if err := w.put(&row.Edges[i]); err != nil {
			return err
		}
	}
	switch {
	case row.Direction == formats.Unmarked:
		w.tally.unmarked++
	case row.Direction == formats.Directed || !typed.endsAreAlike:
		w.tally.countDirections(string(e.Relation), directions{oneWay: 1})
	case bytes.Equal(e.Source, e.Target):
		w.tally.countDirections(string(e.Relation), directions{})
	default: // Whether the relation can be symmetric is known only at the end.
		w.tally.countDirections(string(e.Relation), directions{mirrored: 1})
		e.Source, e.Target = e.Target, e.Source
		return w.put(e)
	}
	return nil
}

func (w *worker) put(e *formats.Edge) error {
	err := w.part.Add(e.Source, e.Relation, e.Target, e.Weight)
	for i := 0; i < len(e.Properties) && err == nil; i++ {
		err = w.part.AddProperty(e.Properties[i].Name, e.Properties[i].Value)
	}
	return err
}

func (w *worker) Close() error { return w.part.Close() }
