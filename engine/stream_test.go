package engine_test

import (
	"context"
	"database/sql"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/sqldriver"
)

const (
	// allPairs has side × side rows, of which a budget of 4 MiB holds a fifth and one of 32 MiB all.
	allPairs = "FIND a, b WHERE in(a, _), in(b, _)"
	side     = 500
)

func openStar(t *testing.T, options engine.Options) *engine.DB {
	db := open(t, &options)
	var edges strings.Builder
	for i := range side {
		fmt.Fprintf(&edges, "n%d\tin\thub\n", i)
	}
	_, err := db.Load(t.Context(), strings.NewReader(edges.String()), "")
	must(t, err)
	return db
}

func countRows(rows *engine.Rows) (count int) {
	for rows.Next() {
		count++
	}
	return count
}

func wantAllPairs(t *testing.T, rows *engine.Rows) {
	t.Helper()
	if got := countRows(rows); got != side*side || rows.Err() != nil {
		t.Fatalf("got %d rows and %v, want %d", got, rows.Err(), side*side)
	}
}

func TestResultsLargerThanTheBudgetStream(t *testing.T) {
	dir := t.TempDir()
	db := openStar(t, engine.Options{MemoryLimit: 4 << 20, Files: engine.Files{Dir: dir}})
	rows, err := db.Query(t.Context(), allPairs)
	must(t, err)
	run(t, db, "DELETE NODE n7; INSERT in(n7, hub)")
	wantAllPairs(t, rows)

	run(t, db, "EXPORT ("+allPairs+") TO 'pairs.tsv'")
	exported, err := os.ReadFile(filepath.Join(dir, "pairs.tsv"))
	must(t, err)
	rows, err = db.Query(t.Context(), allPairs)
	must(t, err)
	var written strings.Builder
	must(t, rows.Write(t.Context(), &written, engine.TSV))
	if lines := strings.Count(written.String(), "\n"); lines != side*side+1 || written.String() != string(exported) {
		t.Errorf("Write gave %d lines and %d bytes, EXPORT %d bytes", lines, written.Len(), len(exported))
	}
	wantKind(t, rows.Write(t.Context(), io.Discard, engine.TSV), engine.ErrInvalid)

	pool := sqldriver.OpenDB(db)
	defer pool.Close()
	var sqlRows *sql.Rows
	sqlRows, err = pool.QueryContext(t.Context(), allPairs)
	must(t, err)
	count := 0
	for sqlRows.Next() {
		count++
	}
	if must(t, sqlRows.Err()); count != side*side {
		t.Errorf("database/sql gave %d rows", count)
	}
}

func TestAQuickStatementMayLaterStream(t *testing.T) {
	db := openStar(t, engine.Options{MemoryLimit: 4 << 20})
	for range 20 {
		run(t, db, allPairs+" LIMIT $1", 1)
	}
	rows, err := db.Query(t.Context(), allPairs+" LIMIT $1", side*side)
	must(t, err)
	wantAllPairs(t, rows)
}

func TestRowsOutliveTheirTransactionAndContext(t *testing.T) {
	db := openStar(t, engine.Options{MemoryLimit: 32 << 20})
	var rows *engine.Rows
	must(t, db.Update(t.Context(), func(tx *engine.Tx) (err error) {
		if rows, err = tx.Query(t.Context(), allPairs); err == nil {
			_, err = tx.Exec(t.Context(), "INSERT in(late, hub); DELETE NODE n3")
		}
		return err
	}))
	wantAllPairs(t, rows)

	ctx, cancel := context.WithCancel(t.Context())
	rows, err := db.Query(ctx, allPairs)
	cancel()
	must(t, err)
	if rows.Len() != side*side {
		t.Errorf("Len is %d", rows.Len())
	}
	wantAllPairs(t, rows)
}

func TestAStreamNeverEndsShortWithoutAnError(t *testing.T) {
	for want, cut := range map[error]func(*engine.DB, *engine.Tx, context.CancelFunc){
		context.Canceled: func(_ *engine.DB, _ *engine.Tx, cancel context.CancelFunc) { cancel() },
		engine.ErrLimit:  func(_ *engine.DB, tx *engine.Tx, _ context.CancelFunc) { tx.Rollback() },
		engine.ErrClosed: func(db *engine.DB, _ *engine.Tx, _ context.CancelFunc) { must(t, db.Close()) },
	} {
		db := openStar(t, engine.Options{MemoryLimit: 4 << 20})
		tx, err := db.Begin(t.Context(), false)
		must(t, err)
		ctx, cancel := context.WithCancel(t.Context())
		rows, err := tx.Query(ctx, allPairs)
		must(t, err)
		cut(db, tx, cancel)
		countRows(rows)
		wantKind(t, rows.Err(), want)
		cancel()
		tx.Rollback()
	}
}

func TestNoticesFollowTheirStatement(t *testing.T) {
	var shared, own []string
	db := open(t, &engine.Options{OnNotice: func(text string) { shared = append(shared, text) }})
	run(t, db, "INSERT wrote(person:Austen, book:Emma)")
	ctx := engine.WithObserver(t.Context(), func(text string) { own = append(own, text) }, nil)
	_, err := try(ctx, db, "FIND x WHERE wrote(book:Emma, x)")
	must(t, err)
	if len(own) != 1 || shared != nil {
		t.Errorf("the statement got %q, and the database %q", own, shared)
	}
}

func TestMemoryIsNoFileName(t *testing.T) {
	t.Chdir(t.TempDir())
	run(t, openAt(t, ":memory:", nil), "INSERT r(a, b)")
	if entries, err := os.ReadDir("."); err != nil || len(entries) > 0 {
		t.Errorf("the directory holds %v (%v)", entries, err)
	}
}

func TestTimesAreArguments(t *testing.T) {
	db := open(t, nil)
	noon := time.Date(2020, 1, 2, 12, 0, 0, 0, time.UTC)
	run(t, db, "INSERT at(a, $1), at(b, $2)", noon.In(time.FixedZone("", 3600)), noon.Add(time.Second/2))
	got := run(t, db, "FIND x, t WHERE at(x, t), t >= $1 ORDER BY t", noon)
	if want := []string{"a\t2020-01-02T12:00:00Z", "b\t2020-01-02T12:00:00.5Z"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
