package pager

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/kgdb/kgdb/internal/osfile"
)

// Options configure Open.
type Options struct {
	// ReadOnly opens an existing file for reading, shared with other readers.
	ReadOnly bool
	// LockTimeout bounds the wait for another process (ErrLocked).
	LockTimeout time.Duration
	// Initialize makes the first commit to a new file. It must not keep the File.
	Initialize func(*File) error
}

// Open opens the file at path, creating it if need be. The path "" gives a
// temporary file. The result has had at least one commit.
func Open(path string, options Options) (*File, error) {
	f, err := openOrCreate(path, options)
	if err != nil {
		return nil, err
	}
	switch {
	case f.commit.Load() >= firstCommit:
	case f.options.ReadOnly:
		err = ErrNotDatabase
	default:
		err = options.Initialize(f)
	}
	if err != nil {
		_ = f.Close()
		return nil, err
	}
	return f, nil
}

func openOrCreate(path string, options Options) (*File, error) {
	if path == "" {
		return createTemporary(options)
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !options.ReadOnly:
		err = create(path, options.Initialize)
	case err == nil && !info.Mode().IsRegular():
		err = ErrNotDatabase
	}
	if err != nil {
		return nil, err
	}
	if path, err = filepath.EvalSymlinks(osfile.Anchor(path)); err != nil {
		return nil, err
	}
	f, err := lock(path, options)
	if err == nil && !options.ReadOnly {
		_ = os.Remove(replacementPath(path)) // left by a kill, if there is one
	}
	return f, err
}

// lock opens a file that may be foreign or damaged. Another process may replace
// it during the wait for its lock, and then the new one is opened.
func lock(path string, options Options) (*File, error) {
	deadline := time.Now().Add(options.LockTimeout)
	for {
		f, err := openVerified(path, options, deadline)
		if !errors.Is(err, ErrMoved) {
			return f, err
		}
		if time.Now().After(deadline) {
			return nil, ErrLocked
		}
	}
}

// openVerified verifies the file under a shared lock first, because bbolt
// trusts its pages as soon as it opens them for writing.
func openVerified(path string, options Options, deadline time.Time) (*File, error) {
	if info, err := os.Stat(path); err == nil && info.Size() == 0 {
		if options.ReadOnly {
			return nil, fmt.Errorf("%w: it is empty", ErrNotDatabase)
		}
		return openPath(path, options, deadline)
	}
	shared := options
	shared.ReadOnly = true
	f, err := openPath(path, shared, deadline)
	if err != nil || options.ReadOnly {
		return f, err
	}
	if err := f.Close(); err != nil {
		return nil, err
	}
	return openPath(path, options, deadline)
}

func openPath(path string, options Options, deadline time.Time) (*File, error) {
	flag := os.O_RDWR
	if options.ReadOnly {
		flag = os.O_RDONLY
	}
	file, err := os.OpenFile(path, flag, 0)
	if err != nil {
		return nil, err
	}
	return start(&File{os: file, path: path, options: options}, deadline)
}

// start locks f and reads its head. It closes f if it fails.
func start(f *File, deadline time.Time) (_ *File, err error) {
	defer func() {
		if err != nil {
			_ = f.Close()
		}
	}()
	if f.identity, err = f.os.Stat(); err != nil {
		return nil, err
	}
	if err := f.attach(deadline); err != nil {
		return nil, f.explainRefusal(err)
	}
	if err := f.checkName(); err != nil {
		return nil, err
	}
	return f, f.load()
}

// explainRefusal says what is wrong with a file that bbolt would not open.
func (f *File) explainRefusal(refusal error) error {
	if !f.options.ReadOnly || errors.Is(refusal, ErrLocked) {
		return refusal
	}
	return cmp.Or(f.load(), refusal)
}

// load verifies what bbolt reads at its start, and notes the last commit.
func (f *File) load() error {
	if err := f.mendHeader(); err != nil {
		return err
	}
	v, err := f.newVerifier(context.Background())
	if err != nil {
		return err
	}
	if f.head, err = v.readHead(); err != nil {
		return err
	}
	f.commit.Store(int64(v.header.commit()))
	return v.verifyFreelist(v.header.freelist())
}

// Fill makes a database file of an empty file, by calling fill to commit to it.
// It leaves the file open and unlocked.
func Fill(empty *os.File, fill func(*File) error) error {
	file, err := osfile.Duplicate(empty)
	if err != nil {
		return err
	}
	f, err := start(&File{os: file}, time.Now())
	if err != nil {
		return err
	}
	return errors.Join(fill(f), f.Close())
}

func createNew(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// create gives path a whole new database or nothing, unless another process gets there first.
func create(path string, initialize func(*File) error) error {
	draft, err := createNew(osfile.TemporaryName(path), 0o666)
	if err != nil {
		return &fs.PathError{Op: "create", Path: path, Err: errors.Unwrap(err)}
	}
	err = errors.Join(Fill(draft, initialize), draft.Close())
	if err == nil {
		err = link(draft.Name(), path)
	}
	_ = os.Remove(draft.Name()) // a second name does no harm, and Replace removes it
	if err != nil {
		return err
	}
	return osfile.SyncName(os.Open, path)
}

// link gives a draft its name. Unlike a rename, it replaces nothing. A file
// system without links gets an empty file, which Open fills under the lock.
func link(draft, path string) error {
	if os.Link(draft, path) == nil {
		return nil
	}
	empty, err := createNew(path, 0o666)
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return empty.Close()
}

func createTemporary(options Options) (*File, error) {
	file, err := os.CreateTemp("", "kgdb-")
	if err != nil {
		return nil, err
	}
	f := &File{os: file, temporary: true, options: Options{LockTimeout: options.LockTimeout}}
	if os.Remove(file.Name()) != nil { // Windows refuses while it is open
		f.removeOnClose = file.Name()
	}
	return start(f, time.Now())
}
