// Package dirichlet gives the likelihood of counts under a Dirichlet-multinomial
// distribution, and fits the distribution's parameter to them.
//
// A draw of length n with counts n_k of its K outcomes has, under the parameters α_k,
//
//	log p = Σ_k [log Γ(n_k + α_k) − log Γ(α_k)] − [log Γ(n + Σα) − log Γ(Σα)]
//
// So the sufficient statistics of many draws are histograms: of their counts,
// and of their lengths. Zeros add nothing, and equal counts share a logarithm.
// The fit is the fixed-point iteration of Minka, "Estimating a Dirichlet
// distribution" (2000).
package dirichlet

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mathext"
)

// The bounds on every parameter.
const (
	MinPrior = 1e-6
	MaxPrior = 1e3
)

// fitSteps is the number of iterations in one fit. The sampler fits again and
// again as its counts change, so no one fit has to converge.
const fitSteps = 10

// Histogram is a multiset of counts. Its zero value is empty.
type Histogram struct {
	small [64]int // how often each small count occurs
	large []int32 // the other counts
}

// Add adds one count.
func (h *Histogram) Add(count int32) {
	if uint32(count) < uint32(len(h.small)) {
		h.small[count]++
	} else {
		h.large = append(h.large, count)
	}
}

// AddAll adds each of the counts.
func (h *Histogram) AddAll(counts []int32) {
	for _, count := range counts {
		h.Add(count)
	}
}

// Merge adds the counts of another histogram. The result does not depend on the order of the merges.
func (h *Histogram) Merge(other *Histogram) {
	for count, times := range other.small {
		h.small[count] += times
	}
	h.large = append(h.large, other.large...)
	slices.Sort(h.large)
}

// sumDifferences returns the sum over the counts of f(count + prior) − f(prior).
//
// Here and below, a conversion of a product forbids a fused multiply-add, so
// that every processor trains the same model.
func (h *Histogram) sumDifferences(f func(float64) float64, prior float64) float64 {
	base := f(prior)
	sum := 0.0
	for count, times := range h.small {
		if count > 0 && times > 0 {
			sum += float64(float64(times) * (f(float64(count)+prior) - base))
		}
	}
	difference := 0.0
	for i, count := range h.large {
		if i == 0 || count != h.large[i-1] {
			difference = f(float64(count)+prior) - base
		}
		sum += difference
	}
	return sum
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// Hyperprior is a Gamma distribution over a parameter α, with a density
// proportional to α^Shape exp(−Shape α / Mode).
type Hyperprior struct{ Mode, Shape float64 }

// update is one step towards the maximum a posteriori estimate. Minka's step is
// α × counts / lengths, where both are sums of differences of digammas.
func (p Hyperprior) update(prior, counts, lengths float64) float64 {
	next := (float64(prior*counts) + p.Shape) / (lengths + p.Shape/p.Mode)
	return max(MinPrior, min(next, MaxPrior))
}

// Symmetric holds the sufficient statistics of draws whose outcomes share one parameter.
type Symmetric struct {
	Counts, Lengths Histogram
	Outcomes        int
}

// LogLikelihood is the log-probability of the draws' sequences of outcomes.
func (s *Symmetric) LogLikelihood(prior float32) float64 {
	each := float64(prior)
	return s.Counts.sumDifferences(logGamma, each) - s.Lengths.sumDifferences(logGamma, each*float64(s.Outcomes))
}

// Fit returns a likelier parameter than the given one.
func (s *Symmetric) Fit(prior float32, hyperprior Hyperprior) float32 {
	each := float64(prior)
	outcomes := float64(s.Outcomes)
	for range fitSteps {
		counts := s.Counts.sumDifferences(mathext.Digamma, each)
		lengths := float64(outcomes * s.Lengths.sumDifferences(mathext.Digamma, each*outcomes))
		each = hyperprior.update(each, counts, lengths)
	}
	return float32(each)
}

// Asymmetric holds the sufficient statistics of draws whose outcomes have a parameter each.
type Asymmetric struct {
	Counts  []Histogram // by outcome
	Lengths Histogram
}

// LogLikelihood is the log-probability of the draws' sequences of outcomes.
func (a *Asymmetric) LogLikelihood(priors []float32) float64 {
	total := -a.Lengths.sumDifferences(logGamma, sum(priors))
	for k, prior := range priors {
		total += a.Counts[k].sumDifferences(logGamma, float64(prior))
	}
	return total
}

// Fit returns likelier parameters than the given ones.
func (a *Asymmetric) Fit(priors []float32, hyperprior Hyperprior) []float32 {
	priors = slices.Clone(priors)
	for range fitSteps {
		lengths := a.Lengths.sumDifferences(mathext.Digamma, sum(priors))
		for k, prior := range priors {
			counts := a.Counts[k].sumDifferences(mathext.Digamma, float64(prior))
			priors[k] = float32(hyperprior.update(float64(prior), counts, lengths))
		}
	}
	return priors
}

func sum(priors []float32) (total float64) {
	for _, prior := range priors {
		total += float64(prior)
	}
	return total
}
