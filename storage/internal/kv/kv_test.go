package kv

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"unsafe"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/task"
)

const testSpaces = 3

// fixture is a store in a temporary file, with the sorted maps that it must agree with.
type fixture struct {
	*testing.T
	budget  *memory.Fixed
	current *Snapshot
	want    contents
}

type contents [testSpaces]map[string]string

func (c contents) clone() contents {
	for space := range c {
		c[space] = maps.Clone(c[space])
	}
	return c
}

var testHead = pager.Head{Format: pager.Format, Data: []byte("head")}

func newFixture(t *testing.T, limit int64) *fixture {
	file, err := pager.Open("", pager.Options{Initialize: func(file *pager.File) error {
		return file.Commit(t.Context(), pager.Change{Head: testHead})
	}})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = file.Close() })
	f := &fixture{T: t, budget: &memory.Fixed{Limit: limit}, want: contents{{}, {}, {}}}
	f.current = Open(file, Checkpoint{Roots: make([]pager.Ref, testSpaces)}, f.budget)
	return f
}

func (f *fixture) task() task.Task { return task.New(f.Context(), task.Limits{Threads: 2}) }

func (f *fixture) reader() *Tx {
	tx := new(Tx)
	tx.Begin(f.current)
	return tx
}

func (f *fixture) writer() *Tx {
	tx := f.reader()
	tx.StartWriting()
	return tx
}

func (f *fixture) commit(tx *Tx, flush bool) {
	if flush {
		tx.Flush(f.task())
	}
	next := tx.Commit(f.Context(), testHead)
	tx.End()
	f.current.Release()
	f.current = next
}

// reopen forgets all that is in memory. The last commit must have flushed.
func (f *fixture) reopen() {
	old := f.current
	old.Release()
	f.current = Open(old.File(), old.checkpoint, f.budget)
}

// fill commits some entries of about 100 bytes to keyspace 0.
func (f *fixture) fill(count int, value byte) {
	tx := f.writer()
	for i := range count {
		key := fmt.Sprintf("%08d", i)
		f.want[0][key] = strings.Repeat(string(value), 90)
		tx.Tree(0).Put([]byte(key), []byte(f.want[0][key]))
	}
	f.commit(tx, true)
}

// compare reads tx in every way that there is.
func (f *fixture) compare(tx *Tx, want contents) {
	f.Helper()
	for space, entries := range want {
		tree := tx.Tree(Keyspace(space))
		keys := slices.Sorted(maps.Keys(entries))
		if len(keys) > 0 { // first, while some leaves are not cached
			start, end := len(keys)/5, len(keys)*4/5
			var swept []string
			tree.Sweep([]byte(keys[start]+"\x00"), []byte(keys[end]), func(key, _ []byte) { swept = append(swept, string(key)) })
			if _, isNext := entries[keys[start]+"\x00"]; isNext {
				start = min(start+1, end)
			}
			if !slices.Equal(swept, keys[start:end]) {
				f.Fatalf("Sweep gives %d keys, want %d", len(swept), end-start)
			}
		}
		var scanned, verified, backward []string
		for key, value := range tree.Entries(nil) {
			if scanned = append(scanned, string(key)); entries[string(key)] != string(value) {
				f.Fatalf("a scan gives %q another value", key)
			}
		}
		tree.Verify(f.task(), func(key, value []byte) {
			if verified = append(verified, string(key)); entries[string(key)] != string(value) {
				f.Fatalf("Verify gives %q another value", key)
			}
		})
		for c := tree.Seek(bytes.Repeat([]byte{0xFF}, 255)); c.Previous(); {
			backward = append(backward, string(c.Key()))
		}
		slices.Reverse(backward)
		if !slices.Equal(scanned, keys) || !slices.Equal(verified, keys) || !slices.Equal(backward, keys) {
			f.Fatalf("keyspace %d has %d, %d and %d keys, want %d", space, len(scanned), len(verified), len(backward), len(keys))
		}
		for i := 0; i < len(keys); i += 7 {
			f.compareAround(tree, keys, entries, keys[i])
			f.compareAround(tree, keys, entries, keys[i]+"\x00")
			f.compareAround(tree, keys, entries, keys[i][:len(keys[i])/2])
		}
	}
}

func (f *fixture) compareAround(tree Tree, keys []string, entries map[string]string, key string) {
	at, stored := slices.BinarySearch(keys, key)
	if value, found := tree.Get([]byte(key)); found != stored || string(value) != entries[key] {
		f.Fatalf("Get(%q) is wrong", key)
	}
	if c := tree.Seek([]byte(key)); c.Valid() != (at < len(keys)) || c.Valid() && string(c.Key()) != keys[at] {
		f.Fatalf("Seek(%q) is wrong", key)
	}
	if !stored {
		at = max(0, at-1)
	}
	if c := tree.Floor([]byte(key)); !c.Valid() || string(c.Key()) != keys[at] {
		f.Fatalf("Floor(%q) is wrong", key)
	}
}

// edit makes random changes to one keyspace and its map.
func edit(t *testing.T, random *rand.Rand, tree Tree, entries map[string]string) {
	style := random.IntN(4)
	next := random.IntN(3000)
	deleting := random.IntN(3) == 0
	for range 1 + random.IntN(1<<random.IntN(11)) {
		next++
		key := [...]string{
			fmt.Sprintf("%04d", next),
			fmt.Sprintf("%04d", random.IntN(3000)),
			strings.Repeat("shared prefix ", 1+next%17) + fmt.Sprint(random.IntN(40)), // for deep trees
			strings.Repeat("\x00", random.IntN(12)),
		}[style]
		old, stored := entries[key]
		switch {
		case deleting:
			if tree.Delete([]byte(key)) != stored {
				t.Errorf("Delete(%q) misreported its effect", key)
			}
			delete(entries, key)
		case stored && len(old) < 500 && random.IntN(2) == 0:
			from := random.IntN(len(old) + 1)
			to := from + random.IntN(len(old)-from+1)
			with := strings.Repeat("s", random.IntN(200))
			c := tree.Seek([]byte(key))
			c.Splice(from, to, []byte(with))
			entries[key] = old[:from] + with + old[to:]
		default:
			size := min(random.IntN(1<<random.IntN(12)), MaxEntry-len(key))
			entries[key] = strings.Repeat(string(rune('a'+random.IntN(26))), size)
			tree.Put([]byte(key), []byte(entries[key]))
		}
	}
}

// TestAgainstSortedMaps keeps several old snapshots open, under a cache too small
// to hide a mistake in the undo log.
func TestAgainstSortedMaps(t *testing.T) {
	type reader struct {
		tx   *Tx
		want contents
	}
	for seed, limit := range []int64{0, 1 << 20, 1 << 30} {
		f := newFixture(t, limit)
		random := rand.New(rand.NewPCG(uint64(seed), 2))
		var readers []reader
		for range 90 {
			tx, next := f.writer(), f.want.clone()
			if random.IntN(4) == 0 {
				sideRandom := rand.New(rand.NewPCG(random.Uint64(), 3))
				tx.WriteBeside(f.task(), []Keyspace{1},
					func(side *Tx) { edit(t, sideRandom, side.Tree(1), next[1]) },
					func() { edit(t, random, tx.Tree(0), next[0]) })
			}
			for range 1 + random.IntN(3) {
				space := random.IntN(2) // the third is never written
				edit(t, random, tx.Tree(Keyspace(space)), next[space])
			}
			if random.IntN(10) == 0 {
				f.compare(tx, next)
			}
			if random.IntN(6) == 0 {
				tx.End()
				continue
			}
			flush := random.IntN(2) == 0
			f.commit(tx, flush)
			f.want = next
			switch event := random.IntN(8); {
			case event < 2:
				readers = append(readers, reader{f.reader(), f.want})
			case event < 5 && len(readers) > 0:
				at := random.IntN(len(readers))
				f.current.Shed()
				f.compare(readers[at].tx, readers[at].want)
				readers[at].tx.End()
				readers = slices.Delete(readers, at, at+1)
			case flush && len(readers) == 0:
				f.reopen()
			}
		}
		for _, r := range append(readers, reader{f.reader(), f.want}) {
			f.compare(r.tx, r.want)
			r.tx.End()
		}
		if f.current.checkpoint.Roots[2] != (pager.Ref{}) {
			t.Error("an unused keyspace has a block")
		}
		if f.current.Release(); f.budget.Used() != 0 {
			t.Errorf("%d bytes are still charged", f.budget.Used())
		}
	}
}

func TestLongValues(t *testing.T) {
	f := newFixture(t, 1<<30)
	tx := f.writer()
	defer tx.End()
	tree, key := tx.Tree(0), []byte("key")
	piece := PieceSize(key)
	data := make([]byte, 3*piece+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{3 * piece, 0, piece, 1, 3*piece + 1, piece - 1, 2 * piece} {
		tree.ReplaceLong(key, data[:size])
		if value, found := tree.GetLong(key); !found || !bytes.Equal(value, data[:size]) {
			t.Errorf("%d bytes read back as %d", size, len(value))
		}
		for _, offset := range []int{0, 1, piece - 1, piece, 3 * piece} {
			for _, length := range []int{0, 2, piece, 4 * piece} {
				if part := tree.GetPart(key, offset, length); !bytes.Equal(part, data[min(offset, size):min(offset+length, size)]) {
					t.Errorf("%d bytes at %d of %d differ", length, offset, size)
				}
			}
		}
	}
	if !tree.DeleteLong(key) || tree.DeleteLong(key) {
		t.Error("DeleteLong misreported its effect")
	}
	f.compare(tx, f.want)
}

func TestDeletesLeaveNoSparseLeaves(t *testing.T) {
	f := newFixture(t, 1<<30)
	f.fill(9000, 'a')
	tx := f.writer()
	for i := range 9000 {
		if key := fmt.Sprintf("%08d", i); i%9 != 0 { // one entry of each leaf stays
			tx.Tree(0).Delete([]byte(key))
			delete(f.want[0], key)
		}
	}
	if dropped := tx.changes.dropped; dropped < 650 {
		t.Errorf("only %d of 1,000 leaves were merged", dropped)
	}
	f.commit(tx, true)
	f.reopen()
	f.compare(f.reader(), f.want)
}

func TestOldSnapshotsAreChargedForWhatTheyKeep(t *testing.T) {
	const leaves = 1000
	f := newFixture(t, 1<<30)
	f.fill(9*leaves, 'a')
	old, oldWant := f.reader(), f.want.clone()
	for _, value := range []byte("bcd") {
		f.fill(9*leaves, value)
		f.current.Shed()
		// However often a block is overwritten, the reader keeps one version.
		if used := f.budget.Used(); used < leaves*blockSize || used > leaves*blockSize*5/4 {
			t.Errorf("%d bytes are charged for %d blocks", used, leaves)
		}
	}
	f.compare(old, oldWant)
	old.End()
	if f.current.Shed(); f.budget.Used() != 0 {
		t.Errorf("%d bytes are charged after the reader has ended", f.budget.Used())
	}
}

func TestTheCacheKeepsToItsShare(t *testing.T) {
	const limit = 1 << 20
	f := newFixture(t, limit)
	f.fill(30_000, 'a')
	for _, tx := range []*Tx{f.reader(), f.writer()} {
		for i := range 30_000 {
			tx.Tree(0).Get(fmt.Appendf(nil, "%08d", i*7919%30_000))
			if i%100 != 0 {
				continue
			}
			if held := cachedBytes(tx.roots[0].node.Load()); held > limit/cacheParts || f.budget.Used() > limit/cacheParts {
				t.Fatalf("the trees hold %d bytes, and %d are charged", held, f.budget.Used())
			}
		}
		tx.End()
	}
}

func cachedBytes(n *node) (bytes int64) {
	if n == nil {
		return 0
	}
	for i := 0; i < n.count() && n.children != nil; i++ {
		bytes += cachedBytes(n.children.nodes[i].Load())
	}
	return bytes + n.bytes()
}

func TestNodesAreChargedWhatTheyTake(t *testing.T) {
	const allocatorHeader = 8
	if size := unsafe.Sizeof(node{}) + allocatorHeader; size > nodeBytes {
		t.Errorf("a node takes %d bytes", size)
	}
	if size := unsafe.Sizeof(branch{}) + allocatorHeader; size > nodeBytes+childrenBytes {
		t.Errorf("a branch's children take %d bytes", size)
	}
}

// Every commit gives all keys one value, so each reader must find only one.
func TestReadersBesideAWriter(t *testing.T) {
	f := newFixture(t, 0)
	f.fill(900, 'a')
	var readers sync.WaitGroup
	for round := range byte(25) {
		tx := f.reader()
		readers.Go(func() {
			defer tx.End()
			for range 4 {
				count := 0
				for _, value := range tx.Tree(0).Entries(nil) {
					if value[0] == 'a'+round {
						count++
					}
				}
				if count != 900 {
					t.Errorf("snapshot %d has %d of its values", round, count)
				}
			}
		})
		f.fill(900, 'b'+round)
	}
	readers.Wait()
}

func TestAnEndedTransactionHalts(t *testing.T) {
	tx := newFixture(t, 0).reader()
	tx.End()
	tx.End()
	err := halt.Guard(func() error {
		tx.Tree(0).Get(nil)
		return nil
	})
	if !errors.Is(err, pager.ErrClosed) {
		t.Errorf("got %v", err)
	}
}
