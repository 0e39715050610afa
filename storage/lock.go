package storage

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"runtime"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// lock opens the database's file. Compact in another process may replace it
// during the wait for its lock, and then it is opened again.
func (db *DB) lock() (*file, error) {
	deadline := time.Now().Add(db.options.LockTimeout)
	for {
		f, err := openFile(db.path, db.ReadOnly(), deadline)
		if err != nil {
			return nil, err
		}
		if info, err := f.os.Stat(); err == nil && db.isFile(info) {
			return f, nil
		}
		if err := f.close(); err != nil || time.Now().After(deadline) {
			return nil, errors.Join(ErrLocked, err)
		}
	}
}

// openFile locks and opens a file that may be foreign or damaged. bbolt trusts
// its pages as soon as it opens them for writing, so they are vetted under a
// shared lock first.
func openFile(path string, readOnly bool, deadline time.Time) (*file, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		if readOnly {
			return nil, fmt.Errorf("%w: it is empty", ErrNotDatabase)
		}
		return openBolt(path, false, deadline)
	}
	f, err := openBolt(path, true, deadline)
	if err != nil {
		return nil, explainRefusal(path, err)
	}
	if err := vet(context.Background(), f.os, (*vetter).vetFreelist); err != nil {
		return nil, errors.Join(err, f.close())
	}
	if readOnly {
		return f, nil
	}
	if err := f.close(); err != nil {
		return nil, err
	}
	return openBolt(path, false, deadline)
}

// explainRefusal says what is wrong with a file that bbolt would not open.
func explainRefusal(path string, refusal error) error {
	if _, ok := errors.AsType[*fs.PathError](refusal); ok || errors.Is(refusal, ErrLocked) {
		return refusal
	}
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if err := vet(context.Background(), f, (*vetter).vetFreelist); err != nil {
		return err
	}
	return refusal
}

func openBolt(path string, readOnly bool, deadline time.Time) (*file, error) {
	f := new(file)
	options := &bbolt.Options{
		ReadOnly: readOnly, PageSize: pageSize, NoStatistics: true,
		Timeout: max(time.Until(deadline), time.Nanosecond), // 0 would wait for ever
		OpenFile: func(name string, flag int, mode fs.FileMode) (_ *os.File, err error) {
			f.os, err = os.OpenFile(name, flag&^os.O_CREATE, mode)
			return f.os, err
		},
	}
	// Each remap copies all that a commit has put. On Windows the file would grow to the map's size.
	if !readOnly && runtime.GOOS != "windows" {
		options.InitialMmapSize = 256 << 20
	}
	var err error
	if f.bolt, err = bbolt.Open(path, 0, options); errors.Is(err, bolterrors.ErrTimeout) {
		return nil, ErrLocked
	} else if err != nil {
		return nil, err
	}
	f.bolt.AllocSize = 0 // or the smallest database would take 16 MiB
	return f, nil
}
