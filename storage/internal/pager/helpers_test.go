package pager

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func ok(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func wantError(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("got the error %v, want %v", err, kind)
	}
}

func newPath(t testing.TB) string { return filepath.Join(t.TempDir(), "test.kgdb") }

// state describes the whole contents of a test's file, and is its head. The
// blocks from 1 to count are filled with version, and the head is padded to size.
type state struct{ step, count, version, size uint32 }

func (s state) head() Head {
	data := got(binary.Append(nil, binary.BigEndian, []uint32{s.step, s.count, s.version, s.size}))
	return Head{Format, append(data, make([]byte, s.size)...)}
}

func (s state) block(id uint32) *[BlockSize]byte {
	b := new([BlockSize]byte)
	copy(b[:], slices.Repeat(fmt.Appendf(nil, "%d of %d,", id, s.version), BlockSize/4))
	return b
}

// from returns the change that leads to s.
func (s state) from(old state) Change {
	change := Change{Head: s.head()}
	for id := uint32(1); id <= max(s.count, old.count); id++ {
		switch {
		case id > s.count:
			change.Freed = append(change.Freed, uint64(id))
		case id > old.count:
			change.Added = append(change.Added, Block{uint64(id), s.block(id)})
		case s.version != old.version:
			change.Changed = append(change.Changed, Block{uint64(id), s.block(id)})
		}
	}
	return change
}

// stateAt is a sequence in which blocks come, change and go, and the head is both inline and on a page of its own.
func stateAt(step uint32) state {
	if step == 0 {
		return state{}
	}
	return state{step: step, count: step / 2 * 17 % 31, version: step / 3, size: step % 4 * 1100}
}

func stateOf(f *File) state {
	var fields [4]uint32
	got(binary.Decode(f.Head().Data, binary.BigEndian, &fields))
	return state{fields[0], fields[1], fields[2], fields[3]}
}

func commit(f *File, s state) error { return f.Commit(context.Background(), s.from(stateOf(f))) }

// filler makes the first commit to a file.
func filler(s state) func(*File) error {
	return func(f *File) error { return f.Commit(context.Background(), s.from(state{})) }
}

var (
	writing = Options{Initialize: filler(state{})}
	reading = Options{ReadOnly: true}
)

func openAt(t testing.TB, path string, options Options) *File {
	t.Helper()
	f, err := Open(path, options)
	ok(t, err)
	t.Cleanup(func() { _ = f.Close() })
	return f
}

// readAll reads every block that f's head speaks of, and verifies the pages.
func readAll(f *File) (s state, err error) {
	s = stateOf(f)
	var missing error
	err = f.Read(func(fetch Fetcher) {
		var b [BlockSize]byte
		for id := uint32(1); id <= s.count; id++ {
			if want := s.block(id); !fetch(Ref{uint64(id), Checksum(want[:])}, &b) || b != *want {
				missing = Damaged("block %d", id)
			}
		}
	})
	return s, errors.Join(err, missing, f.Verify(context.Background()))
}

func wantState(t testing.TB, f *File, want state) {
	t.Helper()
	if s, err := readAll(f); s != want || err != nil {
		t.Fatalf("got %+v and %v, want %+v", s, err, want)
	}
}

// wantAlone insists that no temporary file is left beside path.
func wantAlone(t testing.TB, path string) {
	t.Helper()
	if files := got(os.ReadDir(filepath.Dir(path))); len(files) != 1 {
		t.Errorf("found %v", files)
	}
}
