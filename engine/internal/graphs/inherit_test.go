package graphs

import (
	"fmt"
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// TestInheritedRowsMatchFreshOnes mixes writes of every kind with commits,
// rollbacks and a reader that stays behind.
func TestInheritedRowsMatchFreshOnes(t *testing.T) {
	db, err := storage.Open("", storage.Options{})
	must(t, err)
	defer db.Close()
	random, cache := rand.New(rand.NewPCG(1, 2)), NewCache(budget.New(1<<30))
	begin := func(writable bool) *storage.Tx {
		tx, err := db.Begin(t.Context(), writable)
		must(t, err)
		return tx
	}
	for range 400 {
		behind, writer := begin(false), begin(true)
		var old *models.Graph
		reads := random.IntN(2) == 0
		if reads {
			old = cache.Live(behind)
		}
		for range 1 + random.IntN(8) {
			if write(t, writer, random); random.IntN(8) == 0 {
				wantFresh(t, writer, cache.Live(writer))
			}
		}
		if random.IntN(2) == 0 {
			must(t, writer.Commit(t.Context()))
		}
		writer.Rollback()
		reader := begin(false)
		if reads {
			current := cache.Live(reader)
			wantFresh(t, behind, old)
			wantFresh(t, reader, current)
		}
		behind.Rollback()
		reader.Rollback()
	}
}

func TestAWriteLeavesOtherRowsCached(t *testing.T) {
	db, err := storage.Open("", storage.Options{})
	must(t, err)
	defer db.Close()
	tx, err := db.Begin(t.Context(), true)
	must(t, err)
	defer tx.Rollback()
	cache := NewCache(budget.New(1 << 30))
	e := edge(t, tx, "a", "r", "b")
	tx.Put(e)
	before := cache.Live(tx).Row(e.Source)
	tx.Put(edge(t, tx, "b", "r", "c"))
	if after := cache.Live(tx).Row(e.Source); &after.Runs[0] != &before.Runs[0] {
		t.Error("the row was read again")
	}
}

func write(t *testing.T, tx *storage.Tx, random *rand.Rand) {
	node := func() string {
		if random.IntN(40) == 0 {
			return ProseType + ":words"
		}
		return fmt.Sprint(random.IntN(1 + random.IntN(600)))
	}
	e := edge(t, tx, node(), fmt.Sprint("r", random.IntN(2)), node())
	switch e.Weight = float64(1 + random.IntN(2)); random.IntN(60) {
	case 0:
		must(t, tx.DropRelation(t.Context(), e.Relation, storage.Limits{}))
	case 1:
		must(t, tx.Declare(t.Context(), e.Relation, storage.Declaration{Symmetric: true}, storage.Limits{}))
	case 2, 3, 4, 5, 6, 7:
		for stored := range tx.Edges(e.Relation) {
			e = stored
		}
		tx.Delete(e.Source, e.Relation, e.Target)
	default:
		tx.Put(e)
	}
}

func edge(t *testing.T, tx *storage.Tx, source, relation, target string) storage.Edge {
	s, err := tx.Intern(source)
	must(t, err)
	r, err := tx.InternRelation(relation)
	must(t, err)
	o, err := tx.Intern(target)
	must(t, err)
	return storage.Edge{Source: s, Relation: r, Target: o, Weight: 1}
}

func wantFresh(t *testing.T, tx *storage.Tx, got *models.Graph) {
	t.Helper()
	want := NewCache(budget.New(1 << 30)).Live(tx)
	for n := range models.Node(want.Nodes) {
		if !reflect.DeepEqual(got.Row(n), want.Row(n)) && got.Row(n).Degree()+want.Row(n).Degree() > 0 {
			t.Fatalf("node %d has the row %v, want %v", n, got.Row(n).Runs, want.Row(n).Runs)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
