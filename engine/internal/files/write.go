package files

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Write makes a file whole or not at all: fill writes a temporary file, which
// is then synced and renamed. An existing file is refused before fill runs,
// unless overwrite is set; the database itself is always refused.
func (a Access) Write(name string, overwrite bool, fill func(*os.File) error) error {
	if name == StandardInput || name == "" || os.IsPathSeparator(name[len(name)-1]) {
		return failure(value.ErrInvalid, "cannot write to %q", name).WithHint("name a file")
	}
	root, local, err := a.root(name)
	if err != nil {
		return explain("write", name, err)
	}
	defer root.Close()
	mode, err := a.checkTarget(root, local, name, overwrite)
	if err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(local), ".kgdb-"+rand.Text()+".tmp")
	file, err := root.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return explain("write", name, err)
	}
	defer func() { _ = root.Remove(temporary) }()
	if err := fill(file); err != nil {
		_ = file.Close()
		return err
	}
	err = errors.Join(file.Sync(), file.Close())
	if err == nil {
		err = publish(root, temporary, local, overwrite)
	}
	switch {
	case errors.Is(err, fs.ErrExist):
		return exists(name)
	case err != nil:
		return explain("write", name, err)
	}
	return nil
}

// checkTarget refuses what must not be replaced, and returns the permissions
// for the new file: those of the old one, so that a private file stays private.
func (a Access) checkTarget(root *os.Root, local, name string, overwrite bool) (fs.FileMode, error) {
	target, err := root.Lstat(local)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return a.newMode(), nil
	case err != nil:
		return 0, explain("write", name, err)
	case a.isDatabase(target):
		return 0, failure(value.ErrDenied, "%q is the database itself", name).WithHint("choose another name")
	case !target.Mode().IsRegular():
		return 0, failure(value.ErrExists, "%q exists and is not a plain file", name).WithHint("choose another name")
	case !overwrite:
		return 0, exists(name)
	}
	return target.Mode().Perm(), nil
}

// newMode keeps what comes from a private database private.
func (a Access) newMode() fs.FileMode {
	if database, err := os.Stat(a.Database); err == nil {
		return 0o600 | database.Mode()&0o066
	}
	return 0o666
}

func (a Access) isDatabase(target fs.FileInfo) bool {
	database, err := os.Stat(a.Database)
	return err == nil && os.SameFile(database, target)
}

func exists(name string) error {
	return failure(value.ErrExists, "%q already exists", name).WithHint("add WITH (overwrite = true) to replace it")
}

// publish gives the finished file its name.
func publish(root *os.Root, temporary, local string, overwrite bool) error {
	if !overwrite {
		// Rename replaces silently, so claim the name first: a file may have
		// appeared while this one was being written.
		claim, err := root.OpenFile(local, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err != nil {
			return err
		}
		_ = claim.Close()
	}
	if err := root.Rename(temporary, local); err != nil {
		return err
	}
	// Not every system can sync a directory, and the file is whole either way.
	if dir, err := root.Open(filepath.Dir(local)); err == nil {
		_ = dir.Sync()
		_ = dir.Close()
	}
	return nil
}
