package pager

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"testing"

	"go.etcd.io/bbolt"

	"github.com/kgdb/kgdb/internal/osfile"
)

func TestCommitsSurviveReopening(t *testing.T) {
	path := newPath(t)
	for step := range uint32(40) {
		f := openAt(t, path, writing)
		wantState(t, f, stateAt(step))
		ok(t, commit(f, stateAt(step+1)))
		wantState(t, f, stateAt(step+1))
		ok(t, f.Close())
		wantError(t, f.Ping(), ErrClosed)
	}
	wantAlone(t, path)
}

func TestLargestHead(t *testing.T) {
	f := openAt(t, "", writing)
	largest := state{size: MaxHead - 16}
	ok(t, commit(f, largest))
	if commit(f, state{size: largest.size + 1}) == nil {
		t.Error("a head that is too large was accepted")
	}
	wantState(t, f, largest)
}

func editWithBolt(t *testing.T, path string, edit func(*bbolt.Tx) error) {
	db := got(bbolt.Open(path, 0o600, &bbolt.Options{PageSize: pageSize}))
	ok(t, errors.Join(db.Update(edit), db.Close()))
}

func TestRefusedFilesAreLeftUntouched(t *testing.T) {
	write := func(data []byte) func(string) {
		return func(path string) { ok(t, os.WriteFile(path, data, 0o600)) }
	}
	for name, test := range map[string]struct {
		make func(path string)
		want error
	}{
		"short text": {write([]byte("a\tb\tc\n")), ErrNotDatabase},
		"long text":  {write(bytes.Repeat([]byte("a\tb\tc\n"), 9000)), ErrNotDatabase},
		"another program's bbolt file": {func(path string) {
			editWithBolt(t, path, func(tx *bbolt.Tx) error { return got(tx.CreateBucket([]byte("users"))).Put([]byte("a"), nil) })
		}, ErrNotDatabase},
		"a newer format": {func(path string) {
			ok(t, openAt(t, path, writing).Close())
			editWithBolt(t, path, func(tx *bbolt.Tx) error {
				return errors.Join(tx.DeleteBucket([]byte(blockBucket)), tx.Bucket([]byte(headBucket)).SetSequence(formatMark(Format+1)))
			})
		}, ErrNewerFormat},
	} {
		path := newPath(t)
		test.make(path)
		before := got(os.ReadFile(path))
		for _, options := range []Options{writing, reading} {
			if _, err := Open(path, options); !errors.Is(err, test.want) {
				t.Errorf("%s: got %v, want %v", name, err, test.want)
			}
		}
		if !bytes.Equal(before, got(os.ReadFile(path))) {
			t.Errorf("%s was changed", name)
		}
	}
}

// endsAfterCommit is cancelled once a file has had one more bbolt commit.
type endsAfterCommit struct {
	context.Context
	file *File
	last int64
}

func (c endsAfterCommit) Err() error {
	if c.file.commit.Load() > c.last {
		return context.Canceled
	}
	return nil
}

func TestCommitStoppedBetweenStagesLeavesNoTrace(t *testing.T) {
	path := newPath(t)
	f := openAt(t, path, writing)
	small := state{count: 3}
	ok(t, commit(f, small))
	large := state{count: StageBlocks + 100, version: 1}
	wantError(t, f.Commit(endsAfterCommit{t.Context(), f, f.commit.Load()}, large.from(small)), context.Canceled)
	wantState(t, f, small)
	ok(t, f.Close())

	f = openAt(t, path, writing)
	wantState(t, f, small)
	if size := got(f.Stat()).Size(); size < StageBlocks*BlockSize {
		t.Errorf("no stage was written: the file has %d bytes", size)
	}
	for _, s := range []state{{count: 9, version: 2}, {count: large.count, version: 3}} {
		ok(t, commit(f, s))
		wantState(t, f, s)
	}
}

func TestFileThatLostItsNameTakesNoCommit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("an open file keeps its name")
	}
	for name, move := range map[string]func(path, other string) error{
		"removed":  func(path, _ string) error { return os.Remove(path) },
		"renamed":  func(path, _ string) error { return os.Rename(path, path+".old") },
		"replaced": func(path, other string) error { return os.Rename(other, path) },
	} {
		t.Run(name, func(t *testing.T) {
			path, other := newPath(t), newPath(t)
			ok(t, openAt(t, other, Options{Initialize: filler(stateAt(7))}).Close())
			f := openAt(t, path, Options{Initialize: filler(stateAt(3))})
			ok(t, move(path, other))
			wantError(t, commit(f, stateAt(4)), ErrMoved)
			wantError(t, f.Ping(), ErrMoved)
			_, err := f.Replace(filler(stateAt(3)))
			wantError(t, err, ErrMoved)
			wantState(t, f, stateAt(3))
			switch name {
			case "replaced":
				wantState(t, openAt(t, path, reading), stateAt(7))
			case "renamed":
				ok(t, errors.Join(os.Rename(path+".old", path), f.Ping(), commit(f, stateAt(4))))
			}
		})
	}
}

// The other file has had as many commits, so that only its head tells it apart.
func TestFileOverwrittenInPlaceTakesNoCommit(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("a mapped file cannot be overwritten")
	}
	path, other := newPath(t), newPath(t)
	ok(t, openAt(t, other, Options{Initialize: filler(stateAt(7))}).Close())
	f := openAt(t, path, Options{Initialize: filler(stateAt(3))})
	ok(t, os.WriteFile(path, got(os.ReadFile(other)), 0))
	wantError(t, commit(f, stateAt(4)), errChanged)
	wantError(t, f.Ping(), errChanged)
	ok(t, f.Close())
	wantState(t, openAt(t, path, reading), stateAt(7))
}

func TestReplace(t *testing.T) {
	path := newPath(t)
	old := openAt(t, path, Options{Initialize: filler(stateAt(3))})
	failed := errors.New("failed")
	_, err := old.Replace(func(*File) error { return failed })
	wantError(t, err, failed)
	wantAlone(t, path)

	next := got(old.Replace(filler(stateAt(5))))
	_, err = Open(path, reading)
	wantError(t, err, ErrLocked)
	if runtime.GOOS != "windows" {
		wantState(t, old, stateAt(3))
	}
	ok(t, errors.Join(old.Close(), next.Ping(), commit(next, stateAt(6)), next.Close()))
	wantState(t, openAt(t, path, reading), stateAt(6))
	wantAlone(t, path)
}

// Something happens while the new file is being filled that forbids the rename.
func TestReplaceThatFailsAtTheEndLeavesTheFileInUse(t *testing.T) {
	path := newPath(t)
	f := openAt(t, path, Options{Initialize: filler(stateAt(3))})
	var undo func() error
	_, err := f.Replace(func(next *File) error {
		if runtime.GOOS == "windows" {
			undo = got(os.Open(path)).Close // as a virus scanner would
		} else {
			ok(t, errors.Join(os.Rename(path, path+".old"), os.WriteFile(path, []byte("another"), 0o600)))
			undo = func() error {
				if text := string(got(os.ReadFile(path))); text != "another" {
					t.Error("the other file was overwritten")
				}
				return os.Rename(path+".old", path)
			}
		}
		return filler(stateAt(5))(next)
	})
	if err == nil {
		t.Fatal("Replace succeeded")
	}
	ok(t, undo())
	_, err = Open(path, reading)
	wantError(t, err, ErrLocked)
	ok(t, errors.Join(f.Ping(), commit(f, stateAt(4))))
	wantState(t, f, stateAt(4))
	wantAlone(t, path)
}

func TestReplaceSplitsNoHardLink(t *testing.T) {
	path := newPath(t)
	f := openAt(t, path, writing)
	ok(t, os.Link(path, path+".alias"))
	if _, err := f.Replace(filler(stateAt(1))); err == nil || !os.SameFile(got(os.Stat(path)), got(os.Stat(path+".alias"))) {
		t.Fatalf("the names were split, with the error %v", err)
	}
	ok(t, f.Close())

	ok(t, os.Rename(path+".alias", osfile.TemporaryName(path))) // as a kill during creation leaves it
	f = openAt(t, path, writing)
	next, err := f.Replace(filler(stateAt(1)))
	if err != nil && runtime.GOOS == "windows" {
		t.Skip("an open file keeps all its names")
	}
	ok(t, errors.Join(err, next.Close()))
	wantAlone(t, path)
}

func TestWorkingDirectoryMayChange(t *testing.T) {
	dir := t.TempDir()
	t.Chdir(dir)
	f := openAt(t, "test.kgdb", writing)
	t.Chdir(t.TempDir())
	next := got(f.Replace(filler(stateAt(1))))
	ok(t, errors.Join(commit(next, stateAt(2)), next.Close()))
	wantState(t, openAt(t, filepath.Join(dir, "test.kgdb"), reading), stateAt(2))
}
