package fit

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models/internal/basis"
)

// Probabilities returns each candidate's softmax probability, averaged over the
// example's positives. They last until the next call of a method.
func (m *Model) Probabilities(ex *Example) []float32 {
	m.Score(ex)
	return m.softmax(ex)
}

// softmax is Probabilities for the scores that are in m.scores.
func (m *Model) softmax(ex *Example) []float32 {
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

// Gains returns how much lower the softmax loss is with each feature than without
// it, if the other weights stay as they are. It stops if ctx ends.
func (m *Model) Gains(ctx context.Context, examples []Example) []float32 {
	changes := newLossChanges(len(m.Weights))
	for e := 0; e < len(examples) && ctx.Err() == nil; e++ {
		ex := &examples[e]
		changes.add(m, ex, m.Probabilities(ex), -1)
	}
	return changes.totals
}

// GainsOfAdding is Gains for the features that are not kept, each added to a model
// that has only the kept ones. Its results for those mean nothing. The feature
// agreement is counted again, as in Example.Renumber.
func (m *Model) GainsOfAdding(ctx context.Context, examples []Example, kept []bool, agreement int32) []float32 {
	changes := newLossChanges(len(m.Weights))
	for e := 0; e < len(examples) && ctx.Err() == nil; e++ {
		ex := &examples[e]
		m.resolveWeights(ex)
		m.scores = m.scores[:0]
		for i := range ex.Candidates {
			m.scores = append(m.scores, m.scoreWith(ex.termsOf(i), kept, agreement))
		}
		changes.add(m, ex, m.softmax(ex), 1)
	}
	for id, rise := range changes.totals {
		changes.totals[id] = -rise
	}
	return changes.totals
}

// scoreWith adds up the terms of the kept features.
func (m *Model) scoreWith(terms []basis.Term, kept []bool, agreement int32) (score float32) {
	probabilities := 0
	for _, t := range terms {
		if !kept[t.Feature] || int32(t.Feature) == agreement {
			continue
		}
		score += m.table.Value(t, &m.thetas[t.Feature])
		if t.IsProbability() {
			probabilities++
		}
	}
	if probabilities > 0 && agreement >= 0 {
		score += m.table.Value(basis.CountTerm(agreement, probabilities), &m.thetas[agreement])
	}
	return score
}

// lossChanges sums, by feature, how much the softmax loss would rise if the
// feature's terms were added to the scores or taken from them. With a_i the change
// in candidate i's score, and p_i its probability, an example with one positive adds
//
//	ln(1 + Σ_i p_i·(exp(a_i) − 1)) − a_positive
type lossChanges struct {
	totals []float32
	sums   []float32 // the inner sums of one example
}

func newLossChanges(features int) lossChanges {
	return lossChanges{make([]float32, features), make([]float32, features)}
}

// add counts the example that m last scored. sign is 1 to add terms, and -1 to take them.
func (c lossChanges) add(m *Model, ex *Example, probabilities []float32, sign float32) {
	for i, p := range probabilities {
		for _, t := range ex.termsOf(i) {
			change := sign * m.table.Value(t, &m.thetas[t.Feature])
			c.sums[t.Feature] += p * (basis.Exp(change) - 1)
			if i < ex.Positives {
				c.totals[t.Feature] -= change
			}
		}
	}
	for id, sum := range c.sums {
		if sum != 0 {
			c.totals[id] += float32(ex.Positives) * float32(math.Log(float64(max(1+sum, 1e-6))))
		}
	}
	clear(c.sums)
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
