package storage

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/memory"
)

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.GC() // the first only ages what pools hold
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// Small commits and lookups all over a file leave no more in memory than is charged.
func TestTheHeapKeepsToTheBudget(t *testing.T) {
	if testing.Short() {
		t.Skip("loads 100,000 edges")
	}
	const nodes, slack = 100_000, 512 << 10
	name := func(i int) string { return fmt.Sprintf("n:%020d", i%nodes) }
	budget := &memory.Fixed{Limit: 4 << 20}
	db := openAt(t, "", Options{Memory: budget})
	before := liveHeap()
	ok(t, transact(t, db, true, func(tx *Tx) {
		var facts []fact
		for i := range nodes {
			facts = append(facts, fact{name(i), "r", name(i * 7919)})
		}
		got(tx.Load(t.Context(), batchOf(tx, facts...)))
	}))
	random := rand.New(rand.NewPCG(1, 5))
	for i := range 3000 {
		ok(t, transact(t, db, true, func(tx *Tx) {
			e := tx.edgeOf(fact{name(random.IntN(nodes)), "s", name(random.IntN(nodes))}, 1)
			tx.Put(e)
			for range 5 {
				tx.Text(NodeID(random.IntN(nodes)))
			}
			if i%1000 == 0 {
				tx.NodeTypes()
				got(tx.Adjacency(t.Context(), e.Relation, Backward, Limits{Threads: 2}))
			}
		}))
		if i%500 != 0 {
			continue
		}
		if held := liveHeap() - before; held > budget.Used()+slack || budget.Used() > budget.Limit {
			t.Fatalf("after %d commits, %d bytes are live and %d charged", i, held, budget.Used())
		}
	}
}

func TestShedGivesAllCachesBack(t *testing.T) {
	budget, m := &memory.Fixed{Limit: 1 << 30}, newModel()
	db := openAt(t, "", Options{Memory: budget})
	churn(t, db, m, 0, 1000)
	m.verifyDB(t, db)
	if db.nodes.share.Held() == 0 || db.arrays.share.Held() == 0 || budget.Used() <= db.nodes.share.Held()+db.arrays.share.Held() {
		t.Fatal("the reads should have filled every cache")
	}
	ok(t, transact(t, db, false, func(tx *Tx) {
		if db.Shed(); budget.Used() != 0 {
			t.Errorf("%d bytes are still charged", budget.Used())
		}
		m.verify(t, tx)
	}))
}
