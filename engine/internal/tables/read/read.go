// Package read runs READ, which gives a file's rows as text without storing them.
//
// The columns come from the file's head, so binding opens the file. A pipe can be
// read only once, so it stays open for Scan, and is closed when the statement ends.
package read

import (
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/clauses"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.HandleTable(bind)} }

type table struct {
	statement clauses.Statement
	page      stmt.Page
	columns   []value.Column
	// reader is nil once it has been scanned.
	reader *formats.Reader
	// stop cancels the reader, which outlives the context that it was bound in if the result streams.
	stop context.CancelFunc
}

func bind(env *stmt.Env, s *query.Read) (_ stmt.Table, err error) {
	t := &table{statement: clauses.Statement{Keyword: "READ", File: s.File, Format: s.Format, With: s.With}}
	if err := options.Check(s.With, clauses.TableOptions()...); err != nil {
		return nil, err
	}
	if t.page, err = env.Page(s.Limit, stmt.NoLimit); err != nil {
		return nil, err
	}
	o, err := t.statement.Options(env)
	if err != nil {
		return nil, err
	}
	o.Purpose = layout.AsCells
	ctx, stop := context.WithCancel(context.WithoutCancel(env.Ctx))
	t.stop = stop
	env.OnFinish(stop)
	defer context.AfterFunc(env.Ctx, stop)()
	if t.reader, err = t.statement.Open(ctx, env, o); err != nil {
		return nil, whyStopped(env, err)
	}
	env.OnFinish(t.reader.Close)
	t.columns = nameColumns(t.reader.Columns(), s.Named)
	return t, nil
}

// whyStopped tells a deadline from a cancellation, which look alike to the reader.
func whyStopped(env *stmt.Env, err error) error {
	if errors.Is(err, context.Canceled) && env.Ctx.Err() != nil {
		return env.Ctx.Err()
	}
	return err
}

// nameColumns calls a column c1, c2 and so on if it has no name, or that of an earlier one.
func nameColumns(names []string, named int) (columns []value.Column) {
	if len(names) == 0 { // An empty file is a table with no rows, and with the columns that are asked of it.
		names = make([]string, max(named, 1))
	}
	names = slices.Clone(names)
	for i := range names {
		for spare := "c" + strconv.Itoa(i+1); names[i] == "" || slices.Contains(names[:i], names[i]); spare += "_" {
			names[i] = spare
		}
		columns = append(columns, value.TextColumn(names[i]))
	}
	return columns
}

func (t *table) Columns() []value.Column { return t.columns }

func (*table) Prepare(*stmt.Env) error { return nil }

func (t *table) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.scan)
}

// scan runs once, since READ has no inputs.
func (t *table) scan(env *stmt.Env, _ *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
	reader := t.reader
	if t.reader = nil; reader == nil {
		return stmt.Outcome{}, value.Errorf(value.ErrInvalid, t.statement.File.Pos, "a file can be read only once in a statement")
	}
	defer context.AfterFunc(env.Ctx, t.stop)()
	err := t.statement.Read(env, reader, &rowSink{yield: yield, page: t.page, values: make([]value.Value, len(t.columns))})
	if errors.Is(err, errEnough) {
		err = nil
	}
	return stmt.Outcome{}, whyStopped(env, err)
}

var errEnough = errors.New("no more rows are wanted")

// rowSink yields the rows on a page.
type rowSink struct {
	yield  stmt.Yield
	page   stmt.Page
	seen   int
	values []value.Value
}

func (s *rowSink) Add(row *formats.Row) error {
	if row.Cells != nil {
		return s.add(row.Cells...)
	}
	for _, e := range row.Edges {
		if err := s.add(e.Source, e.Relation, e.Target); err != nil {
			return err
		}
	}
	return nil
}

func (s *rowSink) add(cells ...[]byte) error {
	if s.seen++; s.seen > s.page.Start && s.seen <= s.page.End {
		clear(s.values)
		for i, cell := range cells {
			if len(cell) > 0 {
				s.values[i] = value.Text(string(cell))
			}
		}
		if !s.yield(s.values...) {
			return errEnough
		}
	}
	if s.seen >= s.page.End {
		return errEnough
	}
	return nil
}

func (*rowSink) Close() error { return nil }
