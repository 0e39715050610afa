package pager

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.etcd.io/bbolt"
)

// replacementPath can be fixed, because only the holder of the lock uses it.
func replacementPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".kgdb-compact")
}

// Replace makes a new file, has fill commit to it, and renames it over f. The
// caller must not commit to f meanwhile or afterwards, and closes f when its
// readers are done. On Windows, which cannot rename open files, they get ErrClosed.
//
// After an error f is still the database. Otherwise the new File is, and its
// Ping reports whatever has failed since the rename.
func (f *File) Replace(fill func(*File) error) (*File, error) {
	next, err := f.createReplacement()
	if err != nil {
		return nil, err
	}
	err = fill(next)
	if err == nil && !f.temporary {
		err = f.handOver(next)
	}
	if err != nil {
		next.removeOnClose = cmp.Or(next.removeOnClose, next.path)
		_ = next.Close()
		return nil, err
	}
	_ = next.Ping() // syncs the name, or else leaves that to the next commit
	return next, nil
}

func (f *File) createReplacement() (*File, error) {
	if f.temporary {
		return createTemporary(f.options)
	}
	if err := f.Ping(); err != nil {
		return nil, err
	}
	path := replacementPath(f.path)
	file, err := createNew(path, 0o600)
	if err != nil {
		return nil, err
	}
	next, err := start(&File{os: file, path: path, options: f.options}, time.Now())
	if err != nil {
		_ = os.Remove(path)
	}
	return next, err
}

// handOver gives f's name to next.
func (f *File) handOver(next *File) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	err := f.view(func(*bbolt.Tx) error {
		info, err := f.os.Stat()
		if err != nil {
			return err
		}
		return errors.Join(next.os.Chmod(info.Mode().Perm()), f.checkName())
	})
	if err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		err = f.renameClosed(next)
	} else {
		err = os.Rename(next.path, f.path) // both stay locked throughout
	}
	if err == nil {
		next.path = f.path
		next.nameUnsynced = true
	}
	return err
}

// renameClosed closes both files for the rename. Whichever has the name afterwards is opened again.
func (f *File) renameClosed(next *File) error {
	f.handles.Lock()
	err := errors.Join(f.closeHandles(), next.closeHandles())
	if err == nil {
		err = os.Rename(next.path, f.path)
	}
	f.closed = err == nil
	f.handles.Unlock()
	if err != nil {
		return errors.Join(err, f.reattach())
	}
	return nil
}
