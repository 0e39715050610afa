package engine

import (
	"context"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Tx is a transaction: its statements see one snapshot and their own writes,
// and run one at a time. A statement that fails changes nothing. If one fails
// half way, the whole transaction is rolled back and later ones get ErrAborted.
type Tx struct{ session }

// Update runs fn in a write transaction, which commits if fn returns nil and
// rolls back on an error or a panic. Writers take turns.
func (db *DB) Update(ctx context.Context, fn func(*Tx) error) error { return db.within(ctx, true, fn) }

// View runs fn on one snapshot. It holds up no other reader or writer.
func (db *DB) View(ctx context.Context, fn func(*Tx) error) error { return db.within(ctx, false, fn) }

func (db *DB) within(ctx context.Context, writable bool, fn func(*Tx) error) error {
	tx, err := db.Begin(ctx, writable)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	if err := fn(tx); err != nil || !writable {
		return err
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return tx.end(ctx, true)
}

// Begin starts a transaction that the caller must end. ctx bounds only the
// wait for a writer's turn. Prefer Update and View.
func (db *DB) Begin(ctx context.Context, writable bool) (*Tx, error) {
	if err := db.enter(); err != nil {
		return nil, err
	}
	defer db.leave()
	t, err := db.begin(ctx, writable)
	if err != nil {
		return nil, err
	}
	return &Tx{session{db, db.files, &sessionState{tx: t}}}, nil
}

// Commit makes the transaction's writes durable, and ends it.
func (tx *Tx) Commit() error { return tx.end(context.Background(), true) }

// Rollback ends the transaction and drops its writes. After Commit it does nothing.
func (tx *Tx) Rollback() { _ = tx.end(context.Background(), false) }

// Stmt returns s, which was prepared anywhere on the same DB, to run in tx.
func (tx *Tx) Stmt(s *Stmt) *Stmt { return &Stmt{&tx.session, s.script} }

// end closes a Tx or a Conn, and ends its transaction if it has one.
func (s *session) end(ctx context.Context, commit bool) error {
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	s.state.closed = true
	return s.finish(ctx, commit)
}

func (s *session) finish(ctx context.Context, commit bool) error {
	t := s.state.tx
	if t == nil {
		return nil
	}
	s.state.tx = nil
	defer t.rollback()
	s.db.writer.CompareAndSwap(t, nil)
	switch {
	case commit && t.aborted:
		return &Error{Kind: ErrAborted, Message: "nothing was committed: an earlier statement failed half way"}
	case commit && t.store.Writable():
		return t.store.Commit(ctx)
	}
	return nil
}

// transaction is one that the user opened.
type transaction struct {
	store   *storage.Tx
	aborted bool
	// claim covers the writes so far, which are held in memory until they commit.
	claim   budget.Claim
	claimed int64
	// stream is that of Rows which may still be reading store. A storage
	// transaction serves one goroutine, so the next statement buffers it first.
	stream *stream
}

func (t *transaction) rollback() {
	t.store.Rollback()
	t.claim.ReleaseAll()
}

func (t *transaction) claimWrites() error {
	before := t.claimed
	t.claimed = t.store.Footprint()
	return t.claim.Reserve(t.claimed - before)
}

func (db *DB) begin(ctx context.Context, writable bool) (*transaction, error) {
	store, err := db.shared.Store.Begin(ctx, writable)
	if err != nil {
		return nil, err
	}
	t := &transaction{store: store, claim: budget.Claim{Budget: db.shared.Budget.Loads}}
	if writable {
		db.writer.Store(t)
	}
	return t, nil
}

// run runs a statement's work in t, or by itself if t is nil. It aborts t if the
// work fails after a write, since storage has no savepoints.
func (t *transaction) run(env *stmt.Env, tree query.Statement, work func() error) error {
	if t == nil {
		return work()
	}
	if t.aborted {
		return &Error{Kind: ErrAborted, Message: "the transaction was rolled back when an earlier statement failed half way", Hint: "end it with ROLLBACK"}
	}
	env.Tx = t.store
	env.Settle()
	succeeded := false
	defer func() {
		if !succeeded && env.Unsettled() {
			t.aborted = true
			t.rollback()
		}
	}()
	err := t.flushBefore(tree)
	if err == nil {
		err = work()
	}
	if err == nil && t.store.Footprint() != t.claimed {
		env.Finish() // or the statement's writes would count twice
		err = t.claimWrites()
	}
	succeeded = err == nil
	return err
}

// flushBefore makes the counts exact for any statement that may be planned by
// them, which is all but an INSERT of constants.
func (t *transaction) flushBefore(tree query.Statement) (err error) {
	if insert, ok := tree.(*query.Insert); !ok || insert.Where != nil {
		defer halt.Catch(&err)
		t.store.FlushBuffer()
	}
	return nil
}
