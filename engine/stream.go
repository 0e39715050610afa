package engine

import (
	"context"
	"slices"
	"sync"
	"time"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
)

const (
	// A result that fits the first chunk is complete when Query returns.
	firstChunkBytes = 8 << 20
	laterChunkBytes = 256 << 10
	// chunksPerBudget keeps the chunks in flight a small part of a small budget.
	chunksPerBudget = 8
	// stallAfterCancel is how long a reader waits for a chunk once its context has ended.
	stallAfterCancel = time.Second
)

// chunk is some whole rows, end to end. The last one also says how the statement ended.
type chunk struct {
	cells []Value
	bytes int64

	last     bool
	summary  string
	err      error
	panicked any
}

// hasRoom reports whether a chunk that holds some bytes may take more rows.
func hasRoom(b *budget.Budget, bytes, full int64) bool {
	return bytes < full && b.Allows(chunksPerBudget*bytes)
}

// stream turns a table, which pushes rows, into chunks that Rows pulls. The
// table runs on a goroutine of its own, at most two chunks ahead of the reader.
//
// Callers often cancel a query's context as soon as Query returns. So the scan
// does not run under that context. Once it has ended, the stream goes on for as
// long as the result stays within the memory budget and rows keep coming.
type stream struct {
	ctx    context.Context
	budget *budget.Budget
	chunks chan chunk
	stop   context.CancelCauseFunc
	ended  chan struct{}

	// mu guards the rest, since a transaction may buffer the stream while Rows reads it.
	mu       sync.Mutex
	buffered []chunk
	received int64
	finished bool
}

// startStream scans a table, and then ends its statement. describe gives an error its place.
func (db *DB) startStream(env *stmt.Env, table stmt.Table, describe func(error) error) *stream {
	s := &stream{ctx: env.Ctx, budget: env.Budget, chunks: make(chan chunk, 1), ended: make(chan struct{})}
	env.Ctx, s.stop = context.WithCancelCause(context.WithoutCancel(env.Ctx))
	db.streams.add(s)
	go func() {
		defer db.streams.remove(s)
		last := s.produce(env, table)
		if last.err != nil {
			last.err = describe(last.err)
		}
		env.Finish()
		close(s.ended)
		if env.Ctx.Err() != nil || !s.send(env.Ctx, last) {
			s.replaceUnread(chunk{last: true, err: context.Cause(env.Ctx), panicked: last.panicked})
		}
		s.stop(nil)
	}()
	return s
}

// produce sends all chunks but the last, which it returns.
func (s *stream) produce(env *stmt.Env, table stmt.Table) (c chunk) {
	defer func() {
		c.last = true
		c.panicked = recover() // the reader panics in its place, so that its program can recover
	}()
	full := int64(firstChunkBytes)
	outcome, err := env.Scan(table, func(cells ...Value) bool {
		if len(c.cells)+len(cells) > cap(c.cells) { // append alone grows a long slice too slowly
			c.cells = slices.Grow(c.cells, max(len(cells), len(c.cells)))
		}
		c.cells = append(c.cells, cells...)
		c.bytes += int64(value.SizeOf(cells))
		if hasRoom(s.budget, c.bytes, full) {
			return true
		}
		sent := s.send(env.Ctx, c)
		c = chunk{cells: make([]Value, 0, min(len(c.cells), laterChunkBytes/value.Size))}
		full = laterChunkBytes
		return sent
	})
	c.summary = outcome.Summary
	c.err = err
	return c
}

func (s *stream) send(ctx context.Context, c chunk) bool {
	select {
	case s.chunks <- c:
		return true
	case <-ctx.Done():
		return false
	}
}

// replaceUnread sends the last chunk of a stopped stream without waiting for a reader.
func (s *stream) replaceUnread(last chunk) {
	select {
	case <-s.chunks:
	default:
	}
	s.chunks <- last
}

// abort stops the scan, and waits until it has let go of its transaction. The
// reader then gets cause.
func (s *stream) abort(cause error) {
	s.stop(cause)
	<-s.ended
}

// first returns the first chunk, or the context's error if that ends sooner.
func (s *stream) first() chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.receive(0)
}

// next returns the next chunk. Do not call it after the last.
func (s *stream) next() chunk {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.buffered) == 0 {
		return s.receive(stallAfterCancel)
	}
	c := s.buffered[0]
	s.buffered[0] = chunk{}
	s.buffered = s.buffered[1:]
	return c
}

func (s *stream) receive(patience time.Duration) (c chunk) {
	select {
	case c = <-s.chunks:
	case <-s.ctx.Done():
		c = s.receiveAfterCancel(patience)
	}
	s.received += c.bytes
	s.finished = c.last
	if c.panicked != nil {
		panic(c.panicked)
	}
	return c
}

func (s *stream) receiveAfterCancel(patience time.Duration) chunk {
	if s.budget.Allows(s.received) {
		select {
		case c := <-s.chunks:
			return c
		case <-time.After(patience):
		}
	}
	s.abort(s.ctx.Err())
	return chunk{last: true, err: s.ctx.Err()}
}

// buffer reads the rest into memory, so that the scan ends, and returns the
// number of cells that wait. Past the budget, or if ctx ends, the reader gets an error.
func (s *stream) buffer(ctx context.Context) (cells int) {
	defer context.AfterFunc(ctx, func() { s.stop(ctx.Err()) })()
	s.mu.Lock()
	defer s.mu.Unlock()
	claim := budget.Claim{Budget: s.budget}
	defer claim.ReleaseAll()
	for !s.finished {
		c := s.receive(stallAfterCancel)
		if err := claim.Reserve(c.bytes); err != nil {
			s.abort(err)
			s.finished = true
			c = chunk{last: true, err: err}
		}
		s.buffered = append(s.buffered, c)
	}
	for _, c := range s.buffered {
		cells += len(c.cells)
	}
	return cells
}

// streams is the set of those whose goroutines run.
type streams struct {
	mu      sync.Mutex
	running map[*stream]struct{}
}

func (all *streams) add(s *stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	if all.running == nil {
		all.running = map[*stream]struct{}{}
	}
	all.running[s] = struct{}{}
}

func (all *streams) remove(s *stream) {
	all.mu.Lock()
	defer all.mu.Unlock()
	delete(all.running, s)
}

func (all *streams) abort(cause error) {
	all.mu.Lock()
	defer all.mu.Unlock()
	for s := range all.running {
		s.abort(cause)
	}
}
