package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/parquet"
	"github.com/kgdb/kgdb/engine/sqldriver"
	"github.com/kgdb/kgdb/engine/xlsx"
)

// A route is one way to reach a database.
type route interface {
	// run runs statements, reads all their rows and counts them.
	run(ctx context.Context, text string, args []sql.NamedArg) (int, error)
	close() error
}

var routes = map[string]func(*settings, *database) (route, error){
	"api": openAPI, "sql": openSQL, "cli": openCLI, "server": openServer, "python": openPython,
}

func (d *database) open() (*engine.DB, error) {
	return engine.Open(d.path, &engine.Options{
		Files:   engine.Files{Dir: d.dir, Anywhere: true},
		Formats: []engine.FileFormat{parquet.Format(), xlsx.Format()},
	})
}

func untyped(args []sql.NamedArg) []any {
	list := make([]any, len(args))
	for i, arg := range args {
		list[i] = arg
	}
	return list
}

type apiRoute struct {
	db   *engine.DB
	conn *engine.Conn
}

func openAPI(_ *settings, d *database) (route, error) {
	db, err := d.open()
	if err != nil {
		return nil, err
	}
	return apiRoute{db, db.Conn()}, nil
}

func (r apiRoute) run(ctx context.Context, text string, args []sql.NamedArg) (int, error) {
	rows, err := r.conn.Query(ctx, text, untyped(args)...)
	if err != nil && r.conn.InTransaction() {
		_, rollbackErr := r.conn.Exec(context.WithoutCancel(ctx), "ROLLBACK")
		return 0, errors.Join(err, rollbackErr)
	} else if err != nil {
		return 0, err
	}
	return drain(rows, len(rows.Columns()))
}

func (r apiRoute) close() error {
	r.conn.Close()
	return r.db.Close()
}

type sqlRoute struct {
	db   *engine.DB
	pool *sql.DB
}

func openSQL(_ *settings, d *database) (route, error) {
	db, err := d.open()
	if err != nil {
		return nil, err
	}
	return sqlRoute{db, sqldriver.OpenDB(db)}, nil
}

func (r sqlRoute) run(ctx context.Context, text string, args []sql.NamedArg) (int, error) {
	if inner, ok := strings.CutPrefix(text, "BEGIN; "); ok {
		return 0, r.transact(ctx, inner, args)
	}
	rows, err := r.pool.QueryContext(ctx, text, untyped(args)...)
	if err != nil {
		return 0, err
	}
	columns, err := rows.Columns()
	count, drainErr := drain(rows, len(columns))
	return count, errors.Join(err, drainErr)
}

// transact runs "statement; COMMIT" or "statement; ROLLBACK" in the way that database/sql has for it.
func (r sqlRoute) transact(ctx context.Context, text string, args []sql.NamedArg) error {
	tx, err := r.pool.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	inner, end, _ := strings.Cut(text, "; ")
	if _, err := tx.ExecContext(ctx, inner, untyped(args)...); err != nil || end == "ROLLBACK" {
		return errors.Join(err, tx.Rollback())
	}
	return tx.Commit()
}

func (r sqlRoute) close() error { return errors.Join(r.pool.Close(), r.db.Close()) }

func drain(rows harness.Rows, columns int) (count int, err error) {
	dest := make([]any, columns)
	for i := range dest {
		dest[i] = new(any)
	}
	for ; err == nil && rows.Next(); count++ {
		err = rows.Scan(dest...)
	}
	return count, errors.Join(err, rows.Err(), rows.Close())
}

// cliRoute starts a new process for each run.
type cliRoute struct {
	binary string
	*database
}

//nolint:unparam // Every route opens with this signature.
func openCLI(s *settings, d *database) (route, error) { return cliRoute{s.binary, d}, nil }

func (r cliRoute) run(ctx context.Context, text string, args []sql.NamedArg) (int, error) {
	cmd := exec.CommandContext(ctx, r.binary, filepath.Base(r.path), "--quiet", "-c", text)
	cmd.Dir = r.dir
	for _, arg := range args {
		cmd.Args = append(cmd.Args, "--param", fmt.Sprintf("%s=%s", arg.Name, arg.Value))
	}
	usage, err := harness.Run(cmd)
	return max(0, strings.Count(usage.Stdout, "\n")-1), err
}

func (cliRoute) close() error { return nil }
