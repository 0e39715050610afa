package server

import (
	"context"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/wire"
)

// sendBytes is how much of a result gathers before it is sent. A smaller answer
// takes one write, and its status tells whether it failed.
const sendBytes = 64 << 10

// answer writes the lines of a response. Notices and progress may come from any
// goroutine, even after the last line.
type answer struct {
	w    http.ResponseWriter
	idle time.Duration
	// cancel stops the request's statement.
	cancel context.CancelCauseFunc

	mu      sync.Mutex
	pending []byte
	// started says that the status has been sent, and finished that the last line has.
	started, finished bool
}

var (
	jsonLines = []string{wire.ContentType}
	noSniff   = []string{"nosniff"}
)

func newAnswer(w http.ResponseWriter, idle time.Duration, cancel context.CancelCauseFunc) *answer {
	w.Header()["Content-Type"] = jsonLines
	w.Header()["X-Content-Type-Options"] = noSniff
	return &answer{w: w, idle: idle, cancel: cancel, pending: make([]byte, 0, 256)}
}

// release keeps late callbacks from the ResponseWriter, also after a panic.
func (a *answer) release() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.finished = true
}

func (a *answer) notice(text string) { a.event(&wire.Event{Notice: text}) }

func (a *answer) progress(p engine.Progress) { a.event(&wire.Event{Progress: new(wire.Progress(p))}) }

// event sends a line at once, since a person may be waiting for it.
func (a *answer) event(e *wire.Event) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if !a.finished {
		a.pending = wire.AppendEvent(a.pending, e)
		a.push()
	}
}

// add appends whole lines, and reports whether it has sent them on.
func (a *answer) add(lines func([]byte) []byte) (sent bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.pending = lines(a.pending)
	if len(a.pending) < sendBytes {
		return false
	}
	a.push()
	return true
}

// rows is a result as table reads it.
type rows interface {
	Columns() []string
	Next() bool
	Values() []engine.Value
	Err() error
}

// column is a result of one column of text.
type column struct {
	name  string
	cells []string
	read  int
}

func (c *column) Columns() []string      { return []string{c.name} }
func (c *column) Values() []engine.Value { return []engine.Value{value.Text(c.cells[c.read-1])} }
func (c *column) Err() error             { return nil }

func (c *column) Next() bool {
	c.read++
	return c.read <= len(c.cells)
}

// table sends a result. It watches ctx itself, because engine.Rows outlive their context.
func (a *answer) table(ctx context.Context, rows rows, inBatches bool) error {
	names := rows.Columns()
	if names == nil {
		return nil
	}
	a.add(func(dst []byte) []byte { return wire.AppendColumns(dst, names) })
	var b batch
	for rows.Next() {
		sent := false
		if !inBatches {
			sent = a.add(func(dst []byte) []byte { return wire.AppendRow(dst, rows.Values()) })
		} else if b.add(rows.Values()) >= sendBytes {
			sent = a.add(b.moveTo)
		}
		if sent && ctx.Err() != nil {
			return ctx.Err()
		}
	}
	a.add(b.moveTo)
	return rows.Err()
}

// refuse answers a request whose body may be unread. Closing the connection
// spares net/http the wait for the rest.
func (a *answer) refuse(err error) {
	a.w.Header().Set("Connection", "close")
	_ = http.NewResponseController(a.w).SetReadDeadline(time.Now().Add(time.Second))
	a.finish(engine.Result{}, err, nil)
}

// finish writes the last line. transaction is as in wire.Event.
func (a *answer) finish(result engine.Result, err error, transaction *string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.finished = true
	last := wire.Event{Transaction: transaction}
	status := http.StatusOK
	if err == nil {
		last.Done = new(wire.Done(result))
	} else {
		last.Error, status = wire.EncodeError(err)
	}
	if status == http.StatusUnauthorized {
		a.w.Header().Set("WWW-Authenticate", "Bearer")
	}
	if !a.started {
		a.w.WriteHeader(status)
	}
	a.pending = wire.AppendEvent(a.pending, &last)
	a.write()
}

// ErrorLine returns err as the last line of an answer, for a failure that no request can report.
func ErrorLine(err error) []byte {
	encoded, _ := wire.EncodeError(err)
	return wire.AppendEvent(nil, &wire.Event{Error: encoded})
}

// flush sends what finish wrote, for a handler that does not return yet.
func (a *answer) flush() {
	a.mu.Lock()
	defer a.mu.Unlock()
	a.push()
}

func (a *answer) push() {
	a.write()
	_ = http.NewResponseController(a.w).Flush() // A failure shows in the next write.
}

// write stops the statement if the client has left, or has stopped reading.
func (a *answer) write() {
	a.started = true
	// A ResponseWriter without deadlines leaves them to its own server.
	_ = http.NewResponseController(a.w).SetWriteDeadline(time.Now().Add(a.idle))
	if _, err := a.w.Write(a.pending); err != nil {
		a.cancel(err)
	}
	a.pending = a.pending[:0]
}

// batch holds some rows as the encoded cells of each column.
type batch struct {
	columns [][]byte
	bytes   int
}

// add returns the size of the batch.
func (b *batch) add(row []engine.Value) int {
	if b.columns == nil {
		b.columns = make([][]byte, len(row))
	}
	b.bytes = 0
	for i, cell := range row {
		b.columns[i] = append(wire.AppendCell(b.columns[i], cell), ',')
		b.bytes += len(b.columns[i])
	}
	return b.bytes
}

// moveTo appends the batch as a line, unless it is empty, and empties it.
func (b *batch) moveTo(dst []byte) []byte {
	if b.bytes == 0 {
		return dst
	}
	dst = append(dst, `{"batch":{`...)
	for i, cells := range b.columns {
		dst = fmt.Appendf(dst, `"%d":[`, i)
		dst = append(append(dst, cells[:len(cells)-1]...), "],"...)
		b.columns[i] = cells[:0]
	}
	b.bytes = 0
	return append(dst[:len(dst)-1], "}}\n"...)
}
