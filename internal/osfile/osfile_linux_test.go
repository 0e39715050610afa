package osfile

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
)

func TestSyncNameReportsOnlyTrueFailures(t *testing.T) {
	closed := func(path string) (*os.File, error) {
		dir, err := os.Open(path)
		return dir, errors.Join(err, dir.Close())
	}
	unlistable := func(string) (*os.File, error) { return nil, fs.ErrPermission }
	path := filepath.Join(t.TempDir(), "file")
	for name, c := range map[string]struct{ got, want error }{
		"a usual directory":           {SyncName(os.Open, path), nil},
		"a file system with no sync":  {SyncName(os.Open, "/proc/self/status"), nil},
		"a directory that is private": {SyncName(unlistable, path), nil},
		"a sync that fails":           {SyncName(closed, path), fs.ErrClosed},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("%s: got %v, want %v", name, c.got, c.want)
		}
	}
}

func TestAnchorKeepsItsMeaning(t *testing.T) {
	dir := t.TempDir()
	inner := filepath.Join(dir, "outer", "inner")
	err := errors.Join(os.MkdirAll(inner, 0o700), os.Symlink(inner, filepath.Join(dir, "link")),
		os.WriteFile(filepath.Join(dir, "outer", "file"), nil, 0o600))
	if err != nil {
		t.Fatal(err)
	}
	t.Chdir(filepath.Join(dir, "link"))
	anchored := Anchor("../file")
	t.Chdir("/")
	if _, err := os.Stat(anchored); err != nil {
		t.Error(err)
	}
}

func TestANamelessFileIsPrivateAndLeavesNothing(t *testing.T) {
	dir := t.TempDir()
	f, err := CreateNameless(dir)
	if err != nil {
		t.Fatal(err)
	}
	defer f.Close()
	info, statErr := f.Stat()
	entries, listErr := os.ReadDir(dir)
	if err := errors.Join(statErr, listErr); err != nil {
		t.Fatal(err)
	}
	if info.Mode().Perm()&0o077 != 0 || len(entries) > 0 {
		t.Errorf("it has the mode %v, and the directory has %v", info.Mode(), entries)
	}
}
