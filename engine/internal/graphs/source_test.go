package graphs

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
	"github.com/kgdb/kgdb/storage"
)

// hubs stores a hub with long runs of plain, whole and fractional weights, between short ones.
func hubs(t *testing.T) (tx *storage.Tx, hub models.Node) {
	db, err := storage.Open("", storage.Options{})
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	tx, err = db.Begin(t.Context(), true)
	must(t, err)
	t.Cleanup(tx.Rollback)
	random := rand.New(rand.NewPCG(1, 2))
	for _, r := range []struct {
		name   string
		edges  int
		weight float64
	}{{"short", 3, 1}, {"plain", 3000, 0}, {"whole", 1500, 1}, {"fractional", 300, 0.1}, {"last", 2, 0}} {
		for range r.edges {
			e := edge(t, tx, fmt.Sprint("spoke:", random.IntN(5000)), r.name, "hub:h")
			e.Weight += r.weight * float64(random.IntN(4))
			tx.Put(e)
			hub = e.Target
		}
	}
	// This hub is known from the stored degrees alone, and the other word is not.
	for i := range 400 {
		tx.Put(edge(t, tx, fmt.Sprint("spoke:", i), "word", "word:common"))
	}
	tx.Put(edge(t, tx, "spoke:1", "word", "word:rare"))
	return tx, hub
}

func liveAndWhole(t *testing.T, tx *storage.Tx) (live, whole *models.Graph) {
	cache := NewCache(budget.New(1 << 30))
	live = cache.Live(tx)
	whole, err := cache.Whole(t.Context(), tx, func(int64) error { return nil })
	must(t, err)
	return live, whole
}

func TestALiveGraphDefersLongRunsAndEqualsTheWholeOne(t *testing.T) {
	tx, hub := hubs(t)
	live, whole := liveAndWhole(t, tx)
	var deferred []bool
	for _, run := range live.Row(hub).Runs {
		deferred = append(deferred, live.Row(hub).Unread(run) != nil)
	}
	if want := []bool{false, true, true, false, false}; !slices.Equal(deferred, want) {
		t.Errorf("the deferred runs are %v, want %v", deferred, want)
	}
	for n := range models.Node(whole.Nodes) {
		got, want := live.Row(n), whole.Row(n)
		if got.Degree() != want.Degree() || len(got.Runs) != len(want.Runs) || live.Type(n) != whole.Type(n) {
			t.Fatalf("node %d has the runs %v and type %d, want %v and %d", n, got.Runs, live.Type(n), want.Runs, whole.Type(n))
		}
		for i, run := range want.Runs {
			if got.Runs[i].Total != run.Total || !slices.Equal(got.Nodes(got.Runs[i]), want.Nodes(run)) {
				t.Errorf("node %d has the run %v, want %v", n, got.Runs[i], run)
			}
		}
	}
}

// A fresh graph seeks each edge, until so many have been asked for that it reads them all.
func TestAHubsEdgesAreTheSameWhenSought(t *testing.T) {
	tx, hub := hubs(t)
	_, whole := liveAndWhole(t, tx)
	random := rand.New(rand.NewPCG(3, 4))
	for range 100 {
		run := whole.Row(hub).Runs[1+random.IntN(2)]
		source := whole.Row(hub).Nodes(run)[random.IntN(run.Len())]
		edgesIn := func(g *models.Graph) walk.Adjacency {
			var view walk.View
			view.Reset(g, models.Question{Source: source, Hidden: []models.Node{hub}}, walk.Mask{Pair: true})
			return view.Neighbours(hub, run.Step)
		}
		got, want := edgesIn(NewCache(budget.New(1<<30)).Live(tx)), edgesIn(whole)
		for range 8 {
			i := random.IntN(want.Len())
			gotEnd, gotWeight := got.Edge(i)
			wantEnd, wantWeight := want.Edge(i)
			n := models.Node(random.IntN(whole.Nodes))
			if gotEnd != wantEnd || gotWeight != wantWeight || got.Probability(n) != want.Probability(n) {
				t.Fatalf("step %d without %d: edge %d, or that to node %d, differs", run.Step, source, i, n)
			}
		}
	}
}
