package pra

import (
	"context"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/basis"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/fit"
	"github.com/kgdb/kgdb/models/pra/internal/rules"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
	"github.com/kgdb/kgdb/models/walk"
)

// checkExplanations hides one of a source's answers, requires that each candidate's terms
// add up and cite visible edges, and marks their kinds.
func checkExplanations(t *testing.T, m *model, g *models.Graph, step models.Step, source models.Node, kinds map[models.FeatureKind]bool) {
	t.Helper()
	s := scorerOf(t, m, g, step)
	hidden := g.Row(source).Neighbours(step)[:1]
	for target, raw := range byNode(s.Score(t.Context(), models.Question{Source: source, Hidden: hidden})) {
		sum := 0.0
		for _, part := range s.Explain(target, true) {
			sum += part.Value
			kinds[part.Feature.Kind] = true
			for _, hop := range part.Example {
				if g.Row(hop.From).Weight(hop.Step, hop.To) == 0 || g.EdgeOf(hop.From, hop.Step, hop.To, 1) == g.EdgeOf(source, step, hidden[0], 1) {
					t.Fatalf("%+v cites a missing or hidden edge", part)
				}
			}
		}
		if math.Abs(sum-float64(raw)) > 1e-3 {
			t.Errorf("step %d, target %d: the terms add up to %v, not %v", step, target, sum, raw)
		}
	}
}

func TestContributionsAddUpAndCiteStoredEdges(t *testing.T) {
	g := leagueGraph()
	m := train(t, g, taskFor(playsFor))
	kinds := map[models.FeatureKind]bool{}
	checkExplanations(t, m, g, playsFor.Forward(), 5, kinds)
	checkExplanations(t, m, g, playsFor.Backward(), players, kinds)
	if len(kinds) < 4 {
		t.Errorf("only the kinds %v were met", kinds)
	}
}

func requireSameScores(t *testing.T, got, want map[models.Node]float32) {
	t.Helper()
	if !maps.EqualFunc(got, want, func(a, b float32) bool { return math.Abs(float64(a-b)) < 1e-4 }) {
		t.Fatalf("got %v, want %v", got, want)
	}
}

func TestHiddenEdgeScoresAsIfDeleted(t *testing.T) {
	skipIfShort(t)
	g := leagueGraph()
	for _, r := range []models.Relation{playsFor, knows} {
		m := train(t, g, taskFor(r, "constants", 0, "biases", 0, "independent_depth", 1+int(r)%2))
		s := scorerOf(t, m, g, r.Forward())
		for _, edge := range slices.Collect(g.Edges(r))[:10] {
			without := g.Select(func(e models.Edge) bool { return e != edge })
			got := byNode(s.Score(t.Context(), models.Question{Source: edge.Source, Hidden: []models.Node{edge.Target}}))
			requireSameScores(t, got, byNode(scorerOf(t, m, without, r.Forward()).Score(t.Context(), models.Question{Source: edge.Source})))
		}
	}
}

func TestNewNodesAreAnsweredAndNewRelationsIgnored(t *testing.T) {
	g := leagueGraph()
	m, newcomer := train(t, g, taskFor(inLeague)), models.Node(g.Nodes+500)
	edges, types := []models.Edge{{Source: newcomer, Relation: playsFor, Target: players + 3}}, make([]models.Type, g.Nodes)
	for r := range models.Relation(len(g.Relations)) {
		edges = slices.AppendSeq(edges, g.Edges(r))
	}
	for n := range types {
		types[n] = g.Type(models.Node(n))
	}
	ask := func(edges []models.Edge) map[models.Node]float32 {
		return byNode(scorerOf(t, m, models.FromEdges(edges, types, knows), inLeague.Forward()).Score(t.Context(), models.Question{Source: newcomer}))
	}
	scores := ask(edges)
	if scores[players+teams+3] != slices.Max(slices.Collect(maps.Values(scores))) {
		t.Errorf("the team's league does not win: %v", scores)
	}
	requireSameScores(t, ask(append(edges, models.Edge{Source: newcomer, Relation: 9, Target: players + teams})), scores)
}

func TestEncodingTranslatesEveryID(t *testing.T) {
	g := leagueGraph()
	ids := &models.Numbering{Relations: []models.Relation{4, 3, 2, 1, 0}, Types: []models.Type{0, 4, 3, 2, 1}}
	for n := range g.Nodes {
		ids.Nodes = append(ids.Nodes, models.Node(g.Nodes-1-n))
	}
	m := train(t, g, taskFor(playsFor, "walk", "exact"))
	moved, err := Method{}.Decode(models.NewDecoder(models.Encode(m, ids)))
	if err != nil {
		t.Fatal(err)
	}
	step, answer := playsFor.Forward(), g.Row(7).Neighbours(playsFor.Forward())[0]
	want := map[models.Node]float32{}
	for n, raw := range byNode(scorerOf(t, m, g, step).Score(t.Context(), models.Question{Source: 7, Hidden: []models.Node{answer}})) {
		want[ids.Node(n)] = raw
	}
	s := scorerOf(t, moved.(*model), models.Read(models.Renumber(g.Schema, g, ids)), ids.Step(step))
	requireSameScores(t, byNode(s.Score(t.Context(), models.Question{Source: ids.Node(7), Hidden: []models.Node{ids.Node(answer)}})), want)
}

func TestCheckFindsADamagedPart(t *testing.T) {
	m := train(t, leagueGraph(), taskFor(teamIn, "effort", 0.05))
	if err := m.Check(t.Context()); err != nil {
		t.Fatal(err)
	}
	m.parts[1].load = func() (*feature.Set, error) { return nil, models.ErrMalformed }
	damaged, err := Method{}.Decode(models.NewDecoder(models.Encode(m, nil)))
	if err != nil || damaged.(models.Checker).Check(t.Context()) == nil {
		t.Errorf("decoding gave %v, and the check passed", err)
	}
}

// Whatever decodes must also answer, explain and list its rules without a panic.
func FuzzDecode(f *testing.F) {
	g := leagueGraph()
	seed := models.Encode(train(f, g, taskFor(teamIn, "effort", 0.05)), nil)
	f.Add(seed)
	for at := 0; at < len(seed); at += 7 {
		f.Add(slices.Concat(seed[:at], []byte{seed[at] ^ byte(1+at)}, seed[at+1:]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := Method{}.Decode(models.NewDecoder(data))
		if err != nil {
			return
		}
		m := decoded.(*model)
		m.Describe()
		for step := range models.Step(g.Steps()) {
			if s, err := m.Scorer(g, step); err == nil {
				for _, n := range s.Score(t.Context(), models.Question{Source: players + 1, Hidden: g.Row(players + 1).Neighbours(step)}).Nodes {
					s.(models.Explainer).Explain(n, true)
				}
				_, _ = m.Rules(step)
			}
		}
	})
}

func TestScoringStopsWithItsContext(t *testing.T) {
	const spokes = 1 << 19
	edges := make([]models.Edge, spokes)
	for i := range edges {
		edges[i].Target = models.Node(i + 1)
	}
	set := &feature.Set{Rules: new(rules.Table), Features: []feature.Feature{{Path: models.Path{0}}, {Path: models.Path{0, 1, 0}}}}
	set.Reindex()
	var s feature.Extractor
	s.Bind(models.FromEdges(edges, nil), set, &feature.Options{Strategy: walk.Strategy{Kind: walk.Exact}})
	ctx, cancel := context.WithCancel(t.Context())
	whole := len(s.Score(ctx, models.Question{}).Nodes)
	cancel()
	if cut := len(s.Score(ctx, models.Question{}).Nodes); whole != spokes || cut > 0 {
		t.Errorf("%d candidates, and %d once cancelled", whole, cut)
	}
}

// Training must fit the very scores that answers get.
func TestExamplesScoreAsTheScorerDoes(t *testing.T) {
	g := leagueGraph()
	m := train(t, g, taskFor(playsFor))
	set, _ := m.featuresFor(playsFor.Backward())
	var weights []basis.Weights
	for _, f := range set.Features {
		weights = append(weights, f.Weights)
	}
	tuning := defaultTuning()
	fitted := fit.NewModel(weights, &tuning.fit)
	var sampler sample.Sampler
	sampler.Bind(g, set, &m.options, &tuning.sample)
	for source := models.Node(players); source < players+teams; source++ {
		q := models.Question{Source: source, Hidden: g.Row(source).Neighbours(set.Step)[:1]}
		ex := sampler.Example(t.Context(), q, 8, rand.New(rand.NewPCG(1, 1)))
		raw := byNode(scorerOf(t, m, g, set.Step).Score(t.Context(), q))
		for i, got := range fitted.Score(&ex) {
			n := ex.Candidates[i].Node
			if want, listed := raw[n]; listed && math.Abs(float64(got-want)) > 1e-3 {
				t.Errorf("%d to %d: fitted as %v, scored as %v", source, n, got, want)
			}
		}
	}
}
