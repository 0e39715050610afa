package dirichlet

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
)

// drawFromUrn returns the counts of a draw by Pólya's urn, and the log-probability of its sequence.
func drawFromUrn(random *rand.Rand, priors []float64, length int) (counts []int32, logProbability float64) {
	weights := slices.Clone(priors)
	counts = make([]int32, len(priors))
	for range length {
		total := floats.Sum(weights)
		k := 0
		for left := random.Float64()*total - weights[0]; left > 0; left -= weights[k] {
			k++
		}
		logProbability += math.Log(weights[k] / total)
		weights[k]++
		counts[k]++
	}
	return counts, logProbability
}

func TestSymmetricAgreesWithTheUrn(t *testing.T) {
	const outcomes, prior, length = 20, 0.5, 80
	random := rand.New(rand.NewPCG(7, 7))
	s := Symmetric{Outcomes: outcomes}
	want := 0.0
	for range 2000 {
		counts, logProbability := drawFromUrn(random, slices.Repeat([]float64{prior}, outcomes), length)
		s.Counts.AddAll(counts)
		s.Lengths.Add(length)
		want += logProbability
	}
	if got := s.LogLikelihood(prior); math.Abs(got/want-1) > 1e-9 {
		t.Errorf("the log-likelihood is %v, want %v", got, want)
	}
	fitted := float32(0.01)
	for range 10 {
		fitted = s.Fit(fitted, Hyperprior{Mode: 0.1, Shape: 3})
	}
	if math.Abs(float64(fitted)-prior) > 0.03 {
		t.Errorf("the fitted prior is %v, want %v", fitted, prior)
	}
}

func TestAsymmetricAgreesWithTheUrn(t *testing.T) {
	priors := []float32{4, 0.5, 0.125}
	random := rand.New(rand.NewPCG(7, 7))
	a := Asymmetric{Counts: make([]Histogram, len(priors))}
	want := 0.0
	for range 4000 {
		length := 20 + random.IntN(100)
		counts, logProbability := drawFromUrn(random, []float64{4, 0.5, 0.125}, length)
		for k, count := range counts {
			a.Counts[k].Add(count)
		}
		a.Lengths.Add(int32(length))
		want += logProbability
	}
	if got := a.LogLikelihood(priors); math.Abs(got/want-1) > 1e-9 {
		t.Errorf("the log-likelihood is %v, want %v", got, want)
	}
	fitted := []float32{0.1, 0.1, 0.1}
	for range 20 {
		fitted = a.Fit(fitted, Hyperprior{Mode: 1, Shape: 0.1})
	}
	for k, prior := range priors {
		if math.Abs(float64(fitted[k]/prior)-1) > 0.1 {
			t.Errorf("the fitted priors are %v, want %v", fitted, priors)
		}
	}
}
