package pra

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

var throughTeam = models.Path{playsFor.Forward(), teamIn.Forward()}

func isPath(r models.Rule) bool {
	return r.Feature.Kind == models.PathFeature && len(r.Feature.Path) > 0
}

func TestEveryOptionLearnsThePlantedRule(t *testing.T) {
	skipIfShort(t)
	g, held := holdOut(leagueGraph(), inLeague, 6)
	seen := map[string]string{}
	for _, settings := range [][]any{
		{}, {"seed", 2}, {"depth", 2}, {"effort", 0.1}, {"effort", 10}, {"paths", throughTeam},
		{"min_support", 100}, {"min_precision", 0.5}, {"l1", 2}, {"l2", 0}, {"loss", "logistic"},
		{"walk", "exact"}, {"walk", "fingerprint", "particles", 50}, {"epsilon", 0.1},
		{"walk", "fixed", "epsilon", 0.01}, {"beam", 8},
		{"independent", 0}, {"biases", 0}, {"constants", 0}, {"hide", "pair"}, {"independent_depth", 3},
		{"features", "linear"}, {"features", "linear", "l1", 2, "loss", "logistic"},
		{"features", "linear", "independent_depth", 2, "biases", 1, "constants", 1},
	} {
		m, name := train(t, g, taskFor(inLeague, settings...)), fmt.Sprint(settings)
		if mrr := forwardMRR(t, m, g, held); mrr < 0.99 {
			t.Errorf("%s: MRR %.3f", name, mrr)
		}
		encoded := string(models.Encode(m, nil))
		if other, same := seen[encoded]; same {
			t.Errorf("%s gives the same model as %s", name, other)
		}
		seen[encoded] = name
	}
}

func TestThePlantedRuleIsTheStrongestPath(t *testing.T) {
	rules := rulesOf(t, train(t, leagueGraph(), taskFor(inLeague)), inLeague.Forward())
	best := rules[slices.IndexFunc(rules, isPath)]
	if !slices.Equal(best.Feature.Path, throughTeam) || best.Support != players || best.Precision != 1 {
		t.Errorf("got %+v", best)
	}
}

func TestOptionsLimitTheRules(t *testing.T) {
	skipIfShort(t)
	g := leagueGraph()
	isOwn := func(r models.Rule) bool {
		return r.Feature.Kind == models.IndependentFeature || r.Feature.Kind == models.TypeFeature
	}
	for _, c := range []struct {
		settings []any
		banned   func(models.Rule) bool
	}{
		{[]any{"depth", 2}, func(r models.Rule) bool { return len(r.Feature.Path) > 2 }},
		{[]any{"min_support", 200}, func(r models.Rule) bool { return isPath(r) && r.Support < 200 }},
		{[]any{"min_precision", 0.5}, func(r models.Rule) bool { return isPath(r) && r.Precision < 0.5 }},
		{[]any{"l1", 20}, func(r models.Rule) bool { return isPath(r) && slices.Contains(r.Feature.Path, bornIn.Forward()) }},
		{[]any{"independent", 0}, isOwn},
		{[]any{"constants", 0}, func(r models.Rule) bool { return r.Feature.Kind == models.PairFeature }},
	} {
		all := func(m *model) []models.Rule {
			return append(rulesOf(t, m, inLeague.Forward()), rulesOf(t, m, inLeague.Backward())...)
		}
		if !slices.ContainsFunc(all(train(t, g, taskFor(inLeague))), c.banned) {
			t.Errorf("%v: the default model has nothing to remove", c.settings)
		}
		if rules := all(train(t, g, taskFor(inLeague, c.settings...))); slices.ContainsFunc(rules, c.banned) {
			t.Errorf("%v: kept %+v", c.settings, rules[slices.IndexFunc(rules, c.banned)])
		}
	}
}

func TestOwnPathsServeBothDirections(t *testing.T) {
	m := train(t, leagueGraph(), taskFor(inLeague, "paths", throughTeam))
	for step, want := range map[models.Step]models.Path{inLeague.Forward(): throughTeam, inLeague.Backward(): {teamIn.Backward(), playsFor.Backward()}} {
		paths := slices.DeleteFunc(rulesOf(t, m, step), func(r models.Rule) bool { return !isPath(r) })
		if len(paths) != 1 || !slices.Equal(paths[0].Feature.Path, want) {
			t.Errorf("step %d: got %+v", step, paths)
		}
	}
}

func TestBadTasksAreDataErrors(t *testing.T) {
	g := leagueGraph().Select(func(e models.Edge) bool { return e.Relation != bornIn || e.Source < 2 })
	for name, task := range map[string]models.Task{
		"too few edges":     taskFor(bornIn),
		"size without walk": taskFor(inLeague, "walk", "exact", "particles", 5),
		"two sizes":         taskFor(inLeague, "particles", 5, "epsilon", 0.1),
	} {
		if _, err := (Method{}).Train(t.Context(), g, task); !errors.As(err, new(*models.DataError)) {
			t.Errorf("%s: got %v", name, err)
		}
	}
	m := train(t, g, models.Task{For: []models.Relation{teamIn, bornIn}, All: true})
	scorerOf(t, m, g, teamIn.Backward())
	for _, step := range []models.Step{bornIn.Forward(), inLeague.Forward()} {
		if _, err := m.Scorer(g, step); !errors.As(err, new(*models.DataError)) {
			t.Errorf("step %d: got %v", step, err)
		}
	}
}

// A leak would show as a good rank for stored edges, or a poor fit for new ones.
func TestRandomEdgesRankAtChance(t *testing.T) {
	skipIfShort(t)
	const nodes = 300
	random := rand.New(rand.NewPCG(3, 4))
	edges := make([]models.Edge, 3000)
	for i := range edges {
		edges[i] = models.Edge{Source: models.Node(random.IntN(nodes)), Relation: models.Relation(i % 2), Target: models.Node(random.IntN(nodes))}
	}
	g, held := holdOut(models.FromEdges(edges, nil), 0, 3)
	chance := (math.Log(nodes) + 0.58) / nodes
	for _, hide := range hideOption.Choices {
		task := taskFor(0, "hide", hide)
		task.HeldOut = func(e models.Edge) bool { return (e.Source+e.Target)%2 == 0 }
		m := train(t, g, task)
		stored := slices.DeleteFunc(slices.Collect(g.Edges(0)), func(e models.Edge) bool { return !task.HeldOut(e) })
		for name, asked := range map[string][]models.Edge{"new": held, "stored": stored} {
			if mrr := forwardMRR(t, m, g, asked); mrr > 1.6*chance || mrr < 0.5*chance {
				t.Errorf("hide = %s, %s edges: MRR %.4f, chance %.4f", hide, name, mrr, chance)
			}
		}
	}
}

func TestThreadsDoNotChangeTheModel(t *testing.T) {
	g := leagueGraph()
	task := taskFor(playsFor, "depth", 4)
	want := models.Encode(train(t, g, task), nil)
	for _, task.Threads = range []int{2, 7} {
		if !bytes.Equal(models.Encode(train(t, g, task), nil), want) {
			t.Errorf("%d threads give another model", task.Threads)
		}
	}
}

func TestTrainingStopsForContextAndMemory(t *testing.T) {
	g, task := leagueGraph(), taskFor(inLeague)
	ctx, cancel := context.WithCancel(t.Context())
	task.OnProgress = func(models.Progress) { cancel() }
	if _, err := (Method{}).Train(ctx, g, task); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: got %v", err)
	}
	left, full := int64(100_000), errors.New("full")
	task.OnReserve = func(bytes int64) error {
		if left -= bytes; left < 0 {
			return full
		}
		return nil
	}
	if _, err := (Method{}).Train(t.Context(), g, task); !errors.Is(err, full) {
		t.Errorf("out of memory: got %v", err)
	}
}

func TestExtremeWeightsGiveFiniteScores(t *testing.T) {
	var edges []models.Edge
	g := leagueGraph()
	for r := range models.Relation(len(g.Relations)) {
		for e := range g.Edges(r) {
			e.Weight = []float32{math.MaxFloat32, 1, math.SmallestNonzeroFloat32, 1e-30, 1e30}[len(edges)%5]
			edges = append(edges, e)
		}
	}
	g = models.FromEdges(edges, nil, knows)
	for _, walk := range walkOption.Choices {
		s := scorerOf(t, train(t, g, taskFor(inLeague, "walk", walk, "effort", 0.2)), g, inLeague.Backward())
		for _, raw := range s.Score(t.Context(), models.Question{Source: players + teams}).Raw {
			if math.IsNaN(float64(raw)) || math.IsInf(float64(raw), 0) {
				t.Fatalf("walk = %s: score %v", walk, raw)
			}
		}
	}
}
