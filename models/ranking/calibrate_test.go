package ranking

import (
	"bytes"
	"context"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// checkCalibration loses a tenth of the likes in several ways, and compares the
// predictions of all of them with what was lost.
func checkCalibration(t *testing.T, method models.Method, full *models.Graph) {
	t.Helper()
	var seen metrics.Reliability
	count := 0
	for draw := range lottery(5) {
		g := full.Select(func(e models.Edge) bool { return e.Relation != likes || draw.edge(e) >= lostShare })
		task := models.Task{For: []models.Relation{likes}, Settings: models.Settings{models.Seed.Name: {Number: float64(draw)}}}
		m, err := Calibrated(method).Train(t.Context(), g, task)
		must(t, err)
		pairs, err := m.(*Model).Predict(t.Context(), Job{Graph: g}, likes, Wanted{Limit: all, PerSource: all, MinScore: 0.1})
		must(t, err)
		for _, p := range pairs {
			seen.Add(metrics.Outcome{Score: p.Score, Right: full.Row(p.Source).Weight(likes.Forward(), p.Target) > 0}, 1)
		}
		count += len(pairs)
	}
	if gap := seen.CalibrationError(); gap > 0.05 || count < 1000 {
		t.Errorf("calibration error %.3f over %d predictions: %.0f", gap, count, seen)
	}
}

func TestScoresMatchLostEdges(t *testing.T) { checkCalibration(t, hinted{}, hintedGraph(12_000)) }

func TestScoresMatchLostEdgesThoughTheModelLearnsPairsByHeart(t *testing.T) {
	checkCalibration(t, memorizer{}, hintedGraph(3000))
}

// memorizer is hinted that holds it against a pair that training saw missing.
type memorizer struct {
	hinted
	seen *models.Graph
}

func (memorizer) Train(_ context.Context, g *models.Graph, _ models.Task) (models.Model, error) {
	return memorizer{seen: g}, nil
}

func (m memorizer) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	return grudgingScorer{&hintScorer{graph: g, step: step}, m.seen}, nil
}

type grudgingScorer struct {
	*hintScorer
	seen *models.Graph
}

func (s grudgingScorer) Score(ctx context.Context, q models.Question) models.Scores {
	scores := s.hintScorer.Score(ctx, q)
	for i, n := range scores.Nodes {
		if s.seen.Row(q.Source).Weight(s.step, n) == 0 {
			scores.Raw[i] -= 4
		}
	}
	return scores
}

func TestCalibrationIgnoresThreads(t *testing.T) {
	g := hintedGraph(400)
	if !bytes.Equal(models.Encode(fit(t, g, 1), nil), models.Encode(fit(t, g, 3), nil)) {
		t.Error("the models differ")
	}
}
