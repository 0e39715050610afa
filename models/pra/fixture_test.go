package pra

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// The relations and types of the league graph.
const (
	inLeague, playsFor, teamIn, knows, bornIn models.Relation = 0, 1, 2, 3, 4

	player, team, league, town models.Type = 1, 2, 3, 4

	players, teams, leagues, towns = 240, 24, 8, 12
)

// leagueGraph has players whose league is their team's, and two relations of noise.
func leagueGraph() *models.Graph {
	random := rand.New(rand.NewPCG(1, 2))
	types := slices.Concat(
		slices.Repeat([]models.Type{player}, players), slices.Repeat([]models.Type{team}, teams),
		slices.Repeat([]models.Type{league}, leagues), slices.Repeat([]models.Type{town}, towns))
	var edges []models.Edge
	add := func(source int, r models.Relation, target int) {
		edges = append(edges, models.Edge{Source: models.Node(source), Relation: r, Target: models.Node(target)})
	}
	for t := range teams {
		add(players+t, teamIn, players+teams+t%leagues)
	}
	for p := range players {
		t := random.IntN(teams)
		add(p, playsFor, players+t)
		add(p, inLeague, players+teams+t%leagues)
		add(p, knows, random.IntN(players))
		add(p, bornIn, players+teams+leagues+random.IntN(towns))
	}
	return models.FromEdges(edges, types, knows)
}

func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("trains many models on one thread")
	}
}

// set turns names and values, in turn, into settings.
func set(pairs ...any) models.Settings {
	settings := models.Settings{}
	for pair := range slices.Chunk(pairs, 2) {
		var s models.Setting
		switch value := pair[1].(type) {
		case int:
			s.Number = float64(value)
		case float64:
			s.Number = value
		case string:
			s.Choice = value
		case models.Path:
			s.Paths = []models.Path{value}
		case models.Relation:
			s.Relations = []models.Relation{value}
		}
		settings[pair[0].(string)] = s
	}
	return settings
}

func taskFor(r models.Relation, settings ...any) models.Task {
	return models.Task{For: []models.Relation{r}, Settings: set(settings...)}
}

// train returns the model as it is used: encoded and decoded again.
func train(t testing.TB, g *models.Graph, task models.Task) *model {
	t.Helper()
	trained, err := Method{}.Train(t.Context(), g, task)
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := Method{}.Decode(models.NewDecoder(models.Encode(trained, nil)))
	if err != nil {
		t.Fatal(err)
	}
	return decoded.(*model)
}

func scorerOf(t testing.TB, m *model, g *models.Graph, step models.Step) models.Explainer {
	t.Helper()
	s, err := m.Scorer(g, step)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(s.Release)
	return s.(models.Explainer)
}

func rulesOf(t testing.TB, m *model, step models.Step) []models.Rule {
	t.Helper()
	rules, err := m.Rules(step)
	if err != nil {
		t.Fatal(err)
	}
	return rules
}

// holdOut takes every so many edges of r out of g.
func holdOut(g *models.Graph, r models.Relation, every int) (rest *models.Graph, held []models.Edge) {
	for i, e := range slices.Collect(g.Edges(r)) {
		if i%every == 0 {
			held = append(held, e)
		}
	}
	return g.Select(func(e models.Edge) bool { return !slices.Contains(held, e) }), held
}

// place adds the rank of q's answer among the candidates that are not right.
func place(ranking *metrics.Ranking, scores models.Scores, answer models.Node, right []models.Node) {
	at := slices.Index(scores.Nodes, answer)
	if at < 0 {
		ranking.Add(nil, 1)
		return
	}
	var wrong []float32
	for i, n := range scores.Nodes {
		if n != answer && !slices.Contains(right, n) {
			wrong = append(wrong, scores.Raw[i])
		}
	}
	ranking.Add([]metrics.Place{metrics.PlaceOf(scores.Raw[at], wrong)}, 0)
}

// forwardMRR ranks the targets of edges, hiding those that g stores.
func forwardMRR(t testing.TB, m *model, g *models.Graph, edges []models.Edge) float64 {
	t.Helper()
	var ranking metrics.Ranking
	step := edges[0].Relation.Forward()
	s := scorerOf(t, m, g, step)
	for _, e := range edges {
		q, stored := models.Question{Source: e.Source}, g.Row(e.Source).Neighbours(step)
		if slices.Contains(stored, e.Target) {
			q.Hidden = []models.Node{e.Target}
		}
		place(&ranking, s.Score(t.Context(), q), e.Target, stored)
	}
	return ranking.MRR()
}

func byNode(scores models.Scores) map[models.Node]float32 {
	raw := map[models.Node]float32{}
	for i, n := range scores.Nodes {
		raw[n] = scores.Raw[i]
	}
	return raw
}
