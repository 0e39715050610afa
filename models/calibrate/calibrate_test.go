package calibrate_test

import (
	"context"
	"math"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/internal/testgraph"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

const all, likes = math.MaxInt32, testgraph.Likes

// checkCalibration loses a tenth of the likes in several ways, and compares the
// predictions of all of them with what was lost.
func checkCalibration(t *testing.T, method models.Method, full *models.Graph) {
	t.Helper()
	var seen metrics.Reliability
	count := 0
	for draw := range hashsplit.Split(5) {
		g := full.Select(func(e models.Edge) bool { return e.Relation != likes || draw.Edge(e) >= 0.1 })
		task := models.Task{For: []models.Relation{likes}, Settings: models.Settings{models.Seed.Name: {Number: float64(draw)}}}
		m, err := ranking.Calibrated(method).Train(t.Context(), g, task)
		testgraph.Must(t, err)
		pairs, err := m.(*ranking.Model).Predict(t.Context(), ranking.Job{Graph: g}, likes, ranking.Wanted{Limit: all, PerSource: all, MinScore: 0.1})
		testgraph.Must(t, err)
		for _, p := range pairs {
			seen.Add(metrics.Outcome{Score: p.Score, Right: full.Row(p.Source).Weight(likes.Forward(), p.Target) > 0}, 1)
		}
		count += len(pairs)
	}
	if gap := seen.CalibrationError(); gap > 0.05 || count < 1000 {
		t.Errorf("calibration error %.3f over %d predictions: %.0f", gap, count, seen)
	}
}

func TestScoresMatchLostEdges(t *testing.T) {
	checkCalibration(t, testgraph.Hinted(nil), testgraph.HintedGraph(12_000))
}

func TestScoresMatchLostEdgesThoughTheModelLearnsPairsByHeart(t *testing.T) {
	checkCalibration(t, memorizer{RankingMethod: testgraph.Hinted(nil)}, testgraph.HintedGraph(3000))
}

// memorizer is hinted that holds it against a pair that training saw missing.
type memorizer struct {
	testgraph.RankingMethod
	seen *models.Graph
}

func (memorizer) Train(_ context.Context, g *models.Graph, _ models.Task) (models.Model, error) {
	return memorizer{testgraph.Hinted(nil), g}, nil
}

func (m memorizer) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	scorer, err := m.RankingMethod.Scorer(g, step)
	return grudgingScorer{scorer, step, m.seen}, err
}

type grudgingScorer struct {
	models.Scorer
	step models.Step
	seen *models.Graph
}

func (s grudgingScorer) Score(ctx context.Context, q models.Question) models.Scores {
	scores := s.Scorer.Score(ctx, q)
	for i, n := range scores.Nodes {
		if s.seen.Row(q.Source).Weight(s.step, n) == 0 {
			scores.Raw[i] -= 4
		}
	}
	return scores
}
