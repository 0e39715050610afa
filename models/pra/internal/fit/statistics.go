package fit

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models/pra/internal/basis"
)

// Probabilities returns each candidate's softmax probability, averaged over the
// example's positives. They last until the next call of a method.
func (m *Model) Probabilities(ex *Example) []float32 {
	m.Score(ex)
	m.differentiateSoftmax(ex)
	// The derivative of a softmax loss is the probability less the label.
	for i := range m.derivatives {
		if i < ex.Positives {
			m.derivatives[i]++
		}
		m.derivatives[i] /= float32(ex.Positives)
	}
	return m.derivatives
}

// Gains returns how much the softmax loss would rise without each feature, if
// the other weights stayed as they are. With a_i the feature's term for candidate
// i, and p_i that candidate's probability, an example with one positive adds
//
//	a_positive + ln(1 + Σ_i p_i·(exp(−a_i) − 1))
//
// It stops if ctx ends.
func (m *Model) Gains(ctx context.Context, examples []Example) []float32 {
	gains := make([]float32, len(m.Weights))
	sums := make([]float32, len(m.Weights))
	for e := 0; e < len(examples) && ctx.Err() == nil; e++ {
		ex := &examples[e]
		for i, p := range m.Probabilities(ex) {
			for _, t := range ex.termsOf(i) {
				value := m.table.Value(t, &m.thetas[t.Feature])
				sums[t.Feature] += p * (basis.Exp(-value) - 1)
				if i < ex.Positives {
					gains[t.Feature] += value
				}
			}
		}
		for id, sum := range sums {
			if sum != 0 {
				gains[id] += float32(ex.Positives) * float32(math.Log(float64(max(1+sum, 1e-6))))
			}
		}
		clear(sums)
	}
	return gains
}

// Statistics describes one feature over the examples.
type Statistics struct {
	// Support counts the examples in which a positive has it.
	Support int

	// These count the candidates that have it, and add up its terms for them.
	positives, negatives         float32
	positiveTerms, negativeTerms float32
	lastSupported                int // 1 + the index of an example
}

// Precision is the share of positives among the candidates that have the feature.
func (s Statistics) Precision() float32 { return s.positives / max(1, s.positives+s.negatives) }

// MeanTerm is the feature's mean term for the positives that have it or, if none
// does, for the negatives.
func (s Statistics) MeanTerm() float32 {
	if s.positives > 0 {
		return s.positiveTerms / s.positives
	}
	return s.negativeTerms / max(1, s.negatives)
}

// Statistics describes each feature, until ctx ends. The term of the feature
// agreement is apportioned among the terms that are probabilities.
func (m *Model) Statistics(ctx context.Context, examples []Example, agreement int32) []Statistics {
	stats := make([]Statistics, len(m.Weights))
	for e := 0; e < len(examples) && ctx.Err() == nil; e++ {
		ex := &examples[e]
		m.resolveWeights(ex)
		for i, c := range ex.Candidates {
			if i < ex.Positives {
				m.countPositive(stats, ex.termsOf(i), agreement, e)
				continue
			}
			for _, t := range ex.termsOf(i) {
				s := &stats[t.Feature]
				s.negatives += c.Importance
				if s.positives == 0 { // else MeanTerm has no use for it
					s.negativeTerms += c.Importance * m.table.Value(t, &m.thetas[t.Feature])
				}
			}
		}
	}
	return stats
}

// countPositive records the terms of a positive in the example with that index.
func (m *Model) countPositive(stats []Statistics, terms []basis.Term, agreement int32, example int) {
	var agreed float32
	values := m.scores[:0] // of the terms that are probabilities
	for _, t := range terms {
		s := &stats[t.Feature]
		s.positives++
		if s.lastSupported != example+1 {
			s.lastSupported = example + 1
			s.Support++
		}
		switch value := m.table.Value(t, &m.thetas[t.Feature]); {
		case t.IsProbability():
			values = append(values, value)
		case int32(t.Feature) == agreement:
			agreed = value
		default:
			s.positiveTerms += value
		}
	}
	m.scores = values
	basis.Apportion(agreed, values)
	for _, t := range terms {
		if t.IsProbability() {
			stats[t.Feature].positiveTerms += values[0]
			values = values[1:]
		}
	}
}
