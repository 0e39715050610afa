package client

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/wire"
)

// Rows is a result that streams from the server. Check Err after Next, and call Close.
type Rows struct {
	conn    *Conn
	ctx     context.Context
	request Request

	body  io.ReadCloser
	lines *jsontext.Decoder
	// hangUp closes the answer, and is nil if a transaction has taken that over.
	// detach keeps the end of ctx from calling it.
	hangUp func()
	detach func() bool

	columns []string
	row     []engine.Value
	result  engine.Result
	err     error
	ended   bool
}

// Columns returns the columns' names, or nil for a statement that has no rows to give.
func (r *Rows) Columns() []string { return r.columns }

// Next moves to the next row and reports whether there is one.
func (r *Rows) Next() bool {
	r.row = nil
	for r.row == nil && !r.ended {
		r.read()
	}
	return r.row != nil
}

// Values returns the current row, which stays valid.
func (r *Rows) Values() []engine.Value { return r.row }

// Err returns the error that ended Next early.
func (r *Rows) Err() error { return r.err }

// Result says what the statements did, once Next has returned false.
func (r *Rows) Result() engine.Result { return r.result }

// Write writes the remaining rows as engine.Rows.Write does.
func (r *Rows) Write(ctx context.Context, w io.Writer, format engine.Format) error {
	return render.Write(ctx, w, format, r.columns, func(yield func([]engine.Value) bool) error {
		for r.Next() && yield(r.row) {
		}
		return r.err
	})
}

// Close cancels a statement that still runs.
func (r *Rows) Close() error {
	r.ended = true
	r.detach()
	if r.hangUp != nil {
		r.hangUp()
	}
	return nil
}

// read takes one line.
func (r *Rows) read() {
	var err error
	if r.lines.PeekKind() == '[' {
		err = r.readRow()
	} else {
		err = r.readEvent()
	}
	if err != nil {
		r.err = r.broken(err)
		r.ended = true
	}
}

func (r *Rows) readRow() error {
	row, err := wire.ReadRow(r.lines)
	if err == nil && (r.columns == nil || len(row) != len(r.columns)) {
		err = errors.New("a row does not fit the columns")
	}
	if err == nil {
		r.row = row
	}
	return err
}

func (r *Rows) readEvent() error {
	var e wire.Event
	if err := json.UnmarshalDecode(r.lines, &e); err != nil {
		return err
	}
	switch {
	case e.Notice != "" && r.request.OnNotice != nil:
		r.request.OnNotice(e.Notice)
	case e.Progress != nil && r.request.OnProgress != nil:
		r.request.OnProgress(engine.Progress(*e.Progress))
	case e.Columns != nil:
		r.columns = e.Columns
	case e.Done != nil:
		r.result = engine.Result(*e.Done)
		r.end(e.Transaction)
	case e.Error != nil:
		r.err = e.Error.Decode()
		r.end(e.Transaction)
	}
	return nil
}

// end follows the server into or out of a transaction.
func (r *Rows) end(transaction *string) {
	r.ended = true
	if transaction != nil {
		r.conn.leaveTransaction()
		r.conn.transaction = *transaction
	}
	if transaction != nil && *transaction != "" {
		r.detach()
		r.conn.hangUp = r.hangUp
		r.hangUp = nil
	} else if r.request.Input == nil {
		_, _ = io.Copy(io.Discard, r.body) // so that the next request can use the connection
	}
}

// broken words a failure of the connection.
func (r *Rows) broken(err error) error {
	if r.ctx.Err() != nil {
		return r.ctx.Err()
	}
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		err = errors.New("it closed the connection")
	}
	return &engine.Error{
		Kind: engine.ErrClosed, Message: fmt.Sprintf("no answer from the server at %s: %v", r.conn.base.Redacted(), err),
		Hint: "check the URL, and that the server is running",
	}
}
