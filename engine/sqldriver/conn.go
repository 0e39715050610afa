package sqldriver

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/kgdb/kgdb/engine"
)

// conn has no state but its transaction. It is not an engine.Conn, since a
// textual BEGIN on a pooled connection would capture other callers' statements.
type conn struct {
	db *engine.DB
	tx *engine.Tx
	// args is reused, since database/sql gives a connection to one caller at a time.
	args []any
}

func (c *conn) Prepare(text string) (driver.Stmt, error) {
	return c.PrepareContext(context.Background(), text)
}

func (c *conn) PrepareContext(ctx context.Context, text string) (driver.Stmt, error) {
	prepared, err := c.db.Prepare(ctx, text)
	if err != nil {
		return nil, err
	}
	return &stmt{c, prepared}, nil
}

// Ping never returns driver.ErrBadConn, since another connection would share the same file.
func (c *conn) Ping(context.Context) error { return c.db.Ping() }

// CheckNamedValue passes every argument on as it is, slices included.
func (c *conn) CheckNamedValue(*driver.NamedValue) error { return nil }

func (c *conn) Begin() (driver.Tx, error) { return c.BeginTx(context.Background(), driver.TxOptions{}) }

// BeginTx accepts any isolation level, since every transaction is serializable.
func (c *conn) BeginTx(ctx context.Context, options driver.TxOptions) (driver.Tx, error) {
	tx, err := c.db.Begin(ctx, !options.ReadOnly)
	if errors.Is(err, engine.ErrReadOnly) {
		tx, err = c.db.Begin(ctx, false)
	}
	if err != nil {
		return nil, err
	}
	c.tx = tx
	return c, nil
}

func (c *conn) Commit() error {
	defer c.Close()
	return c.tx.Commit()
}

func (c *conn) Rollback() error { return c.Close() }

func (c *conn) Close() error {
	if c.tx != nil {
		c.tx.Rollback()
		c.tx = nil
	}
	return nil
}

type stmt struct {
	conn     *conn
	prepared *engine.Stmt
}

func (s *stmt) Close() error  { return nil }
func (s *stmt) NumInput() int { return -1 }

// Exec and Query are never called by database/sql, which prefers those with a context.
func (s *stmt) Exec([]driver.Value) (driver.Result, error) { return nil, errors.ErrUnsupported }
func (s *stmt) Query([]driver.Value) (driver.Rows, error)  { return nil, errors.ErrUnsupported }

func (s *stmt) ExecContext(ctx context.Context, args []driver.NamedValue) (driver.Result, error) {
	result, err := s.current().Exec(ctx, s.conn.arguments(args)...)
	return driver.RowsAffected(result.Changed), err
}

func (s *stmt) QueryContext(ctx context.Context, args []driver.NamedValue) (driver.Rows, error) {
	result, err := s.current().Query(ctx, s.conn.arguments(args)...)
	if err != nil {
		return nil, err
	}
	return rows{result}, nil
}

func (s *stmt) current() *engine.Stmt {
	if s.conn.tx != nil {
		return s.conn.tx.Stmt(s.prepared)
	}
	return s.prepared
}

func (c *conn) arguments(args []driver.NamedValue) []any {
	c.args = c.args[:0]
	for _, arg := range args {
		if arg.Name != "" {
			arg.Value = sql.Named(arg.Name, arg.Value)
		}
		c.args = append(c.args, arg.Value)
	}
	return c.args
}

type rows struct{ *engine.Rows }

// Next scans where Values would do, since that lets Close reuse the result's memory.
func (r rows) Next(dest []driver.Value) error {
	if !r.Rows.Next() {
		return cmp.Or(r.Err(), io.EOF)
	}
	places := make([]any, 0, 8)
	for i := range dest {
		places = append(places, (*any)(&dest[i]))
	}
	return r.Scan(places...)
}
