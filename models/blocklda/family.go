package blocklda

import (
	"math"

	"gonum.org/v1/gonum/mathext"
)

// histogram is a multiset of counts. The likelihood and the priors' updates
// need no more than that, and it spares them a logarithm for each count.
type histogram struct {
	small [64]int
	large []int32
}

func (h *histogram) add(count int32) {
	if uint32(count) < uint32(len(h.small)) {
		h.small[count]++
	} else {
		h.large = append(h.large, count)
	}
}

func (h *histogram) addAll(counts []int32) {
	for _, count := range counts {
		h.add(count)
	}
}

func (h *histogram) merge(other *histogram) {
	for count, times := range other.small {
		h.small[count] += times
	}
	h.large = append(h.large, other.large...)
}

// rise returns the sum of f(count + prior) - f(prior).
func (h *histogram) rise(f func(float64) float64, prior float64) float64 {
	base, sum := f(prior), 0.0
	for count, times := range h.small {
		if count > 0 && times > 0 {
			sum += float64(float64(times) * (f(float64(count)+prior) - base))
		}
	}
	for _, count := range h.large {
		sum += f(float64(count)+prior) - base
	}
	return sum
}

func logGamma(x float64) float64 {
	value, _ := math.Lgamma(x)
	return value
}

// family is draws from one symmetric Dirichlet-multinomial distribution.
type family struct {
	counts, lengths histogram
	outcomes        float64
}

func (f *family) logLikelihood(prior float32) float64 {
	return f.counts.rise(logGamma, float64(prior)) - f.lengths.rise(logGamma, float64(prior)*f.outcomes)
}

// fit improves the prior by the fixed point of Minka, "Estimating a Dirichlet
// distribution" (2000). A Gamma prior with its mode at usual keeps a small
// corpus from explaining everything by its priors.
func (f *family) fit(prior float32, usual float64) float32 {
	const steps, strength = 10, 3
	value := float64(prior)
	for range steps {
		gain := float64(value*f.counts.rise(mathext.Digamma, value)) + strength
		cost := float64(f.outcomes*f.lengths.rise(mathext.Digamma, value*f.outcomes)) + strength/usual
		value = max(minPrior, min(gain/cost, maxPrior))
	}
	return float32(value)
}
