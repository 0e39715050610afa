package storage

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

func (db *DB) open(path string) (err error) {
	if path == "" {
		db.current, err = db.createTemporary()
		return err
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !db.ReadOnly():
		err = db.create(path)
	case err == nil && !info.Mode().IsRegular():
		err = ErrNotDatabase
	}
	if err != nil {
		return err
	}
	if db.path, err = realPath(path); err != nil {
		return err
	}
	f, err := db.lock()
	if err != nil {
		return err
	}
	if db.current, err = db.start(f); err == nil && !db.ReadOnly() {
		_ = os.Remove(db.compactionPath()) // left by a kill, if there is one
	}
	return err
}

func realPath(path string) (string, error) {
	path, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	return filepath.Abs(path)
}

// start reads the database in f, or writes an empty one if f holds nothing. It closes f if it fails.
func (db *DB) start(f *file) (first *snapshot, err error) {
	err = Guard(func() error {
		head, err := f.head()
		switch {
		case err != nil:
			return err
		case head != nil:
			first = db.restore(db.newStore(f), head)
		case f.bolt.IsReadOnly():
			return ErrNotDatabase
		default:
			first = db.initialise(db.newStore(f))
		}
		return nil
	})
	if err != nil {
		_ = f.close()
	}
	return first, err
}

// startIn makes an empty database in the empty file at path.
func (db *DB) startIn(path string) (*snapshot, error) {
	f, err := openBolt(path, false, time.Now())
	if err != nil {
		return nil, err
	}
	return db.start(f)
}

func createEmpty(path string, mode fs.FileMode) error {
	f, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	return f.Close()
}

// create gives path a whole empty database or nothing, unless another process gets there first.
func (db *DB) create(path string) error {
	draft := filepath.Join(filepath.Dir(path), ".kgdb-new-"+rand.Text())
	if err := createEmpty(draft, 0o666); err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	defer func() { _ = os.Remove(draft) }()
	empty, err := db.startIn(draft)
	if err != nil {
		return err
	}
	if err := empty.store.file.close(); err != nil {
		return err
	}
	// Unlike a rename, a link replaces nothing. A file system without links
	// gets an empty file, which Open fills under the lock.
	if os.Link(draft, path) != nil {
		if err := createEmpty(path, 0o666); err != nil && !errors.Is(err, fs.ErrExist) {
			return err
		}
	}
	return syncDirectory(path)
}

func (db *DB) createTemporary() (*snapshot, error) {
	path := filepath.Join(os.TempDir(), "kgdb-"+rand.Text())
	if err := createEmpty(path, 0o600); err != nil {
		return nil, err
	}
	f, err := openBolt(path, false, time.Now())
	removed := os.Remove(path) == nil // Windows refuses while it is open
	if err != nil {
		return nil, err
	}
	f.bolt.NoSync, f.bolt.NoGrowSync, f.removeOnClose = true, true, !removed
	return db.start(f)
}

// syncDirectory makes the name of the file at path durable. Windows has no such call.
func syncDirectory(path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(dir.Sync(), dir.Close())
}
