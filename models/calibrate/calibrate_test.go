package calibrate_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/internal/testgraph"
	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/models/ranking"
)

const all, likes = math.MaxInt32, testgraph.Likes

// predict trains on full less a share of the likes, and checks the predictions against it.
func predict(t *testing.T, method models.Method, full *models.Graph, missing float64, settings models.Settings) (*ranking.Model, []metrics.Outcome) {
	t.Helper()
	g := full.Select(func(e models.Edge) bool { return e.Relation != likes || hashsplit.Split(5).Edge(e) >= missing })
	calibrated := ranking.Calibrated(method)
	m, err := calibrated.Train(t.Context(), g, models.Task{For: []models.Relation{likes}, Settings: settings})
	testgraph.Must(t, err)
	pairs, err := m.(*ranking.Model).Predict(t.Context(), ranking.Job{Graph: g}, likes, ranking.Wanted{Limit: all, PerSource: all})
	testgraph.Must(t, err)
	outcomes := make([]metrics.Outcome, len(pairs))
	for i, p := range pairs {
		outcomes[i] = metrics.Outcome{Score: p.Score, Right: full.Row(p.Source).Weight(likes.Forward(), p.Target) > 0}
	}
	return m.(*ranking.Model), outcomes
}

func checkCalibration(t *testing.T, outcomes []metrics.Outcome) {
	t.Helper()
	var seen metrics.Reliability
	for _, o := range outcomes {
		seen.Add(o, 1)
	}
	if gap := seen.CalibrationError(); gap > 0.08 || outcomes[100].Score < 0.3 {
		t.Errorf("calibration error %.3f: %.0f", gap, seen)
	}
}

func checkMissing(t *testing.T, m *ranking.Model, want float64) {
	t.Helper()
	decoded, err := calibrate.Decode(models.NewDecoder(models.Encode(m, nil)), testgraph.Hinted(nil))
	testgraph.Must(t, err)
	facts := decoded.Describe()
	var got float64
	if _, err := fmt.Sscanf(facts[len(facts)-1].Value, "%f", &got); err != nil || math.Abs(got-want) > 0.07 {
		t.Errorf("the model says %v, where %v is missing", facts[len(facts)-1], want)
	}
}

func TestScoresAreTheChanceOfBeingTrueWhateverIsMissing(t *testing.T) {
	if testing.Short() {
		t.Skip("trains twelve models")
	}
	full := testgraph.HintedGraph(12_000)
	for _, missing := range []float64{0.1, 0.3, 0.6} {
		var outcomes []metrics.Outcome
		for seed := range 4 { // one sample of held-out edges is too noisy to show a bias
			m, more := predict(t, testgraph.Hinted(nil), full, missing, models.Settings{models.Seed.Name: {Number: float64(seed)}})
			checkMissing(t, m, missing)
			outcomes = append(outcomes, more...)
		}
		checkCalibration(t, outcomes)
		for i := range 20 {
			if outcomes[i].Score == outcomes[i+1].Score || outcomes[i].Score < 0.9 || outcomes[i].Score >= 1 {
				t.Fatalf("with %v missing the best are %v", missing, outcomes[:20])
			}
		}
	}
}

func TestScoresHoldThoughTheModelLearnsPairsByHeart(t *testing.T) {
	_, outcomes := predict(t, memorizer{RankingMethod: testgraph.Hinted(nil)}, testgraph.HintedGraph(3000), 0.3, nil)
	checkCalibration(t, outcomes)
}

func TestTheOptionSetsAShareThatNoPlateauCouldShow(t *testing.T) {
	m, outcomes := predict(t, testgraph.Hinted(nil), testgraph.HintedGraph(12_000), 0.85, models.Settings{calibrate.Missing.Name: {Number: 0.85}})
	checkCalibration(t, outcomes)
	checkMissing(t, m, 0.85)
}

// Every source has one answer, and its one hint is right six times in ten.
func TestAnUnsureRuleScoresItsPrecision(t *testing.T) {
	const sources, targets = 5000, 30
	random := rand.New(rand.NewPCG(1, 2))
	var edges []models.Edge
	for n := range models.Node(sources) {
		hinted := sources + n%targets
		answer := hinted
		if random.Float64() > 0.6 {
			answer = sources + (n+1+models.Node(random.IntN(targets-1)))%targets
		}
		edges = append(edges, models.Edge{Source: n, Relation: testgraph.Hint, Target: hinted}, models.Edge{Source: n, Relation: likes, Target: answer})
	}
	for _, missing := range []float64{0.1, 0.3, 0.8} {
		m, outcomes := predict(t, testgraph.Hinted(nil), models.FromEdges(edges, nil), missing, nil)
		checkMissing(t, m, missing)
		if best := outcomes[0].Score; math.Abs(best-0.6) > 0.12 {
			t.Errorf("with %v missing the best score is %.2f", missing, best)
		}
	}
}

func TestNothingScoresHighOnARandomGraph(t *testing.T) {
	const nodes = 70
	for _, density := range []float64{0.05, 0.4, 0.8} {
		random := rand.New(rand.NewPCG(1, 2))
		var edges []models.Edge
		for pair := range models.Node(nodes * nodes) {
			e := models.Edge{Source: pair / nodes, Relation: testgraph.Hint, Target: pair % nodes, Weight: 1 + random.Float32()}
			edges = append(edges, e)
			if random.Float64() < density {
				e.Relation = likes
				edges = append(edges, e)
			}
		}
		if _, outcomes := predict(t, testgraph.Hinted(nil), models.FromEdges(edges, nil), 0.1, nil); outcomes[0].Score > 0.25 {
			t.Errorf("at a density of %v the best score is %.2f", density, outcomes[0].Score)
		}
	}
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
