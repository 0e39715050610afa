package pra

import (
	"bytes"
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
)

// tastes is ratings, where half the users also live somewhere. That says nothing, but
// gives the two regressions different rows.
func tastes() *generator {
	const users, firstTown, livesIn = 400, 1000, 1
	g := ratings()
	for u := range users {
		g.add(0.5, u, livesIn, firstTown+g.IntN(20))
	}
	return g
}

func massOf(raw map[models.Node]float32) (mass float64) {
	for _, each := range raw {
		mass += math.Exp(float64(each))
	}
	return mass
}

func TestTheSecondStage(t *testing.T) {
	skipIfShort(t)
	data := tastes()
	g := models.FromEdges(data.stored, nil)
	step := target.Forward()
	// Rules with constants are counted in training, so a deleted edge would still be in them.
	task := taskFor(target, "depth", 3, "effort", 0.1, "constants", 0, "biases", 0)
	trained, err := ranking.Calibrated(Method{}).Train(t.Context(), g, task)
	if err != nil {
		t.Fatal(err)
	}
	m := ranking.Unwrap(trained).(*model)
	if m.byStep[step].second == nil {
		t.Fatal("it was not kept")
	}
	ask := func(g *models.Graph, q models.Question) map[models.Node]float32 {
		return byNode(scorerOf(t, m, g, step).Score(t.Context(), q))
	}

	t.Run("explains itself", func(t *testing.T) {
		kinds := map[models.FeatureKind]bool{}
		for source := range models.Node(4) {
			checkExplanations(t, m, g, step, source, kinds)
		}
		for _, kind := range []models.FeatureKind{models.SimilarSourcesFeature, models.SimilarAnswersFeature, models.ProximityFeature, models.RivalsFeature} {
			if !kinds[kind] {
				t.Errorf("no term of the kind %d", kind)
			}
		}
	})
	t.Run("sees no hidden edge and no new relation", func(t *testing.T) {
		for _, e := range data.stored[:12] {
			got := ask(g, models.Question{Source: e.Source, Hidden: []models.Node{e.Target}})
			without := slices.DeleteFunc(slices.Clone(data.stored), func(other models.Edge) bool { return other == e })
			without = append(without, models.Edge{Source: e.Source, Relation: 5, Target: e.Target})
			requireSameScores(t, got, ask(models.FromEdges(without, nil), models.Question{Source: e.Source}))
		}
	})
	t.Run("keeps the sum of the first stage", func(t *testing.T) {
		draft, final := ask(g, models.Question{Source: 3, Draft: true}), ask(g, models.Question{Source: 3})
		if ratio := massOf(final) / massOf(draft); math.Abs(ratio-1) > 1e-4 {
			t.Errorf("the sum grew %v times", ratio)
		}
	})
	t.Run("leaves Predict exact", func(t *testing.T) {
		predict := func(limit int) []ranking.Pair {
			pairs, err := trained.(*ranking.Model).Predict(t.Context(), ranking.Job{Graph: g}, target, ranking.Wanted{Limit: limit, PerSource: 2})
			if err != nil {
				t.Fatal(err)
			}
			return pairs
		}
		if short, all := predict(5), predict(10_000); !slices.Equal(short, all[:5]) {
			t.Errorf("got %v, want %v", short, all[:5])
		}
	})
	t.Run("survives encoding", func(t *testing.T) {
		encoded := models.Encode(m, nil)
		decoded, err := Method{}.Decode(models.NewDecoder(encoded))
		if err != nil || !bytes.Equal(models.Encode(decoded, nil), encoded) || *decoded.(*model).byStep[step].second != *m.byStep[step].second {
			t.Errorf("it changed, or %v", err)
		}
	})
}

func TestTheSecondStageIsDroppedWhereItIsNoHelp(t *testing.T) {
	const nodes = 400
	g := newGenerator()
	for range 5 * nodes {
		g.add(1, g.IntN(nodes), target, g.IntN(nodes))
	}
	m := train(t, models.FromEdges(g.stored, nil), taskFor(target, "depth", 3, "effort", 0.1))
	if m.parts[0].second != nil {
		t.Errorf("a random graph has the second stage %v", m.parts[0].second)
	}
}
