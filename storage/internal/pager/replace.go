package pager

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"go.etcd.io/bbolt"

	"github.com/kgdb/kgdb/internal/osfile"
)

// replacementPath can be fixed, because only the holder of the lock uses it.
func replacementPath(path string) string {
	return filepath.Join(filepath.Dir(path), "."+filepath.Base(path)+".kgdb-compact")
}

// Replace makes a new file with f's owner and permissions, has fill commit to
// it, and renames it over f. The caller must not commit to f meanwhile or
// afterwards, and closes f when its readers are done. On Windows, which cannot
// rename open files, they get ErrClosed.
//
// After an error f is still the database. Otherwise the new File is, and its
// Ping reports whatever has failed since the rename.
func (f *File) Replace(fill func(*File) error) (*File, error) {
	next, err := f.createReplacement()
	if err != nil {
		return nil, err
	}
	err = f.passAccess(next)
	if err == nil {
		err = fill(next)
	}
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
	f.RemoveAbandoned()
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

// passAccess lets the same people reach next, by the same names, as reach f.
func (f *File) passAccess(next *File) error {
	if f.temporary {
		return nil
	}
	return f.view(func(*bbolt.Tx) error {
		if err := f.checkOneName(); err != nil {
			return err
		}
		if err := osfile.CopyAccess(next.os, f.os); err != nil {
			return fmt.Errorf("a new file cannot be given the database's owner and permissions, "+
				"so its owner must do this: %w", err)
		}
		return nil
	})
}

// checkOneName refuses a file with hard links, which a rename would leave with
// the old contents. A kill can leave a new file its temporary name as well, and that is removed.
func (f *File) checkOneName() error {
	links, err := osfile.Links(f.os)
	if err != nil || links <= 1 {
		return err
	}
	dir := filepath.Dir(f.path)
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		path := filepath.Join(dir, entry.Name())
		if !osfile.IsTemporary(entry.Name()) || path == f.path {
			continue
		}
		if info, err := os.Lstat(path); err == nil && os.SameFile(info, f.identity) && os.Remove(path) == nil {
			links--
		}
	}
	if links > 1 {
		return fmt.Errorf("the database file has %d hard links, and only one would lead to the new file: "+
			"remove the others, or make them symbolic links", links)
	}
	return nil
}

// handOver gives f's name to next.
func (f *File) handOver(next *File) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	err := cmp.Or(f.passAccess(next), f.checkName()) // either may have changed meanwhile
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
