package engine

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// quickQuery is the time below which handing a query to a goroutine would show.
const quickQuery = time.Millisecond

// call is one use of Exec, Query or Load.
type call struct {
	args []any
	// stdin, if set, is what the name '-' reads.
	stdin io.Reader
	// rows, if set, takes the last statement's rows.
	rows *Rows
}

// runScript runs statements up to the first error. The summary is the last one's.
func (s *session) runScript(ctx context.Context, script *script, c call) (total Result, err error) {
	env := s.db.shared.NewEnv(ctx)
	args, err := convertArgs(env.Args, c.args, script.positional)
	if err != nil {
		return total, err
	}
	if err := s.enter(ctx); err != nil {
		return total, err
	}
	defer s.leave()
	for i, statement := range script.statements {
		if i > 0 {
			env = s.db.shared.NewEnv(ctx)
		}
		if script.isSelfContained {
			env.SelfContain()
		}
		s.furnish(env)
		env.Args = args
		env.Plan = &statement.plan
		if c.stdin != nil {
			env.Files.Stdin = c.stdin
		}
		r := run{session: s, env: env, statement: statement}
		if i == len(script.statements)-1 {
			r.rows = c.rows
		}
		result, err := r.execute()
		if err != nil {
			return Result{Changed: total.Changed}, err
		}
		total.Changed += result.Changed
		total.Summary = result.Summary
	}
	return total, nil
}

// run is one run of one statement.
type run struct {
	session   *session
	env       *stmt.Env
	statement *statement
	// rows is nil if the rows are not wanted.
	rows *Rows
	// streaming says that a stream has taken over env.
	streaming bool
}

// execute takes the statement through its phases.
func (r *run) execute() (value.Result, error) {
	defer func() {
		if !r.streaming {
			r.env.Close()
		}
	}()
	table, result, err := r.start()
	switch {
	case err != nil || table == nil:
		return result, r.statement.describe(r.env, err)
	case r.rows != nil:
		r.rows.columns = table.Columns()
		err := r.fetch(table)
		return value.Result{Summary: r.rows.result.Summary}, err
	}
	outcome, err := r.env.Scan(table, func(...Value) bool { return true })
	return value.Result{Summary: outcome.Summary}, r.statement.describe(r.env, err)
}

// start runs a command to its end, or opens a table.
func (r *run) start() (table stmt.Table, result value.Result, err error) {
	env, tree := r.env, r.statement.tree
	switch tree.(type) {
	case *query.Begin, *query.Commit, *query.Rollback:
		return nil, result, r.session.control(env.Ctx, tree)
	}
	if err := env.Ctx.Err(); err != nil {
		return nil, result, err
	}
	for _, parameter := range tree.Parameters() {
		if _, err := env.Arg(parameter); err != nil {
			return nil, result, err
		}
	}
	err = r.session.transaction().run(env, tree, func() (err error) {
		if r.statement.hasColon {
			if tree, err = names.ExpandPrefixes(env, tree); err != nil {
				return err
			}
			if tree != r.statement.tree {
				env.Plan = nil // It is that of the text as it was written.
			}
		}
		if env.Handlers.IsTable(tree) {
			table, err = env.Open(tree)
			table = names.Labelled(env, table)
		} else {
			result, err = env.Run(tree)
		}
		return err
	})
	return table, result, err
}

// fetch gets a table's rows, or the first of them. A statement that was quick
// last time runs on the caller's goroutine. If its result proves large, it starts
// again as a stream.
func (r *run) fetch(table stmt.Table) error {
	if r.statement.wasQuick.Load() {
		err := r.collect(table)
		if !errors.Is(err, errOutgrown) {
			return r.statement.describe(r.env, err)
		}
		r.env.Finish()
		if table, _, err = r.start(); err != nil {
			return r.statement.describe(r.env, err)
		}
	}
	return r.stream(table)
}

// canRunTwice is false for a statement that may read a file, which could be a pipe.
func canRunTwice(tree query.Statement) bool {
	switch s := tree.(type) {
	case *query.Find:
		return bind.OnlyFinds(s.Where)
	case *query.Rank:
		return !bind.HasSubquery(s.Where)
	case *query.Read, *query.Evaluate, *query.Explain:
		return false
	}
	return true
}

var errOutgrown = errors.New("the result is too large to collect")

func (r *run) collect(table stmt.Table) error {
	rows, budget := r.rows, r.env.Budget
	rows.startCollecting()
	outcome, err := r.env.Scan(table, func(cells ...Value) bool {
		rows.cells = append(rows.cells, cells...)
		rows.collected += int64(value.SizeOf(cells))
		return hasRoom(budget, rows.collected, firstChunkBytes)
	})
	if !hasRoom(budget, rows.collected, firstChunkBytes) {
		rows.cells = nil
		rows.room = nil
		return errOutgrown
	}
	rows.result.Summary = outcome.Summary
	return err
}

func (r *run) stream(table stmt.Table) error {
	env, statement := r.env, r.statement
	start := time.Now()
	r.streaming = true
	s := r.session.db.startStream(env, table, func(err error) error { return statement.describe(env, err) })
	first := s.first()
	statement.wasQuick.Store(first.last && time.Since(start) < quickQuery && canRunTwice(statement.tree))
	if first.err != nil {
		return first.err
	}
	r.rows.take(first)
	if !first.last {
		r.rows.follow(s)
		if t := r.session.transaction(); t != nil {
			t.stream = s
		}
	}
	return nil
}
