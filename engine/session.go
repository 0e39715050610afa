package engine

import (
	"context"
	"errors"
	"io"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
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
	var result value.Result
	script, err := s.db.parse(ctx, "LOAD '-'\n"+clauses)
	if err == nil {
		result, err = s.runScript(ctx, script, args, r)
	}
	if e, ok := errors.AsType[*Error](err); ok {
		if e.Line = max(e.Line-1, 0); e.Line == 0 { // places count from the start of clauses
			e.Column = 0
		}
	}
	return outcome(result), err
}

func (s *session) runScript(ctx context.Context, script *script, args []any, stdin io.Reader) (last value.Result, err error) {
	bound, err := bind(args, script.positional)
	if err != nil {
		return last, err
	}
	if err := s.enter(); err != nil {
		return last, err
	}
	defer s.leave()
	var changed int64
	for _, statement := range script.statements {
		env := s.db.shared.NewEnv(ctx)
		env.Args, env.Files, env.Plan = bound, s.files, &statement.plan
		if stdin != nil {
			env.Files.Stdin = stdin
		}
		if last, err = s.run(env, statement.tree); err != nil {
			return value.Result{Changed: changed}, locate(nameRelation(env, err), statement.source, statement.tree.Position())
		}
		changed += last.Changed
	}
	last.Changed = changed
	return last, nil
}

func (s *session) run(env *stmt.Env, tree query.Statement) (value.Result, error) {
	defer env.Finish()
	switch tree.(type) {
	case *query.Begin, *query.Commit, *query.Rollback:
		return value.Result{}, s.control(env.Ctx, tree)
	}
	if err := env.Ctx.Err(); err != nil {
		return value.Result{}, err
	}
	for _, parameter := range tree.Parameters() {
		if _, err := env.Arg(parameter); err != nil {
			return value.Result{}, err
		}
	}
	if s.state != nil && s.state.tx != nil {
		return s.state.tx.run(env, tree)
	}
	return env.Run(tree)
}

// enter keeps the database open, and a Conn or Tx to one caller, until leave.
func (s *session) enter() error {
	if err := s.db.enter(); err != nil || s.state == nil {
		return err
	}
	s.state.Lock()
	if s.state.closed {
		s.leave()
		return ErrClosed
	}
	return nil
}

func (s *session) leave() {
	if s.state != nil {
		s.state.Unlock()
	}
	s.db.leave()
}
