package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/files"
)

// session runs statements for a DB, a Conn or a Tx.
type session struct {
	db    *DB
	files files.Access
	// state is nil for a DB, whose statements share nothing and run at once.
	state *sessionState
}

type sessionState struct {
	sync.Mutex
	tx *transaction
	// textual says that BEGIN, COMMIT and ROLLBACK are allowed.
	textual bool
	closed  bool
}

// Exec runs the statements in text, in order, and discards any rows. It stops
// at the first error.
func (s *session) Exec(ctx context.Context, text string, args ...any) (Result, error) {
	script, err := s.db.parse(ctx, text)
	if err != nil {
		return Result{}, err
	}
	return (&Stmt{s, script}).Exec(ctx, args...)
}

// Query is Exec that returns the rows of the last statement.
func (s *session) Query(ctx context.Context, text string, args ...any) (*Rows, error) {
	script, err := s.db.parse(ctx, text)
	if err != nil {
		return nil, err
	}
	return (&Stmt{s, script}).Query(ctx, args...)
}

// Prepare parses text for later runs. Names are looked up at each run.
func (s *session) Prepare(ctx context.Context, text string) (*Stmt, error) {
	script, err := s.db.parse(ctx, text)
	if err != nil {
		return nil, err
	}
	return &Stmt{s, script}, nil
}

// Load is the statement LOAD with r as its file. clauses is what would follow
// the file's name, such as "FORMAT nell WITH (min_weight = 0.9)"; "" reads tsv.
func (s *session) Load(ctx context.Context, r io.Reader, clauses string, args ...any) (Result, error) {
	var result Result
	script, err := s.db.parse(ctx, "LOAD '-'\n"+clauses)
	if err == nil {
		result, err = s.runScript(ctx, script, call{args: args, stdin: r})
	}
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Line = max(e.Line-1, 0); e.Line == 0 { // places count from the start of clauses
			e.Column = 0
		}
	}
	return result, err
}

// transaction returns the one that the user opened, or nil.
func (s *session) transaction() *transaction {
	if s.state == nil {
		return nil
	}
	return s.state.tx
}

// enter keeps the database open, and a Conn or Tx to one caller, until leave.
func (s *session) enter(ctx context.Context) error {
	if err := s.db.enter(); err != nil || s.state == nil {
		return err
	}
	s.state.Lock()
	if s.state.closed {
		s.leave()
		return ErrClosed
	}
	if t := s.state.tx; t != nil && t.stream != nil {
		t.stream.buffer(ctx)
		t.stream = nil
	}
	return nil
}

func (s *session) leave() {
	if s.state != nil {
		s.state.Unlock()
	}
	s.db.leave()
}
