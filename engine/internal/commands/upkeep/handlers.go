// Package upkeep runs CHECK, BACKUP and COMPACT.
package upkeep

import (
	"fmt"
	"os"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Handlers lists the package's statements.
func Handlers(catalog *views.Catalog) []stmt.Handler {
	return []stmt.Handler{stmt.HandleTable(checker{catalog}.bind), stmt.Handle(backup), stmt.Handle(compact)}
}

type checker struct{ catalog *views.Catalog }

func (c checker) bind(*stmt.Env, *query.Check) (stmt.Table, error) {
	return stmt.NewTable(c.check, value.TextColumn("status"),
		value.IntColumn("nodes"), value.IntColumn("edges"), value.IntColumn("relations"), value.IntColumn("models")), nil
}

func (c checker) check(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (stmt.Outcome, error) {
	env.Report(value.Progress{Task: "checking"})
	if err := tx.Check(env.Ctx, env.Limits()); err != nil {
		return stmt.Outcome{}, err
	}
	models, err := c.catalog.Check(env, tx)
	if err != nil {
		return stmt.Outcome{}, err
	}
	var edges, relations int
	for r := range tx.Relations() {
		edges += r.Edges
		relations++
	}
	yield(value.Text("ok"), value.Int(tx.NodeCount()), value.Int(edges), value.Int(relations), value.Int(models))
	return stmt.Outcome{}, nil
}

func backup(env *stmt.Env, s *query.Backup) (value.Result, error) {
	name, err := env.Text(s.File)
	if err != nil {
		return value.Result{}, err
	}
	with, err := options.Parse(env, s.With, options.Overwrite)
	if err != nil {
		return value.Result{}, err
	}
	if env.Tx != nil && env.Tx.Writes() > 0 {
		env.Notice("the backup leaves out what this transaction has not committed")
	}
	env.Report(value.Progress{Task: "backing up"})
	var written int64
	err = env.Files.Write(name, with.Bool(options.Overwrite), func(f *os.File) (err error) {
		written, err = env.Store.Backup(env.Ctx, f)
		return err
	})
	return value.Result{Summary: fmt.Sprintf("backed up %s to %q", size(written), name)}, err
}

func compact(env *stmt.Env, s *query.Compact) (value.Result, error) {
	if err := env.CanWrite(); err != nil {
		return value.Result{}, err
	}
	if env.Tx != nil {
		return value.Result{}, value.Errorf(value.ErrInvalid, s.Position(), "COMPACT cannot run inside a transaction").
			WithHint("COMMIT or ROLLBACK first")
	}
	env.Report(value.Progress{Task: "compacting"})
	before, after, err := env.Store.Compact(env.Ctx)
	return value.Result{Summary: fmt.Sprintf("compacted from %s to %s", size(before), size(after))}, err
}

func size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d KiB", bytes>>10)
	}
	return fmt.Sprintf("%.1f MiB", float64(bytes)/(1<<20))
}
