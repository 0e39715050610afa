package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"
	"time"
)

func wantError(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "test.kgdb") }

func insert(t testing.TB, db *DB, m model, facts ...fact) error {
	err := transact(t, db, true, func(tx *Tx) {
		for _, f := range facts {
			tx.Put(tx.edgeOf(f, 1))
		}
	})
	for i := 0; err == nil && i < len(facts); i++ {
		m.edges[facts[i]] = 1
	}
	return err
}

func (m model) verifyDB(t testing.TB, db *DB) {
	t.Helper()
	ok(t, transact(t, db, false, func(tx *Tx) { m.verify(t, tx) }))
}

func TestOpenOfMissingAndEmptyFiles(t *testing.T) {
	path := newPath(t)
	_, err := Open(path, Options{ReadOnly: true})
	wantError(t, err, os.ErrNotExist)
	_, err = Open(filepath.Join(path, "below"), Options{})
	wantError(t, err, os.ErrNotExist)
	_, err = Open(filepath.Dir(path), Options{})
	wantError(t, err, ErrNotDatabase)

	ok(t, os.WriteFile(path, nil, 0o600))
	_, err = Open(path, Options{ReadOnly: true})
	wantError(t, err, ErrNotDatabase)
	newModel().verifyDB(t, openAt(t, path, Options{}))
}

func TestLocks(t *testing.T) {
	path, hurried := newPath(t), Options{LockTimeout: time.Millisecond}
	reading := Options{LockTimeout: time.Millisecond, ReadOnly: true}
	writer := openAt(t, path, Options{})
	for _, options := range []Options{hurried, reading} {
		_, err := Open(path, options)
		wantError(t, err, ErrLocked)
	}
	ok(t, writer.Close())

	openAt(t, path, reading)
	_, err := openAt(t, path, reading).Begin(t.Context(), true)
	wantError(t, err, ErrReadOnly)
	_, err = Open(path, hurried)
	wantError(t, err, ErrLocked)
}

// One who waits for the lock during a compaction must not get the file that it unlinks.
func TestOpenFollowsCompaction(t *testing.T) {
	path, m := newPath(t), newModel()
	first := openAt(t, path, Options{})
	opened := make(chan *DB)
	go func() { opened <- got(Open(path, Options{LockTimeout: time.Minute})) }()
	time.Sleep(20 * time.Millisecond)
	_, _, err := first.Compact(t.Context())
	ok(t, errors.Join(err, insert(t, first, m, fact{"a", "r", "b"}), first.Close()))
	second := <-opened
	ok(t, errors.Join(insert(t, second, m, fact{"b", "r", "c"}), second.Close()))
	m.verifyDB(t, openAt(t, path, Options{}))
}

func TestTemporaryDatabaseLeavesNoFile(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	dir, m := t.TempDir(), newModel()
	t.Setenv("TMPDIR", dir)
	db := openAt(t, "", Options{})
	ok(t, insert(t, db, m, fact{"a", "r", "b"}))
	_, _, err := db.Compact(t.Context())
	ok(t, err)
	m.verifyDB(t, db)
	if left := got(os.ReadDir(dir)); len(left) > 0 {
		t.Errorf("found %v", left)
	}
}

func TestWritersTakeTurns(t *testing.T) {
	db := openAt(t, "", Options{BusyTimeout: time.Millisecond})
	first := got(db.Begin(t.Context(), true))
	_, err := db.Begin(t.Context(), true)
	wantError(t, err, ErrBusy)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = db.Begin(cancelled, true)
	wantError(t, err, context.Canceled)
	first.Rollback()
	wantError(t, first.Commit(t.Context()), ErrClosed)
	ok(t, insert(t, db, newModel(), fact{"a", "r", "b"}))
	wantError(t, transact(t, db, false, func(tx *Tx) { tx.Put(Edge{Weight: 1}) }), ErrReadOnly)
}

func TestCloseWithOpenTransactions(t *testing.T) {
	path := newPath(t)
	db := openAt(t, path, Options{})
	reader, writer := got(db.Begin(t.Context(), false)), got(db.Begin(t.Context(), true))
	writer.Put(writer.edgeOf(fact{"a", "r", "b"}, 1))
	ok(t, db.Close())
	wantError(t, writer.Commit(t.Context()), ErrClosed)
	wantError(t, reader.Check(t.Context(), Limits{Threads: 2}), ErrClosed)
	reader.Rollback()
	_, err := db.Begin(t.Context(), false)
	wantError(t, err, ErrClosed)
	newModel().verifyDB(t, openAt(t, path, Options{}))
}
