package storage

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// randomBatch has the same rows for a seed, in parts that are filled at the same time.
func randomBatch(t *testing.T, tx *Tx, seed uint64, rows int, options BatchOptions) (*Batch, error) {
	const parts = 12
	batch := tx.NewBatch(options)
	t.Cleanup(batch.Close)
	return batch, parallel.For(t.Context(), options.Threads, parts, func(_ context.Context, _, order int) (err error) {
		defer halt.Catch(&err)
		w := workload{rand.New(rand.NewPCG(seed, uint64(order))), t, rows / 2}
		part := batch.Part(order)
		for range rows / parts {
			f, weight := w.fact()
			if w.IntN(4) == 0 { // so that repeats lie in different runs
				f = fact{fmt.Sprint("often", w.IntN(9)), w.relation(), fmt.Sprint("often", w.IntN(9))}
			}
			must(part.Add([]byte(f.source), []byte(f.relation), []byte(f.target), weight))
			for w.IntN(4) == 0 {
				name, value := w.property()
				must(part.AddProperty(name, []byte(value)))
			}
		}
		return part.Close()
	})
}

// dump describes a graph with its ids.
func dump(t *testing.T, tx *Tx) []string {
	ok(t, tx.Check(t.Context(), Limits{Threads: 2}))
	lines := []string{fmt.Sprint(tx.Types())}
	for node := range tx.Nodes() {
		lines = append(lines, fmt.Sprint(node.ID, node.Type, string(node.Name)))
	}
	for r := range tx.Relations() {
		lines = append(lines, string(r.encode()))
		for e := range tx.Edges(r.ID) {
			lines = append(lines, fmt.Sprint(e, tx.Properties(e.Source, e.Relation, e.Target)))
		}
	}
	return lines
}

func dumpDB(t *testing.T, db *DB) (lines []string) {
	ok(t, transact(t, db, false, func(tx *Tx) { lines = dump(t, tx) }))
	return lines
}

// Loads go into an empty graph, a stored one, and one that their own transaction has changed.
func TestLoadDoesNotDependOnMemory(t *testing.T) {
	history := func(t *testing.T, limits Limits) (seen []string) {
		path := newPath(t)
		db := openAt(t, path, Options{})
		load := func(tx *Tx, seed uint64) {
			batch := got(randomBatch(t, tx, seed, 6000, BatchOptions{KeepHighest: seed == 3, Limits: limits}))
			seen = append(seen, fmt.Sprint(got(tx.Load(t.Context(), batch))))
		}
		ok(t, transact(t, db, true, func(tx *Tx) {
			must(tx.Declare(t.Context(), got(tx.InternRelation("s")), Declaration{Symmetric: true}, limits))
			load(tx, 1)
		}))
		ok(t, transact(t, db, true, func(tx *Tx) {
			tx.Put(tx.edgeOf(fact{"before", "r", "often1"}, 2))
			load(tx, 2)
			tx.Put(tx.edgeOf(fact{"between", "t", "often2"}, 1))
			load(tx, 3)
			must(tx.DropRelation(t.Context(), tx.RelationNamed("t").ID, limits))
			fork := tx.Fork()
			defer fork.Rollback()
			seen = append(seen, dump(t, fork)...)
		}))
		ok(t, db.Close())
		return append(seen, dumpDB(t, openAt(t, path, Options{}))...)
	}
	want := history(t, Limits{Threads: 1})
	for _, limits := range []Limits{{Threads: 3, Memory: 8 << 10}, {Threads: 1, Memory: 200 << 10}, {Threads: 2, Memory: 2 << 20}} {
		t.Run(fmt.Sprint(limits.Memory), func(t *testing.T) {
			if !slices.Equal(history(t, limits), want) {
				t.Error("the graph differs from the one that was loaded in memory")
			}
		})
	}
}

func loadSpilling(t *testing.T, db *DB, seed uint64) error {
	return transact(t, db, true, func(tx *Tx) {
		options := BatchOptions{Limits: Limits{Threads: 2, Memory: 64 << 10}}
		got(tx.Load(t.Context(), got(randomBatch(t, tx, seed, 3000, options))))
	})
}

func TestReadersKeepTheBlocksThatASpilledLoadSupersedes(t *testing.T) {
	db := openAt(t, "", Options{})
	ok(t, loadSpilling(t, db, 1))
	want := dumpDB(t, db)
	var oldRoot func() (stored bool)
	ok(t, transact(t, db, true, func(tx *Tx) {
		file, ref := tx.session.file(), tx.session.kv.Checkpoint().Roots[rowSpace]
		oldRoot = func() (stored bool) {
			ok(t, file.Read(func(fetch pager.Fetcher) { stored = fetch(ref, new([pager.BlockSize]byte)) }))
			return stored
		}
	}))
	reader := got(db.Begin(t.Context(), false))
	ok(t, loadSpilling(t, db, 2))
	ok(t, insert(t, db, newModel(), fact{"a", "r", "b"}))
	db.Shed()
	if !oldRoot() || !slices.Equal(dump(t, reader), want) {
		t.Error("the reader's snapshot has changed")
	}
	reader.Rollback()
	ok(t, insert(t, db, newModel(), fact{"b", "r", "c"}))
	if oldRoot() {
		t.Error("a superseded block outlives its last reader")
	}
	dumpDB(t, db)
}

func TestSpilledLoadThatIsRolledBackLeavesNothing(t *testing.T) {
	path := newPath(t)
	db := openAt(t, path, Options{})
	before := got(os.ReadFile(path))
	tx := got(db.Begin(t.Context(), true))
	got(tx.Load(t.Context(), got(randomBatch(t, tx, 1, 3000, BatchOptions{Limits: Limits{Threads: 2, Memory: 64 << 10}}))))
	tx.Rollback()
	if files := got(os.ReadDir(filepath.Dir(path))); len(files) != 1 || !slices.Equal(got(os.ReadFile(path)), before) {
		t.Errorf("the directory has %v, or the database has changed", files)
	}
	descriptors, _ := filepath.Glob("/proc/self/fd/*")
	for _, descriptor := range descriptors {
		if target, _ := os.Readlink(descriptor); strings.HasPrefix(target, filepath.Dir(path)) && target != path {
			t.Errorf("%s is still open", target)
		}
	}
}

// samplingContext calls sample whenever long work looks whether it is to stop.
type samplingContext struct {
	context.Context
	sample func()
}

func (c samplingContext) Err() error {
	c.sample()
	return nil
}

// The second load changes nearly every block of the first.
func TestTheHeapOfALoadKeepsToItsMemory(t *testing.T) {
	if testing.Short() {
		t.Skip("loads 300,000 edges")
	}
	const rows, nodes, workingMemory, slack = 150_000, 40_000, 1 << 20, 2 << 20
	db := openAt(t, "", Options{Memory: &memory.Fixed{Limit: 64 << 20}})
	for round := range 2 {
		db.Shed()
		var mu sync.Mutex
		var polls int
		var peak, reserved int64
		before := liveHeap()
		ctx := samplingContext{t.Context(), func() {
			mu.Lock()
			defer mu.Unlock()
			if polls++; polls%2000 == 1 {
				peak = max(peak, liveHeap()-before)
			}
		}}
		tx := got(db.Begin(t.Context(), true))
		batch := tx.NewBatch(BatchOptions{Limits: Limits{Threads: 1, Memory: workingMemory, Reserve: func(bytes int64) error {
			reserved += bytes
			return nil
		}}})
		part, random := batch.Part(0), rand.New(rand.NewPCG(uint64(round), 1))
		node := func() []byte { return fmt.Appendf(nil, "n:%060d", random.IntN(nodes)) }
		for range rows {
			ok(t, part.Add(node(), []byte("r"), node(), 1+random.Float64()))
			ok(t, part.AddProperty("p", node()))
		}
		ok(t, part.Close())
		got(tx.Load(ctx, batch))
		ok(t, tx.Commit(ctx))
		t.Logf("%d bytes were live and %d reserved", peak, reserved)
		if peak > reserved+slack || reserved > 4*workingMemory {
			t.Errorf("load %d took too much memory", round)
		}
	}
}
