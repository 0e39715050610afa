package storage

import (
	"context"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

func TestSplit(t *testing.T) {
	for text, want := range map[string]string{
		"protein:YAL001C": "protein", "paper:pmid:12": "paper", "é_1:x": "é_1", "a:/b": "a",
		"plain": "", "http://host": "", "Note: text": "", "a:": "", ":a": "", "12:30": "", "a b:c:d": "",
	} {
		if typ, name := Split(text); typ != want || name != strings.TrimPrefix(text, strings.Repeat(want+":", min(1, len(want)))) {
			t.Errorf("Split(%q) = %q, %q", text, typ, name)
		}
	}
}

func TestVersionFollowsTheGraphAlone(t *testing.T) {
	db := openAt(t, "", Options{})
	version := func() uint64 { return db.current.version }
	put := func(tx *Tx) { tx.Put(tx.edgeOf(fact{"a", "r", "b"}, 1)) }
	for i, step := range []struct {
		write         func(*Tx)
		writes, dirty bool
	}{
		{put, true, true},
		{put, false, false},
		{func(tx *Tx) { got(tx.Load(t.Context(), batchOf(tx, fact{"a", "r", "b"}))) }, false, false},
		{func(tx *Tx) { must(tx.PutBlob("m", nil)) }, true, false},
		{func(tx *Tx) { tx.Delete(1, 0, 0) }, false, false},
		{func(tx *Tx) { tx.Delete(0, 0, 1) }, true, true},
	} {
		before := version()
		ok(t, transact(t, db, true, func(tx *Tx) {
			if step.write(tx); tx.Dirty() != step.dirty || (tx.Writes() > 0) != step.writes {
				t.Errorf("step %d: dirty %v after %d writes", i, tx.Dirty(), tx.Writes())
			}
		}))
		if (version() != before) != step.dirty {
			t.Errorf("step %d: the version went from %d to %d", i, before, version())
		}
	}
}

func batchOf(tx *Tx, facts ...fact) *Batch {
	batch := tx.NewBatch(BatchOptions{Limits: Limits{Threads: 2}})
	part := batch.Part(0)
	for _, f := range facts {
		must(part.Add([]byte(f.source), []byte(f.relation), []byte(f.target), 1))
	}
	must(part.Close())
	return batch
}

func emptyPart(t *testing.T) (part *Part) {
	ok(t, transact(t, openAt(t, "", Options{}), false, func(tx *Tx) { part = tx.NewBatch(BatchOptions{}).Part(0) }))
	return part
}

func loaded(t *testing.T, path string, facts []fact) *DB {
	db := openAt(t, path, Options{})
	ok(t, transact(t, db, true, func(tx *Tx) { got(tx.Load(t.Context(), batchOf(tx, facts...))) }))
	return db
}

// manyFacts is enough for the parallel and radix paths, with a hub and a long common prefix.
func manyFacts() (facts []fact) {
	for i := range 140_000 {
		facts = append(facts, fact{fmt.Sprint("t", i%3, ":http-example-", i*i%9973), fmt.Sprint("r", i%2*(i%11)), fmt.Sprint(i % 2 * (i % 4001))})
	}
	return facts
}

func TestLoadOrderDoesNotMatter(t *testing.T) {
	if testing.Short() {
		t.Skip("loads 140,000 edges twice")
	}
	facts := manyFacts()
	first := loaded(t, "", facts)
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(facts), func(i, j int) { facts[i], facts[j] = facts[j], facts[i] })
	if second := loaded(t, "", facts); !slices.Equal(first.current.store.File().Head().Data, second.current.store.File().Head().Data) {
		t.Error("the checksums of the two databases differ")
	}
	ok(t, transact(t, first, false, func(tx *Tx) {
		must(tx.Check(t.Context(), Limits{Threads: 2}))
		for i, node := range slices.Collect(tx.NodesByName("")) {
			if node.ID != NodeID(i) {
				t.Fatalf("node %d by name has the id %d", i, node.ID)
			}
		}
		hub, _ := tx.Node("0")
		all := got(tx.Adjacency(t.Context(), 0, Backward, Limits{Threads: 2})).Of(hub)
		if some := tx.AppendNeighbours(nil, hub, 0, Backward, all[5000], 70); !slices.Equal(some, all[5000:5070]) {
			t.Errorf("the middle of the hub reads as %v", some)
		}
		all = got(tx.Adjacency(t.Context(), 0, Forward, Limits{Threads: 2})).Nodes
		if some := tx.AppendSources(nil, 0, all[100], math.MaxInt); !slices.Equal(some, all[100:]) {
			t.Errorf("%d sources, want %d", len(some), len(all)-100)
		}
	}))
}

func TestLongScanDoesNotFillTheCache(t *testing.T) {
	if testing.Short() {
		t.Skip("reads several megabytes")
	}
	path, data := newPath(t), []byte(strings.Repeat("0123456789", 400_000))
	db := openAt(t, path, Options{})
	ok(t, transact(t, db, true, func(tx *Tx) { must(tx.PutBlob("m", data)) }))
	ok(t, db.Close())
	budget := &memory.Fixed{Limit: 1 << 30}
	ok(t, transact(t, openAt(t, path, Options{Memory: budget}), false, func(tx *Tx) {
		if read, _ := tx.Blob("m"); !slices.Equal(read, data) || budget.Used() > int64(len(data)/2) {
			t.Errorf("read %d bytes and cached %d", len(read), budget.Used())
		}
	}))
}

func TestLoadStopsWhenToldTo(t *testing.T) {
	db := openAt(t, "", Options{})
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	wantError(t, transact(t, db, true, func(tx *Tx) { got(tx.Load(cancelled, batchOf(tx, fact{"a", "r", "b"}))) }), context.Canceled)
	for allowed := 0; ; allowed++ { // each request for memory is refused in turn
		left := allowed
		limits := Limits{Threads: 1, Reserve: func(int64) error {
			if left--; left < 0 {
				return ErrLimit
			}
			return nil
		}}
		tx := got(db.Begin(t.Context(), true))
		err := Guard(func() error {
			_, err := tx.Load(t.Context(), got(randomBatch(t, tx, 1, 24, BatchOptions{Limits: limits})))
			return err
		})
		if tx.Rollback(); left >= 0 {
			ok(t, err)
			break
		}
		wantError(t, err, ErrLimit)
	}
	newModel().verifyDB(t, db)
}

func TestBadValuesAreRefused(t *testing.T) {
	part, name := emptyPart(t), []byte("a")
	long := []byte(strings.Repeat("a", MaxTextBytes+1))
	wantError(t, part.Add(nil, name, name, 1), ErrInvalid)
	wantError(t, part.Add(name, name, long, 1), ErrLimit)
	wantError(t, part.Add(name, long[:MaxNameBytes+1], name, 1), ErrLimit)
	wantError(t, part.Add(append(long[:MaxNameBytes+1], ":b"...), name, name, 1), ErrLimit)
	for _, weight := range []float64{0, -1, math.NaN(), math.Inf(1)} {
		wantError(t, part.Add(name, name, name, weight), ErrInvalid)
	}
}

func TestCompactGivesSpaceBackAndKeepsIds(t *testing.T) {
	path, prose := newPath(t), "text:"+strings.Repeat("secret ", 100_000)
	db, m := loaded(t, path, []fact{{"z", "gone", prose}}), newModel()
	ok(t, insert(t, db, m, fact{"z", "r", "y"}))
	ok(t, transact(t, db, true, func(tx *Tx) { must(tx.DropRelation(t.Context(), 0, Limits{})) }))
	before, after, err := db.Compact(t.Context())
	if ok(t, err); after > before/10 || strings.Contains(string(got(os.ReadFile(path))), "secret") {
		t.Errorf("the deleted text is still there: %d bytes became %d", before, after)
	}
	m.verifyDB(t, db)
	ok(t, transact(t, db, true, func(tx *Tx) {
		if z, _ := tx.Node("z"); z != 1 || got(tx.Intern("new")) != 3 || got(tx.InternRelation("gone")) != 2 {
			t.Error("an id was changed or reused")
		}
	}))
}

// Every commit adds one link to a chain, so each snapshot and backup must be a whole chain.
func TestReadersWritersAndUpkeepTogether(t *testing.T) {
	db := openAt(t, "", Options{Memory: &memory.Fixed{Limit: 32 << 10}, BusyTimeout: time.Minute})
	link := func(i int) string { return fmt.Sprintf("%0200d", i) }
	wholeChain := func(tx *Tx) {
		for i := 0; i+1 < tx.NodeCount(); i++ {
			from, _ := tx.Node(link(i))
			if next := tx.AppendNeighbours(nil, from, 0, Forward, 0, 2); len(next) != 1 || tx.Text(next[0]) != link(i+1) {
				halt.With(fmt.Errorf("link %d leads to %v", i, next))
			}
		}
	}
	backUp := func() error {
		f := got(os.Create(newPath(t)))
		defer f.Close()
		got(db.Backup(t.Context(), f))
		copied := got(Open(f.Name(), Options{ReadOnly: true}))
		defer copied.Close()
		return transact(t, copied, false, wholeChain)
	}
	writing, done := context.WithCancel(t.Context())
	var group sync.WaitGroup
	for _, work := range []func() error{
		func() error { return transact(t, db, false, wholeChain) },
		func() error {
			return transact(t, db, false, func(tx *Tx) { must(tx.Check(t.Context(), Limits{Threads: 2})); wholeChain(tx) })
		},
		func() error { _, _, err := db.Compact(t.Context()); return err },
		backUp,
	} {
		group.Go(func() {
			for round := 0; round < 25 && writing.Err() == nil; round++ {
				if err := Guard(work); err != nil {
					t.Error(err)
					return
				}
				time.Sleep(time.Millisecond)
			}
		})
	}
	for i := range 120 {
		if err := insert(t, db, newModel(), fact{link(i), "next", link(i + 1)}); err != nil {
			t.Error(err)
		}
		time.Sleep(100 * time.Microsecond)
	}
	done()
	group.Wait()
}

func TestARenameIsSeenOnlyOnceCommitted(t *testing.T) {
	db, m := openAt(t, "", Options{}), newModel()
	churn(t, db, m, 0, 500)
	m.verifyDB(t, db) // fills the cache of texts and types
	old := got(db.Begin(t.Context(), false))
	defer old.Rollback()
	for _, commit := range []bool{false, true} {
		tx := got(db.Begin(t.Context(), true))
		changes := tx.Relation(0).Changes
		ok(t, tx.RenameNode(0, "other:name"))
		fork := tx.Fork()
		if fork.Text(0) != "other:name" || fork.Type(fork.NodeTypes()[0]).Name != "other" || !fork.Dirty() {
			t.Errorf("a fork reads %q", fork.Text(0))
		}
		fork.Rollback()
		if touched, _ := tx.Relation(0).TouchedSince(changes); !slices.Contains(touched, 0) {
			t.Error("the new type does not count as a change")
		}
		m.verifyDB(t, db)
		if commit {
			ok(t, tx.Commit(t.Context()))
		}
		tx.Rollback()
	}
	renamed := m.clone()
	renamed.rewrite(func(f fact) fact {
		if f.source == old.Text(0) {
			f.source = "other:name"
		}
		return f
	})
	renamed.verifyDB(t, db)
	m.verify(t, old)
}

func TestCompactCopiesInSeveralCommits(t *testing.T) {
	if testing.Short() {
		t.Skip("writes more than a stage")
	}
	budget, m := &memory.Fixed{Limit: 1 << 20}, newModel()
	db := openAt(t, "", Options{Memory: budget})
	var facts []fact
	for i := range 4 * pager.StageBlocks { // a commit falls among the texts
		facts = append(facts, fact{"hub", "r", fmt.Sprintf("%d %0300d", i, i)})
		m.edges[facts[i]] = 1
	}
	ok(t, transact(t, db, true, func(tx *Tx) { got(tx.Load(t.Context(), batchOf(tx, facts...))) }))
	_, _, err := db.Compact(t.Context())
	if ok(t, err); budget.Used() != 0 {
		t.Errorf("%d bytes are still charged", budget.Used())
	}
	ok(t, transact(t, db, false, func(tx *Tx) {
		if must(tx.Check(t.Context(), Limits{})); !maps.Equal(m.readEdges(tx), m.edges) {
			t.Error("the edges differ")
		}
	}))
}
