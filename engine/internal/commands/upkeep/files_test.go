package upkeep_test

import (
	"database/sql"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/engine"
	_ "github.com/kgdb/kgdb/engine/sqldriver"
)

// openWith opens a database whose statements may reach dir, and stores r(a, target) in it.
func openWith(t *testing.T, path, dir, target string) *engine.DB {
	db, err := engine.Open(path, &engine.Options{Files: engine.Files{Dir: dir, Anywhere: true}})
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	wantResult(t, db, "INSERT r(a, "+target+")", nil)
	return db
}

func wantResult(t *testing.T, db *engine.DB, statement string, want error) {
	t.Helper()
	if _, err := db.Exec(t.Context(), statement); !errors.Is(err, want) {
		t.Fatalf("%s: got %v, want %v", statement, err, want)
	}
}

func wantEdges(t *testing.T, path string, want ...string) {
	t.Helper()
	if edges := readState(t, path); !slices.Equal(edges, want) {
		t.Errorf("%s holds %v, want %v", filepath.Base(path), edges, want)
	}
}

func TestDatabaseInUseIsNotOverwritten(t *testing.T) {
	dir := t.TempDir()
	db := openWith(t, filepath.Join(dir, "mine"), dir, "mine")
	other := openWith(t, filepath.Join(dir, "other"), dir, "other")
	wantResult(t, db, "BACKUP TO 'other' WITH (overwrite = true)", engine.ErrLocked)
	wantResult(t, db, "EXPORT TO 'other' FORMAT tsv WITH (overwrite = true)", engine.ErrLocked)
	wantResult(t, other, "INSERT r(a, later)", nil)
	must(t, other.Close())
	wantEdges(t, filepath.Join(dir, "other"), "[a r later]", "[a r other]")

	wantResult(t, db, "BACKUP TO 'other' WITH (overwrite = true)", nil)
	wantEdges(t, filepath.Join(dir, "other"), "[a r mine]")
}

func TestMovedDatabaseCanBeSavedButNotChanged(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	dir := t.TempDir()
	path := filepath.Join(dir, "db")
	db := openWith(t, path, dir, "mine")
	must(t, errors.Join(os.Chmod(path, 0o600), os.Rename(path, filepath.Join(dir, "moved"))))
	must(t, openWith(t, path, dir, "other").Close())

	wantResult(t, db, "INSERT r(a, lost)", engine.ErrMoved)
	wantResult(t, db, "COMPACT", engine.ErrMoved)
	wantResult(t, db, "BACKUP TO 'moved' WITH (overwrite = true)", engine.ErrDenied)
	wantResult(t, db, "BACKUP TO 'saved'", nil)
	must(t, db.Close())
	wantEdges(t, path, "[a r other]")
	wantEdges(t, filepath.Join(dir, "moved"), "[a r mine]")
	wantEdges(t, filepath.Join(dir, "saved"), "[a r mine]")
	if info, _ := os.Stat(filepath.Join(dir, "saved")); info.Mode() != 0o600 {
		t.Errorf("the backup has the mode %v", info.Mode())
	}
}

func TestWorkingDirectoryMayChange(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	db := openWith(t, "db", ".", "mine")
	must(t, os.Chmod("db", 0o600))
	t.Chdir(t.TempDir())
	wantResult(t, db, "COMPACT", nil)
	wantResult(t, db, "EXPORT TO 'db' FORMAT tsv WITH (overwrite = true)", engine.ErrDenied)
	wantResult(t, db, "BACKUP TO 'copy'", nil)
	wantEdges(t, filepath.Join(dir, "copy"), "[a r mine]")
	original, _ := os.Stat(filepath.Join(dir, "db"))
	if copied, _ := os.Stat(filepath.Join(dir, "copy")); copied.Mode() != original.Mode() {
		t.Errorf("the backup has the mode %v", copied.Mode())
	}
}

func TestPingTellsOfALostFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	dir := t.TempDir()
	t.Chdir(dir)
	db, err := sql.Open("kgdb", "db")
	must(t, err)
	defer db.Close()
	t.Chdir(t.TempDir()) // before the first connection
	must(t, db.PingContext(t.Context()))
	must(t, os.Remove(filepath.Join(dir, "db")))
	if err := db.PingContext(t.Context()); !errors.Is(err, engine.ErrMoved) {
		t.Errorf("got %v", err)
	}
}
