package evaluate

import (
	"math"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/testgraph"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

const likes = testgraph.Likes

func TestEvaluateFiltersAndAveragesTies(t *testing.T) {
	edges := []models.Edge{{Relation: likes, Target: 1}, {Source: 7, Relation: testgraph.Hint, Target: 8}}
	for target, weight := range []float32{9, 8, 7, 5, 5, 1} {
		edges = append(edges, models.Edge{Relation: testgraph.Hint, Target: models.Node(target + 1), Weight: weight})
	}
	g := models.FromEdges(edges, nil)
	test := []models.Edge{{Target: 4}, {Target: 8}, {Target: models.Node(g.Nodes)}}
	m, err := ranking.Calibrated(testgraph.Hinted(nil)).Train(t.Context(), g, models.Task{For: []models.Relation{likes}})
	testgraph.Must(t, err)
	run := func(direction Direction, negatives ...models.Edge) Result {
		unlearned := models.Edge{Relation: testgraph.Hint, Target: 7}
		result, err := Edges(t.Context(), m.(*ranking.Model), ranking.Job{Graph: g}, Test{append(test, unlearned), []models.Edge{{Target: 2}}, negatives, direction, nil})
		testgraph.Must(t, err)
		if len(result.Reports) != 1 || result.Unlearned[testgraph.Hint] != 1 {
			t.Errorf("the unlearned relation was not left out: %+v", result)
		}
		return result
	}
	// Forwards, 4 follows 3 and ties with 5; 8 follows 3, 5 and 6 and ties with 0
	// and 7. Backwards, 4 finds 0 first, and 8 finds 7 and then eight that tie.
	forward, backward := (1/2.5+1/5.0)/3, (1+1/5.5)/3
	for direction, want := range map[Direction]float64{Forward: forward, Backward: backward, Both: (forward + backward) / 2} {
		if got := run(direction).Reports[likes].MRR(); math.Abs(got-want) > 1e-12 {
			t.Errorf("direction %d: MRR %v, want %v", direction, got, want)
		}
	}
	// 4 loses to 3 and beats 6 and 7. The other two have no evidence, and tie with 7.
	labelled := run(Forward, models.Edge{Target: 3}, models.Edge{Target: 6}, models.Edge{Target: 7}, models.Edge{Target: 7}).Reports[likes].Labelled
	if got, want := metrics.AUROC(labelled), (2+0.5+0.5)/9; len(labelled) != 6 || math.Abs(got-want) > 1e-12 {
		t.Errorf("AUROC %v of %v, want %v", got, labelled, want)
	}
}

func TestAPairListedBothWaysIsHeldOutBothWays(t *testing.T) {
	for _, symmetric := range [][]models.Relation{nil, {likes}} {
		g := testgraph.BothWays(200, 800, symmetric...)
		for name, source := range map[string]func(models.Node) bool{"edges": nil, "sources": func(n models.Node) bool { return n%5 == 0 }} {
			s := split{graph: g, relations: []models.Relation{likes}, random: 1, share: 0.2, source: source}
			rest := g.Select(func(e models.Edge) bool { return !s.holds(e) })
			held := s.edges()
			if len(held) < 100 {
				t.Errorf("by %s only %d are held out", name, len(held))
			}
			for _, e := range held {
				if rest.HasReverse(e) || source != nil && !source(e.Source) {
					t.Fatalf("by %s, %v is given away", name, e)
				}
			}
		}
	}
}

func TestDatedEdgesOfEveryRelationAreCutAtOneDate(t *testing.T) {
	g := testgraph.HintedGraph(500)
	date := func(e models.Edge) float64 { return float64((e.Source + e.Target) % 100) }
	s := newSplit(g, testgraph.Hinted(nil), models.Task{For: []models.Relation{likes}, EdgeTime: date}, nil, 0.2)
	cutoff := math.Inf(1)
	for _, e := range s.edges() {
		cutoff = min(cutoff, date(e))
	}
	if cutoff < 75 || cutoff > 85 {
		t.Errorf("the newest fifth starts at %v of 100", cutoff)
	}
	for e := range g.Edges(testgraph.Hint) {
		if s.holds(e) != (date(e) >= cutoff) {
			t.Fatalf("the hint of %v is on the wrong side of %v", date(e), cutoff)
		}
	}
}

func TestAHeldOutEdgeGoesWithItsInverse(t *testing.T) {
	const likedBy, pairs = 1, 200
	var edges []models.Edge
	for n := range models.Node(pairs) {
		edges = append(edges, models.Edge{Source: n, Relation: likes, Target: pairs + n}, models.Edge{Source: pairs + n, Relation: likedBy, Target: n})
	}
	s := split{graph: models.FromEdges(edges, nil), relations: []models.Relation{likes, likedBy}, random: 1, share: 0.2}
	rest, known := s.trainingGraph()
	held := s.edges()
	for _, e := range held {
		if rest.Row(e.Source).Degree() > 0 {
			t.Fatalf("%v is given away", e)
		}
	}
	if len(held) == 0 || rest.EdgeCount()+len(held)+len(known) != len(edges) {
		t.Errorf("%d edges are left, %d are tested and %d are known", rest.EdgeCount(), len(held), len(known))
	}
}
