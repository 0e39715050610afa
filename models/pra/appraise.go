package pra

import (
	"context"
	"math"
)

// gains returns how much the loss would rise without each feature, under the
// fitted weights. It stops if ctx ends.
func (f *fitter) gains(ctx context.Context) []float32 {
	// changes are to one example's sum of exponentials, without each feature.
	gains, changes := make([]float32, len(f.weights)), make([]float32, len(f.weights))
	for e := 0; e < len(f.examples) && ctx.Err() == nil; e++ {
		ex := &f.examples[e]
		for i, chance := range f.chances(ex) {
			for _, t := range ex.termsOf(i) {
				value := f.curves.value(t, &f.blended[t.slot])
				if changes[t.slot] += chance * (exp(-value) - 1); i < ex.right {
					gains[t.slot] += value
				}
			}
		}
		for at, change := range changes {
			if change != 0 {
				gains[at] += float32(ex.right) * float32(math.Log(float64(max(1+change, 1e-6))))
			}
		}
		clear(changes)
	}
	return gains
}

// merit is what users are told of one feature.
type merit struct {
	// right and wrong count the candidates that have it, and the others sum its terms for them.
	right, wrong, rightTerms, wrongTerms float32
	support, lastLesson                  int
}

// merits measures each feature under the fitted weights, until ctx ends.
func (f *fitter) merits(ctx context.Context, agreement slot) []merit {
	merits := make([]merit, len(f.weights))
	for e := 0; e < len(f.examples) && ctx.Err() == nil; e++ {
		ex := &f.examples[e]
		f.blend(ex)
		for i, c := range ex.candidates {
			if i < ex.right {
				f.credit(merits, ex.termsOf(i), agreement, e+1)
				continue
			}
			for _, t := range ex.termsOf(i) {
				m := &merits[t.slot]
				if m.wrong += c.stands; m.right == 0 { // else the right answers' terms are shown
					m.wrongTerms += c.stands * f.curves.value(t, &f.blended[t.slot])
				}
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

// review copies what the fit measured into the features.
func (t *trainer) review(ctx context.Context, fit *fitter) {
	for i, m := range fit.merits(ctx, t.rules.agreement) {
		f := &t.rules.features[i]
		f.support, f.precision, f.typical = m.support, m.right/max(1, m.right+m.wrong), m.wrongTerms/max(1, m.wrong)
		if m.right > 0 {
			f.typical = m.rightTerms / m.right
		}
		if f.walked.all > 0 {
			f.precision = float32(f.walked.right) / float32(f.walked.all)
		}
	}
}
