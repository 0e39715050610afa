package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/osfile"
	"github.com/kgdb/kgdb/storage"
)

// Database is the open database, as far as Write must know it.
type Database struct {
	// Path is the absolute name under which it was opened.
	Path string
	// Stat describes its file, wherever that is now. It fails with fs.ErrNotExist if there is none.
	Stat func() (fs.FileInfo, error)
}

// Write makes a file whole or not at all: fill writes a temporary file, which
// is then synced and given the name. An existing file is refused before fill
// runs, unless overwrite is set. The database itself, and any other that is open
// for writing, are always refused.
func (a Access) Write(name string, overwrite bool, fill func(*os.File) error) error {
	if name == StandardInput || name == "" || os.IsPathSeparator(name[len(name)-1]) {
		return failure(value.ErrInvalid, "cannot write to %q", name).WithHint("name a file")
	}
	root, local, err := a.root(name)
	if err != nil {
		return explain("write", name, err)
	}
	defer root.Close()
	t := target{root: root, local: local, name: name, overwrite: overwrite, database: a.Database}
	osfile.RemoveAbandoned(root, filepath.Dir(local))
	temporary := osfile.TemporaryName(local)
	defer func() { _ = root.Remove(temporary) }()
	file, err := t.createTemporary(temporary)
	if err != nil {
		return explain("write", name, err)
	}
	osfile.MarkInUse(file)
	if err := fill(file); err != nil {
		_ = file.Close()
		return err
	}
	osfile.MarkInUse(file) // a backup has locked it as a database, and unlocked it
	err = errors.Join(file.Sync(), file.Close())
	if err == nil {
		err = t.publish(temporary)
	}
	if err == nil {
		err = osfile.SyncName(root.Open, local)
	}
	if err != nil {
		return explain("write", name, err)
	}
	return nil
}

// target is the name that a file is to get.
type target struct {
	root      *os.Root
	local     string // within root
	name      string // as the statement gave it
	overwrite bool
	database  Database
}

// statDatabase returns nil if the database has no file.
func (t target) statDatabase() (fs.FileInfo, error) {
	if t.database.Stat == nil {
		return nil, nil
	}
	info, err := t.database.Stat()
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, failure(err, "cannot write %q: %v", t.name, err)
	}
	return info, nil
}

// lockOld refuses what must not be replaced. It returns the file that has the
// name now, if any, which nobody can open as a database for writing until it is closed.
func (t target) lockOld() (*os.File, error) {
	info, err := t.root.Lstat(t.local)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	database, err := t.statDatabase()
	switch {
	case err != nil:
		return nil, err
	case database != nil && os.SameFile(database, info):
		return nil, failure(value.ErrDenied, "%q is the database itself", t.name).WithHint("choose another name")
	case !info.Mode().IsRegular():
		return nil, failure(value.ErrExists, "%q exists and is not a plain file", t.name).WithHint("choose another name")
	case !t.overwrite:
		return nil, t.exists()
	}
	old, err := t.root.Open(t.local)
	if err != nil {
		return nil, err
	}
	if !osfile.TryReadLock(old) {
		_ = old.Close()
		return nil, failure(storage.ErrLocked, "%q is a database that is open for writing", t.name).
			WithHint("close it there, or choose another name")
	}
	return old, nil
}

func (t target) exists() error {
	return failure(value.ErrExists, "%q already exists", t.name).WithHint("add WITH (overwrite = true) to replace it")
}

// createTemporary creates the temporary file. It gets the owner and permissions of
// the file that it replaces. A new one is no more open to others than the database.
func (t target) createTemporary(temporary string) (*os.File, error) {
	old, err := t.lockOld()
	if err != nil {
		return nil, err
	}
	if old != nil {
		defer old.Close()
		return t.createLike(temporary, old)
	}
	database, err := t.statDatabase()
	if err != nil {
		return nil, err
	}
	if database == nil {
		return t.create(temporary, 0o666)
	}
	mode := 0o600 | database.Mode()&0o066
	file, err := t.create(temporary, mode)
	if err != nil || mode == withoutGroupRights(mode) {
		return file, err
	}
	named, err := os.Stat(t.database.Path)
	if err == nil && os.SameFile(named, database) && osfile.SameGroup(t.database.Path, file.Name()) {
		return file, nil
	}
	return t.recreate(file, temporary, withoutGroupRights(mode))
}

func (t target) createLike(temporary string, old *os.File) (*os.File, error) {
	info, err := old.Stat()
	if err != nil {
		return nil, err
	}
	file, err := t.create(temporary, 0o600)
	if err != nil || osfile.CopyAccess(file, old) == nil {
		return file, err
	}
	// The old file is another user's, or has a group that this user is not in.
	return t.recreate(file, temporary, withoutGroupRights(info.Mode().Perm()))
}

// withoutGroupRights leaves a file's group only the rights that everybody has.
func withoutGroupRights(mode fs.FileMode) fs.FileMode {
	others := mode & 0o007
	return mode &^ (0o070 &^ (others << 3))
}

func (t target) create(temporary string, mode fs.FileMode) (*os.File, error) {
	return t.root.OpenFile(temporary, os.O_RDWR|os.O_CREATE|os.O_EXCL, mode)
}

// recreate gives up an empty temporary file, which somebody may have opened already, for one with another mode.
func (t target) recreate(empty *os.File, temporary string, mode fs.FileMode) (*os.File, error) {
	if err := errors.Join(empty.Close(), t.root.Remove(temporary)); err != nil {
		return nil, err
	}
	return t.create(temporary, mode)
}

// publish gives the finished file its name. Another file may have taken that meanwhile.
func (t target) publish(temporary string) error {
	// Unlike a rename, a link replaces nothing. If the name is taken, or the file
	// system has no links, lockOld decides.
	if !t.overwrite && t.root.Link(temporary, t.local) == nil {
		_ = t.root.Remove(temporary) // before the sync; if it fails, the file is whole all the same
		return nil
	}
	old, err := t.lockOld()
	if err != nil {
		return err
	}
	if old != nil {
		defer old.Close()
		if runtime.GOOS == "windows" { // which replaces no open file, and so needs no lock
			_ = old.Close()
		}
	}
	return t.root.Rename(temporary, t.local)
}
