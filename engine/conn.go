package engine

import (
	"context"
	"sync"

	"github.com/kgdb/kgdb/query"
)

// Conn runs statements one at a time, as a shell or a script does. It is the
// only place for the statements BEGIN, COMMIT and ROLLBACK.
type Conn struct{ session }

// Conn returns a new connection.
func (db *DB) Conn() *Conn {
	return &Conn{session{db, db.files, &sessionState{textual: true}}}
}

// Close rolls back an open transaction and ends the connection. It does not
// wait for Rows that still stream from that transaction: they end with an error.
func (c *Conn) Close() { _ = c.end(endedContext(), false) }

// endedContext is shared, since a server closes a connection for each request.
var endedContext = sync.OnceValue(func() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
})

// InTransaction reports whether a BEGIN awaits its COMMIT or ROLLBACK.
func (c *Conn) InTransaction() bool {
	c.state.Lock()
	defer c.state.Unlock()
	return c.state.tx != nil
}

// SetFiles replaces Options.Files for the connection's later statements.
func (c *Conn) SetFiles(f Files) {
	c.state.Lock()
	defer c.state.Unlock()
	c.files = c.db.access(f)
}

// control runs BEGIN, COMMIT or ROLLBACK.
func (s *session) control(ctx context.Context, tree query.Statement) (err error) {
	_, begins := tree.(*query.Begin)
	_, commits := tree.(*query.Commit)
	switch {
	case s.state == nil || !s.state.textual:
		return &Error{
			Kind: ErrInvalid, Message: "BEGIN, COMMIT and ROLLBACK run only on a Conn",
			Hint: "use DB.Update or DB.Conn, or BeginTx in database/sql",
		}
	case begins && s.state.tx != nil:
		return &Error{Kind: ErrInvalid, Message: "a transaction is already open", Hint: "end it with COMMIT or ROLLBACK"}
	case begins:
		s.state.tx, err = s.db.begin(ctx, !s.db.shared.Store.ReadOnly())
		return err
	case s.state.tx == nil:
		return &Error{Kind: ErrInvalid, Message: "no transaction is open", Hint: "start one with BEGIN"}
	case commits && ctx.Err() != nil:
		return ctx.Err()
	}
	return s.finish(ctx, commits)
}
