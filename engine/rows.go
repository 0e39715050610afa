package engine

import (
	"context"
	"io"
	"runtime"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/prefetch"
)

// Result says what Exec or Load did.
type Result struct {
	// Changed counts the edges added, removed or given another weight.
	Changed int64
	// Summary is a line for people, or empty.
	Summary string
}

// Value is one cell of a row. Its Kind says which of its methods String, Int,
// Float and Bool applies; String applies to all. A node is its text.
type Value = value.Value

// The kinds of Value.
const (
	NullKind  = value.NullKind
	TextKind  = value.TextKind
	IntKind   = value.IntKind
	FloatKind = value.FloatKind
	BoolKind  = value.BoolKind
)

// Native returns v as a string, int64, float64 or bool, or nil.
func Native(v Value) any {
	switch v.Kind() {
	case TextKind:
		return v.String()
	case IntKind:
		return v.Int()
	case FloatKind:
		return v.Float()
	case BoolKind:
		return v.Bool()
	}
	return nil
}

// Rows is the result of a query, for one goroutine. Other statements may run
// while it is open, and it stays valid after its transaction has ended.
//
// A result of up to a few megabytes is complete when Query returns. A larger
// one streams from the query's snapshot, so check Err after Next, and call Close.
type Rows struct {
	columns []value.Column
	result  Result
	err     error

	// cells is the chunk in hand, and next the start of its next row.
	cells []Value
	next  int
	row   []Value
	// passed counts the cells of earlier chunks.
	passed int
	// collected is the memory of cells, while they are gathered without a stream.
	collected int64
	// room, if set, keeps the array of cells for another result, unless Values has lent it out.
	room *[]Value
	// stream is nil once the last chunk is in hand.
	stream *stream
}

// recycledCells holds empty arrays that closed results have left.
var recycledCells = sync.Pool{New: func() any { return new([]Value) }}

// startCollecting readies r for cells that are gathered without a stream.
func (r *Rows) startCollecting() {
	r.room = recycledCells.Get().(*[]Value)
	r.cells = *r.room
}

func (r *Rows) recycleCells() {
	const mostCells = 2048
	if r.room != nil && cap(r.cells) <= mostCells {
		clear(r.cells)
		*r.room = r.cells[:0]
		recycledCells.Put(r.room)
	}
	r.room = nil
}

// follow makes r read the rest of a stream, which ends if r is forgotten.
func (r *Rows) follow(s *stream) {
	r.stream = s
	runtime.AddCleanup(r, s.stop, ErrClosed)
}

func (r *Rows) take(c chunk) {
	r.passed += len(r.cells)
	r.cells = c.cells
	r.next = 0
	if c.last {
		r.stream = nil
		r.result.Summary = c.summary
		r.err = c.err
	}
}

// Columns returns the columns' names, or nil for a statement that has no rows to give.
func (r *Rows) Columns() []string { return value.Names(r.columns) }

// Len returns the number of rows. To count them it reads a streaming result
// into memory. If that passes the budget, Next later ends with ErrLimit.
func (r *Rows) Len() int {
	cells := r.passed + len(r.cells)
	if r.stream != nil {
		cells += r.stream.buffer(context.Background())
	}
	return cells / max(len(r.columns), 1)
}

// Result returns what Exec would have. A streaming result has its summary after the last row.
func (r *Rows) Result() Result { return r.result }

// Next moves to the next row and reports whether there is one.
func (r *Rows) Next() bool {
	for r.next >= len(r.cells) {
		if r.stream == nil {
			r.row = nil
			return false
		}
		r.take(r.stream.next())
	}
	start := r.next
	r.next += len(r.columns)
	r.row = r.cells[start:r.next]
	if ahead := start + cellsAhead; ahead < len(r.cells) {
		prefetchTexts(r.cells[ahead:min(r.next+cellsAhead, len(r.cells))])
	}
	return true
}

// cellsAhead is how far before their turn texts are prefetched. They lie all over the cache of texts.
const cellsAhead = 16

func prefetchTexts(cells []Value) {
	for i := range cells {
		if cells[i].Kind() == TextKind {
			prefetch.Text(cells[i].String())
		}
	}
}

// Values returns the current row. It stays valid, but do not modify it.
func (r *Rows) Values() []Value {
	r.room = nil
	return r.row
}

// Err returns the error that ended Next early. Only a streaming result can have one.
func (r *Rows) Err() error { return r.err }

// Close frees the rows, and stops a query that still streams.
func (r *Rows) Close() error {
	if r.stream != nil {
		r.stream.abort(ErrClosed)
	}
	r.recycleCells()
	r.stream = nil
	r.cells = nil
	r.row = nil
	r.passed = 0
	return nil
}

// Format is a way to write rows for other programs.
type Format = render.Format

// The formats of Rows.Write.
const (
	TSV      = render.TSV
	CSV      = render.CSV
	JSON     = render.JSON
	JSONL    = render.JSONL
	Markdown = render.Markdown
)

// Write writes all the rows as the command line and EXPORT do. It uses up a
// streaming result, which must not have been read from.
func (r *Rows) Write(ctx context.Context, w io.Writer, format Format) error {
	if r.passed > 0 {
		return &Error{Kind: ErrInvalid, Message: "the first rows of this streaming result are gone", Hint: "call Write once, before Next"}
	}
	if s := r.stream; s != nil {
		defer context.AfterFunc(ctx, func() { s.stop(ctx.Err()) })()
	}
	return render.Write(ctx, w, format, r.Columns(), func(yield func([]Value) bool) error {
		for r.err == nil {
			for row := range slices.Chunk(r.cells, len(r.columns)) {
				if !yield(row) {
					return nil
				}
			}
			if r.stream == nil {
				break
			}
			r.take(r.stream.next())
		}
		return r.err
	})
}

// Printable returns text with its control characters written out, so that it
// stays on one line and cannot drive a terminal. Stored text may hold any.
func Printable(text string) string { return render.EscapeControls(text) }
