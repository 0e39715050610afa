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
	// wantsRows says that the last statement's rows are kept.
	wantsRows bool
}

// runScript runs statements up to the first error, and fills in rows from the last.
func (s *session) runScript(ctx context.Context, script *script, c call, rows *Rows) error {
	args, err := convertArgs(c.args, script.positional)
	if err != nil {
		return err
	}
	if err := s.enter(ctx); err != nil {
		return err
	}
	defer s.leave()
	for i, statement := range script.statements {
		env := s.newEnv(ctx)
		env.Args = args
		env.Plan = &statement.plan
		if c.stdin != nil {
			env.Files.Stdin = c.stdin
		}
		r := run{session: s, env: env, statement: statement, rows: rows}
		if err := r.execute(c.wantsRows && i == len(script.statements)-1); err != nil {
			rows.result.Summary = ""
			return err
		}
	}
	return nil
}

// run is one run of one statement.
type run struct {
	session   *session
	env       *stmt.Env
	statement *statement
	rows      *Rows
	// streaming says that a stream has taken over env.
	streaming bool
}

// execute takes the statement through its phases.
func (r *run) execute(wantsRows bool) error {
	defer func() {
		if !r.streaming {
			r.env.Finish()
		}
	}()
	table, err := r.start()
	switch {
	case err != nil || table == nil:
		return r.statement.describe(r.env, err)
	case wantsRows:
		r.rows.columns = table.Columns()
		return r.fetch(table)
	}
	outcome, err := r.env.Scan(table, func(...Value) bool { return true })
	r.rows.result.Summary = outcome.Summary
	return r.statement.describe(r.env, err)
}

// start runs a command to its end, or opens a table.
func (r *run) start() (table stmt.Table, err error) {
	env, tree := r.env, r.statement.tree
	r.rows.result.Summary = ""
	switch tree.(type) {
	case *query.Begin, *query.Commit, *query.Rollback:
		return nil, r.session.control(env.Ctx, tree)
	}
	if err := env.Ctx.Err(); err != nil {
		return nil, err
	}
	for _, parameter := range tree.Parameters() {
		if _, err := env.Arg(parameter); err != nil {
			return nil, err
		}
	}
	var result value.Result
	err = r.session.transaction().run(env, func() (err error) {
		if env.Handlers.IsTable(tree) {
			table, err = env.Open(tree)
			table = names.Labelled(env, table)
		} else {
			result, err = env.Run(tree)
		}
		return err
	})
	if err == nil {
		r.rows.result.Changed += result.Changed
		r.rows.result.Summary = result.Summary
	}
	return table, err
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
		if table, err = r.start(); err != nil {
			return r.statement.describe(r.env, err)
		}
	}
	return r.stream(table)
}

// canRunTwice is false for a statement that may read a file, which could be a pipe.
func canRunTwice(tree query.Statement) bool {
	switch s := tree.(type) {
	case *query.Find:
		return !bind.HasSubquery(s.Where)
	case *query.Rank:
		return !bind.HasSubquery(s.Where)
	case *query.Read, *query.Evaluate, *query.Explain:
		return false
	}
	return true
}

var errOutgrown = errors.New("the result is too large to collect")

func (r *run) collect(table stmt.Table) error {
	var c chunk
	outgrown := false
	outcome, err := r.env.Scan(table, func(cells ...Value) bool {
		c.cells = append(c.cells, cells...)
		c.bytes += sizeOf(cells)
		outgrown = c.bytes >= firstChunkBytes || !r.env.Budget.Allows(chunksPerBudget*c.bytes)
		return !outgrown
	})
	if outgrown {
		return errOutgrown
	}
	r.rows.take(chunk{cells: c.cells, last: true, summary: outcome.Summary})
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
