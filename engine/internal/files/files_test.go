package files

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/osfile"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func writing(text string) func(*os.File) error {
	return func(file *os.File) error {
		_, err := file.WriteString(text)
		return err
	}
}

// besideDatabase reaches a directory, in which the file "db" stands for the database.
func besideDatabase(t *testing.T, dir string, mode os.FileMode) Access {
	path := filepath.Join(dir, "db")
	must(t, errors.Join(os.WriteFile(path, []byte("graph"), mode), os.Chmod(path, mode)))
	return Access{Dir: dir, Database: Database{path, func() (os.FileInfo, error) { return os.Stat(path) }}}
}

func read(a Access, name string) (string, error) {
	in, err := a.Open(context.Background(), name)
	if err != nil {
		return "", err
	}
	defer in.Close()
	text, err := io.ReadAll(in)
	return string(text), err
}

func TestConfinement(t *testing.T) {
	outer := t.TempDir()
	inner, secret := filepath.Join(outer, "inner"), filepath.Join(outer, "secret")
	must(t, errors.Join(os.Mkdir(inner, 0o777), os.WriteFile(secret, []byte("kept"), 0o600), os.Symlink(outer, filepath.Join(inner, "link"))))
	for _, access := range []Access{{}, {Dir: inner}} {
		for _, name := range []string{secret, "../secret", "link/secret", filepath.Join(inner, "link", "secret")} {
			_, err := read(access, name)
			if written := access.Write(name, true, writing("lost")); !errors.Is(err, value.ErrDenied) || !errors.Is(written, value.ErrDenied) {
				t.Errorf("%+v reached %s: %v, %v", access, name, err, written)
			}
		}
	}
	if text, err := read(Access{Dir: inner, Anywhere: true}, "../secret"); text != "kept" {
		t.Errorf("got %q, %v", text, err)
	}
	if text, err := read(Access{Dir: outer}, secret); text != "kept" {
		t.Errorf("an absolute name inside the directory gave %q, %v", text, err)
	}
	if _, err := read(Access{Dir: inner}, "missing"); !errors.Is(err, value.ErrNotFound) || strings.Contains(err.Error(), inner) {
		t.Errorf("a missing file gave %v", err)
	}
}

func TestStandardInput(t *testing.T) {
	if text, err := read(Access{Stdin: strings.NewReader("piped")}, "-"); text != "piped" {
		t.Errorf("got %q, %v", text, err)
	}
	if _, err := read(Access{Anywhere: true}, "-"); !errors.Is(err, value.ErrDenied) {
		t.Errorf("got %v", err)
	}
}

func TestWriteIsWholeOrNothing(t *testing.T) {
	dir := t.TempDir()
	access, failed := besideDatabase(t, dir, 0o600), errors.New("failed")
	must(t, os.Link(access.Database.Path, filepath.Join(dir, "alias")))
	must(t, access.Write("a", false, writing("first")))
	overtaken := func(*os.File) error { return access.Write("b", false, writing("quicker")) }
	for _, c := range []struct{ got, want error }{
		{access.Write("a", false, writing("second")), value.ErrExists},
		{access.Write("a", true, func(*os.File) error { return failed }), failed},
		{access.Write("b", false, overtaken), value.ErrExists},
		{access.Write("db", true, writing("lost")), value.ErrDenied},
		{access.Write("alias", true, writing("lost")), value.ErrDenied},
	} {
		if !errors.Is(c.got, c.want) {
			t.Errorf("got %v, want %v", c.got, c.want)
		}
	}
	want := map[string]string{"a": "first", "b": "quicker", "db": "graph", "alias": "graph"}
	entries, _ := os.ReadDir(dir)
	for _, entry := range entries {
		if text, _ := read(access, entry.Name()); text != want[entry.Name()] || text == "" {
			t.Errorf("%s holds %q", entry.Name(), text)
		}
	}
}

func TestOverwritingKeepsAFilePrivate(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	must(t, os.WriteFile(path, nil, 0o600))
	before, _ := os.Stat(path)
	must(t, Access{Anywhere: true}.Write(path, true, writing("new")))
	if after, _ := os.Stat(path); after.Mode() != before.Mode() || after.Size() != 3 {
		t.Errorf("got %v and %d bytes", after.Mode(), after.Size())
	}
}

func TestCopiesOfAPrivateDatabaseArePrivate(t *testing.T) {
	dir := t.TempDir()
	access := besideDatabase(t, dir, 0o600)
	must(t, access.Write("copy", false, writing("secret")))
	database, _ := access.Database.Stat()
	if copied, _ := os.Stat(filepath.Join(dir, "copy")); copied.Mode() != database.Mode() {
		t.Errorf("got %v", copied.Mode())
	}
}

func TestWriteRemovesOnlyAbandonedDrafts(t *testing.T) {
	dir := t.TempDir()
	access := Access{Dir: dir}
	age := func(path string) string {
		must(t, os.Chtimes(path, time.Time{}, time.Now().Add(-time.Hour)))
		return path
	}
	create := func(path string) string {
		must(t, os.WriteFile(path, []byte("half"), 0o600))
		return path
	}
	draftName := func() string { return osfile.TemporaryName(filepath.Join(dir, "any")) }
	recent, usersOwn := create(draftName()), age(create(filepath.Join(dir, ".kgdb-notes.tmp")))
	var abandoned string
	must(t, access.Write("slow", false, func(draft *os.File) error {
		age(draft.Name())
		abandoned = age(create(draftName()))
		return access.Write("quick", false, writing("text"))
	}))
	for path, want := range map[string]bool{recent: true, usersOwn: true, filepath.Join(dir, "slow"): true, abandoned: false} {
		if _, err := os.Stat(path); (err == nil) != want {
			t.Errorf("%s: %v", path, err)
		}
	}
}
