package storage

import "github.com/kgdb/kgdb/storage/internal/pager"

// Format is the number of the file format that this version writes.
const Format = pager.Format

func (db *DB) open(path string) error {
	f, err := pager.Open(path, pager.Options{
		ReadOnly:    db.options.ReadOnly,
		LockTimeout: db.options.LockTimeout,
		Initialize: func(f *pager.File) error {
			return Guard(func() error { db.initialise(db.newStore(f)); return nil })
		},
	})
	if err != nil {
		return err
	}
	err = Guard(func() error {
		db.current = db.restore(db.newStore(f), f.Head().Data)
		return nil
	})
	if err != nil {
		_ = f.Close()
	}
	return err
}
