package engine

import (
	"context"
	"io"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Result says what Exec or Load did.
type Result struct {
	// Changed counts the edges added, removed or given another weight.
	Changed int64
	// Summary is a line for people, or empty.
	Summary string
}

func outcome(r value.Result) Result { return Result{r.Changed, r.Summary} }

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

// Rows is the result of a query, for one goroutine. It is complete when Query
// returns and holds no transaction, so other statements may run while it is open.
type Rows struct {
	result value.Result
	next   int
	row    []Value
}

// Columns returns the columns' names, or nil for a statement that has no rows to give.
func (r *Rows) Columns() []string { return slices.Clone(r.result.Columns) }

// Len returns the number of rows.
func (r *Rows) Len() int { return r.result.Len() }

// Result returns what Exec would have.
func (r *Rows) Result() Result { return outcome(r.result) }

// Next moves to the next row and reports whether there is one.
func (r *Rows) Next() bool {
	end := r.next + len(r.result.Columns)
	if r.next >= len(r.result.Cells) {
		r.row = nil
		return false
	}
	r.row, r.next = r.result.Cells[r.next:end], end
	return true
}

// Values returns the current row. It stays valid, but do not modify it.
func (r *Rows) Values() []Value { return r.row }

// Err returns the error that ended Next. Query has already returned any
// error of the statement, so it is nil.
func (r *Rows) Err() error { return nil }

// Close frees the rows.
func (r *Rows) Close() error {
	r.result.Cells, r.row = nil, nil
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

// Write writes all the rows as the command line and EXPORT do.
func (r *Rows) Write(ctx context.Context, w io.Writer, format Format) error {
	return render.Write(ctx, w, format, r.result)
}

// Printable returns text with its control characters written out, so that it
// stays on one line and cannot drive a terminal. Stored text may hold any.
func Printable(text string) string { return render.EscapeControls(text) }
