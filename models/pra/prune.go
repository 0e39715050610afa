package pra

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models/walk"
)

// merit is what one feature did for the examples.
type merit struct {
	// gain is how much the loss would rise without it.
	gain float32
	// right and wrong count the candidates that have it, and terms sums its terms for them.
	right, wrong, rightTerms, wrongTerms float32
	support                              int
}

// appraise measures each feature under the fitted weights.
func (f *fitter) appraise() []merit {
	merits := make([]merit, len(f.weights))
	removed := make([]float32, len(f.weights))
	supported := make([]int, len(f.weights))
	for e := range f.examples {
		ex := &f.examples[e]
		f.score(ex)
		chances := f.chances(ex)
		for i, c := range ex.candidates {
			for _, t := range ex.terms[c.from:c.to] {
				m, value := &merits[t.slot], f.weights[t.slot].term(t.measure, t.scale)
				removed[t.slot] += chances[i] * (exp(-value) - 1)
				if i >= ex.right {
					m.wrong, m.wrongTerms = m.wrong+c.stands, m.wrongTerms+c.stands*value
					continue
				}
				m.gain, m.right, m.rightTerms = m.gain+value, m.right+1, m.rightTerms+value
				if supported[t.slot] != e+1 {
					m.support, supported[t.slot] = m.support+1, e+1
				}
			}
		}
		for at, change := range removed {
			if change != 0 {
				merits[at].gain += float32(ex.right) * float32(math.Log(float64(max(1+change, 1e-6))))
				removed[at] = 0
			}
		}
	}
	return merits
}

// chances returns each candidate's share of the softmax, averaged over the
// contests of the right answers.
func (f *fitter) chances(ex *example) []float32 {
	f.slopes = append(f.slopes[:0], f.scores...)
	f.softmaxSlopes(ex)
	for i := range f.slopes {
		if i < ex.right {
			f.slopes[i]++
		}
		f.slopes[i] /= float32(ex.right)
	}
	return f.slopes
}

// record copies what was measured into the features.
func (t *trainer) record(merits []merit) {
	for i := range t.rules.features {
		f, m := &t.rules.features[i], merits[i]
		f.support, f.precision, f.typical = m.support, 0, 0
		if m.right > 0 {
			f.precision, f.typical = m.right/(m.right+m.wrong), m.rightTerms/m.right
		} else if m.wrong > 0 {
			f.typical = m.wrongTerms / m.wrong
		}
		var walked tally
		for _, w := range t.workers {
			walked.right, walked.all = walked.right+w.tallies[i].right, walked.all+w.tallies[i].all
		}
		if walked.all > 0 {
			f.precision = float32(walked.right) / float32(walked.all)
		}
	}
}

// prune drops the features that do too little, and the paths that do least for
// what they cost.
func (t *trainer) prune(merits []merit, questions int, last bool) {
	keep := make([]bool, len(merits))
	for i, f := range t.rules.features {
		keep[i] = f.weights != vector{} && (last || merits[i].gain > float32(knobf("mingain", 0.02)))
		if f.kind == pathKind {
			keep[i] = (keep[i] || len(t.paths) > 0) && f.support >= t.minSupport && f.precision >= t.minPrecision
		} else if len(f.path) == 0 && !last {
			keep[i] = true
		}
	}
	if len(t.paths) == 0 && !last {
		t.ration(keep, merits, questions)
	}
	var kept []feature
	for i, f := range t.rules.features {
		if keep[i] {
			kept = append(kept, f)
		}
	}
	t.rules.features = kept
	t.rules.compile()
}

// ration keeps the best paths that the budget affords.
func (t *trainer) ration(keep []bool, merits []merit, questions int) {
	trie := t.rules.trie
	work := make([]float32, trie.Len())
	for b := range work {
		var total int64
		for _, w := range t.workers {
			total += w.work[b]
		}
		work[b] = float32(total) / float32(questions)
	}
	cost := func(b walk.Branch) (sum float32) {
		for ; b != walk.Root; b = trie.Parent(b) {
			sum += work[b]
		}
		return sum
	}
	overhead := float32(knobf("overhead", 100))
	worth := func(p walkedPath) float32 {
		return merits[p.slot].gain / (overhead + work[p.branch] + cost(trie.Parent(p.branch))/2)
	}
	paths := slices.Clone(t.rules.walked)
	slices.SortStableFunc(paths, func(a, b walkedPath) int { return cmp.Compare(worth(b), worth(a)) })
	left, room := float32(t.budget.work)*t.meanWidth, t.kept
	for _, p := range paths {
		if keep[p.slot] = keep[p.slot] && room > 0 && cost(p.branch) <= left; keep[p.slot] {
			left, room = left-cost(p.branch), room-1
			for b := p.branch; b != walk.Root; b = trie.Parent(b) {
				work[b] = 0
			}
		}
	}
}
