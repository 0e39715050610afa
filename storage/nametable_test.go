package storage

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/memory"
)

// Each state is looked up often enough for a table to be made and filled.
func TestTheNameTableAgreesWithTheTree(t *testing.T) {
	const first, later = 1500, 4000
	text := func(i int) string {
		if i%100 == 7 {
			return fmt.Sprint("a:", strings.Repeat("long", 100), i)
		}
		return fmt.Sprint([]string{"", "a:", "b:"}[i%3], "n", i/3)
	}
	db := openAt(t, "", Options{})
	add := func(tx *Tx, from, to int) {
		for i := from; i < to; i++ {
			tx.Put(tx.edgeOf(fact{text(i), "r", text(i)}, 1))
		}
	}
	expect := func(tx *Tx, known int) {
		t.Helper()
		for i := range 2 * later {
			if n, found := tx.Node(text(i % later)); found != (i%later < known) || found && int(n) != i%later {
				t.Fatalf("%s gave %d, %v", text(i%later), n, found)
			}
		}
	}
	ok(t, transact(t, db, true, func(tx *Tx) { add(tx, 0, first) }))
	old := got(db.Begin(t.Context(), false))
	defer old.Rollback()

	abandoned := got(db.Begin(t.Context(), true))
	got(abandoned.Intern(text(later - 1)))
	expect(abandoned, first)
	abandoned.Rollback()

	ok(t, transact(t, db, true, func(tx *Tx) { add(tx, first, later) }))
	ok(t, transact(t, db, false, func(tx *Tx) {
		expect(tx, later)
		if table := db.nodes.nameTable(&tx.session); table == nil || table.next != later || db.nodes.share.Held() < table.bytes() {
			t.Fatal("a table should cover every node, and be charged for")
		}
	}))
	expect(old, first)

	ok(t, transact(t, db, true, func(tx *Tx) {
		must(tx.RenameNode(later-1, "renamed"))
		expect(tx, later-1)
	}))
	ok(t, transact(t, db, false, func(tx *Tx) { expect(tx, later-1) }))
}

// Each reader keeps its snapshot while later commits add and rename nodes.
func TestTheNameTableServesReadersWhileItGrowsAndIsDropped(t *testing.T) {
	const rounds, perRound = 12, 100
	db := openAt(t, "", Options{})
	findAll := func(tx *Tx) {
		for i := range 3 * rounds * perRound {
			want := NodeID(i % (rounds * perRound))
			n, found := tx.Node(fmt.Sprint("n", want))
			if found != (tx.Live(want) && tx.Text(want) == fmt.Sprint("n", want)) || found && n != want {
				t.Errorf("n%d gave %d, %v among %d nodes", want, n, found, tx.NodeBound())
				return
			}
		}
	}
	var readers sync.WaitGroup
	for round := range rounds {
		ok(t, transact(t, db, true, func(tx *Tx) {
			for i := round * perRound; i < (round+1)*perRound; i++ {
				tx.Put(tx.edgeOf(fact{fmt.Sprint("n", i), "r", fmt.Sprint("n", i)}, 1))
			}
			if round%4 == 3 {
				must(tx.RenameNode(NodeID(round), fmt.Sprint("renamed", round)))
			}
			findAll(tx)
		}))
		snapshot := got(db.Begin(t.Context(), false))
		readers.Go(func() {
			defer snapshot.Rollback()
			findAll(snapshot)
		})
		if round%5 == 4 {
			db.Shed()
		}
	}
	readers.Wait()
	if db.Shed(); db.nodes.share.Held() != 0 {
		t.Errorf("%d bytes are still charged", db.nodes.share.Held())
	}
}

func TestANameTableThatDoesNotFitIsNotMade(t *testing.T) {
	const nodes = 2000
	db := openAt(t, "", Options{Memory: &memory.Fixed{Limit: 8 * nodes * slotBytes}})
	ok(t, transact(t, db, true, func(tx *Tx) {
		for i := range nodes {
			tx.Put(tx.edgeOf(fact{fmt.Sprint("n", i), "r", "n0"}, 1))
		}
	}))
	ok(t, transact(t, db, false, func(tx *Tx) {
		for i := range nodes {
			if n, _ := tx.Node(fmt.Sprint("n", i)); int(n) != i || db.nodes.nameTable(&tx.session) != nil {
				t.Fatalf("n%d gave %d, or a table was made", i, n)
			}
		}
	}))
}
