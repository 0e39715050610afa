package pra

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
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
		chances := f.chances(ex)
		for i, c := range ex.candidates {
			for _, t := range ex.terms[c.from:c.to] {
				m, value := &merits[t.slot], f.curves.value(t, &f.weights[t.slot])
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
func (t *trainer) review(fit *fitter) (gains []float32) {
	for i, m := range fit.appraise() {
		f := &t.rules.features[i]
		f.support, f.precision, f.typical = m.support, m.right/max(1, m.right+m.wrong), m.wrongTerms/max(1, m.wrong)
		if m.right > 0 {
			f.typical = m.rightTerms / m.right
		}
		for _, w := range t.workers {
			f.walked.right, f.walked.all = f.walked.right+w.tallies[i].right, f.walked.all+w.tallies[i].all
		}
		if f.walked.all > 0 {
			f.precision = float32(f.walked.right) / float32(f.walked.all)
		}
		gains = append(gains, m.gain)
	}
	return gains
}

// qualified says which features belong in the finished model: those that pay
// their l1 penalty and, if they are paths, meet the user's limits.
func (t *trainer) qualified(gains []float32) (keep []bool) {
	for i, f := range t.rules.features {
		var size float32
		for _, weight := range f.weights {
			size += max(weight, -weight)
		}
		pays := size > 0 && (t.l1 == 0 || gains[i] > t.l1*size)
		keep = append(keep, pays && (f.kind != pathKind || f.support >= t.minSupport && f.precision >= t.minPrecision))
	}
	return keep
}

// ration says which features go on after a trial: those that did some good and,
// among paths, did the most for their cost.
func (t *trainer) ration(gains []float32, lessons []lesson) (keep []bool) {
	const leastGain = 0.02
	for i, f := range t.rules.features {
		essential := len(f.path) == 0 && f.kind != typeKind && f.kind != typePairKind || slices.Equal(f.path, models.Path{t.step})
		useful := essential || gains[i] > leastGain || f.kind == pathKind && len(t.paths) > 0
		keep = append(keep, useful && (f.kind != pathKind || f.precision >= t.minPrecision))
	}
	if len(t.paths) > 0 {
		return keep
	}
	costs := t.pathCosts(lessons)
	paths := slices.Clone(t.rules.walked)
	slices.SortStableFunc(paths, func(a, b walkedPath) int {
		return cmp.Compare(gains[b.slot]/costs.shared(b.branch), gains[a.slot]/costs.shared(a.branch))
	})
	left := float32(t.work)
	for _, p := range paths {
		cost := costs.added(p.branch)
		if keep[p.slot] = keep[p.slot] && cost <= left && gains[p.slot] >= t.price*costs.lessons*costs.work[p.branch]; keep[p.slot] {
			left -= cost
			costs.pay(p.branch)
		}
	}
	return keep
}

// pathCosts holds the mean work of each branch that has not been paid for yet.
type pathCosts struct {
	trie    *walk.Trie
	work    []float32
	lessons float32
}

func (t *trainer) pathCosts(lessons []lesson) pathCosts {
	c := pathCosts{trie: t.rules.trie}
	for _, l := range lessons {
		c.lessons += float32(t.cost(l))
	}
	for b := range c.trie.Len() {
		var total int64
		for _, w := range t.workers {
			total += w.work[b]
		}
		c.work = append(c.work, float32(total)/c.lessons)
	}
	return c
}

// added is what b would add to the branches that are paid for.
func (c pathCosts) added(b walk.Branch) (sum float32) {
	for ; b != walk.Root; b = c.trie.Parent(b) {
		sum += c.work[b]
	}
	return sum
}

// shared is a guess at b's cost if other paths share its prefix.
func (c pathCosts) shared(b walk.Branch) float32 {
	const overhead = 100
	return overhead + c.work[b] + c.added(c.trie.Parent(b))/2
}

func (c pathCosts) pay(b walk.Branch) {
	for ; b != walk.Root; b = c.trie.Parent(b) {
		c.work[b] = 0
	}
}

// keep drops the other features from the rules and the examples.
func (t *trainer) keep(wanted []bool, examples []example) {
	var kept []feature
	moved := slices.Repeat([]slot{absent}, len(wanted))
	for i, f := range t.rules.features {
		if wanted[i] {
			moved[i], kept = slot(len(kept)), append(kept, f)
		}
	}
	for i := range examples {
		examples[i].renumber(moved)
	}
	t.rules.features = kept
	t.rules.compile()
	t.choosePopular(examples)
}
