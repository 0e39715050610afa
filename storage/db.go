package storage

import (
	"cmp"
	"context"
	"sync"
	"sync/atomic"
	"time"
)

// Options configure Open. The zero value is usable.
type Options struct {
	// ReadOnly opens an existing file for reading, shared with other readers.
	ReadOnly bool
	// LockTimeout bounds the wait for another process (ErrLocked). Default: 1 s.
	LockTimeout time.Duration
	// BusyTimeout bounds a writer's wait for its turn (ErrBusy). Default: 5 s.
	BusyTimeout time.Duration
	// CacheFits reports whether the caches may hold that many bytes: half for
	// blocks, half for Adjacency arrays. It is a function so that a process that
	// caches little need not find out how much memory it has. Default: 512 MiB.
	CacheFits func(bytes int64) bool
}

func (o Options) withDefaults() Options {
	o.LockTimeout = cmp.Or(o.LockTimeout, time.Second)
	o.BusyTimeout = cmp.Or(o.BusyTimeout, 5*time.Second)
	if o.CacheFits == nil {
		o.CacheFits = func(bytes int64) bool { return bytes <= 512<<20 }
	}
	return o
}

// DB is an open database. It is safe for concurrent use.
type DB struct {
	options   Options
	turn      chan struct{} // full while there is a writer
	stamps    atomic.Uint64
	adjacency adjacencyCache
	places    sync.Pool

	mu      sync.RWMutex
	current *snapshot // nil once closed
}

// Open opens the file at path, creating it if need be. The path "" gives a
// temporary database.
func Open(path string, options Options) (*DB, error) {
	db := &DB{options: options.withDefaults(), turn: make(chan struct{}, 1)}
	db.places.New = func() any { return new(places) }
	db.adjacency.fits = db.fitsHalf
	if err := db.open(path); err != nil {
		return nil, err
	}
	return db, nil
}

// Close closes the database. Transactions still open can neither commit nor
// read more from the file: they fail with ErrClosed.
func (db *DB) Close() error {
	select {
	case db.turn <- struct{}{}:
		defer func() { <-db.turn }()
		db.storeJournal()
	default:
	}
	db.mu.Lock()
	last := db.current
	db.current = nil
	db.mu.Unlock()
	if last == nil {
		return nil
	}
	return last.store.file.Close()
}

// storeJournal spares the next Open a replay. The journal is durable, so a failure loses nothing.
func (db *DB) storeJournal() {
	tx, err := db.begin()
	if err != nil {
		return
	}
	defer tx.Rollback()
	if len(tx.journal) > 0 && !db.ReadOnly() && !tx.store.file.Temporary() {
		_ = Guard(func() error {
			db.privateWriter(tx.base).save(job{ctx: context.Background()})
			return nil
		})
	}
}

// ReadOnly reports whether the database refuses writers.
func (db *DB) ReadOnly() bool { return db.options.ReadOnly }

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
	return tx, nil
}

func (db *DB) begin() (*Tx, error) {
	db.mu.RLock()
	defer db.mu.RUnlock()
	if db.current == nil {
		return nil, ErrClosed
	}
	db.current.store.users.Add(1)
	return db.newTx(db.current), nil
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
