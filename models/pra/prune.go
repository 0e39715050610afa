package pra

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// qualified says which features belong in the finished model: those that pay
// their l1 penalty and, if they are paths, meet the user's limits.
func (t *trainer) qualified(ctx context.Context, fit *fitter) (keep []bool) {
	var gains []float32
	if t.l1 > 0 {
		gains = fit.gains(ctx)
	}
	for i, f := range t.rules.features {
		var size float32
		for _, weight := range f.weights.usual {
			size += max(weight, -weight)
		}
		pays := t.l1 == 0 || gains[i] > t.l1*size || f.kind == agreementKind
		keep = append(keep, pays && (f.kind != pathKind || f.support >= t.minSupport && f.precision >= t.minPrecision))
	}
	return keep
}

// ration says which features go on after a trial: those that did some good and,
// among paths, did the most for their cost.
func (t *trainer) ration(gains []float32, lessons []lesson) (keep []bool) {
	for i, f := range t.rules.features {
		essential := len(f.path) == 0 && f.kind != typeKind && f.kind != typePairKind || slices.Equal(f.path, models.Path{t.step})
		useful := essential || gains[i] > 0 || f.kind == pathKind && len(t.paths) > 0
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
	left := float32(t.budget.work)
	for _, p := range paths {
		cost := costs.added(p.branch)
		if keep[p.slot] = keep[p.slot] && cost <= left && gains[p.slot] >= t.budget.price*costs.lessons*costs.work[p.branch]; keep[p.slot] {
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
	t.rules.features = kept
	t.rules.compile()
	for i := range examples {
		examples[i].renumber(moved, t.rules.agreement)
	}
}

// dropIdleConstants forgets the rules whose features were not kept.
func (r *rules) dropIdleConstants() {
	r.constants.anchors = slices.DeleteFunc(r.constants.anchors, func(a anchorRules) bool {
		if a.anchor == everyone {
			return r.bias == absent
		}
		return slotOf(r.byAnchor, a.step) == absent
	})
	r.constants.index()
}
