package mmsb

import (
	"bytes"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

const (
	link              models.Relation = 0
	groups, nodes                     = 3, 120
	within, elsewhere                 = 0.4, 0.02
)

// planted puts node n in group n % groups, and links it mostly to the group that is shift after its own.
func planted(shift int, symmetric ...models.Relation) *models.Graph {
	random := rand.New(rand.NewPCG(1, 1))
	var edges []models.Edge
	for p := range nodes {
		for q := range nodes {
			chance := elsewhere
			if (p+shift)%groups == q%groups {
				chance = within
			}
			if p != q && (symmetric == nil || p < q) && random.Float64() < chance {
				edges = append(edges, models.Edge{Source: models.Node(p), Target: models.Node(q)})
			}
		}
	}
	return models.FromEdges(edges, nil, symmetric...)
}

func newTask() models.Task {
	return models.Task{For: []models.Relation{link}, Settings: models.Settings{"topics": {Number: groups}}}
}

// mustTrain returns the model as it is stored.
func mustTrain(t testing.TB, g *models.Graph, task models.Task) *model {
	t.Helper()
	m, err := Method{}.Train(t.Context(), g, task)
	if err == nil {
		m, err = Method{}.Decode(models.NewDecoder(models.Encode(m, nil)))
	}
	if err != nil {
		t.Fatal(err)
	}
	return m.(*model)
}

func TestRecoversPlantedBlocks(t *testing.T) {
	for shift, g := range []*models.Graph{planted(0, link), planted(1)} {
		m := mustTrain(t, g, newTask())
		main := func(n int) int { return floats.MaxIdx(m.theta[n%nodes]) }
		var sums, pairs [2]float64
		for p := range nodes {
			if main(p) != main(p%groups) || main(p) == main(p+1) {
				t.Errorf("shift %d: node %d has the mixture %.2f", shift, p, m.theta[p])
			}
			for q := range nodes {
				kind := min(1, (p+shift+groups-q%groups)%groups)
				sums[kind] += m.probability(m.theta[p], m.theta[q])
				pairs[kind]++
			}
		}
		if got := sums[0] / pairs[0]; math.Abs(got-within) > 0.04 || math.Abs(sums[1]/pairs[1]-elsewhere) > 0.015 {
			t.Errorf("shift %d: planted pairs have the probability %.3f, and others %.3f", shift, got, sums[1]/pairs[1])
		}
	}
}

// logPosterior is the objective, pair by pair, but for B's prior.
func logPosterior(m *model, g *models.Graph) (sum float64) {
	for p, theta := range m.theta {
		for q := range m.theta {
			switch chance := m.probability(theta, m.theta[q]); {
			case p == q:
			case g.Row(models.Node(p)).Weight(link.Forward(), models.Node(q)) > 0:
				sum += math.Log(chance)
			default:
				sum += math.Log(1 - chance)
			}
		}
		for _, weight := range theta {
			sum += priorCount * math.Log(weight)
		}
	}
	return sum
}

func TestNoSmallChangeRaisesThePosterior(t *testing.T) {
	g, task := planted(1), newTask()
	task.Settings["sweeps"] = models.Setting{Number: 400}
	m := mustTrain(t, g, task)
	best := logPosterior(m, g)
	for _, row := range slices.Concat(m.theta[:6], m.b) {
		old := slices.Clone(row)
		for k := range row {
			for _, factor := range []float64{0.9, 1.1} {
				row[k] *= factor
				if math.Abs(floats.Sum(old)-1) < 1e-9 {
					normalize(row)
				}
				if gain := logPosterior(m, g) - best; gain > 0.05 { // EM only creeps towards a B of 0
					t.Errorf("%.4f in place of %.4f gains %v", row, old, gain)
				}
				copy(row, old)
			}
		}
	}
}

func TestScoresFollowTheBlocksAndAreExplained(t *testing.T) {
	g := planted(1)
	m := mustTrain(t, g, newTask())
	for step, shift := range map[models.Step]models.Node{link.Forward(): 1, link.Backward(): groups - 1} {
		s, err := m.Scorer(g, step)
		if err != nil {
			t.Fatal(err)
		}
		for source := range models.Node(10) {
			scores := s.Score(t.Context(), models.Question{Source: source, Hidden: g.Row(source).Neighbours(step)[:2]})
			for i, target := range scores.Nodes {
				raw := float64(scores.Raw[i])
				if likely := raw > math.Log(within/2); likely != (target%groups == (source+shift)%groups) {
					t.Errorf("step %d from %d to %d has the probability %.3f", step, source, target, math.Exp(raw))
				}
				if why := s.(models.Explainer).Explain(target, false); math.Abs(why[0].Value-raw) > 1e-5 {
					t.Errorf("%v is explained by %v", raw, why)
				}
			}
		}
	}
}

func TestThreadsDoNotChangeTheModelNorARefreshItsNumbers(t *testing.T) {
	g, task := planted(0, link), newTask()
	first := mustTrain(t, g, task)
	task.Threads = 3
	if !bytes.Equal(models.Encode(first, nil), models.Encode(mustTrain(t, g, task), nil)) {
		t.Error("three threads give another model than one")
	}
	task.Previous = first
	task.Settings["seed"] = models.Setting{Number: 2}
	for p, member := range mustTrain(t, g, task).Linked() {
		if member.Topic != floats.MaxIdx(first.theta[p]) {
			t.Fatalf("node %d moved to topic %d", p, member.Topic)
		}
	}
}

func TestPerplexityNearsThatOfThePlantedModel(t *testing.T) {
	scores, err := Method{}.Evaluate(t.Context(), planted(1), newTask(), models.TopicSplit{Holdout: 0.2, Links: 1})
	if err != nil {
		t.Fatal(err)
	}
	block := float64(nodes * nodes / groups)
	total := block * (within + 2*elsewhere)
	want := math.Exp(-block / total * (within*math.Log(within/total) + 2*elsewhere*math.Log(elsewhere/total)))
	if ratio := scores[0].Perplexity / want; ratio < 0.93 || ratio > 1.15 {
		t.Errorf("the perplexity is %.0f, want about %.0f", scores[0].Perplexity, want)
	}
}

func TestImpossibleTasksAreRefused(t *testing.T) {
	var chain []models.Edge
	for n := range models.Node(maxNodes) {
		chain = append(chain, models.Edge{Source: n, Target: n + 1})
	}
	withBags := newTask()
	withBags.From = withBags.For
	for want, c := range map[string]struct {
		edges []models.Edge
		task  models.Task
	}{
		"takes at most 5000": {chain, newTask()},
		"no bags":            {chain[:5], withBags},
		"needs links":        {[]models.Edge{{}}, newTask()},
	} {
		if _, err := (Method{}).Train(t.Context(), models.FromEdges(c.edges, nil), c.task); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %q", err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	g := models.FromEdges([]models.Edge{{Source: 0, Target: 1}, {Source: 1, Target: 2}}, nil)
	f.Add(models.Encode(mustTrain(f, g, newTask()), nil))
	f.Fuzz(func(t *testing.T, data []byte) {
		decoded, err := Method{}.Decode(models.NewDecoder(data))
		if err != nil {
			return
		}
		m := decoded.(*model)
		m.Describe()
		if numbers := slices.Concat(slices.Concat(m.Blocks()...), m.Shares(), m.Mixture(g, 1)); floats.HasNaN(numbers) {
			t.Errorf("an answer is not a number: %v", numbers)
		}
	})
}
