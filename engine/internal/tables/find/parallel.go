package find

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage"
)

// A large FIND runs on all threads, by morsel-driven parallelism (Leis et al.
// 2014). Its work is cut into shares: of its inputs, or else of the nodes that
// its plan starts from. Each goroutine has a copy of the table, and takes one
// share after another. Their rows reach the sink in the order of the shares, so
// the result is that of a single thread.

const (
	// fewestDivided inputs or nodes repay the copies.
	fewestDivided = 1024
	// A share is at most largestShare of them, and a thread gets sharesPerThread or more.
	largestShare, sharesPerThread = 2048, 4
	// mostHeldBytes is how much a goroutine gathers before it waits for its turn at the sink.
	mostHeldBytes = 1 << 20
	// heldPerBudget keeps that a small part of a small budget.
	heldPerBudget = 16
	// With a budget of less than budgetPerNode for each node, their texts outgrow the cache.
	// One large buffer then names them in the order of the file, which shares cannot.
	budgetPerNode = 256
)

// division is a scan's work, cut into shares.
type division struct {
	batch stmt.Batch
	// nodes is nil if the batch is what is divided.
	nodes        []storage.NodeID
	shares, size int
}

// divide returns no shares if the scan should stay on one thread.
func (t *findTable) divide(tx *storage.Tx, batch stmt.Batch) (work division) {
	env, items := batch[0], len(batch)
	if d := env.Demand(); env.Threads < 2 || d.MayStop || d.All > 0 || t.shares.All > 0 {
		return work
	}
	if !env.HasInputs() {
		work.nodes = t.scanned(env, tx)
		items = len(work.nodes)
	}
	if items < fewestDivided || work.nodes == nil && !t.canCopy(nil) ||
		!env.Budget.Allows(int64(heldPerBudget*mostHeldBytes*env.Threads)) ||
		!env.IsSubquery() && !env.Budget.Allows(budgetPerNode*int64(tx.NodeBound())) {
		return division{}
	}
	work.batch = batch
	work.size = min(largestShare, 1+items/(sharesPerThread*env.Threads))
	work.shares = (items + work.size - 1) / work.size
	return work
}

// scanned returns the nodes that the plan starts from, if no row depends on two of them.
func (t *findTable) scanned(env *stmt.Env, tx *storage.Tx) []storage.NodeID {
	t.findPlan(env, tx)
	source := t.plan.Source()
	switch {
	case t.limit != stmt.NoLimit || t.offset > 0 || t.rows.Order != nil:
	case t.groups != nil && len(t.plan.GroupKey.Prefix) == 0:
	case !t.plan.IsDivisible() || !t.canCopy(source):
	case source == nil:
		return t.plan.Scanned(t.machine)
	default:
		if inner, isFind := source.Table.(*findTable); isFind {
			return inner.scanned(env.Subquery(nil), tx)
		}
	}
	return nil
}

// canCopy reports whether copies of the table would repeat no subquery's work. The source is divided too.
func (t *findTable) canCopy(source *bind.Subquery) bool {
	return !slices.ContainsFunc(t.machine.Query.Subqueries, func(s *bind.Subquery) bool {
		inner, isFind := s.Table.(*findTable)
		return s != source && (!isFind || len(s.Inputs) == 0 || !inner.canCopy(nil))
	})
}

// restrict makes the plan start from t's share of what scanned has returned.
func (t *findTable) restrict() {
	if source := t.plan.Source(); source != nil {
		source.Table.(*findTable).share = t.share
	} else {
		t.plan.Restrict(t.share)
	}
}

// scanInParallel gives every goroutine a fork, since the sink may read tx.
func (t *findTable) scanInParallel(tx *storage.Tx, work division, sink stmt.Sink) {
	env := work.batch[0]
	ordered := &orderedSink{sink: sink}
	ordered.turnEnded.L = &ordered.mu
	forks := make([]*storage.Tx, min(env.Threads, work.shares))
	for i := range forks {
		forks[i] = tx.Fork()
		defer forks[i].Rollback()
	}
	for len(t.copies) < len(forks) {
		t.copies = append(t.copies, nil)
	}
	held := int64(2 * mostHeldBytes * len(forks))
	halt.On(env.Reserve(held))
	defer env.Release(held)
	var begun atomic.Int64
	parallel.Run(len(forks), func(i int) {
		finished := false
		defer func() {
			if !finished {
				ordered.stop() // so that nobody waits for the share that has failed
			}
		}()
		if t.copies[i] == nil { // Made here, it shares no cache line with another goroutine's.
			twin, err := newFindTable(env, t.statement)
			halt.On(err)
			t.copies[i] = twin
		}
		w := &worker{table: t.copies[i], tx: forks[i], sink: ordered}
		for share := int(begun.Add(1)) - 1; share < work.shares && !ordered.stopped.Load(); share = int(begun.Add(1)) - 1 {
			w.run(work, share)
		}
		finished = true
	})
	t.matched = slices.ContainsFunc(t.copies, func(twin *findTable) bool { return twin.matched })
}

// orderedSink lets the shares call a sink in their order.
type orderedSink struct {
	sink    stmt.Sink
	stopped atomic.Bool

	mu        sync.Mutex
	turnEnded sync.Cond
	turn      int
}

// await returns once it is a share's turn, or no more rows are wanted.
func (s *orderedSink) await(share int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for s.turn != share && !s.stopped.Load() {
		s.turnEnded.Wait()
	}
}

func (s *orderedSink) endTurn() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.turn++
	s.turnEnded.Broadcast()
}

func (s *orderedSink) stop() {
	s.stopped.Store(true)
	s.endTurn()
}

type worker struct {
	table *findTable
	tx    *storage.Tx
	sink  *orderedSink
	// share is the one in hand, and first the index of its first input in the batch.
	share, first int

	cells []value.Value
	calls []heldCall
	bytes int
}

// heldCall is a call of the sink that waits for its turn.
type heldCall struct{ input, cells int }

func (w *worker) run(work division, share int) {
	w.share = share
	w.table.shares = stmt.Shares{Begun: share + 1, All: work.shares}
	start, batch := share*work.size, work.batch
	if work.nodes != nil {
		w.table.share = work.nodes[start:min(start+work.size, len(work.nodes))]
	} else {
		w.first = start
		batch = batch[start:min(start+work.size, len(batch))]
	}
	w.table.scan(w.tx, batch, w.hold)
	w.flush()
	w.sink.endTurn()
}

func (w *worker) hold(input int, cells ...value.Value) bool {
	w.cells = append(w.cells, cells...)
	w.calls = append(w.calls, heldCall{w.first + input, len(cells)})
	if w.bytes += value.SizeOf(cells); w.bytes >= mostHeldBytes {
		w.flush()
	}
	return !w.sink.stopped.Load()
}

func (w *worker) flush() {
	w.sink.await(w.share)
	rest := w.cells
	for _, call := range w.calls {
		if !w.sink.stopped.Load() && !w.sink.sink(call.input, rest[:call.cells]...) {
			w.sink.stop()
		}
		rest = rest[call.cells:]
	}
	w.cells = w.cells[:0]
	w.calls = w.calls[:0]
	w.bytes = 0
}
