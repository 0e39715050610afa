package pra

import (
	"context"
	"math"
)

// merit is what one feature did for the examples.
type merit struct {
	// gain is how much the loss would rise without it.
	gain float32
	// right and wrong count the candidates that have it, and terms sums its terms for them.
	right, wrong, rightTerms, wrongTerms float32
	support, lastLesson                  int
	change                               float32 // in the current example's sum of exponentials, without it
}

// appraise measures each feature under the fitted weights, until ctx ends.
func (f *fitter) appraise(ctx context.Context, agreement slot) []merit {
	merits := make([]merit, len(f.weights))
	for e := 0; e < len(f.examples) && ctx.Err() == nil; e++ {
		ex := &f.examples[e]
		for i, chance := range f.chances(ex) {
			c := ex.candidates[i]
			for _, t := range ex.terms[c.from:c.to] {
				m, value := &merits[t.slot], f.curves.value(t, &f.blended[t.slot])
				if m.change += chance * (exp(-value) - 1); i >= ex.right {
					m.wrong, m.wrongTerms = m.wrong+c.stands, m.wrongTerms+c.stands*value
				} else {
					m.gain += value
				}
			}
			if i < ex.right {
				f.credit(merits, ex.terms[c.from:c.to], agreement, e+1)
			}
		}
		for at := range merits {
			if m := &merits[at]; m.change != 0 {
				m.gain, m.change = m.gain+float32(ex.right)*float32(math.Log(float64(max(1+m.change, 1e-6)))), 0
			}
		}
	}
	return merits
}

// credit records the terms of a right answer to the lesson with that number.
func (f *fitter) credit(merits []merit, terms []term, agreement slot, lesson int) {
	var agreed float32
	signals := f.scores[:0]
	for _, t := range terms {
		m, value := &merits[t.slot], f.curves.value(t, &f.blended[t.slot])
		if m.right++; m.lastLesson != lesson {
			m.support, m.lastLesson = m.support+1, lesson
		}
		switch {
		case t.isSignal():
			signals = append(signals, value)
		case slot(t.slot) == agreement:
			agreed = value
		default:
			m.rightTerms += value
		}
	}
	shareOut(agreed, signals)
	for _, t := range terms {
		if t.isSignal() {
			merits[t.slot].rightTerms, signals = merits[t.slot].rightTerms+signals[0], signals[1:]
		}
	}
}

// chances returns each candidate's share of the softmax, averaged over the
// contests of the right answers.
func (f *fitter) chances(ex *example) []float32 {
	f.score(ex)
	f.softmaxSlopes(ex)
	for i := range f.slopes {
		if i < ex.right {
			f.slopes[i]++
		}
		f.slopes[i] /= float32(ex.right)
	}
	return f.slopes
}

// review copies what the fit measured into the features, and returns their gains.
func (t *trainer) review(ctx context.Context, fit *fitter) (gains []float32) {
	for i, m := range fit.appraise(ctx, t.rules.agreement) {
		f := &t.rules.features[i]
		f.support, f.precision, f.typical = m.support, m.right/max(1, m.right+m.wrong), m.wrongTerms/max(1, m.wrong)
		if m.right > 0 {
			f.typical = m.rightTerms / m.right
		}
		if f.walked.all > 0 {
			f.precision = float32(f.walked.right) / float32(f.walked.all)
		}
		gains = append(gains, m.gain)
	}
	return gains
}
