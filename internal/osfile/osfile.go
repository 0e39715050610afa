// Package osfile holds the operations on files that package os lacks or that
// differ between systems. The database file and the files that statements write
// are both made under a temporary name and then published, and these are the
// steps that they share.
package osfile

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
)

// Anchor returns a path that a later change of the working directory does not
// affect. Unlike filepath.Abs it leaves ".." to the system, which follows
// symbolic links first. The empty path stays empty.
func Anchor(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	if runtime.GOOS == "windows" { // where a relative path may name a drive, and ".." follows no link
		absolute, _ := filepath.Abs(path)
		return cmp.Or(absolute, path)
	}
	dir, err := syscall.Getwd() // os.Getwd may name it through a link
	if err != nil {
		return path // the directory is gone, and using the path will say so
	}
	return strings.TrimSuffix(dir, "/") + "/" + path
}

// SyncName makes the directory entry of path durable. open is os.Open or the
// Open method of an os.Root. It is no error if the directory cannot be synced
// at all: Windows and some file systems have no such call, and it needs the
// right to list the directory.
func SyncName(open func(string) (*os.File, error), path string) error {
	if runtime.GOOS == "windows" {
		return nil
	}
	dir, err := open(filepath.Dir(path))
	if errors.Is(err, fs.ErrPermission) {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	err = dir.Sync()
	if errors.Is(err, syscall.EINVAL) || errors.Is(err, errors.ErrUnsupported) {
		return nil
	}
	return err
}
