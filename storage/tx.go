package storage

import (
	"slices"
)

// snapshot is one state of the database. A committed one never changes.
type snapshot struct {
	store *store
	roots [tables]*vertex
	catalog
	version   uint64
	nodeBound NodeID
	lastBlock uint64

	checkpoint []byte   // the head's account of the stored trees
	journal    []byte   // what has happened since
	freed      []uint64 // the blocks dropped since
}

// Tx is a transaction. It serves one goroutine at a time.
type Tx struct {
	*snapshot           // a writer's is its own copy
	base      *snapshot // as tx found it
	db        *DB
	writer    *writer // nil in a reader
	*places           // nil once tx has ended
}

func (db *DB) newTx(base *snapshot) *Tx {
	tx := &Tx{snapshot: base, base: base, db: db, places: db.places.Get().(*places)}
	tx.rowsAt = noNode
	return tx
}

// view returns a reader of what tx sees, for another goroutine. It lasts until
// tx writes or ends, and is not ended itself.
func (tx *Tx) view() *Tx {
	view := tx.db.newTx(tx.snapshot)
	view.base = tx.base
	return view
}

// here returns tx's places, or fails if tx has ended.
func (tx *Tx) here() *places {
	if tx.places == nil {
		fail(ErrClosed)
	}
	return tx.places
}

// writer is the state that only a writing transaction has.
type writer struct {
	stamp    uint64 // marks what this writer has made; later writers have higher ones
	writes   uint64
	dirty    bool
	unlogged bool // the journal cannot describe the changes
	replaced []replaced
	grown    int // new blocks
	catalogEdits

	edges, rows editor
	met         [64]typedNode
	lastGroup   openGroup
	newTypes    []TypeID // of the nodes that it has made
	allTypes    []TypeID // what NodeTypes last returned
	adjacency   adjacencyCache
	path        []turn
	buffer      []byte
}

func (tx *Tx) startWriting() {
	own := *tx.base
	own.journal, own.freed = slices.Clone(own.journal), slices.Clone(own.freed)
	tx.snapshot = &own
	tx.writer = &writer{
		stamp:     tx.db.stamps.Add(1),
		edges:     editor{tx: tx, table: edgeTable},
		rows:      editor{tx: tx, table: rowTable},
		adjacency: adjacencyCache{fits: tx.db.adjacency.fits},
	}
}

// writeBeside runs side, which only adds to some tables, at the same time as
// main, which writes none of those and sees them as they were.
func (tx *Tx) writeBeside(work job, tables []table, side func(*Tx), main func()) {
	w, other := tx.writer, tx.db.privateWriter(tx.snapshot)
	work.together(func() { side(other) }, main)
	for _, t := range tables {
		tx.roots[t], tx.recent[t] = other.roots[t], leaf{}
	}
	w.replaced, w.grown = append(w.replaced, other.writer.replaced...), w.grown+other.writer.grown
}

// write returns the writer's state, or fails if tx may not write.
func (tx *Tx) write() *writer {
	switch {
	case tx.places == nil:
		fail(ErrClosed)
	case tx.writer == nil:
		fail(ErrReadOnly)
	}
	return tx.writer
}

// changeGraph announces a change that the caller describes to the journal.
func (tx *Tx) changeGraph() *writer {
	w := tx.write()
	w.writes++
	w.dirty, tx.rowsAt = true, noNode
	return w
}

func (tx *Tx) changeUnlogged() *writer {
	tx.write().unlogged = true
	return tx.changeGraph()
}

func (tx *Tx) changeBlobs() {
	tx.write().writes++
	tx.writer.unlogged = true
}

// Writable reports whether tx may write.
func (tx *Tx) Writable() bool { return tx.writer != nil }

// Version identifies the committed graph that tx began on. Blobs do not change it.
func (tx *Tx) Version() uint64 { return tx.base.version }

// Dirty reports whether tx has changed the graph, so that Version no longer describes what it sees.
func (tx *Tx) Dirty() bool { return tx.writer != nil && tx.writer.dirty }

// Writes grows with every effective write of tx, to graph or blobs.
func (tx *Tx) Writes() uint64 {
	if tx.writer == nil {
		return 0
	}
	return tx.writer.writes
}

// Footprint is about the memory that tx holds for its writes, and needs to commit them.
func (tx *Tx) Footprint() int64 {
	if tx.writer == nil {
		return 0
	}
	const copies = 3 // of a changed block: as it was, as it is, and in bbolt's page
	return blockSize * int64(tx.writer.grown+copies*len(tx.writer.replaced))
}

// Rollback ends the transaction, if it has not ended, and drops its writes.
func (tx *Tx) Rollback() {
	if tx.places == nil {
		return
	}
	*tx.places = places{}
	tx.db.places.Put(tx.places)
	tx.places = nil
	tx.store.release()
	if tx.writer != nil {
		<-tx.db.turn
	}
}
