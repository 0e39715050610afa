package fit

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/kgdb/kgdb/models/internal/basis"
)

// loss is the definition that the gradients are derived from.
func loss(m *Model, ex *Example, objective Objective) (sum float64) {
	scores := m.Score(ex)
	intercept := float64(objective.Intercept)
	negatives := 0.0
	for i := ex.Positives; i < len(scores); i++ {
		importance, score := float64(ex.Candidates[i].Importance), float64(scores[i])
		negatives += importance * math.Exp(score)
		if objective.Logistic {
			sum += importance * math.Log1p(math.Exp(score+intercept))
		}
	}
	for _, score := range scores[:ex.Positives] {
		if objective.Logistic {
			sum += math.Log1p(math.Exp(-float64(score) - intercept))
		} else {
			sum += math.Log1p(negatives / math.Exp(float64(score)))
		}
	}
	return sum
}

func randomProblem(objective Objective) (*optimiser, *Example) {
	const features, candidates = 5, 8
	random := rand.New(rand.NewPCG(5, 6))
	ex := &Example{Positives: 2, Covariates: basis.Covariates{Edges: 0.5, Answers: -1}}
	var entries []Entry
	for i := range int32(candidates) {
		ex.Candidates = append(ex.Candidates, Candidate{Importance: 1 + random.Float32()})
		for _, id := range random.Perm(features)[:3] {
			level := basis.Level(random.IntN(int(basis.Count(4))))
			entries = append(entries, Entry{basis.Term{Feature: uint16(id), Level: level, Scale: 1 + random.Float32()}, i})
		}
	}
	ex.SetTerms(entries)
	draw := func() float32 { return random.Float32() - 0.5 }
	priors := make([]Prior, features)
	for id := range priors {
		priors[id].Weights.Base = basis.Vector{draw(), draw(), draw(), draw()}
		priors[id].Weights.Slopes = basis.Covariates{Edges: draw() / 4, Answers: draw() / 4}
	}
	return newOptimiser(priors, objective, &Tuning{MaxNegativeGradient: 100}), ex
}

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	const nudge = 0.01
	for _, objective := range []Objective{{}, {Logistic: true, Intercept: -2}} {
		o, ex := randomProblem(objective)
		o.differentiate(ex)
		for id, g := range o.gradient {
			w := &o.model.Weights[id]
			gradient := []float32{g[0], g[1], g[2], g[3], g.Varying() * ex.Covariates.Edges, g.Varying() * ex.Covariates.Answers}
			for k, weight := range []*float32{&w.Base[0], &w.Base[1], &w.Base[2], &w.Base[3], &w.Slopes.Edges, &w.Slopes.Answers} {
				*weight += nudge
				above := loss(o.model, ex, objective)
				*weight -= 2 * nudge
				want := (above - loss(o.model, ex, objective)) / (2 * nudge)
				*weight += nudge
				if got := float64(gradient[k]); math.Abs(got-want) > 2e-3 {
					t.Errorf("%+v, weight %d.%d: got %v, want %v", objective, id, k, got, want)
				}
			}
		}
	}
}

func TestGainOfAddingIsTheFallInLossWithTheFeature(t *testing.T) {
	const agreement = 0
	o, ex := randomProblem(Objective{})
	m := o.model
	m.Weights[agreement] = basis.Weights{}
	ex.Positives = 1
	kept := []bool{true, true, true, false, false}
	gains := m.GainsOfAdding(t.Context(), []Example{*ex}, kept, agreement)
	lossWith := func(added int) float64 {
		weights := make([]basis.Weights, len(kept))
		for id := range weights {
			if kept[id] || id == added {
				weights[id] = m.Weights[id]
			}
		}
		return loss(NewModel(weights, m.tuning), ex, Objective{})
	}
	for id := 3; id < len(kept); id++ {
		if want := lossWith(-1) - lossWith(id); math.Abs(float64(gains[id])-want) > 2e-3 {
			t.Errorf("feature %d: got %v, want %v", id, gains[id], want)
		}
	}
}

func TestGainIsTheRiseInLossWithoutTheFeature(t *testing.T) {
	o, ex := randomProblem(Objective{})
	m := o.model
	ex.Positives = 1
	base := loss(m, ex, Objective{})
	for id, gain := range m.Gains(t.Context(), []Example{*ex}) {
		kept := m.Weights[id]
		m.Weights[id] = basis.Weights{}
		if want := loss(m, ex, Objective{}) - base; math.Abs(float64(gain)-want) > 2e-3 {
			t.Errorf("feature %d: got %v, want %v", id, gain, want)
		}
		m.Weights[id] = kept
	}
}
