package pager

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"

	"github.com/kgdb/kgdb/internal/osfile"
)

// initialMapSize is large because each remap copies all that a commit has put. Tests lower it.
var initialMapSize = 256 << 20

// File is an open, locked database file. It is safe for concurrent use.
type File struct {
	path     string      // absolute and free of links; "" if the name is not the pager's to watch
	identity fs.FileInfo // for os.SameFile
	options  Options
	// temporary means that the file ends with the File, and so is never synced.
	temporary     bool
	removeOnClose string

	// handles guards the next three. It is held for reading during each use.
	handles sync.RWMutex
	os      *os.File
	bolt    *bbolt.DB // has a duplicate of os, and takes the lock; nil until reattached
	closed  bool

	// writing is held during a commit, and guards head and nameUnsynced. Take it before handles.
	writing      sync.Mutex
	commit       atomic.Int64 // bbolt's number of the last commit
	head         Head
	nameUnsynced bool

	unverified unverifiedReader
	// recovered stands in for the headers of a read-only file that has a damaged
	// one. bbolt may then see the commit before, so it is not asked for blocks.
	recovered *header
}

// Head returns the head of the last commit. Do not modify its data.
func (f *File) Head() Head {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.head
}

// Temporary reports whether the file ends with Close.
func (f *File) Temporary() bool { return f.temporary }

// Dir is the directory for temporary files that go with f. It is f's own, since
// the system's may be small, or in memory.
func (f *File) Dir() string {
	if f.path == "" {
		return os.TempDir()
	}
	return filepath.Dir(f.path)
}

// RemoveAbandoned removes the temporary files that killed processes have left beside f.
func (f *File) RemoveAbandoned() {
	if f.path == "" {
		return
	}
	if dir, err := os.OpenRoot(f.Dir()); err == nil {
		defer dir.Close()
		osfile.RemoveAbandoned(dir, ".")
	}
}

// Unmap takes the pages that have been read out of the process's resident set.
// They stay in the system's cache, and come back when they are next read.
func (f *File) Unmap() {
	_ = f.view(func(tx *bbolt.Tx) error { // it is only advice
		dropResident(tx.DB().Info().Data, tx.Size())
		return nil
	})
}

// Stat describes the open file, whatever has become of its name.
func (f *File) Stat() (info fs.FileInfo, err error) {
	err = f.view(func(*bbolt.Tx) error {
		info, err = f.os.Stat()
		return err
	})
	return info, err
}

// Verify checks every page of bbolt's and the head, as they are on disk. It
// does not check the blocks, whose checksums the caller has.
func (f *File) Verify(ctx context.Context) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.view(func(*bbolt.Tx) error {
		v, err := f.newVerifier(ctx)
		if err != nil {
			return err
		}
		if _, err := v.readHead(); err != nil {
			return err
		}
		return v.verifyAllocation(selection{})
	})
}

// Ping returns what stands in the way of reading the file and, unless it is
// read-only, of committing to it.
func (f *File) Ping() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	if err := f.view(f.checkUnchanged); err != nil || f.options.ReadOnly {
		return err
	}
	return f.checkName()
}

// checkName makes sure that whoever opens the path, even after a power failure,
// will find this file.
func (f *File) checkName() error {
	if f.path == "" {
		return nil
	}
	named, err := os.Stat(f.path)
	if errors.Is(err, fs.ErrPermission) {
		return nil // a process that has given up its rights may keep its open files
	}
	if err != nil || !os.SameFile(named, f.identity) {
		return ErrMoved
	}
	if f.nameUnsynced {
		err = osfile.SyncName(os.Open, f.path)
		f.nameUnsynced = err != nil
	}
	return err
}

// Close releases the file, once the calls under way have ended.
func (f *File) Close() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	f.handles.Lock()
	defer f.handles.Unlock()
	if f.closed {
		return nil
	}
	f.closed = true
	err := f.closeHandles()
	if f.removeOnClose != "" {
		return errors.Join(err, os.Remove(f.removeOnClose))
	}
	return err
}

func (f *File) closeHandles() error {
	err := f.detach()
	if f.os != nil {
		err = errors.Join(err, f.os.Close())
		f.os = nil
	}
	return err
}

func (f *File) view(fn func(*bbolt.Tx) error) error { return f.transact((*bbolt.DB).View, fn) }

func (f *File) update(fn func(*bbolt.Tx) error) error { return f.transact((*bbolt.DB).Update, fn) }

// txRunner is bbolt's View or Update.
type txRunner func(*bbolt.DB, func(*bbolt.Tx) error) error

// transact runs fn in a bbolt transaction. bbolt drops its memory map before it
// asks for a larger one, and is of no more use if that is refused, so then it
// is opened again.
func (f *File) transact(run txRunner, fn func(*bbolt.Tx) error) error {
	for {
		err := f.tryTransact(run, fn)
		if !errors.Is(err, bolterrors.ErrInvalidMapping) {
			return err
		}
		if err := f.reattach(); err != nil {
			return err
		}
	}
}

// tryTransact turns the panics and memory faults with which bbolt meets damage into errors.
func (f *File) tryTransact(run txRunner, fn func(*bbolt.Tx) error) (err error) {
	f.handles.RLock()
	defer f.handles.RUnlock()
	switch {
	case f.closed:
		return ErrClosed
	case f.bolt == nil:
		return bolterrors.ErrInvalidMapping
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = Damaged("a page cannot be read (%v)", cause)
		}
	}()
	return run(f.bolt, fn)
}

func (f *File) lockDeadline() time.Time { return time.Now().Add(f.options.LockTimeout) }

// attach has bbolt lock and map the open file.
func (f *File) attach(deadline time.Time) error {
	options := &bbolt.Options{
		ReadOnly:     f.options.ReadOnly,
		PageSize:     pageSize,
		NoStatistics: true,
		NoSync:       f.temporary,
		NoGrowSync:   f.temporary,
		Timeout:      max(time.Until(deadline), time.Nanosecond), // 0 would wait for ever
		OpenFile:     func(string, int, fs.FileMode) (*os.File, error) { return osfile.Duplicate(f.os) },
	}
	if !f.options.ReadOnly && runtime.GOOS != "windows" { // where the file would grow to the map's size
		options.InitialMmapSize = initialMapSize
	}
	bolt, err := bbolt.Open(f.os.Name(), 0, options)
	if errors.Is(err, bolterrors.ErrTimeout) {
		return ErrLocked
	}
	if err != nil {
		return err
	}
	bolt.AllocSize = 0 // or the smallest database would take 16 MiB
	f.bolt = bolt
	return nil
}

// detach closes bbolt, which gives up a writer's lock.
func (f *File) detach() error {
	if f.bolt == nil {
		return nil
	}
	err := f.bolt.Close()
	f.bolt = nil
	return err
}

// reattach opens bbolt again, unless another goroutine has. The lock is free
// for a moment, so it makes sure that nobody has committed meanwhile. If it
// fails, the next use of the file tries again.
func (f *File) reattach() error {
	f.handles.Lock()
	defer f.handles.Unlock()
	if f.closed {
		return ErrClosed
	}
	if f.bolt != nil && f.bolt.View(func(*bbolt.Tx) error { return nil }) == nil {
		return nil
	}
	if err := f.detach(); err != nil {
		return err
	}
	if f.os == nil {
		if err := f.reopen(); err != nil {
			return err
		}
	}
	if err := f.attach(f.lockDeadline()); err != nil {
		return err
	}
	err := f.bolt.View(func(tx *bbolt.Tx) error {
		if int64(tx.ID()) != f.commit.Load() {
			return errChanged
		}
		return nil
	})
	if err != nil {
		return errors.Join(err, f.detach())
	}
	return nil
}

// reopen opens the file by its name again, after Replace has had to close it.
func (f *File) reopen() error {
	file, err := os.OpenFile(f.path, os.O_RDWR, 0)
	if err != nil {
		return err
	}
	if info, err := file.Stat(); err != nil || !os.SameFile(info, f.identity) {
		return errors.Join(ErrMoved, err, file.Close())
	}
	f.os = file
	return nil
}
