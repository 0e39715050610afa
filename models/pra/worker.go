package pra

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// tally is what a worker has measured of one feature's walks. The sums are
// integers, so that their order does not matter.
type tally struct {
	right, all int64
}

// worker makes examples and searches for paths on one goroutine.
type worker struct {
	evidence
	searcher
	walkClaim, searchClaim claim
	err                    error // why the walker stopped

	tallies   []tally       // by slot
	work      []int64       // by branch
	stored    []models.Node // the candidates that are stored answers
	masses    []float32
	stands    []float32
	particles []walk.Particle
	chosen    []uint16 // by node: 1 + its index in the example, known or 0
	picked    []pickedTerm
	own       []term
}

// known marks an answer that is stored and not hidden.
const known = 1<<16 - 1

// example asks q, and keeps about so many wrong answers for the first right one
// and half as many for each further one.
func (w *worker) example(ctx context.Context, q models.Question, negatives int, random *rand.Rand) example {
	w.score(ctx, q)
	reached := len(w.nodes)
	for _, n := range q.Hidden {
		w.place(n)
	}
	each := w.addBackground(random)
	ex := example{right: len(q.Hidden), departure: w.departure}
	for _, n := range q.Hidden {
		ex.candidates = append(ex.candidates, candidate{node: n, stands: 1})
	}
	w.findStored()
	w.weighWrongAnswers(reached, each)
	w.particles = walk.Resample(w.particles[:0], w.masses, negatives*(min(len(q.Hidden), maxGroup)+1)/2, random.Float32())
	ex.candidates = slices.Grow(ex.candidates, len(w.particles))
	for _, p := range w.particles {
		if mass := w.masses[p.Index]; mass > 0 {
			n := w.nodes[p.Index]
			unclaimed := ex.right > 1 && w.graph.Row(n).Neighbours(w.graph.Reverse(w.step)) == nil
			ex.candidates = append(ex.candidates, candidate{node: n, stands: w.stands[p.Index] * p.Mass / mass, unclaimed: unclaimed})
		}
	}
	w.fillTerms(&ex)
	for b := range w.work {
		w.work[b] += int64(w.walker.Work(walk.Branch(b)))
	}
	return ex
}

// addBackground adds a sample of the nodes that nothing reached, and returns
// how many nodes each stands for.
func (w *worker) addBackground(random *rand.Rand) float32 {
	const draws = 32
	stride := max(1, w.graph.Nodes/draws)
	for n := random.IntN(stride); n < w.graph.Nodes; n += stride {
		if w.view.Exists(models.Node(n)) {
			w.place(models.Node(n))
		}
	}
	return float32(stride)
}

// findStored fills stored, from the shorter side since the source may be a hub.
func (w *worker) findStored() {
	const answersPerSearch = 16
	answers := w.graph.Row(w.view.Source).Neighbours(w.step)
	if len(answers) < answersPerSearch*len(w.nodes) {
		w.stored = slices.DeleteFunc(append(w.stored[:0], answers...), func(n models.Node) bool { return w.byNode[n].place == 0 })
	} else {
		w.stored = slices.DeleteFunc(append(w.stored[:0], w.nodes...), func(n models.Node) bool { return !models.Among(answers, n) })
	}
}

// weighWrongAnswers sets each candidate's chance to be sampled, which follows
// its present score, tempered since the weights will change. The source's
// other answers are not wrong, and get none.
func (w *worker) weighWrongAnswers(reached int, background float32) {
	const temper = 0.7
	w.stands = w.stands[:0]
	for i := range w.nodes {
		if i < reached {
			w.stands = append(w.stands, 1)
		} else {
			w.stands = append(w.stands, background)
		}
	}
	for _, n := range w.stored {
		w.stands[w.byNode[n].place-1] = 0
	}
	top := float32(-1e30)
	for i, raw := range w.raw {
		if raw > top && w.stands[i] > 0 {
			top = raw
		}
	}
	w.masses = w.masses[:0]
	for i, raw := range w.raw {
		w.masses = append(w.masses, w.stands[i]*exp(temper*min(0, raw-top)))
	}
}

// fillTerms gives each of the example's candidates its terms.
func (w *worker) fillTerms(ex *example) {
	if w.chosen == nil {
		w.chosen = make([]uint16, w.graph.Nodes)
	}
	for _, n := range w.stored {
		w.chosen[n] = known
	}
	w.picked = w.picked[:0]
	for i, c := range ex.candidates {
		w.chosen[c.node] = uint16(i + 1)
		w.own = w.candidateTerms(w.own[:0], c.node)
		if signals := int(w.byNode[c.node].signals); signals > 0 {
			w.own = append(w.own, countTerm(w.agreement, signals))
		}
		for _, t := range w.own {
			w.picked = append(w.picked, pickedTerm{t, int32(i)})
		}
	}
	for i := range w.signals {
		w.pick(&w.signals[i], ex.right)
	}
	for _, n := range w.stored {
		w.chosen[n] = 0
	}
	for _, c := range ex.candidates {
		w.chosen[c.node] = 0
	}
	ex.arrange(w.picked)
}

// pick takes the chosen candidates' terms from s, and tallies how well it did.
func (w *worker) pick(s *signal, right int) {
	const unit = 1 << 24
	var onRight, onKnown float32
	for i := w.nextChosen(s.nodes, 0); i < len(s.nodes); i = w.nextChosen(s.nodes, i+1) {
		c := w.chosen[s.nodes[i]]
		if c == known {
			onKnown += s.values[i]
			continue
		}
		w.picked = append(w.picked, pickedTerm{s.term(i), int32(c - 1)})
		if int(c) <= right {
			onRight += s.values[i]
		}
	}
	t := &w.tallies[s.slot]
	t.right, t.all = t.right+int64(unit*onRight), t.all+int64(unit*max(onRight, s.total-onKnown))
}

func (w *worker) nextChosen(nodes []models.Node, from int) int {
	chosen := w.chosen
	for i, n := range nodes[from:] {
		if chosen[n] != 0 {
			return from + i
		}
	}
	return len(nodes)
}
