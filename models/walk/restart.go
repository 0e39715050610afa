package walk

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// RestartWalker computes walks with restart by local push (Andersen, Chung and
// Lang, 2006), which costs what it touches and not the size of the graph.
//
// Each node holds probability that has settled there and a residual that is
// still on its way. A push settles the restart share of a node's residual and
// passes the rest to its neighbours.
type RestartWalker struct {
	// Restart is the chance of going back to the source at each move.
	Restart float64
	// StepWeights, if set, scales the weights of the edges along each step.
	StepWeights []float64
	// Record keeps the pushes, for Gradient.
	Record bool

	view   *View
	visits []visit  // the source comes first
	slots  []uint32 // by node, one more than its index in visits, or 0
	queue  []uint32
	fans   []Fan
	pushes []push
	work   int
	// inOrder reads rows by ascending id, which pays on a large graph.
	inOrder bool
}

type visit struct {
	settled, residual float64
	node              models.Node
	// degree counts the node's edges, or is 0 until its row has been read.
	degree uint32
	// from and step tell how the walk first came here.
	from   uint32
	step   models.Step
	queued bool
}

type push struct {
	at   uint32
	mass float64
}

// Begin puts all probability on the view's source.
func (w *RestartWalker) Begin(view *View) {
	for _, v := range w.visits {
		if v.node != models.NoNode {
			w.slots[v.node] = 0
		}
	}
	if len(w.slots) < view.Graph.Nodes {
		w.slots = make([]uint32, view.Graph.Nodes)
	}
	w.view, w.queue, w.pushes, w.work = view, w.queue[:0], w.pushes[:0], 0
	w.visits = append(w.visits[:0], visit{node: view.Source, residual: 1})
	if view.Source != models.NoNode {
		w.slots[view.Source] = 1
	}
	w.push(0, 0) // however many edges the source has
}

// BeginAt shares all probability evenly among some nodes of g. They count as
// reached from a source that is not stored.
func (w *RestartWalker) BeginAt(g *models.Graph, seeds []models.Node) {
	var view View
	view.Look(g, models.Question{Source: models.NoNode}, Hiding{})
	w.Begin(&view)
	for _, n := range seeds {
		if w.slots[n] == 0 {
			w.visits = append(w.visits, visit{node: n})
			w.slots[n] = uint32(len(w.visits))
		}
	}
	for at := range w.visits[1:] {
		w.visits[at+1].residual = 1 / float64(len(w.visits)-1)
	}
}

// Settle pushes until no node's residual exceeds epsilon times its degree. That
// takes at most 1/(epsilon·Restart) steps along edges.
func (w *RestartWalker) Settle(ctx context.Context, epsilon float64) error {
	w.queue = w.queue[:0]
	for at := range w.visits {
		w.visits[at].queued = false
		w.enqueue(uint32(at), epsilon)
	}
	var round []uint32
	for len(w.queue) > 0 {
		round, w.queue = w.queue, round[:0]
		if w.inOrder {
			slices.SortFunc(round, func(a, b uint32) int { return cmp.Compare(w.visits[a].node, w.visits[b].node) })
		}
		for _, at := range round {
			if err := ctx.Err(); err != nil {
				return err
			}
			w.visits[at].queued = false
			w.push(at, epsilon)
		}
	}
	return nil
}

func (w *RestartWalker) enqueue(at uint32, epsilon float64) {
	if v := &w.visits[at]; !v.queued && v.residual > epsilon*float64(max(1, v.degree)) {
		v.queued = true
		w.queue = append(w.queue, at)
	}
}

func (w *RestartWalker) push(at uint32, epsilon float64) {
	const rowCost = 100 // reading a stored row, in steps along edges
	v := &w.visits[at]
	if v.degree == 0 && at > 0 {
		v.degree = uint32(w.view.Graph.Row(v.node).Degree())
		w.work += rowCost
	}
	mass := v.residual
	if mass <= epsilon*float64(v.degree) {
		return
	}
	v.residual, v.settled = 0, v.settled+w.Restart*mass
	if w.Record {
		w.pushes = append(w.pushes, push{at, mass})
	}
	fans, total := w.leaving(at)
	for i := range fans {
		fan := &fans[i]
		share := (1 - w.Restart) * mass * w.stepWeight(fan.Step) / total
		w.work += len(fan.Nodes)
		for j, to := range fan.Nodes {
			if w.slots[to] == 0 {
				w.visits = append(w.visits, visit{node: to, from: at, step: fan.Step})
				w.slots[to] = uint32(len(w.visits))
			}
			next := w.slots[to] - 1
			w.visits[next].residual += share * float64(fan.Weight(j))
			w.enqueue(next, epsilon)
		}
	}
}

// leaving returns the edges that a walker may take from a visited node, until
// the next call, and the sum of their scaled weights.
func (w *RestartWalker) leaving(at uint32) (fans []Fan, total float64) {
	w.fans = w.fans[:0]
	take := func(fan Fan) {
		if weight := w.stepWeight(fan.Step) * float64(fan.Total); weight > 0 {
			w.fans, total = append(w.fans, fan), total+weight
		}
	}
	if at == 0 {
		for _, fan := range w.view.Start {
			take(fan)
		}
		return w.fans, total
	}
	n := w.visits[at].node
	row := w.view.Graph.Row(n)
	for _, run := range row.Runs {
		if w.stepWeight(run.Step) > 0 {
			take(w.view.Fan(n, row, run))
		}
	}
	return w.fans, total
}

func (w *RestartWalker) stepWeight(step models.Step) float64 {
	if w.StepWeights == nil {
		return 1
	}
	return w.StepWeights[step]
}

// Reached yields the nodes other than the source that the walk has come to,
// each with a lower bound on its probability.
func (w *RestartWalker) Reached() iter.Seq2[models.Node, float64] {
	return func(yield func(models.Node, float64) bool) {
		for _, v := range w.visits[1:] {
			if !yield(v.node, w.probability(v)) {
				return
			}
		}
	}
}

// Probability returns what Reached yields for n, or 0.
func (w *RestartWalker) Probability(n models.Node) float64 {
	if w.slots[n] == 0 {
		return 0
	}
	return w.probability(w.visits[w.slots[n]-1])
}

// probability counts the part of the residual that the next push would settle.
func (w *RestartWalker) probability(v visit) float64 { return v.settled + w.Restart*v.residual }

// Route returns the edges by which the walk first came to a node it has reached.
func (w *RestartWalker) Route(n models.Node) []models.Hop {
	var hops []models.Hop
	for at := w.slots[n] - 1; at > 0; at = w.visits[at].from {
		v := w.visits[at]
		hops = append([]models.Hop{{From: w.visits[v.from].node, Step: v.step, To: v.node}}, hops...)
	}
	return hops
}

// Gradient adds to sum, for each step, the derivative of Σ slope·p over the
// reached nodes by the logarithm of that step's weight, with each node's slope
// held fixed. It runs the recorded pushes backwards, so it costs as much as the
// walk did.
func (w *RestartWalker) Gradient(slope func(n models.Node, p float64) float64, sum []float64) {
	// own is what a unit of residual at a node earns there, and worth what it
	// earns in all.
	own, worth := make([]float64, len(w.visits)), make([]float64, len(w.visits))
	for at, v := range w.visits[1:] {
		own[at+1] = w.Restart * slope(v.node, w.probability(v))
	}
	copy(worth, own)
	for _, p := range slices.Backward(w.pushes) {
		fans, total := w.leaving(p.at)
		moving, mean := (1-w.Restart)*p.mass, 0.0
		for _, fan := range fans {
			earned := 0.0
			for j, to := range fan.Nodes {
				earned += float64(fan.Weight(j)) * worth[w.slots[to]-1]
			}
			earned *= w.stepWeight(fan.Step) / total
			sum[fan.Step] += moving * earned
			mean += earned
		}
		for _, fan := range fans {
			sum[fan.Step] -= moving * mean * w.stepWeight(fan.Step) * float64(fan.Total) / total
		}
		worth[p.at] = own[p.at] + (1-w.Restart)*mean
	}
}
