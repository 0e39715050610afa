package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Backup writes a packed copy of the committed database to an empty file, and
// returns its size. Others go on writing. It fails rather than copy damage.
func (db *DB) Backup(ctx context.Context, to *os.File) (size int64, err error) {
	tx, err := db.Begin(ctx, false)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	empty, err := db.startIn(to.Name()) // bbolt closes its file, so it needs one of its own
	if err != nil {
		return 0, err
	}
	defer empty.store.release()
	if _, err = tx.copyTo(ctx, empty); err != nil {
		return 0, err
	}
	return empty.store.file.size()
}

// Compact gives unused space back and returns the file's size before and after.
// It writes a packed copy, without the names of nodes that are no longer live,
// and renames that over the file. Readers go on meanwhile; writers wait.
func (db *DB) Compact(ctx context.Context) (before, after int64, err error) {
	tx, err := db.Begin(ctx, true)
	if err != nil {
		return 0, 0, err
	}
	defer tx.Rollback()
	old, err := tx.store.file.os.Stat()
	if err != nil {
		return 0, 0, err
	}
	packed, err := db.packedCopy(ctx, tx, old.Mode().Perm())
	if err != nil {
		return 0, 0, err
	}
	if previous := db.publish(packed); previous != nil {
		previous.store.release()
	} else {
		packed.store.release()
		return 0, 0, ErrClosed
	}
	if db.path != "" {
		if err := syncDirectory(db.path); err != nil {
			return 0, 0, err
		}
	}
	after, err = packed.store.file.size()
	return old.Size(), after, err
}

// compactionPath can be fixed, because only the holder of the lock uses it.
func (db *DB) compactionPath() string {
	return filepath.Join(filepath.Dir(db.path), "."+filepath.Base(db.path)+".kgdb-compact")
}

// packedCopy copies what tx sees to a new file, which takes the place of the database's.
func (db *DB) packedCopy(ctx context.Context, tx *Tx, mode os.FileMode) (packed *snapshot, err error) {
	var empty *snapshot
	if db.path == "" {
		empty, err = db.createTemporary()
	} else if err = createEmpty(db.compactionPath(), mode); err == nil {
		defer func() { _ = os.Remove(db.compactionPath()) }()
		empty, err = db.startIn(db.compactionPath())
	}
	if err != nil {
		return nil, err
	}
	if packed, err = tx.copyTo(ctx, empty); err == nil && db.path != "" {
		err = db.replaceFile(tx.store.file, packed.store, mode)
	}
	if err != nil {
		empty.store.release()
	}
	return packed, err
}

// replaceFile renames the packed file over the old one. Both stay locked
// throughout, except on Windows, which cannot rename open files.
func (db *DB) replaceFile(old *file, packed *store, mode os.FileMode) error {
	if err := os.Chmod(db.compactionPath(), mode); err != nil {
		return err
	}
	rename := func() error { return os.Rename(db.compactionPath(), db.path) }
	if runtime.GOOS != "windows" {
		return old.whileOpen(rename)
	}
	if err := errors.Join(old.close(), packed.file.close(), rename()); err != nil {
		return err
	}
	reopened, err := openBolt(db.path, false, time.Now().Add(db.options.LockTimeout))
	if err == nil {
		reopened.lastTx, reopened.lastHead, packed.file = packed.file.lastTx, packed.file.lastHead, reopened
	}
	return err
}
