package pra

import (
	"errors"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/pra/internal/sample"
)

// The relations of the paper graph, whose nodes are papers, words and years.
const (
	cites, hasWord, year, venue models.Relation = 0, 1, 2, 3

	papers, subjects, perYear = 400, 20, 40
)

// paperGraph has papers that each cite the two latest on their subject.
func paperGraph() *models.Graph {
	var edges []models.Edge
	for p := range models.Node(papers) {
		edges = append(edges,
			models.Edge{Source: p, Relation: hasWord, Target: papers + p%subjects},
			models.Edge{Source: p, Relation: year, Target: papers + subjects + p/perYear})
		if start := p - p%perYear; start > 0 {
			for _, cited := range []models.Node{start - perYear + p%subjects, start - subjects + p%subjects} {
				edges = append(edges, models.Edge{Source: p, Relation: cites, Target: cited})
			}
		}
	}
	return models.FromEdges(edges, nil)
}

func recommending(r models.Relation) models.Task {
	task := taskFor(r, "time", year)
	task.From = []models.Relation{hasWord}
	task.Number = func(n models.Node) (float64, bool) { return float64(n), true }
	return task
}

func paperOn(subject models.Node) models.Question {
	return models.Question{Source: models.NoNode, Neighbours: []models.Neighbour{{Step: hasWord.Forward(), Node: papers + subject}}}
}

func TestProfileAndTimeRecommendForANewNode(t *testing.T) {
	all := paperGraph()
	g := all.Select(func(e models.Edge) bool { return e.Relation != cites || e.Source < papers-perYear })
	m := train(t, g, recommending(cites))
	for _, r := range rulesOf(t, m, cites.Forward()) {
		if isPath(r) && r.Feature.Path[0] != hasWord.Forward() {
			t.Errorf("path %v leaves the profile", r.Feature.Path)
		}
	}
	var ranking metrics.Ranking
	s := scorerOf(t, m, g, cites.Forward())
	for subject := range models.Node(subjects) {
		q := paperOn(subject)
		q.Visible = func(n models.Node) bool { return n < papers-perYear || n >= papers }
		scores := s.Score(t.Context(), q)
		if slices.ContainsFunc(scores.Nodes, func(n models.Node) bool { return !q.Visible(n) }) {
			t.Fatal("a newer paper is a candidate")
		}
		right := all.Row(papers - subjects + subject).Neighbours(cites.Forward())
		place(&ranking, scores, right[0], right)
	}
	if ranking.MRR() < 0.9 {
		t.Errorf("MRR %.2f", ranking.MRR())
	}
	if _, err := m.Scorer(g, cites.Backward()); !errors.As(err, new(*models.DataError)) {
		t.Errorf("backwards: got %v", err)
	}
}

// Most papers go to a venue that is used only that year. A forecast must prefer
// the one that lasts, although it has fewer papers in any one year.
func TestAForecastPrefersTheAnswerThatLasts(t *testing.T) {
	const journal, obscure, yearly = 2 * papers, 2*papers + 1, 2*papers + 2
	g := paperGraph()
	edges := slices.Concat(slices.Collect(g.Edges(hasWord)), slices.Collect(g.Edges(year)))
	for p := range models.Node(papers) {
		at := yearly + p/perYear
		if p == 0 {
			at = obscure
		} else if p%7 == 0 {
			at = journal
		}
		edges = append(edges, models.Edge{Source: p, Relation: venue, Target: at})
	}
	g = models.FromEdges(edges, nil)
	s := scorerOf(t, train(t, g, recommending(venue)), g, venue.Forward())
	for subject := range models.Node(subjects) {
		scores := s.Score(t.Context(), paperOn(subject))
		if best := scores.Nodes[slices.Index(scores.Raw, slices.Max(scores.Raw))]; best != journal {
			t.Errorf("subject %d goes to node %d, and not to the one venue that lasts", subject, best)
		}
	}
}

func TestPeriodsHaveAPast(t *testing.T) {
	g := paperGraph()
	clock := recommending(cites).Clock(g)
	for _, c := range []struct{ sources, recent, periods int }{{papers, papers / 2, 4}, {perYear + 1, 1, 1}, {perYear, perYear, 1}, {0, 0, 1}} {
		sources := g.Sources([]models.Step{year.Forward()})[year.Forward()][:c.sources]
		timeline := sample.NewTimeline(sources, clock, papers, &defaultTuning().sample)
		if len(timeline.Recent) != c.recent || len(timeline.Starts) != c.periods {
			t.Errorf("%d sources: %d are recent, in the periods %v", c.sources, len(timeline.Recent), timeline.Starts)
		}
	}
}
