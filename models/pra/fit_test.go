package pra

import (
	"math"
	"math/rand/v2"
	"testing"
)

func TestExpAndMeasuresAreClose(t *testing.T) {
	for x := -40.0; x < 40; x += 0.037 {
		if ratio := float64(exp(float32(x))) / math.Exp(x); math.Abs(ratio-1) > 2e-4 {
			t.Fatalf("exp(%v) is off by the factor %v", x, ratio)
		}
	}
	for p := 1.0; p > 1e-7; p *= 0.9 {
		if ratio := float64(loadCurves()[probability(float32(p))][2]) / math.Sqrt(p); math.Abs(ratio-1) > 0.01 {
			t.Fatalf("the root of %v is off by the factor %v", p, ratio)
		}
	}
}

// loss is the definition that the slopes are derived from.
func (f *fitter) loss(ex *example, intercept float64) (sum float64) {
	f.score(ex)
	wrong := 0.0
	for i := ex.right; i < len(f.scores); i++ {
		stands, score := float64(ex.candidates[i].stands), float64(f.scores[i])
		wrong += stands * math.Exp(score)
		if f.logistic {
			sum += stands * math.Log1p(math.Exp(score+intercept))
		}
	}
	for _, score := range f.scores[:ex.right] {
		if f.logistic {
			sum += math.Log1p(math.Exp(-float64(score) - intercept))
		} else {
			sum += math.Log1p(wrong / math.Exp(float64(score)))
		}
	}
	return sum
}

func randomFit(logistic bool) *fitter {
	const features = 5
	random := rand.New(rand.NewPCG(5, 6))
	f := &fitter{config: &config{logistic: logistic}, curves: loadCurves(), blended: make([]vector, features), gradient: make([]vector, features), intercept: -2}
	ex := example{right: 2, departure: standing{0.5, -1}}
	for range 8 {
		c := candidate{from: int32(len(ex.terms)), stands: 1 + random.Float32()}
		for _, at := range random.Perm(features)[:3] {
			ex.terms = append(ex.terms, term{uint16(at), measure(random.IntN(firstCount + 64)), 1 + random.Float32()})
		}
		c.to = int32(len(ex.terms))
		ex.candidates = append(ex.candidates, c)
	}
	for range features {
		draw := func() float32 { return random.Float32() - 0.5 }
		f.weights = append(f.weights, weights{vector{draw(), draw(), draw(), draw()}, standing{draw() / 4, draw() / 4}})
	}
	f.examples = []example{ex}
	return f
}

func TestGradientsEqualFiniteDifferences(t *testing.T) {
	const nudge = 0.01
	for _, logistic := range []bool{false, true} {
		f := randomFit(logistic)
		ex, intercept := &f.examples[0], float64(f.intercept)
		f.differentiate(ex)
		for at := range f.weights {
			w, g := &f.weights[at], f.gradient[at]
			gradient := []float32{g[0], g[1], g[2], g[3], g.shifted() * ex.departure.edges, g.shifted() * ex.departure.answers}
			for k, weight := range []*float32{&w.usual[0], &w.usual[1], &w.usual[2], &w.usual[3], &w.slopes.edges, &w.slopes.answers} {
				*weight += nudge
				above := f.loss(ex, intercept)
				*weight -= 2 * nudge
				want := (above - f.loss(ex, intercept)) / (2 * nudge)
				*weight += nudge
				if got := float64(gradient[k]); math.Abs(got-want) > 2e-3 {
					t.Errorf("logistic %v, weight %d.%d: got %v, want %v", logistic, at, k, got, want)
				}
			}
		}
	}
}

func TestGainIsTheLossWithoutTheFeature(t *testing.T) {
	f := randomFit(false)
	ex := &f.examples[0]
	ex.right = 1
	base := f.loss(ex, 0)
	for at, gain := range f.gains(t.Context()) {
		kept := f.weights[at]
		f.weights[at] = weights{}
		if want := f.loss(ex, 0) - base; math.Abs(float64(gain)-want) > 2e-3 {
			t.Errorf("feature %d: got %v, want %v", at, gain, want)
		}
		f.weights[at] = kept
	}
}
