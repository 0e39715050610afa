package pager

import (
	"bytes"
	"encoding/binary"
	"errors"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"go.etcd.io/bbolt"
)

func contents(f *File) []byte {
	data := make([]byte, got(f.Stat()).Size())
	got(f.os.ReadAt(data, 0))
	return data
}

// openAndRead returns the state in a file with those bytes.
func openAndRead(t *testing.T, path string, data []byte, options Options) (state, error) {
	ok(t, os.WriteFile(path, data, 0o600))
	f, err := Open(path, options)
	if err != nil {
		return state{}, err
	}
	defer f.Close()
	return readAll(f)
}

// Whichever header is damaged, and however, the file opens with its last commit.
func TestDamagedHeaderLosesNoCommit(t *testing.T) {
	source, path := openAt(t, "", writing), newPath(t)
	random := rand.New(rand.NewPCG(1, 1))
	for step := uint32(1); step <= 24; step++ {
		before := contents(source)
		ok(t, commit(source, stateAt(step)))
		for id := range 2 {
			at := headerMagic + random.IntN(headerSize-headerMagic)
			for name, damage := range map[string]func(header []byte){
				"a flipped bit": func(header []byte) { header[at] ^= 1 << (step % 8) },
				"zeros":         func(header []byte) { clear(header) },
				"a torn write":  func(header []byte) { copy(header[at:], before[id*pageSize+at:]) },
			} {
				data := contents(source)
				damage(data[id*pageSize:][:pageSize])
				if name == "a torn write" && bytes.Equal(data[id*pageSize:][:headerSize], before[id*pageSize:][:headerSize]) {
					continue // nothing of it was written
				}
				for _, options := range []Options{reading, writing} {
					if s, err := openAndRead(t, path, data, options); s != stateAt(step) || err != nil {
						t.Fatalf("step %d, %s at %d of header %d: got %+v and %v", step, name, at, id, s, err)
					}
				}
				f := openAt(t, path, writing)
				ok(t, commit(f, stateAt(step+1)))
				wantState(t, f, stateAt(step+1))
				ok(t, f.Close())
			}
		}
	}
}

// With a second page gone, the last commit may be beyond recovery, but the one before must not pass for it.
func TestDamagedHeaderAndPageNeverGoBack(t *testing.T) {
	source, path := openAt(t, "", writing), newPath(t)
	refused := 0
	for step := uint32(1); step <= 12; step++ {
		ok(t, commit(source, stateAt(step)))
		whole := contents(source)
		newest := int(source.commit.Load() % 2)
		for id := 2; id < len(whole)/pageSize; id++ {
			data := slices.Clone(whole)
			clear(data[newest*pageSize:][:pageSize])
			clear(data[id*pageSize:][:pageSize])
			s, err := openAndRead(t, path, data, reading)
			if errors.Is(err, ErrCorrupt) {
				refused++
			} else if s != stateAt(step) || err != nil {
				t.Fatalf("step %d without page %d: got %+v and %v", step, id, s, err)
			}
		}
	}
	if refused == 0 {
		t.Error("no damage mattered")
	}
}

func TestCyclesAmongBranchPages(t *testing.T) {
	path := newPath(t)
	ok(t, openAt(t, path, Options{Initialize: filler(state{count: 800})}).Close())
	whole := got(os.ReadFile(path))
	var branches []int
	bolt := got(bbolt.Open(path, 0, nil))
	ok(t, bolt.View(func(tx *bbolt.Tx) error {
		for id := range int(tx.Size() / pageSize) {
			if got(tx.Page(id)).Type == "branch" {
				branches = append(branches, id)
			}
		}
		return nil
	}))
	ok(t, bolt.Close())
	if len(branches) < 3 {
		t.Fatalf("only %d branch pages", len(branches))
	}
	for _, from := range branches {
		for _, to := range branches {
			for _, child := range []int{0, page(whole[from*pageSize:]).count() - 1} {
				data := slices.Clone(whole)
				binary.NativeEndian.PutUint64(data[from*pageSize+pageHeader+child*elementSize+8:], uint64(to))
				if _, err := openAndRead(t, path, data, writing); !bytes.Equal(data, whole) && !errors.Is(err, ErrCorrupt) {
					t.Errorf("page %d may lead to page %d: %v", from, to, err)
				}
			}
		}
	}
}

func FuzzPage(f *testing.F) {
	for p := range slices.Chunk(contents(openAt(f, "", Options{Initialize: filler(stateAt(3))})), pageSize) {
		f.Add(bytes.TrimRight(p, "\x00"))
	}
	f.Fuzz(func(t *testing.T, start []byte) {
		p := make(page, pageSize)
		copy(p, start)
		if name, value := p.bucket(0); name != nil && len(value) < bucketSize {
			t.Error("a short bucket passed")
		}
		if keys := p.keys(nil, 0, math.MaxUint64); !slices.IsSorted(keys) {
			t.Error("unordered keys passed")
		}
	})
}
