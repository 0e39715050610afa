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
// passes the rest to its neighbours. The pushes of a round all take their
// residuals before any passes them on, so the order of ids does not matter.
type RestartWalker struct {
	// Restart is the chance of going back to the source at each move.
	Restart float64
	// StepWeights, if set, scales the weights of the edges along each step.
	StepWeights []float64
	// Record keeps the pushes, for Gradient.
	Record bool

	view   *View
	start  []Fan    // the source's edges, or a sample
	visits []visit  // the source comes first
	slots  []uint32 // by node, one more than its index in visits, or 0
	queue  []uint32
	fans   []Fan
	pushes []push
	rounds []int // where each recorded round starts in pushes
	work   int
	// inOrder reads rows by ascending id, which pays on a stored graph.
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

// Begin takes the first step from the view's source, however many edges it has.
func (w *RestartWalker) Begin(ctx context.Context, view *View) {
	const widest, sampled = 1 << 16, 1 << 12
	w.reset(view)
	for _, fan := range view.Start {
		if w.visits[0].degree += uint32(fan.Len()); fan.Len() > widest {
			fan = fan.thinned(sampled)
		}
		w.start = append(w.start, fan)
	}
	w.round(ctx, []uint32{0}, 0)
	for i := range w.visits[1:] {
		// An edge of a sample carries the walkers of many onward, but only its own stay.
		v := &w.visits[i+1]
		if whole := view.Leaving(v.step); whole.Len() > widest {
			v.settled -= w.Restart * v.residual * (1 - sampled/float64(whole.Len()))
		}
	}
}

// BeginAt shares all probability evenly among some nodes of g. They count as
// reached from a source that is not stored.
func (w *RestartWalker) BeginAt(g *models.Graph, seeds []models.Node) {
	var view View
	view.Look(g, models.Question{Source: models.NoNode}, Hiding{})
	w.reset(&view)
	for _, n := range seeds {
		if w.slots[n] == 0 {
			w.visit(visit{node: n})
		}
	}
	w.visits[0].residual = 0
	for at := range w.visits[1:] {
		w.visits[at+1].residual = 1 / float64(len(w.visits)-1)
	}
}

// reset puts all probability on the view's source.
func (w *RestartWalker) reset(view *View) {
	for _, v := range w.visits {
		if v.node != models.NoNode {
			w.slots[v.node] = 0
		}
	}
	if len(w.slots) < view.Graph.Nodes {
		w.slots = make([]uint32, view.Graph.Nodes)
	}
	w.view, w.start, w.pushes, w.rounds, w.work = view, w.start[:0], w.pushes[:0], w.rounds[:0], 0
	w.visits = append(w.visits[:0], visit{node: view.Source, residual: 1})
	if view.Source != models.NoNode {
		w.slots[view.Source] = 1
	}
}

func (w *RestartWalker) visit(v visit) {
	w.visits = append(w.visits, v)
	w.slots[v.node] = uint32(len(w.visits))
}

// Settle pushes until no node's residual exceeds epsilon times its degree. That
// takes at most 1/(epsilon·Restart) steps along edges.
func (w *RestartWalker) Settle(ctx context.Context, epsilon float64) error {
	w.queue = w.queue[:0]
	for at := range w.visits {
		w.visits[at].queued = false
		w.enqueue(uint32(at), epsilon)
	}
	var due []uint32
	for len(w.queue) > 0 && ctx.Err() == nil {
		due, w.queue = w.queue, due[:0]
		w.round(ctx, due, epsilon)
	}
	return ctx.Err()
}

func (w *RestartWalker) enqueue(at uint32, epsilon float64) {
	if v := &w.visits[at]; !v.queued && v.residual > epsilon*float64(max(1, v.degree)) {
		v.queued = true
		w.queue = append(w.queue, at)
	}
}

// round pushes from those of the due visits whose residuals are large enough,
// until ctx ends.
func (w *RestartWalker) round(ctx context.Context, due []uint32, epsilon float64) {
	if w.inOrder {
		slices.SortFunc(due, func(a, b uint32) int { return cmp.Compare(w.visits[a].node, w.visits[b].node) })
	}
	if !w.Record {
		w.pushes, w.rounds = w.pushes[:0], w.rounds[:0]
	}
	first := len(w.pushes)
	w.rounds = append(w.rounds, first)
	for i := 0; i < len(due) && ctx.Err() == nil; i++ {
		w.take(due[i], epsilon)
	}
	for i := first; i < len(w.pushes) && ctx.Err() == nil; i++ {
		w.pass(w.pushes[i], epsilon)
	}
}

// take begins a push, unless the node proves to have too many edges for it.
func (w *RestartWalker) take(at uint32, epsilon float64) {
	const rowCost = 100 // reading a stored row, in steps along edges
	v := &w.visits[at]
	if v.queued = false; v.degree == 0 && at > 0 {
		v.degree = uint32(w.view.Graph.Row(v.node).Degree())
		w.work += rowCost
	}
	if v.residual > epsilon*float64(v.degree) {
		w.pushes = append(w.pushes, push{at, v.residual})
		v.residual, v.settled = 0, v.settled+w.Restart*v.residual
	}
}

// pass ends a push.
func (w *RestartWalker) pass(p push, epsilon float64) {
	fans, total := w.leaving(p.at)
	moving := (1 - w.Restart) * p.mass / total
	for i := range fans {
		fan := &fans[i]
		share := moving * w.stepWeight(fan.Step)
		w.work += fan.Len()
		for to, weight := range fan.Edges() {
			if w.slots[to] == 0 {
				w.visit(visit{node: to, from: p.at, step: fan.Step})
			}
			next := w.slots[to] - 1
			w.visits[next].residual += share * float64(weight)
			w.enqueue(next, epsilon)
		}
	}
}

// leaving returns the edges that a walker may take from a visited node, until
// the next call, and the sum of their scaled weights.
func (w *RestartWalker) leaving(at uint32) (fans []Fan, total float64) {
	if fans = w.fans[:0]; at == 0 {
		fans = append(fans, w.start...)
	} else {
		n := w.visits[at].node
		row := w.view.Graph.Row(n)
		for _, run := range row.Runs {
			fans = w.view.appendFan(fans, n, row, run)
		}
	}
	kept := 0
	for i := range fans {
		if weight := w.stepWeight(fans[i].Step) * float64(fans[i].Total); weight > 0 {
			if total += weight; kept < i {
				fans[kept] = fans[i]
			}
			kept++
		}
	}
	w.fans = fans
	return fans[:kept], total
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
		hops = append(hops, models.Hop{From: w.visits[v.from].node, Step: v.step, To: v.node})
	}
	slices.Reverse(hops)
	return hops
}
