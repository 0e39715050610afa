package walk

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

type ends = map[models.Node]float64

// randomGraph returns a graph with loops, parallel edges, a symmetric relation and,
// for odd seeds, weights.
func randomGraph(seed uint64, nodes, edges int) *models.Graph {
	random := rand.New(rand.NewPCG(seed, 1))
	list := make([]models.Edge, edges)
	for i := range list {
		list[i] = models.Edge{
			Source: models.Node(random.IntN(nodes)), Relation: models.Relation(i % 3),
			Target: models.Node(random.IntN(1 + random.IntN(nodes))), Weight: 1 + float32(seed%2)*4*random.Float32(),
		}
	}
	return models.FromEdges(list, make([]models.Type, nodes), 2)
}

// allPaths lists the paths over a randomGraph's steps, up to depth.
func allPaths(depth int) []models.Path {
	paths := []models.Path{nil}
	for i := 0; len(paths[i]) < depth; i++ {
		for step := range models.Step(5) {
			paths = append(paths, append(slices.Clone(paths[i]), step))
		}
	}
	return paths[1:]
}

// enumerate follows every single walk from n, unless lost(depth, node) ends it.
func enumerate(g *models.Graph, n models.Node, path models.Path, lost func(int, models.Node) bool) ends {
	found := ends{}
	var visit func(n models.Node, depth int, p float64)
	visit = func(n models.Node, depth int, p float64) {
		if depth == len(path) {
			found[n] += p
			return
		}
		row, total := g.Row(n), 0.0
		for _, to := range row.Neighbours(path[depth]) {
			total += float64(row.Weight(path[depth], to))
		}
		for _, to := range row.Neighbours(path[depth]) {
			if !lost(depth+1, to) {
				visit(to, depth+1, p*float64(row.Weight(path[depth], to))/total)
			}
		}
	}
	visit(n, 0, 1)
	return found
}

// enumerateNonBacktracking is enumerate under the Walker's rules against returning.
func enumerateNonBacktracking(g *models.Graph, source models.Node, path models.Path) ends {
	earlier := map[int]ends{}
	for depth := 3; depth <= len(path); depth++ {
		earlier[depth] = enumerateNonBacktracking(g, source, path[:depth-2])
	}
	return enumerate(g, source, path, func(depth int, n models.Node) bool {
		return n == source && len(path) > 1 || earlier[depth][n] > 0
	})
}

// walkAll returns where each path ends.
func walkAll(w *Walker, g *models.Graph, q models.Question, mask Mask, paths []models.Path, strategy Strategy) (all []ends, prefixes []Prefix) {
	trie, view := NewTrie(), new(View)
	for _, path := range paths {
		prefixes = append(prefixes, trie.Add(path))
	}
	view.Reset(g, q, mask)
	w.Walk(context.Background(), view, trie, strategy)
	for _, b := range prefixes {
		found := ends{}
		nodes, masses := w.Reached(b)
		for i, n := range nodes {
			found[n] += float64(masses[i])
		}
		all = append(all, found)
	}
	return all, prefixes
}

func exactly(g *models.Graph, q models.Question, mask Mask) []ends {
	all, _ := walkAll(new(Walker), g, q, mask, allPaths(3), Strategy{Kind: Exact})
	return all
}

func gap(a, b ends) (sum float64) {
	for n, p := range a {
		sum += math.Abs(p - b[n])
	}
	for n, p := range b {
		if a[n] == 0 {
			sum += p
		}
	}
	return sum
}

func requireSame(t *testing.T, what string, got, want []ends) {
	t.Helper()
	for i := range want {
		if len(got[i]) != len(want[i]) || gap(got[i], want[i]) > 1e-5 {
			t.Fatalf("%s, path %d: got %v, want %v", what, i, got[i], want[i])
		}
	}
}

func TestAlongEqualsEnumeration(t *testing.T) {
	never := func(int, models.Node) bool { return false }
	for seed := range uint64(4) {
		g := randomGraph(seed, 12, 60)
		for _, path := range allPaths(3) {
			want := ends{}
			for _, start := range []models.Node{0, 5} {
				for n, p := range enumerate(g, start, path, never) {
					want[n] += p / 2
				}
			}
			nodes, probabilities, err := Along(t.Context(), g, []models.Node{0, 5}, []models.Path{path}, models.Runtime{})
			got := ends{}
			for i, n := range nodes {
				got[n] = probabilities[i]
			}
			if err != nil || gap(got, want) > 1e-12 {
				t.Fatalf("seed %d, path %v: got %v, %v, want %v", seed, path, got, err, want)
			}
		}
	}
}

func TestAlongStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := Along(ctx, randomGraph(1, 12, 60), []models.Node{0}, []models.Path{{0}}, models.Runtime{}); err == nil {
		t.Error("no error")
	}
}

func TestExactWalksEqualEnumeration(t *testing.T) {
	var w Walker // reused, so that what one walk leaves behind would show
	paths := allPaths(4)
	for seed := range uint64(6) {
		g, source := randomGraph(seed, 20, 90), models.Node(seed)
		var want []ends
		for _, path := range paths {
			want = append(want, enumerateNonBacktracking(g, source, path))
		}
		got, _ := walkAll(&w, g, models.Question{Source: source}, Mask{}, paths, Strategy{Kind: Exact})
		requireSame(t, "exact", got, want)
	}
}

func TestFastStrategiesApproachExact(t *testing.T) {
	for _, kind := range []Kind{Particles, Fingerprint, Fixed, Beam} {
		for seed := range uint64(2) {
			g, q := randomGraph(seed, 400, 4000), models.Question{Source: 3}
			want, previous := exactly(g, q, Mask{}), math.Inf(1)
			for _, size := range []int{8, 64, 20_000} {
				got, _ := walkAll(new(Walker), g, q, Mask{}, allPaths(3), Strategy{kind, size, 1})
				mean := 0.0
				for i := range want {
					mean += gap(got[i], want[i]) / float64(len(want))
				}
				if mean >= previous || size == 20_000 && mean > 0.08 {
					t.Errorf("kind %d, seed %d: off by %.3f at size %d, and by %.3f before", kind, seed, mean, size, previous)
				}
				previous = mean
			}
		}
	}
}

func TestSamplingIsUnbiased(t *testing.T) {
	const runs = 3000
	g, q, paths := randomGraph(1, 40, 600), models.Question{Source: 3}, []models.Path{{0, 1}}
	want := enumerateNonBacktracking(g, q.Source, paths[0])
	for _, kind := range []Kind{Particles, Fingerprint} {
		mean := ends{}
		for seed := range uint64(runs) {
			got, _ := walkAll(new(Walker), g, q, Mask{}, paths, Strategy{kind, 16, seed})
			for n, p := range got[0] {
				mean[n] += p / runs
			}
		}
		if off := gap(mean, want); off > 0.04 {
			t.Errorf("kind %d: the mean is off by %.3f", kind, off)
		}
	}
}

func TestHiddenEdgesEqualDeletedOnes(t *testing.T) {
	for seed := range uint64(24) {
		g, source := randomGraph(seed, 10, 120), models.Node(seed%10)
		mask := Mask{Step: models.Step(seed % 5), Pair: seed%4 >= 2}
		hidden := g.Row(source).Neighbours(mask.Step)
		hidden = hidden[:(len(hidden)+1)/2]
		without := g.Select(func(e models.Edge) bool {
			return !slices.ContainsFunc(hidden, func(n models.Node) bool {
				between := e.Source == source && e.Target == n || e.Source == n && e.Target == source
				return mask.Pair && between || e == g.EdgeOf(source, mask.Step, n, e.Weight)
			})
		})
		requireSame(t, "hidden", exactly(g, models.Question{Source: source, Hidden: hidden}, mask), exactly(without, models.Question{Source: source}, mask))
	}
}

func TestInvisibleNodesEqualDeletedOnes(t *testing.T) {
	g, visible := randomGraph(1, 100, 6000), func(n models.Node) bool { return n%3 != 1 }
	without := g.Select(func(e models.Edge) bool { return visible(e.Source) && visible(e.Target) })
	requireSame(t, "invisible", exactly(g, models.Question{Visible: visible}, Mask{}), exactly(without, models.Question{}, Mask{}))
}

func TestUnansweredNodesEqualThoseWithDeletedAnswers(t *testing.T) {
	g, source := randomGraph(5, 12, 90), models.Node(3)
	unanswered := func(n models.Node) bool { return n%3 == 0 }
	for _, r := range []models.Relation{0, 2} {
		gone := func(n models.Node) bool { return n != source && unanswered(n) }
		without := g.Select(func(e models.Edge) bool {
			return e.Relation != r || !gone(e.Source) && (r != 2 || !gone(e.Target))
		})
		got := exactly(g, models.Question{Source: source, Unanswered: unanswered}, Mask{Step: r.Forward()})
		requireSame(t, "unanswered", got, exactly(without, models.Question{Source: source}, Mask{}))
	}
}

func TestDegreesCountTheEdgesThatExistYet(t *testing.T) {
	g, view := randomGraph(2, 500, 60_000), new(View)
	q := models.Question{Visible: func(n models.Node) bool { return n < 400 }, Unanswered: func(n models.Node) bool { return n >= 300 }}
	view.Reset(g, q, Mask{})
	for n := range models.Node(g.Nodes) {
		row := g.Row(n)
		for _, run := range row.Runs {
			edges, slack := view.Adjacency(n, row, run), 2*(row.Degree()/512)
			if got := view.Degree(n, row, run); got < edges.Len()-slack || got > edges.Len()+slack {
				t.Fatalf("node %d, step %d: %d edges, want %d", n, run.Step, got, edges.Len())
			}
		}
	}
}

func TestProfiledSourceEqualsOneNotStored(t *testing.T) {
	const source = 4
	g := randomGraph(1, 15, 150).Select(func(e models.Edge) bool { return e.Source != e.Target })
	described := models.Question{Source: models.NoNode}
	for _, n := range slices.Backward(g.Row(source).Neighbours(2)) {
		described.Neighbours = append(described.Neighbours, models.Neighbour{Step: 2, Node: n, Weight: g.Row(source).Weight(2, n)})
	}
	without, mask := g.Select(func(e models.Edge) bool { return e.Source != source && e.Target != source }), Mask{Profile: []models.Relation{1}}
	requireSame(t, "profiled", exactly(g, models.Question{Source: source}, mask), exactly(without, described, mask))
}

func TestRoutesAreStoredWalks(t *testing.T) {
	var w Walker
	g, paths := randomGraph(1, 60, 600), allPaths(3)
	hidden := g.Row(7).Neighbours(0)[:1]
	all, prefixes := walkAll(&w, g, models.Question{Source: 7, Hidden: hidden}, Mask{}, paths, Strategy{Particles, 24, 1})
	for i, path := range paths {
		for target := range maps.Keys(all[i]) {
			at := models.Node(7)
			for depth, hop := range w.Route(prefixes[i], target) {
				isHidden := hop == models.Hop{From: 7, To: hidden[0]}
				if hop.From != at || hop.Step != path[depth] || g.Row(at).Weight(hop.Step, hop.To) == 0 || isHidden {
					t.Fatalf("path %v to %d: bad hop %v", path, target, hop)
				}
				at = hop.To
			}
			if at != target {
				t.Fatalf("path %v to %d ends at %d", path, target, at)
			}
		}
	}
}

func TestHiddenRestatementsEqualDeletedOnes(t *testing.T) {
	const nodes, inverse, subject, object = 10, 3, 4, 5
	base := randomGraph(1, nodes, 120)
	var edges []models.Edge
	restating := map[models.Edge][]models.Edge{}
	for e := range base.Edges(0) {
		statement := models.Node(nodes + len(edges))
		restating[e] = []models.Edge{
			e,
			{Source: e.Target, Relation: inverse, Target: e.Source, Weight: 1},
			{Source: statement, Relation: subject, Target: e.Source, Weight: 1},
			{Source: statement, Relation: object, Target: e.Target, Weight: 1},
		}
		// A third edge lets walks reach the statement node when the others are hidden.
		edges = append(append(edges, restating[e]...), models.Edge{Source: statement, Relation: 1, Target: 0})
	}
	g := models.FromEdges(edges, nil)
	mask := Mask{Restatements: []models.Path{{2*inverse + 1}, {2*subject + 1, 2 * object}}}
	var paths []models.Path
	for steps := range models.Step(12 * 12 * 12) {
		paths = append(paths, models.Path{steps % 12, steps / 12 % 12, steps / 144})
	}
	for e, gone := range restating {
		without := g.Select(func(other models.Edge) bool { return !slices.Contains(gone, other) })
		got, _ := walkAll(new(Walker), g, models.Question{Source: e.Source, Hidden: []models.Node{e.Target}}, mask, paths, Strategy{Kind: Exact})
		want, _ := walkAll(new(Walker), without, models.Question{Source: e.Source}, Mask{}, paths, Strategy{Kind: Exact})
		requireSame(t, "restated", got, want)
	}
}

// enumerateByEdge follows every walk that neither returns to the source nor goes back
// along its last edge.
func enumerateByEdge(g *models.Graph, source models.Node, path models.Path) ends {
	trail := make([]models.Node, len(path)+1)
	trail[0] = source
	return enumerate(g, source, path, func(depth int, n models.Node) bool {
		trail[depth] = n
		return n == source && len(path) > 1 || depth > 1 && n == trail[depth-2] && path[depth-1] == g.Reverse(path[depth-2])
	})
}

func TestNonBacktrackingWalksEqualEnumeration(t *testing.T) {
	w := Walker{Return: NoSameEdge}
	paths := allPaths(4)
	for seed := range uint64(4) {
		g, source := randomGraph(seed, 12, 60), models.Node(seed)
		var want []ends
		for _, path := range paths {
			want = append(want, enumerateByEdge(g, source, path))
		}
		got, prefixes := walkAll(&w, g, models.Question{Source: source}, Mask{}, paths, Strategy{Kind: Exact})
		requireSame(t, "exact", got, want)
		for i, reached := range got {
			for target := range reached {
				route := w.Route(prefixes[i], target)
				for j, hop := range route {
					if g.Row(hop.From).Weight(hop.Step, hop.To) == 0 || j > 0 && hop.To == route[j-1].From && hop.Step == g.Reverse(route[j-1].Step) {
						t.Fatalf("the route %v is no walk, or backtracks", route)
					}
				}
			}
		}
	}
}

func TestSampledWalkersDoNotBacktrackEither(t *testing.T) {
	// Each of the source's neighbours has a neighbour of its own, so all must turn back.
	var edges []models.Edge
	for n := range models.Node(100) {
		edges = append(edges, models.Edge{Target: 1 + n}, models.Edge{Source: 1 + n, Relation: 1, Target: 101 + n})
	}
	for kind := range Beam + 1 {
		got, _ := walkAll(&Walker{Return: NoSameEdge}, models.FromEdges(edges, nil), models.Question{}, Mask{}, []models.Path{{0, 2}, {0, 2, 3}}, Strategy{kind, 1000, 1})
		if len(got[0]) == 0 || len(got[1]) > 0 {
			t.Errorf("kind %d reaches %d nodes, and then %d", kind, len(got[0]), len(got[1]))
		}
	}
}

// A lazy graph reports a failed read by a panic, and the walker then serves other queries.
func TestAWalkThatWasCutShortLeavesNoTrace(t *testing.T) {
	g, paths := randomGraph(2, 12, 60), []models.Path{{0, 0}}
	// Its source has edges along one step only.
	next := models.Question{Source: models.NoNode, Neighbours: []models.Neighbour{{Node: 1}}}
	want, _ := walkAll(new(Walker), g, next, Mask{}, paths, Strategy{Kind: Exact})
	for calls := range 40 {
		w := new(Walker)
		func() {
			defer func() { _ = recover() }()
			failing := models.Question{Visible: func(models.Node) bool {
				if calls--; calls < 0 {
					panic("damaged")
				}
				return true
			}}
			walkAll(w, g, failing, Mask{}, allPaths(3), Strategy{Kind: Exact})
		}()
		got, _ := walkAll(w, g, next, Mask{}, paths, Strategy{Kind: Exact})
		requireSame(t, "after a failure", got, want)
	}
}
