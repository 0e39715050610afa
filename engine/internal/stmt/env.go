// Package stmt is the contract between the engine and its statements.
//
// A statement is either a command, which changes something and returns a
// summary, or a [Table], which returns rows. Both see the database through an
// [Env]: the transaction, the arguments, the memory budget, and the observer of
// notices and progress.
package stmt

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Database is what all statements on one open database share.
type Database struct {
	Store    *storage.DB
	Budget   *budget.Budget
	Graphs   *graphs.Cache
	Handlers Handlers
	Threads  int
	// Formats are those that the program has added.
	Formats []rows.Format
	// NoTraining forbids a query to train the view that it needs.
	NoTraining bool
	// Observer serves the statements that have none of their own, and work that outlives its statement.
	Observer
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
	// the same text on any goroutine. It must hold no ids. A subquery has none.
	Plan *atomic.Value
	// Observer receives this statement's notices and progress.
	Observer *Observer

	inputs inputs
	run    *run
	alone  [1]*Env // the batch of a statement at the top level
}

// run is what a statement shares with its subqueries.
type run struct {
	top           *topEnv
	selfContained bool
	shared        *sharedTables // nil unless ShareSubqueries was called
	claim         budget.Claim
	settled       uint64 // Tx's writes when it was last whole
	writing       bool
	allRows       bool // set by LiftUsualLimit
	// building is held by the goroutine that builds arrays.
	building sync.Mutex
	// cleanups run when the statement ends.
	cleanups []func()
	reports
}

// topEnv is the one allocation of a statement at the top level.
type topEnv struct {
	env  Env
	run  run
	args [3]Arg
}

// recycled holds zero environments. Garbage slows a point statement more than
// its own cost suggests, since it drives the trees out of the processor's cache.
var recycled = sync.Pool{New: func() any { return new(topEnv) }}

// NewEnv returns an environment with no arguments, files or transaction.
// Call Finish when the statement ends.
func (d *Database) NewEnv(ctx context.Context) *Env {
	top := recycled.Get().(*topEnv)
	top.run.top = top
	top.run.claim.Budget = d.Budget
	e := &top.env
	e.Database = d
	e.Ctx = ctx
	e.Args = top.args[:0]
	e.Observer = &d.Observer
	e.run = &top.run
	return e
}

// SelfContain promises that nothing will refer to e once the statement has
// ended, nor to a transaction that it reads in once that has. Their memory is
// then used again.
func (e *Env) SelfContain() { e.run.selfContained = true }

// Close is the last Finish.
func (e *Env) Close() {
	e.Finish()
	if top := e.run.top; e.run.selfContained {
		*top = topEnv{}
		recycled.Put(top)
	}
}

// Finish runs what OnFinish was given, and gives back the statement's memory.
func (e *Env) Finish() {
	for _, cleanup := range slices.Backward(e.run.cleanups) {
		cleanup()
	}
	e.run.cleanups = nil
	e.run.claim.ReleaseAll()
}

// OnFinish has cleanup run when the statement ends, whether or not it got as far as Scan.
func (e *Env) OnFinish(cleanup func()) { e.run.cleanups = append(e.run.cleanups, cleanup) }

// Settle notes that Tx is whole as it stands, even if the statement later fails.
func (e *Env) Settle() { e.run.settled = e.Tx.Writes() }

// Unsettled reports whether the statement has written to Tx since Settle.
func (e *Env) Unsettled() bool { return e.run.settled != e.Tx.Writes() }

// Read runs fn on a snapshot, or in the user's transaction.
func (e *Env) Read(fn func(*storage.Tx) error) error { return e.transact(false, fn) }

// Write runs fn in a transaction that commits if fn succeeds, or in the user's
// transaction, which is aborted if the statement fails after a write.
func (e *Env) Write(fn func(*storage.Tx) error) error {
	if err := e.CanWrite(); err != nil {
		return err
	}
	e.run.writing = true
	return e.transact(true, fn)
}

// Writing reports whether the statement, or the one around it, has called Write.
func (e *Env) Writing() bool { return e.run.writing }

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
	if e.run.selfContained && !writable {
		defer tx.Recycle()
	} else {
		defer tx.Rollback()
	}
	return storage.Guard(func() error {
		if err := fn(tx); err != nil || !writable {
			return err
		}
		return tx.Commit(e.Ctx)
	})
}

// Reserve claims memory until the statement ends, or fails with
// value.ErrLimit. Any goroutine may call it.
func (e *Env) Reserve(bytes int64) error { return e.run.claim.Reserve(bytes) }

// Limits lends the statement's threads and memory to storage.
func (e *Env) Limits() storage.Limits { return storage.Limits{Threads: e.Threads, Reserve: e.Reserve} }

// SpillingLimits is Limits for a write that uses temporary files beyond a quarter of
// the statement's budget. The rest is for the input's buffers, for what cannot be
// spilled, and for the garbage collector, which lets the heap grow to twice the live data.
func (e *Env) SpillingLimits() storage.Limits {
	limits := e.Limits()
	limits.Memory = e.run.claim.Budget.Limit() / 4
	return limits
}

// ReserveAsLoad makes Reserve draw on the budget of loads. Call it before the first Reserve.
func (e *Env) ReserveAsLoad() { e.run.claim.Budget = e.Budget.Loads }

// Release gives back memory before the statement ends.
func (e *Env) Release(bytes int64) { e.run.claim.Release(bytes) }

// Adjacency returns a relation's arrays. If it fails, it has taken nothing from the
// budget. A statement's goroutines take turns, since they tend to want the same arrays,
// and a build uses all the threads.
func (e *Env) Adjacency(tx *storage.Tx, r storage.RelationID, d storage.Direction) (*storage.Adjacency, error) {
	e.run.building.Lock()
	defer e.run.building.Unlock()
	var reserved atomic.Int64
	arrays, err := tx.Adjacency(e.Ctx, r, d, storage.Limits{Threads: e.Threads, Reserve: func(bytes int64) error {
		err := e.Reserve(bytes)
		if err == nil {
			reserved.Add(bytes)
		}
		return err
	}})
	if err != nil {
		e.Release(reserved.Load())
	}
	return arrays, err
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
