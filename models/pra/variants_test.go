package pra

import (
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/walk"
)

func stored(t *testing.T, m *model) *model {
	t.Helper()
	decoded, err := Method{}.Decode(models.NewDecoder(models.Encode(m, nil)))
	if err != nil {
		t.Fatal(err)
	}
	return decoded.(*model)
}

func TestALinearScoreIsTheWeightedSumOfProbabilities(t *testing.T) {
	g := leagueGraph()
	task := taskFor(inLeague, "features", "linear", "walk", "exact")
	// Neither path can return, so Along gives their probabilities.
	task.Settings["paths"] = models.Setting{Paths: []models.Path{throughTeam, {bornIn.Forward()}}}
	m := stored(t, train(t, g, task))
	const source = 7
	want := map[models.Node]float32{}
	for _, rule := range rulesOf(t, m, inLeague.Forward()) {
		nodes, probabilities, err := walk.Along(t.Context(), g, []models.Node{source}, []models.Path{rule.Feature.Path}, models.Runtime{})
		if err != nil || (rule.Weight > 0) != slices.Equal(rule.Feature.Path, throughTeam) {
			t.Fatalf("%+v: %v", rule, err)
		}
		for i, n := range nodes {
			want[n] += float32(rule.Weight * probabilities[i])
		}
	}
	requireSameScores(t, byNode(scorerOf(t, m, g, inLeague.Forward()).Score(t.Context(), models.Question{Source: source})), want)
}

func TestALinearModelLearnsFromSmallProbabilities(t *testing.T) {
	g, held := holdOut(leagueGraph(), playsFor, 6)
	m := train(t, g, taskFor(playsFor, "features", "linear"))
	// The league leaves three teams, which gives an MRR of 11/18 at best, on average.
	if mrr := forwardMRR(t, m, g, held); mrr < 0.5 {
		t.Errorf("MRR %.3f", mrr)
	}
}

func TestAnIndependentPathCountsWalkersFromEveryEdge(t *testing.T) {
	g := leagueGraph()
	set := &feature.Set{Step: inLeague.Forward(), Rules: new(rules.Table)}
	set.Features = []feature.Feature{{Kind: feature.Degree, Path: throughTeam, Weights: basis.Weights{Base: basis.Vector{basis.LinearWeight: 1}}}}
	want := map[models.Node]float32{}
	for e := range g.Edges(playsFor) {
		want[g.Row(e.Target).Neighbours(teamIn.Forward())[0]]++
	}
	for n := range want {
		set.Popular = append(set.Popular, n)
	}
	set.Reindex()
	var x feature.Extractor
	x.Bind(g, set, &feature.Options{Linear: true})
	requireSameScores(t, byNode(x.Score(t.Context(), models.Question{})), want)
}

func TestLongIndependentPathsFindWhatDegreesCannot(t *testing.T) {
	skipIfShort(t)
	// All answers have one maker, and people choose those whose maker is well known.
	const sources, makers = 400, 200
	const chooses, makes, praises = 0, 1, 2
	gen := newGenerator()
	var edges []models.Edge
	for m := range makers {
		edges = append(edges, edge(sources+m, makes, sources+makers+m))
		for fan := range 1 + 9*(1-m%2) {
			edges = append(edges, edge(sources+2*makers+10*m+fan, praises, sources+m))
		}
	}
	for s := range sources {
		edges = append(edges, edge(s, chooses, sources+makers+2*gen.IntN(makers/2)), edge(s, praises+1, (s+1)%sources))
	}
	g := models.FromEdges(edges, nil)
	for depth, wanted := range map[int]bool{1: false, 2: true} {
		m := stored(t, train(t, g, taskFor(chooses, "independent_depth", depth)))
		path := models.Path{models.Relation(praises).Forward(), models.Relation(makes).Forward()}
		found := slices.ContainsFunc(rulesOf(t, m, 0), func(r models.Rule) bool {
			return r.Feature.Kind == models.IndependentFeature && slices.Equal(r.Feature.Path, path) && r.Weight > 0
		})
		if found != wanted {
			t.Errorf("independent_depth = %d: the path is learned: %v", depth, found)
		}
	}
}

func TestACoCitedPaperMayShareAWordWithAProfile(t *testing.T) {
	const cites, word = 0, 1
	const queries, topics = 60, 10
	var edges []models.Edge
	for q := range queries {
		topic := q % topics
		classic := queries + 2*topic
		edges = append(edges, edge(q, word, 100+topic), edge(q, cites, classic), edge(q, cites, classic+1))
		if q < topics {
			edges = append(edges, edge(classic, word, 100+topic), edge(classic+1, word, 100+topic))
		}
	}
	coCited := models.Path{2 * word, 2*word + 1, 2*cites + 1, 2 * cites}
	task := taskFor(cites, "paths", coCited, "features", "linear")
	task.From = []models.Relation{word}
	g := models.FromEdges(edges, nil)
	scores := byNode(scorerOf(t, stored(t, train(t, g, task)), g, 0).Score(t.Context(), models.Question{Source: 0}))
	if len(scores) != 2 || scores[queries] <= 0 || scores[queries+1] <= 0 {
		t.Errorf("got %v, want the topic's two classics", scores)
	}
}
