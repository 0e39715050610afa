package storage

import (
	"context"
	"io/fs"
	"os"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Backup writes a packed copy of the committed database to an empty file, and
// returns its size. Others go on writing. It fails rather than copy damage.
func (db *DB) Backup(ctx context.Context, to *os.File) (size int64, err error) {
	tx, err := db.Begin(ctx, false)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	err = pager.Fill(to, func(f *pager.File) error {
		_, err := tx.copyTo(ctx, f)
		return err
	})
	if err != nil {
		return 0, err
	}
	return sizeOf(to.Stat())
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
	if before, err = sizeOf(tx.store.file.Stat()); err != nil {
		return 0, 0, err
	}
	var packed *snapshot
	file, err := tx.store.file.Replace(func(f *pager.File) (err error) {
		packed, err = tx.copyTo(ctx, f)
		return err
	})
	if err != nil {
		return 0, 0, err
	}
	previous := db.publish(packed)
	if previous == nil {
		packed.store.release()
		return 0, 0, ErrClosed
	}
	previous.store.release()
	if err := file.Ping(); err != nil {
		return 0, 0, err
	}
	after, err = sizeOf(file.Stat())
	return before, after, err
}

func sizeOf(info fs.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// Ping returns what stands in the way of reading the database and, unless it is
// read-only, of committing to it.
func (db *DB) Ping() error {
	tx, err := db.begin()
	if err != nil {
		return err
	}
	defer tx.Rollback()
	return tx.store.file.Ping()
}

// Stat describes the database's file, whatever has become of its name. A
// temporary database has none: that is fs.ErrNotExist.
func (db *DB) Stat() (fs.FileInfo, error) {
	tx, err := db.begin()
	if err != nil {
		return nil, err
	}
	defer tx.Rollback()
	if tx.store.file.Temporary() {
		return nil, fs.ErrNotExist
	}
	return tx.store.file.Stat()
}
