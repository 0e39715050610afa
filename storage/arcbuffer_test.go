package storage

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/memory"
)

// The budgets fill the buffer at once, now and then, and never.
func TestBufferedPutsAgainstModel(t *testing.T) {
	for seed, limit := range []int64{16 << 10, 4 << 20, 1 << 30} {
		w := workload{rand.New(rand.NewPCG(uint64(seed), 2)), t, 900}
		db, m := openAt(t, "", Options{Memory: &memory.Fixed{Limit: limit}}), newModel()
		ok(t, transact(t, db, true, func(tx *Tx) {
			must(tx.Declare(t.Context(), got(tx.InternRelation("s")), Declaration{Symmetric: true}, Limits{}))
			m.symmetric["s"] = true
		}))
		for _, count := range []int{1500, 40, 400} {
			ok(t, transact(t, db, true, func(tx *Tx) {
				for range count {
					f, weight := w.fact()
					if was := m.edges[m.stored(f)]; was != 0 {
						weight = was // another would flush
					}
					tx.PutBuffered(tx.edgeOf(f, weight))
					m.edges[m.stored(f)] = weight
				}
				w.change(tx, m)
			}))
			m.verifyDB(t, db)
		}
	}
}

func TestAReadSeesBufferedArcsAndIsNoWrite(t *testing.T) {
	ok(t, transact(t, openAt(t, "", Options{}), true, func(tx *Tx) {
		var e Edge
		for i := range 3 {
			e = tx.edgeOf(fact{fmt.Sprint("a", i), "r", "b"}, 1)
			tx.PutBuffered(e)
		}
		writes := tx.Writes()
		if len(tx.edgeStore.edits.buffer.arcs) == 0 || !tx.Live(e.Source) {
			t.Fatal("the arcs should wait, and their nodes be live")
		}
		if arcs := slices.Collect(tx.Row(e.Target)); len(arcs) != 3 || tx.Relation(e.Relation).Ends[Forward].Nodes != 3 || tx.Writes() != writes {
			t.Errorf("got %v after %d further writes", arcs, tx.Writes()-writes)
		}
	}))
}

func TestAWriterFindsANewNameThatStartsLikeAType(t *testing.T) {
	ok(t, transact(t, openAt(t, "", Options{}), true, func(tx *Tx) {
		e := tx.edgeOf(fact{"pmid:1", "r", "b"}, 1)
		tx.Put(e)
		before := len(tx.Named("pmid:2")) + len(tx.Named("doi:2"))
		tx.Put(tx.edgeOf(fact{"paper:pmid:2", "r", "b"}, 1))
		made := len(tx.Named("pmid:2"))
		must(tx.RenameNode(e.Source, "paper:doi:2"))
		if renamed := len(tx.Named("doi:2")); before != 0 || made != 1 || renamed != 1 {
			t.Errorf("found %d nodes, then %d and %d", before, made, renamed)
		}
	}))
}
