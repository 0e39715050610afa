package engine_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"go.uber.org/goleak"

	"github.com/kgdb/kgdb/engine"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// skipIfShort leaves a slow test with one caller out of the short run, which is the race detector's.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("slow, and has one caller")
	}
}

func wantKind(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}

// open returns a new database that is checked and closed when the test ends.
func open(t testing.TB, options *engine.Options) *engine.DB {
	return openAt(t, filepath.Join(t.TempDir(), "test.kgdb"), options)
}

func openAt(t testing.TB, path string, options *engine.Options) *engine.DB {
	t.Helper()
	db, err := engine.Open(path, options)
	must(t, err)
	t.Cleanup(func() {
		if _, err := db.Exec(context.Background(), "CHECK"); err != nil && !errors.Is(err, engine.ErrClosed) {
			t.Errorf("CHECK after the test: %v", err)
		}
		must(t, db.Close())
	})
	return db
}

// querier is a DB, a Conn or a Tx.
type querier interface {
	Query(ctx context.Context, text string, args ...any) (*engine.Rows, error)
}

// run returns a statement's rows, each as its cells joined by tabs.
func run(t testing.TB, q querier, text string, args ...any) []string {
	t.Helper()
	lines, err := try(t.Context(), q, text, args...)
	must(t, err)
	return lines
}

func try(ctx context.Context, q querier, text string, args ...any) (lines []string, err error) {
	rows, err := q.Query(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	for rows.Next() {
		lines = append(lines, rowText(rows.Values()))
	}
	return lines, rows.Err()
}

func loadDemo(t testing.TB, db *engine.DB) {
	t.Helper()
	const dir = "../cmd/kgdb/demo"
	script, err := os.ReadFile(filepath.Join(dir, "sample.kgq"))
	must(t, err)
	conn := db.Conn()
	defer conn.Close()
	conn.SetFiles(engine.Files{Dir: dir})
	run(t, conn, string(script))
}
