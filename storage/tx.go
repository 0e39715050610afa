package storage

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Tx is a transaction. It serves one goroutine at a time. Most of its methods
// are those of its parts, which the package's documentation lists.
type Tx struct {
	session
	catalog
	dictionary
	propertyStore
	degreeIndex
	edgeStore
	arrayStore
	blobStore
	hasTurn bool // it is the database's one writer
}

// recycled holds zero transactions.
var recycled = sync.Pool{New: func() any { return new(Tx) }}

// newTx joins the parts of a transaction that has yet to begin in kv.
func (db *DB) newTx(base, now *snapshot) *Tx {
	tx := recycled.Get().(*Tx)
	s := &tx.session
	s.db = db
	s.base = base
	s.now = now
	tx.catalog = catalog{s: s}
	tx.dictionary = dictionary{s: s, catalog: &tx.catalog}
	tx.propertyStore = propertyStore{s: s, catalog: &tx.catalog}
	tx.degreeIndex = degreeIndex{s: s, catalog: &tx.catalog}
	tx.edgeStore = edgeStore{s: s, catalog: &tx.catalog, dictionary: &tx.dictionary, properties: &tx.propertyStore, degrees: &tx.degreeIndex}
	tx.arrayStore = arrayStore{s: s, edges: &tx.edgeStore}
	tx.blobStore = blobStore{s: s}
	return tx
}

func (db *DB) newReader(base *snapshot) *Tx {
	tx := db.newTx(base, base)
	tx.session.kv.Begin(base.store)
	return tx
}

// newWriter starts a writer outside the queue, on a snapshot that nobody else has.
func (db *DB) newWriter(base *snapshot) *Tx {
	tx := db.newReader(base)
	tx.startWriting()
	return tx
}

func (tx *Tx) startWriting() {
	s := &tx.session
	s.kv.StartWriting()
	s.now = new(*s.base)
	s.stamp = s.db.stamps.Add(1)
	w := new(struct { // one allocation
		journal
		catalogEdits
		nodeEdits
		degreeEdits
		edgeEdits
	})
	w.journal.entries = slices.Clip(s.base.journal)
	w.nodeEdits.names = newNameWriter(&s.kv)
	w.edgeEdits.byRelation = triples.NewEditor(s.tree(edgeSpace))
	w.edgeEdits.rows = triples.NewEditor(s.tree(rowSpace))
	s.journal = &w.journal
	tx.catalog.edits = &w.catalogEdits
	tx.dictionary.edits = &w.nodeEdits
	tx.degreeIndex.edits = &w.degreeEdits
	tx.edgeStore.edits = &w.edgeEdits
}

// Footprint is about the memory that the transaction holds for its writes, and
// needs to commit them. It never falls.
func (tx *Tx) Footprint() int64 {
	if !tx.Writable() {
		return 0
	}
	return tx.session.kv.Footprint() + tx.edgeStore.edits.buffer.bytes()
}

// Fork returns a reader of what tx sees, for another goroutine. It must be ended
// with Rollback. It outlives a read-only tx, but lasts only until a writer writes.
func (tx *Tx) Fork() *Tx {
	tx.FlushBuffer()
	tx.catalog.storeEndCounts()
	s := &tx.session
	fork := s.db.newTx(s.base, s.now)
	fork.session.kv.BeginView(&s.kv)
	fork.session.writes = s.writes
	fork.session.dirty = s.dirty
	fork.dictionary.newTypes = tx.dictionary.newTypes
	return fork
}

// Rollback ends the transaction, if it has not ended, and drops its writes.
func (tx *Tx) Rollback() {
	tx.session.kv.End()
	if tx.hasTurn {
		tx.hasTurn = false
		tx.session.db.arrays.dropUncommitted()
		<-tx.session.db.turn
	}
}

// Recycle is Rollback for a transaction that will never be used again, not even
// to learn that it has ended. Its memory then serves another.
func (tx *Tx) Recycle() {
	tx.Rollback()
	*tx = Tx{}
	recycled.Put(tx)
}

// Commit makes the writes durable and ends the transaction. If ctx ends before
// the last step, nothing is committed.
func (tx *Tx) Commit(ctx context.Context) (err error) {
	if tx.session.kv.Ended() {
		return ErrClosed
	}
	defer tx.Rollback()
	if !tx.Writable() || tx.Writes() == 0 {
		return nil
	}
	defer halt.Catch(&err)
	work := task.New(ctx, Limits{})
	tx.FlushBuffer()
	collector{work, &tx.session, &tx.catalog, &tx.dictionary}.step()
	saved := tx.save(work)
	tx.session.db.supersede(saved)
	_ = saved.store.DeleteGarbage(ctx) // the commit stands all the same
	return nil
}

// save commits the journal if that describes all changes, and else flushes the
// trees. It returns the new snapshot.
func (tx *Tx) save(work task.Task) *snapshot {
	s := &tx.session
	tx.catalog.store()
	if s.dirty {
		s.now.version++
	}
	s.now.journal = s.journal.entries
	if s.journal.overflowed {
		s.kv.Flush(work)
		s.now.flushed = s.now.nodes
		s.now.journal = nil
	}
	h := head{version: s.now.version, trees: s.kv.Checkpoint(), nodes: s.now.flushed, journal: s.now.journal}
	s.now.store = s.kv.Commit(work.Context, h.encode())
	s.kv.End() // or it would count as a reader that keeps the old blocks
	return s.now
}

// RenameNode gives a live node another text, and with it perhaps another type.
// Its id and edges stay. A text that another live node has is ErrInvalid. The
// caller has put text in NFC, and sees to the types that relations declare.
//
// A new type counts as a change of each of the node's edges, since it may alter
// what a model makes of them.
func (tx *Tx) RenameNode(n NodeID, text string) (err error) {
	defer halt.Catch(&err)
	tx.session.mustWrite()
	if !tx.Live(n) {
		return fmt.Errorf("%w: no node has the id %d", ErrInvalid, n)
	}
	if holder, taken := tx.Node(text); taken {
		if holder == n {
			return nil
		}
		return fmt.Errorf("%w: the name %q is taken", ErrInvalid, text)
	}
	typ, name, err := tx.dictionary.parse(text)
	if err != nil {
		return err
	}
	tx.FlushBuffer()
	was := tx.TypeOf(n)
	tx.dictionary.rename(Node{n, typ, []byte(name)})
	if typ != was {
		tx.edgeStore.retype(n, was, typ)
	}
	return nil
}
