package storage

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
)

// churn keeps a window of edges whose names and types are never seen again.
func churn(t *testing.T, db *DB, m model, from, to int) {
	const window, perCommit = 1000, 250
	edge := func(i int) fact {
		return fact{fmt.Sprintf("t%d:%x", i/10, uint32(i)*0x9E3779B1), "r", fmt.Sprintf("target %040d", i)}
	}
	for start := from; start < to; start += perCommit {
		ok(t, transact(t, db, true, func(tx *Tx) {
			for i := start; i < start+perCommit; i++ {
				tx.Put(tx.edgeOf(edge(i), 1))
				m.edges[edge(i)] = 1
				if i >= window {
					e := tx.edgeOf(edge(i-window), 0)
					tx.Delete(e.Source, e.Relation, e.Target)
					delete(m.edges, edge(i-window))
				}
			}
		}))
	}
}

func TestNamesThatComeAndGoAreReclaimed(t *testing.T) {
	if testing.Short() {
		t.Skip("slow, and has one caller")
	}
	db, m := openAt(t, "", Options{}), newModel()
	size := func() int64 { return got(sizeOf(db.current.store.File().Stat())) }
	churn(t, db, m, 0, 5000)
	old, oldModel, early := got(db.Begin(t.Context(), false)), m.clone(), size()
	defer old.Rollback()
	churn(t, db, m, 5000, 30_000)
	if late := size(); late > early*3/2 {
		t.Errorf("the file has grown from %d to %d bytes", early, late)
	}
	if types := len(db.current.catalog.typeIDs); types > 300 {
		t.Errorf("%d types are kept for 100 in use", types)
	}
	m.verifyDB(t, db)
	oldModel.verify(t, old)
}

func TestReclaimedIdsAreNeverReused(t *testing.T) {
	path, m := newPath(t), newModel()
	db := openAt(t, path, Options{})
	churn(t, db, m, 0, 4000)
	ok(t, transact(t, db, true, func(tx *Tx) {
		must(tx.DropRelation(t.Context(), 0, Limits{}))
		declared := Declaration{Declared: [2]TypeID{got(tx.InternType("t350"))}}
		must(tx.Declare(t.Context(), got(tx.InternRelation("s")), declared, Limits{}))
	}))
	_, _, err := db.Compact(t.Context())
	ok(t, errors.Join(err, db.Close()))
	wantError(t, transact(t, openAt(t, path, Options{}), true, func(tx *Tx) {
		if _, kept := tx.TypeNamed("t351"); kept || tx.Type(tx.Relation(1).Declared[Forward]).Name != "t350" {
			t.Error("only the declared type should stay")
		}
		if n := got(tx.Intern("t0:0")); n != 8000 || tx.TypeOf(n) != 401 {
			t.Errorf("the first name came back as node %d of type %d", n, tx.TypeOf(n))
		}
		tx.Put(Edge{0, 1, 1, 1})
	}), ErrInvalid)
}

func TestLargeTextsThatAreReplacedAreReclaimed(t *testing.T) {
	db := openAt(t, "", Options{})
	var last Edge
	for i := range 100 {
		ok(t, transact(t, db, true, func(tx *Tx) {
			tx.Delete(last.Source, last.Relation, last.Target)
			last = tx.edgeOf(fact{"page", "body", fmt.Sprint(i, strings.Repeat("x", 100_000))}, 1)
			tx.Put(last)
		}))
	}
	if size := got(sizeOf(db.current.store.File().Stat())); size > 1<<20 {
		t.Errorf("one text of 100,000 bytes takes %d", size)
	}
}

// Models hold ids, so reloading a graph must not change them.
func TestAGraphThatIsEmptiedAndFilledAgainKeepsItsIds(t *testing.T) {
	var facts []fact
	for i := range 10_000 {
		facts = append(facts, fact{fmt.Sprint("a:", i), "r", fmt.Sprint("b:", i)})
	}
	db := loaded(t, "", facts)
	ok(t, transact(t, db, true, func(tx *Tx) { must(tx.DropRelation(t.Context(), 0, Limits{})) }))
	for some := range slices.Chunk(facts, 2500) {
		ok(t, transact(t, db, true, func(tx *Tx) { got(tx.Load(t.Context(), batchOf(tx, some...))) }))
	}
	if bound := db.current.nodes.bound; bound != 20_000 {
		t.Errorf("%d ids were given out for 20,000 names", bound)
	}
}
