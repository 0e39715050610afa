// Package stmt is what a statement's handler sees of the database: its
// transaction, arguments, limits and ways to report.
package stmt

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Database is what all statements on one open database share.
type Database struct {
	Store  *storage.DB
	Budget *budget.Budget
	Graphs *graphs.Cache
	// Views is the catalog of models, which only package views looks into.
	Views    interface{ Close() error }
	Handlers Handlers
	Threads  int
	// NoTraining forbids a query to train the view that it needs.
	NoTraining bool
	OnNotice   func(string)
	OnProgress func(value.Progress)

	reporting    sync.Mutex // callbacks run one at a time
	lastProgress time.Time
}

// Env is one run of one statement.
type Env struct {
	*Database
	Ctx context.Context
	// Args is sorted by name, so those given by position come first, in order.
	Args  []Arg
	Files files.Access
	// Tx is the transaction that the user opened, or nil. Handlers use Read and Write.
	Tx *storage.Tx
	// Plan keeps what a handler derives from the syntax alone, for later runs of
	// the same text on any goroutine. It must hold no ids.
	Plan *atomic.Value

	claim   budget.Claim
	settled uint64 // Tx's writes when it was last whole
}

// NewEnv returns an environment with no arguments, files or transaction.
// Call Finish when the statement ends.
func (d *Database) NewEnv(ctx context.Context) *Env {
	return &Env{Database: d, Ctx: ctx, claim: budget.Claim{Budget: d.Budget}}
}

// Finish gives back the statement's memory.
func (e *Env) Finish() { e.claim.ReleaseAll() }

// Settle notes that Tx is whole as it stands, even if the statement later fails.
func (e *Env) Settle() { e.settled = e.Tx.Writes() }

// Unsettled reports whether the statement has written to Tx since Settle.
func (e *Env) Unsettled() bool { return e.settled != e.Tx.Writes() }

// Read runs fn on a snapshot, or in the user's transaction.
func (e *Env) Read(fn func(*storage.Tx) error) error { return e.transact(false, fn) }

// Write runs fn in a transaction that commits if fn succeeds, or in the user's
// transaction, which is aborted if the statement fails after a write.
func (e *Env) Write(fn func(*storage.Tx) error) error {
	if err := e.CanWrite(); err != nil {
		return err
	}
	return e.transact(true, fn)
}

// CanWrite returns the error that Write would give for a read-only database or
// transaction, so that a long statement can fail before its work.
func (e *Env) CanWrite() error {
	switch {
	case e.Store.ReadOnly():
		return storage.ErrReadOnly
	case e.Tx != nil && !e.Tx.Writable():
		return &value.Error{Kind: storage.ErrReadOnly, Message: "this transaction is read-only", Hint: "write in Update, not View"}
	}
	return nil
}

func (e *Env) transact(writable bool, fn func(*storage.Tx) error) error {
	if e.Tx != nil {
		return storage.Guard(func() error { return fn(e.Tx) })
	}
	tx, err := e.Store.Begin(e.Ctx, writable)
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return storage.Guard(func() error {
		if err := fn(tx); err != nil || !writable {
			return err
		}
		return tx.Commit(e.Ctx)
	})
}

// Reserve claims memory until the statement ends, or fails with
// value.ErrLimit. Any goroutine may call it.
func (e *Env) Reserve(bytes int64) error { return e.claim.Reserve(bytes) }

// Limits lends the statement's threads and memory to storage.
func (e *Env) Limits() storage.Limits { return storage.Limits{Threads: e.Threads, Reserve: e.Reserve} }

// ReserveAsLoad makes Reserve draw on the budget of loads. Call it before the first Reserve.
func (e *Env) ReserveAsLoad() { e.claim.Budget = e.Budget.Loads }

// Release gives back memory before the statement ends.
func (e *Env) Release(bytes int64) { e.claim.Release(bytes) }

// Notice tells the user something that is neither a row nor an error.
func (d *Database) Notice(format string, args ...any) {
	if d.OnNotice == nil {
		return
	}
	d.reporting.Lock()
	defer d.reporting.Unlock()
	d.OnNotice(fmt.Sprintf(format, args...))
}

// Report passes on progress, at most ten times a second. Any goroutine may call it.
func (e *Env) Report(p value.Progress) {
	if e.OnProgress == nil || !e.reporting.TryLock() {
		return
	}
	defer e.reporting.Unlock()
	if time.Since(e.lastProgress) >= 100*time.Millisecond && e.Ctx.Err() == nil {
		e.lastProgress = time.Now()
		e.OnProgress(p)
	}
}

// Runtime lends the statement's threads, memory and progress line to a model.
func (e *Env) Runtime(task string) models.Runtime {
	return models.Runtime{
		Threads:   e.Threads,
		OnReserve: e.Reserve,
		OnProgress: func(p models.Progress) {
			e.Report(value.Progress{Task: task, Done: p.Done, Total: p.Total, Detail: p.Detail})
		},
	}
}

// LiveGraph returns tx's graph for a point query. It is lazy, and ends with tx.
func (e *Env) LiveGraph(tx *storage.Tx) *models.Graph { return e.Graphs.Live(tx) }

// WholeGraph returns tx's complete graph in stored ids. It outlives tx.
func (e *Env) WholeGraph(tx *storage.Tx) (*models.Graph, error) {
	return e.Graphs.Whole(e.Ctx, tx, e.Reserve)
}

// CanonicalGraph returns tx's complete graph numbered by name. It outlives tx.
func (e *Env) CanonicalGraph(tx *storage.Tx) (*graphs.Canonical, error) {
	return e.Graphs.Canonical(e.Ctx, tx, e.Reserve)
}
