package walk

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// RestartWalker approximates a random walk with restart (personalized PageRank)
// by local push (Andersen, Chung and Lang, FOCS 2006). It serves one goroutine.
//
// Each node u has an estimate p(u) and a residual r(u), the mass that has yet
// to be passed on. With restart probability c, a push from u does
//
//	p(u) += c·r(u)
//	r(v) += (1 − c)·r(u)·W(u, v)   for each neighbour v
//	r(u)  = 0
//
// The true distribution always equals p plus the PageRank of r, so p is a lower
// bound. Pushes are done in synchronous rounds, each of which takes all its
// residuals before it passes any on, so the order of ids does not matter.
type RestartWalker struct {
	// Restart is the probability of going back to the source at each move.
	Restart float64
	// StepWeights, if set, scales the weights of the edges along each step.
	StepWeights []float64
	// Record keeps the pushes, for Gradient.
	Record bool

	view        *View
	sourceEdges []Adjacency // a sample, if the source is a hub
	visits      []visit     // the source comes first
	indexOf     []uint32    // by node, 1 + its index in visits, or 0
	queue       []uint32    // the visits to push from in the next round
	lists       []Adjacency // scratch space
	pushes      []push
	rounds      []int // where each recorded round starts in pushes
	cost        int   // in units of one edge followed
	// inOrder reads rows by ascending id, which pays on a stored graph.
	inOrder bool
}

// visit is the state of a node that the walk has reached.
type visit struct {
	estimate, residual float64
	node               models.Node
	// degree counts the node's edges, or is 0 until its row has been read.
	degree uint32
	// from and step tell how the walk first came here.
	from   uint32
	step   models.Step
	queued bool
}

type push struct {
	at   uint32 // an index in visits
	mass float64
}

// Begin pushes from the view's source, however many edges it has.
func (w *RestartWalker) Begin(ctx context.Context, view *View) {
	const hubDegree = 1 << 16
	const sampleSize = 1 << 12
	w.reset(view)
	for _, edges := range view.SourceEdges {
		w.visits[0].degree += uint32(edges.Len())
		if edges.Len() > hubDegree {
			edges = edges.sample(sampleSize)
		}
		w.sourceEdges = append(w.sourceEdges, edges)
	}
	w.round(ctx, []uint32{0}, 0)
	for i := range w.visits[1:] {
		// A sampled neighbour passes on the mass of many, but keeps only its own.
		v := &w.visits[i+1]
		if all := view.FromSource(v.step); all.Len() > hubDegree {
			v.estimate -= w.Restart * v.residual * (1 - sampleSize/float64(all.Len()))
		}
	}
}

// BeginAt starts the walk at the seeds, uniformly. They count as reached from a
// source that is not stored.
func (w *RestartWalker) BeginAt(g *models.Graph, seeds []models.Node) {
	var view View
	view.Reset(g, models.Question{Source: models.NoNode}, Mask{})
	w.reset(&view)
	for _, n := range seeds {
		if w.indexOf[n] == 0 {
			w.addVisit(visit{node: n})
		}
	}
	w.visits[0].residual = 0
	for at := range w.visits[1:] {
		w.visits[at+1].residual = 1 / float64(len(w.visits)-1)
	}
}

// reset puts all the mass on the view's source.
func (w *RestartWalker) reset(view *View) {
	for _, v := range w.visits {
		if v.node != models.NoNode {
			w.indexOf[v.node] = 0
		}
	}
	if len(w.indexOf) < view.Graph.Nodes {
		w.indexOf = make([]uint32, view.Graph.Nodes)
	}
	w.view = view
	w.sourceEdges = w.sourceEdges[:0]
	w.pushes = w.pushes[:0]
	w.rounds = w.rounds[:0]
	w.cost = 0
	w.visits = append(w.visits[:0], visit{node: view.Source, residual: 1})
	if view.Source != models.NoNode {
		w.indexOf[view.Source] = 1
	}
}

func (w *RestartWalker) addVisit(v visit) {
	w.visits = append(w.visits, v)
	w.indexOf[v.node] = uint32(len(w.visits))
}

// Settle pushes until no node's residual exceeds epsilon times its degree. That
// follows at most 1/(epsilon·Restart) edges.
func (w *RestartWalker) Settle(ctx context.Context, epsilon float64) error {
	w.queue = w.queue[:0]
	for at := range w.visits {
		w.visits[at].queued = false
		w.enqueue(uint32(at), epsilon)
	}
	var active []uint32
	for len(w.queue) > 0 && ctx.Err() == nil {
		active, w.queue = w.queue, active[:0]
		w.round(ctx, active, epsilon)
	}
	return ctx.Err()
}

func (w *RestartWalker) enqueue(at uint32, epsilon float64) {
	if v := &w.visits[at]; !v.queued && v.residual > epsilon*float64(max(1, v.degree)) {
		v.queued = true
		w.queue = append(w.queue, at)
	}
}

// round pushes from those of the active visits whose residuals are large
// enough, until ctx ends.
func (w *RestartWalker) round(ctx context.Context, active []uint32, epsilon float64) {
	if w.inOrder {
		slices.SortFunc(active, func(a, b uint32) int { return cmp.Compare(w.visits[a].node, w.visits[b].node) })
	}
	if !w.Record {
		w.pushes = w.pushes[:0]
		w.rounds = w.rounds[:0]
	}
	first := len(w.pushes)
	w.rounds = append(w.rounds, first)
	for i := 0; i < len(active) && ctx.Err() == nil; i++ {
		w.takeResidual(active[i], epsilon)
	}
	for i := first; i < len(w.pushes) && ctx.Err() == nil; i++ {
		w.passOn(w.pushes[i], epsilon)
	}
}

// takeResidual is the first half of a push. It does nothing if the node's
// degree, which is read only now, proves too high for its residual.
func (w *RestartWalker) takeResidual(at uint32, epsilon float64) {
	const storedRowCost = 100
	v := &w.visits[at]
	v.queued = false
	if v.degree == 0 && at > 0 {
		v.degree = uint32(w.view.Graph.Row(v.node).Degree())
		w.cost += storedRowCost
	}
	if v.residual > epsilon*float64(v.degree) {
		w.pushes = append(w.pushes, push{at, v.residual})
		v.estimate += w.Restart * v.residual
		v.residual = 0
	}
}

// passOn is the second half of a push.
func (w *RestartWalker) passOn(p push, epsilon float64) {
	if n := w.visits[p.at].node; p.at > 0 && w.view.Intact(n) && w.passAlongRow(p, w.view.Graph.Row(n), epsilon) {
		return
	}
	lists, total := w.outEdges(p.at)
	moving := (1 - w.Restart) * p.mass / total
	for i := range lists {
		edges := &lists[i]
		share := moving * w.stepWeight(edges.Step)
		for nodes, weights := range edges.pieces() {
			w.spread(p.at, edges.Step, nodes, weights, share, epsilon)
		}
	}
}

// passAlongRow is passOn for a node with no hidden edge, if its row is in memory. Most runs
// have an edge or two, so making lists of them would cost more than following them.
func (w *RestartWalker) passAlongRow(p push, row models.Row, epsilon float64) bool {
	nodes, weights, ok := row.AllEdges()
	if !ok {
		return false
	}
	total := 0.0
	for _, run := range row.Runs {
		total += w.stepWeight(run.Step) * float64(run.Total)
	}
	moving := (1 - w.Restart) * p.mass / total
	for _, run := range row.Runs {
		if weight := w.stepWeight(run.Step); weight*float64(run.Total) > 0 {
			w.spread(p.at, run.Step, nodes[:run.Len()], weights, moving*weight, epsilon)
		}
		if nodes = nodes[run.Len():]; weights != nil {
			weights = weights[run.Len():]
		}
	}
	return true
}

// spread gives share times its weight to each node that a step from a visit leads to.
func (w *RestartWalker) spread(from uint32, step models.Step, nodes []models.Node, weights []float32, share, epsilon float64) {
	w.cost += len(nodes)
	for i, to := range nodes {
		if w.indexOf[to] == 0 {
			w.addVisit(visit{node: to, from: from, step: step})
		}
		next := w.indexOf[to] - 1
		w.visits[next].residual += share * float64(models.WeightAt(weights, i))
		w.enqueue(next, epsilon)
	}
}

// outEdges returns the edges that a walker may take from a visited node, and the
// sum of their scaled weights. They last until the next call.
func (w *RestartWalker) outEdges(at uint32) (lists []Adjacency, total float64) {
	lists = w.lists[:0]
	if at == 0 {
		lists = append(lists, w.sourceEdges...)
	} else {
		n := w.visits[at].node
		row := w.view.Graph.Row(n)
		for _, run := range row.Runs {
			lists = w.view.appendAdjacency(lists, n, row, run)
		}
	}
	kept := 0
	for i := range lists {
		if weight := w.stepWeight(lists[i].Step) * float64(lists[i].Total); weight > 0 {
			total += weight
			if kept < i {
				lists[kept] = lists[i]
			}
			kept++
		}
	}
	w.lists = lists
	return lists[:kept], total
}

func (w *RestartWalker) stepWeight(step models.Step) float64 {
	if w.StepWeights == nil {
		return 1
	}
	return w.StepWeights[step]
}

// Cost is the work of the walk so far, in units of one edge followed.
func (w *RestartWalker) Cost() int { return w.cost }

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
	if w.indexOf[n] == 0 {
		return 0
	}
	return w.probability(w.visits[w.indexOf[n]-1])
}

// probability includes what the next push from v would add to its estimate.
func (w *RestartWalker) probability(v visit) float64 { return v.estimate + w.Restart*v.residual }

// Route returns the edges by which the walk first came to a node it has reached.
func (w *RestartWalker) Route(n models.Node) []models.Hop {
	var hops []models.Hop
	for at := w.indexOf[n] - 1; at > 0; at = w.visits[at].from {
		v := w.visits[at]
		hops = append(hops, models.Hop{From: w.visits[v.from].node, Step: v.step, To: v.node})
	}
	slices.Reverse(hops)
	return hops
}

// Gradient adds to sum[step] the derivative of an objective by the logarithm of
// that step's weight. derivative gives the objective's derivative by a reached
// node's probability. This is reverse-mode differentiation of the recorded pushes,
// so it costs as much as the walk did.
func (w *RestartWalker) Gradient(derivative func(n models.Node, p float64) float64, sum []float64) {
	// adjoint is the objective's derivative by a node's residual, and direct is
	// the part of it that comes from the node's own probability.
	direct := make([]float64, len(w.visits))
	for at, v := range w.visits[1:] {
		direct[at+1] = w.Restart * derivative(v.node, w.probability(v))
	}
	adjoint := slices.Clone(direct)
	onward := make([]float64, len(w.pushes))
	end := len(w.pushes)
	for _, first := range slices.Backward(w.rounds) {
		for i := first; i < end; i++ {
			onward[i] = w.backpropagate(w.pushes[i], adjoint, sum)
		}
		for i := first; i < end; i++ {
			at := w.pushes[i].at
			adjoint[at] = direct[at] + (1-w.Restart)*onward[i]
		}
		end = first
	}
}

// backpropagate adds one push's part of the gradient to sum, and returns the
// expected adjoint of the neighbour that a walker moves to.
func (w *RestartWalker) backpropagate(p push, adjoint, sum []float64) (expected float64) {
	lists, total := w.outEdges(p.at)
	moving := (1 - w.Restart) * p.mass
	for i := range lists {
		edges := &lists[i]
		part := 0.0
		for to, weight := range edges.Edges() {
			part += float64(weight) * adjoint[w.indexOf[to]-1]
		}
		part *= w.stepWeight(edges.Step) / total
		sum[edges.Step] += moving * part
		expected += part
	}
	// What one step's edges gain, normalisation takes from all.
	for i := range lists {
		edges := &lists[i]
		sum[edges.Step] -= moving * expected * w.stepWeight(edges.Step) * float64(edges.Total) / total
	}
	return expected
}
