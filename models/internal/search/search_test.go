package search

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// endsOf follows every walk along path that neither backtracks nor passes the source.
func endsOf(g *models.Graph, source models.Node, path models.Path) map[models.Node]bool {
	ends := map[models.Node]bool{}
	var follow func(previous, n models.Node, rest models.Path)
	follow = func(previous, n models.Node, rest models.Path) {
		if len(rest) == 0 {
			ends[n] = true
			return
		}
		for _, to := range g.Row(n).Neighbours(rest[0]) {
			if to != previous && to != source {
				follow(n, to, rest[1:])
			}
		}
	}
	follow(models.NoNode, source, path)
	return ends
}

func TestAWideSearchFindsExactlyThePathsThatReachTheAnswer(t *testing.T) {
	const nodes, length = 30, 4
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for i := range 50 {
		source := models.Node(i % nodes)
		edges = append(edges, models.Edge{Source: source, Relation: models.Relation(i % 2), Target: (source + 1 + models.Node(random.IntN(nodes-1))) % nodes})
	}
	g := models.FromEdges(edges, nil)
	var view walk.View
	view.Reset(g, models.Question{Source: 0}, walk.Mask{})
	paths := []models.Path{nil}
	for i := 0; len(paths[i]) < length; i++ {
		for step := range models.Step(g.Steps()) {
			paths = append(paths, append(slices.Clone(paths[i]), step))
		}
	}
	var s Searcher
	for answer := models.Node(1); answer < nodes; answer++ {
		s.Reset(g)
		s.Search(&view, Pair{Positive: answer, Negative: models.NoNode}, Limits{length, 1 << 20}, random)
		found := PathSet{}
		for _, choice := range Select(&s, Criteria{Pairs: 1, Limit: len(paths)}, Tuning{1, 1, 1, 1}) {
			found.Add(choice.Path)
		}
		for _, path := range paths[1:] {
			if got, want := found.Has(path), endsOf(g, 0, path)[answer]; got != want {
				t.Errorf("path %v to %d: found is %v", path, answer, got)
			}
		}
	}
}

func TestSelectionPrefersANewReasonToACopy(t *testing.T) {
	// Steps 0 and 1 order the same six pairs, and step 2 four others.
	var s Searcher
	for step, pairs := range [][]int32{{0, 1, 2, 3, 4, 5}, {0, 1, 2, 3, 4, 5}, {6, 7, 8, 9}} {
		s.candidates = append(s.candidates, candidate{hash: uint64(step), steps: [MaxLength]models.Step{models.Step(step)}, length: 1, pairs: len(pairs)})
		for _, pair := range pairs {
			s.differences = append(s.differences, difference{int32(step), pair, 1})
		}
	}
	var got models.Path
	for _, choice := range Select(&s, Criteria{Pairs: 10, Limit: 3}, Tuning{1, 1, 0.5, 0.5}) {
		got = append(got, choice.Path...)
	}
	if want := (models.Path{0, 2, 1}); !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}
