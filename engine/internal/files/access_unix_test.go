//go:build unix

package files

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"
)

func TestCopyIsSharedOnlyWithTheDatabasesGroup(t *testing.T) {
	defer syscall.Umask(syscall.Umask(0o022))
	dir := t.TempDir()
	access := besideDatabase(t, dir, 0o640)
	wantMode := func(name string, want os.FileMode) {
		must(t, access.Write(name, false, writing("secret")))
		if info, _ := os.Stat(filepath.Join(dir, name)); info.Mode() != want {
			t.Errorf("%s: got %v, want %v", name, info.Mode(), want)
		}
	}
	wantMode("same group", 0o640)
	if err := os.Chown(access.Database.Path, -1, 5678); err != nil {
		t.Skip(err)
	}
	wantMode("another group", 0o600)
}

func TestOverwritingKeepsOwnerAndGroup(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, os.Chmod(path, 0o660))
	if err := os.Chown(path, 1234, 5678); err != nil {
		t.Skip(err)
	}
	must(t, Access{Anywhere: true}.Write(path, true, writing("new")))
	info, _ := os.Stat(path)
	if stat := info.Sys().(*syscall.Stat_t); stat.Uid != 1234 || stat.Gid != 5678 || info.Mode() != 0o660 {
		t.Errorf("got %d:%d and %v", stat.Uid, stat.Gid, info.Mode())
	}
}
