package find

import (
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage"
)

const (
	// inputsPerShare is how many inputs a goroutine takes at a time.
	inputsPerShare = 512
	// mostHeldCells is how many cells it gathers before it takes its turn at the sink.
	mostHeldCells = 4096
)

// scanInParallel shares the inputs of a batch among copies of the table. The sink
// may read tx, so every goroutine reads a fork, and has the sink to itself in turn.
func (t *findTable) scanInParallel(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) {
	shares := (len(batch) + inputsPerShare - 1) / inputsPerShare
	shared := sharedSink{sink: sink}
	workers := make([]worker, min(batch[0].Threads, shares))
	for i := range workers {
		if i == len(t.copies) {
			twin, err := newFindTable(batch[0], t.statement)
			halt.On(err)
			t.copies = append(t.copies, twin)
		}
		workers[i] = worker{table: t.copies[i], tx: tx.Fork(), shared: &shared}
		defer workers[i].tx.Rollback()
	}
	parallel.Each(len(workers), shares, func(i, share int) {
		if w := &workers[i]; !shared.stopped.Load() {
			w.first = share * inputsPerShare
			w.table.scan(w.tx, batch[w.first:min(w.first+inputsPerShare, len(batch))], w.hold)
			w.flush()
		}
	})
}

type sharedSink struct {
	turn    sync.Mutex
	sink    stmt.Sink
	stopped atomic.Bool
}

type worker struct {
	table  *findTable
	tx     *storage.Tx
	shared *sharedSink
	// first is the index of its share in the batch.
	first int
	cells []value.Value
	calls []heldCall
}

// heldCall is a call of the sink that waits for its turn.
type heldCall struct{ input, cells int }

func (w *worker) hold(input int, cells ...value.Value) bool {
	w.cells = append(w.cells, cells...)
	w.calls = append(w.calls, heldCall{w.first + input, len(cells)})
	if len(w.cells) >= mostHeldCells {
		w.flush()
	}
	return !w.shared.stopped.Load()
}

func (w *worker) flush() {
	w.shared.turn.Lock()
	defer w.shared.turn.Unlock()
	rest := w.cells
	for _, call := range w.calls {
		if !w.shared.stopped.Load() && !w.shared.sink(call.input, rest[:call.cells]...) {
			w.shared.stopped.Store(true)
		}
		rest = rest[call.cells:]
	}
	w.cells = w.cells[:0]
	w.calls = w.calls[:0]
}
