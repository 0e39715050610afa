package storage

import (
	"cmp"
	"context"
	"io/fs"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Format is the number of the file format that this version writes. It reads all
// earlier ones, and the first commit to such a file converts it.
const Format = pager.Format

type (
	// Budget is the allowance of memory that the caches share with the rest of the program.
	Budget = memory.Budget
	// Reserve asks for more memory from a budget. An error stops the work. Nil means no limit.
	Reserve = task.Reserve
	// Limits bound a long piece of work. The zero value allows one goroutine and any memory.
	Limits = task.Limits
)

// Options configure Open. The zero value is usable.
type Options struct {
	// ReadOnly opens an existing file for reading, shared with other readers.
	ReadOnly bool
	// LockTimeout bounds the wait for another process (ErrLocked). Default: 1 s.
	LockTimeout time.Duration
	// BusyTimeout bounds a writer's wait for its turn (ErrBusy). Default: 5 s.
	BusyTimeout time.Duration
	// Memory is charged for the caches, which take at most half of it, and for the
	// blocks that open transactions keep from being overwritten. Default: 1 GiB.
	Memory Budget
}

func (o Options) withDefaults() Options {
	o.LockTimeout = cmp.Or(o.LockTimeout, time.Second)
	o.BusyTimeout = cmp.Or(o.BusyTimeout, 5*time.Second)
	if o.Memory == nil {
		o.Memory = &memory.Fixed{Limit: 1 << 30}
	}
	return o
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	options Options
	turn    chan struct{} // full while there is a writer
	stamps  atomic.Uint64

	nodes  nodeCache
	arrays arrayCache

	mu      sync.RWMutex
	current *snapshot // nil once closed
}

// Open opens the file at path, creating it if need be. The path "" gives a
// temporary database.
func Open(path string, options Options) (*DB, error) {
	const cacheParts = 8
	db := &DB{options: options.withDefaults(), turn: make(chan struct{}, 1)}
	db.nodes.share = memory.ShareOf(db.options.Memory, cacheParts)
	db.arrays.share = memory.ShareOf(db.options.Memory, cacheParts)
	file, err := pager.Open(path, pager.Options{
		ReadOnly:    db.options.ReadOnly,
		LockTimeout: db.options.LockTimeout,
		Initialize:  db.initialize,
	})
	if err != nil {
		return nil, err
	}
	if db.current, err = db.restore(file, file.Head()); err != nil {
		_ = file.Close()
		return nil, err
	}
	db.current.store.OwnFile()
	return db, nil
}

// initialize commits an empty database to a new file.
func (db *DB) initialize(file *pager.File) (err error) {
	defer halt.Catch(&err)
	empty := db.emptySnapshot(file)
	defer empty.store.Release()
	tx := db.newWriter(empty)
	defer tx.Rollback()
	tx.session.changeUnlogged()
	tx.catalog.addType("")
	tx.session.dirty = false // the first version is 0
	tx.save(task.New(context.Background(), Limits{})).store.Release()
	return nil
}

func (db *DB) emptySnapshot(file *pager.File) *snapshot {
	store := kv.Open(file, kv.Checkpoint{Roots: make([]pager.Ref, keyspaces)}, db.options.Memory)
	return &snapshot{store: store, catalog: newCatalogState()}
}

// restore returns the snapshot that a head describes, with its journal replayed.
func (db *DB) restore(file *pager.File, stored pager.Head) (restored *snapshot, err error) {
	defer halt.Catch(&err)
	h := decodeHead(stored)
	flushed := &snapshot{
		store:   kv.Open(file, h.trees, db.options.Memory),
		version: h.version,
		nodes:   h.nodes,
		flushed: h.nodes,
	}
	defer flushed.store.Release()
	tx := db.newWriter(flushed)
	defer tx.Rollback()
	flushed.catalog = readCatalog(tx.session.tree(catalogSpace))
	tx.session.now.catalog = flushed.catalog
	tx.replay(h.journal)
	tx.catalog.store()
	restored = tx.session.now
	restored.journal = h.journal
	restored.store = tx.session.kv.Restore()
	return restored, nil
}

// Close closes the database. Transactions still open can neither commit nor
// read more from the file: they fail with ErrClosed.
func (db *DB) Close() error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
		_ = db.tidy() // the journal is durable, so a failure loses nothing
	default:
	}
	last := db.publish(nil)
	if last == nil {
		return nil
	}
	return last.store.File().Close()
}

// tidy flushes the journal, which spares the next Open a replay, and deletes the
// garbage that readers have kept. A file of an earlier format stays as it is, since
// nobody has written to it.
func (db *DB) tidy() (err error) {
	defer halt.Catch(&err)
	tx, err := db.begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	file := tx.session.file()
	if len(tx.session.now.journal) > 0 && !db.ReadOnly() && !file.Temporary() && file.Head().Format == Format {
		tx.startWriting()
		tx.session.journal.overflow()
		db.supersede(tx.save(task.New(context.Background(), Limits{})))
	}
	return tx.session.now.store.DeleteGarbage(context.Background())
}

// ReadOnly reports whether the database refuses writers.
func (db *DB) ReadOnly() bool { return db.options.ReadOnly }

// Ping returns what stands in the way of reading the database and, unless it is
// read-only, of committing to it.
func (db *DB) Ping() error {
	tx, err := db.begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return tx.session.file().Ping()
}

// Stat describes the database's file, whatever has become of its name. A
// temporary database has none: that is fs.ErrNotExist.
func (db *DB) Stat() (fs.FileInfo, error) {
	tx, err := db.begin()
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	if tx.session.file().Temporary() {
		return nil, fs.ErrNotExist
	}
	return tx.session.file().Stat()
}

// Shed empties the caches and gives their memory back to the budget.
func (db *DB) Shed() {
	db.nodes.clear()
	db.arrays.clear()
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.current != nil {
		db.current.store.Shed()
	}
}

// Begin starts a transaction. Readers never wait and never hold up a writer,
// however long they stay open. Writers take turns.
func (db *DB) Begin(ctx context.Context, writable bool) (*Tx, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !writable {
		return db.begin()
	}
	if err := db.awaitTurn(ctx); err != nil {
		return nil, err
	}
	tx, err := db.begin()
	if err != nil {
		<-db.turn
		return nil, err
	}
	tx.startWriting()
	tx.hasTurn = true
	return tx, nil
}

func (db *DB) begin() (*Tx, error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.current == nil {
		return nil, ErrClosed
	}
	return db.newReader(db.current), nil
}

func (db *DB) awaitTurn(ctx context.Context) error {
	if db.ReadOnly() {
		return ErrReadOnly
	}
	select {
	case db.turn <- struct{}{}:
		return nil
	default:
	}
	select {
	case db.turn <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(db.options.BusyTimeout):
		return ErrBusy
	}
}

// publish makes s the state that new transactions see, and returns the one
// before, or nil if the database has been closed.
func (db *DB) publish(s *snapshot) *snapshot {
	db.mu.Lock()
	defer db.mu.Unlock()
	old := db.current
	if old != nil {
		db.current = s
	}
	return old
}

// supersede publishes s and releases the state before. It reports false if the database has been closed.
func (db *DB) supersede(s *snapshot) bool {
	old := db.publish(s)
	cmp.Or(old, s).store.Release()
	return old != nil
}
