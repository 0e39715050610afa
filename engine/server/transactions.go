package server

import (
	"context"
	"crypto/rand"
	"sync"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// noTransaction tells a client that its transaction has ended.
var noTransaction = new("")

// transaction is one that stays open between requests.
type transaction struct {
	id   string
	conn *engine.Conn
	// open ends with the transaction.
	open context.Context
	end  context.CancelFunc
	// turn is full while a request uses conn.
	turn chan struct{}
	// used tells await that a request has finished.
	used chan struct{}
}

// await returns when the transaction or ctx has ended, or no request has used it for the given time.
func (tx *transaction) await(ctx context.Context, idle time.Duration) {
	for {
		select {
		case <-tx.used:
		case <-ctx.Done():
			return
		case <-tx.open.Done():
			return
		case <-time.After(idle):
			if len(tx.turn) == 0 && len(tx.used) == 0 {
				return
			}
		}
	}
}

func (tx *transaction) release() {
	select {
	case tx.used <- struct{}{}:
	default:
	}
	<-tx.turn
}

// transactions is the set of those that are open.
type transactions struct {
	limit int

	mu   sync.Mutex
	byID map[string]*transaction
}

func (all *transactions) add(conn *engine.Conn) (*transaction, error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if len(all.byID) >= all.limit {
		return nil, failure(engine.ErrLimit, "the server has %d open transactions, which is its limit", all.limit).
			WithHint("try again when one has ended")
	}
	tx := &transaction{id: rand.Text(), conn: conn, turn: make(chan struct{}, 1), used: make(chan struct{}, 1)}
	tx.open, tx.end = context.WithCancel(context.Background())
	if all.byID == nil {
		all.byID = map[string]*transaction{}
	}
	all.byID[tx.id] = tx
	return tx, nil
}

// remove frees the place of tx, and cancels the request that uses it.
func (all *transactions) remove(tx *transaction) {
	tx.end()
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.byID, tx.id)
}

// acquire waits for the turn of a transaction. It returns nil if that, or ctx, has ended.
func (all *transactions) acquire(ctx context.Context, id string) *transaction {
	all.mu.Lock()
	tx := all.byID[id]
	all.mu.Unlock()
	if tx == nil {
		return nil
	}
	select {
	case tx.turn <- struct{}{}:
		if tx.open.Err() == nil {
			return tx
		}
		tx.release()
	case <-tx.open.Done():
	case <-ctx.Done():
	}
	return nil
}

// answerEnded answers a task whose transaction is no longer open. As after a
// statement that failed half way, all fails until COMMIT or ROLLBACK. So a client
// that goes on after the error cannot commit the second half of its work alone.
func (h *Handler) answerEnded(t task) (change *string, err error) {
	const longestEnding = 1 << 10 // Long texts are parsed only within the engine's budget.
	var tree query.Statement
	if len(t.text) <= longestEnding {
		tree, _ = query.Parse(t.text) // Text that does not parse is neither of the two.
	}
	switch tree.(type) {
	case *query.Rollback:
		return noTransaction, nil
	case *query.Commit:
		return noTransaction, h.ended()
	}
	return nil, h.ended().WithHint("run ROLLBACK, and start again")
}

func (h *Handler) ended() *engine.Error {
	return failure(engine.ErrAborted, "the transaction is no longer open: it has ended, lost its connection or been idle for %v", h.options.IdleTimeout)
}
