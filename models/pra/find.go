package pra

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// contrast is a lesson with one right answer and a wrong one, or NoNode, to
// tell it from.
type contrast struct {
	lesson
	right, wrong models.Node
}

// findPaths adds the untried paths that best tell the contrasts' answers apart.
func (t *trainer) findPaths(ctx context.Context, contrasts []contrast, depth int) error {
	if len(t.paths) > 0 {
		return nil
	}
	t.bindWorkers()
	for _, w := range t.workers {
		w.reset(t.graph)
	}
	err := models.InParallel(ctx, len(t.workers), len(contrasts), func(_ context.Context, worker, i int) error {
		w := t.workers[worker]
		w.look(t.question(contrasts[i].lesson))
		w.search(&w.view, contrasts[i], depth, t.budget.chains, t.random(i))
		w.tally(i)
		return w.searchClaim.cover(t.task.Runtime, w.bytes())
	})
	if err != nil {
		return err
	}
	all := &t.workers[0].searcher
	for _, w := range t.workers[1:] {
		all.absorb(&w.searcher)
	}
	for _, f := range all.prospects(t.tried, max(2, t.minSupport*len(contrasts)/t.budget.lessons)).choose(len(contrasts), t.budget.found) {
		t.addPath(f)
	}
	t.rules.compile()
	return nil
}

// searched returns the lessons that paths are sought in: the last, since they
// are tried on the first.
func (t *trainer) searched(lessons []lesson) []lesson {
	return lessons[max(0, len(lessons)-t.budget.searches):]
}

// firstContrasts sets right answers against those of other sources.
func (t *trainer) firstContrasts(lessons []lesson) (contrasts []contrast) {
	random := t.random(forContrasts)
	for _, l := range t.searched(lessons) {
		for _, i := range random.Perm(len(l.answers))[:min(len(l.answers), 1+t.budget.searches/len(lessons))] {
			other := lessons[random.IntN(len(lessons))].answers
			c := contrast{l, l.answers[i], other[random.IntN(len(other))]}
			if visible := t.question(l).Visible; t.graph.Row(l.source).Weight(t.step, c.wrong) > 0 || visible != nil && !visible(c.wrong) {
				c.wrong = models.NoNode
			}
			contrasts = append(contrasts, c)
		}
	}
	return contrasts
}

// mistakes draws contrasts as the fitted model would confuse them.
func (t *trainer) mistakes(f *fitter, lessons []lesson) (contrasts []contrast) {
	random := t.random(forContrasts)
	for i := 0; i < len(f.examples) && len(contrasts) < t.budget.searches; i++ {
		ex := &f.examples[i]
		chances := f.chances(ex)
		right := random.IntN(ex.right)
		if len(chances) > ex.right && random.Float32() > chances[right]*float32(ex.right) {
			wrong := ex.right + draw(chances[ex.right:], random.Float32())
			contrasts = append(contrasts, contrast{lessons[i], ex.candidates[right].node, ex.candidates[wrong].node})
		}
	}
	return contrasts
}

// draw turns a random number from 0 to 1 into an index, in proportion to the masses.
func draw(masses []float32, random float32) int {
	var due float32
	for _, mass := range masses {
		due += random * mass
	}
	for i, mass := range masses {
		if due -= mass; due < 0 {
			return i
		}
	}
	return len(masses) - 1
}
