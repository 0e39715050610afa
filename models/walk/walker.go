package walk

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
)

// Walker computes the path-constrained random walks from a query's source along
// all the paths of a trie. The zero value is ready, and serves one goroutine.
type Walker struct {
	Return ReturnRule
	// OnGrow, if set, is told now and then how many bytes the walk holds, and
	// ends it by returning false.
	OnGrow func(bytes int64) bool

	view     *View
	trie     *Trie
	strategy Strategy
	random   rand.PCG

	// The sparse distributions of all prefixes lie end to end in nodes and masses.
	results []result // by prefix
	nodes   []models.Node
	masses  []float32

	// flows holds, end to end, those of the steps that NoSameEdge needs. While such a
	// step is taken, tracing is set and leaving is the node that mass moves from.
	flows   []flow
	tracing bool
	leaving models.Node
	returns returnFinder

	sums      sparse.Sum // the mass that this step has brought to each node
	childOf   []int32    // by step, 1 + its index among the current prefix's children, or 0
	frontiers []frontier
	particles []Particle
	leavers   []models.Node // the particles' nodes
	scratch   []float32
}

// result locates a prefix's distribution and flows, and records what its last step cost.
type result struct{ from, to, firstFlow, endFlow, cost int }

// frontier holds the edges that one step is about to follow: a list for each
// node, with the mass on that node.
type frontier struct {
	lists  []Adjacency
	nodes  []models.Node
	masses []float32
	edges  int
}

// commit puts mass on the list that was appended last, which is n's, or drops it if it is empty.
func (f *frontier) commit(n models.Node, mass float32) {
	last := len(f.lists) - 1
	edges := f.lists[last].Len()
	if edges == 0 {
		f.lists = f.lists[:last]
		return
	}
	f.nodes = append(f.nodes, n)
	f.masses = append(f.masses, mass)
	f.edges += edges
}

// Walk follows every path of trie through view, or only some if ctx ends. The
// results last until the next call.
func (w *Walker) Walk(ctx context.Context, view *View, trie *Trie, strategy Strategy) {
	const reportEvery, bytesPerEntry, bytesPerFlow = 1 << 18, 8, 16
	w.reset(view, trie, strategy)
	w.leaveSource()
	reported := 0
	for p := Root + 1; int(p) < trie.Len(); p++ {
		children := trie.nodes[p].children
		if len(children) == 0 || w.results[p].to == w.results[p].from {
			continue
		}
		w.expand(ctx, p)
		for i, child := range children {
			if ctx.Err() != nil {
				return
			}
			w.advance(child, &w.frontiers[i])
			if w.OnGrow != nil && len(w.nodes)+len(w.flows) > reported+reportEvery {
				reported = len(w.nodes) + len(w.flows)
				if !w.OnGrow(bytesPerEntry*int64(cap(w.nodes)) + bytesPerFlow*int64(cap(w.flows))) {
					return
				}
			}
		}
	}
}

// Reached returns the nodes where p ends, in any order, and their probabilities.
func (w *Walker) Reached(p Prefix) ([]models.Node, []float32) {
	r := w.results[p]
	return w.nodes[r.from:r.to], w.masses[r.from:r.to]
}

// Size is the number of nodes in all the distributions of the last walk.
func (w *Walker) Size() int { return len(w.nodes) }

// Cost is the work of p's last step, in units of one edge followed. It also
// counts the nodes that the step left from and those that it reached.
func (w *Walker) Cost(p Prefix) int { return w.results[p].cost }

// rowCost is the Cost of each node that a step leaves from.
const rowCost = 4

// MaxParticleCost is about the highest Cost of a step with so many particles: the
// nodes that it leaves from, an edge for each particle, and a node at each edge's end.
func MaxParticleCost(size int) int {
	return rowCost*Strategy{Kind: Particles, Size: size}.maxFrontier() + 2*size
}

func (w *Walker) reset(view *View, trie *Trie, strategy Strategy) {
	w.view = view
	w.trie = trie
	w.strategy = strategy
	w.random.Seed(strategy.Seed, 0)
	w.nodes = w.nodes[:0]
	w.masses = w.masses[:0]
	w.flows = w.flows[:0]
	w.results = append(w.results[:0], make([]result, trie.Len())...)
	if steps := view.Graph.Steps(); len(w.childOf) < steps {
		w.childOf = make([]int32, steps)
	}
	clear(w.childOf) // A read that failed may have cut the last walk short.
}

// emptyFrontiers returns n frontiers that keep their old capacity.
func (w *Walker) emptyFrontiers(n int) []frontier {
	for len(w.frontiers) < n {
		w.frontiers = append(w.frontiers, frontier{})
	}
	for i := range n {
		f := &w.frontiers[i]
		f.lists = f.lists[:0]
		f.nodes = f.nodes[:0]
		f.masses = f.masses[:0]
		f.edges = 0
	}
	return w.frontiers[:n]
}

// leaveSource takes the first step of every path. Most sources have few of those steps.
func (w *Walker) leaveSource() {
	edges := w.view.SourceEdges
	for i := range edges {
		w.childOf[edges[i].Step] = int32(i + 1)
	}
	for _, child := range w.trie.nodes[Root].children {
		switch step := w.trie.nodes[child].step; {
		case step == models.NameStep:
			w.leaveSourceBy(child, w.view.Namesakes(w.view.Source))
		case int(step) < len(w.childOf) && w.childOf[step] > 0:
			w.leaveSourceBy(child, edges[w.childOf[step]-1])
		}
	}
	for i := range edges {
		w.childOf[edges[i].Step] = 0
	}
}

func (w *Walker) leaveSourceBy(p Prefix, edges Adjacency) {
	f := &w.emptyFrontiers(1)[0]
	f.lists = append(f.lists, edges)
	f.commit(w.view.Source, 1)
	w.advance(p, f)
}

// expand fills one frontier for each child of p, reading each row once for all
// of them. It stops if ctx ends.
func (w *Walker) expand(ctx context.Context, p Prefix) {
	const rowsPerCheck = 256
	children := w.trie.nodes[p].children
	frontiers := w.emptyFrontiers(len(children))
	nodes, masses := w.Reached(p)
	w.particles = Resample(w.particles[:0], masses, w.strategy.maxFrontier(), w.uniform())
	w.leavers = w.leavers[:0]
	for _, particle := range w.particles {
		w.leavers = append(w.leavers, nodes[particle.Index])
	}
	w.view.Graph.Prefetch(w.leavers)
	for i, child := range children {
		w.setChildOf(child, int32(i+1))
	}
	for i, particle := range w.particles {
		if i%rowsPerCheck == 0 && ctx.Err() != nil {
			break
		}
		if n := nodes[particle.Index]; n != w.view.Source {
			w.expandNode(n, particle.Mass, children, frontiers)
		}
	}
	for i, child := range children {
		if w.trie.nodes[child].step == models.NameStep {
			w.addNamesakes(&frontiers[i], nodes)
		}
		w.setChildOf(child, 0)
		w.results[child].cost = rowCost * len(w.particles)
	}
}

// addNamesakes fills a frontier for models.NameStep, which no row has.
func (w *Walker) addNamesakes(f *frontier, nodes []models.Node) {
	for _, particle := range w.particles {
		if n := nodes[particle.Index]; n != w.view.Source {
			f.lists = append(f.lists, w.view.Namesakes(n))
			f.commit(n, particle.Mass)
		}
	}
}

func (w *Walker) setChildOf(child Prefix, value int32) {
	// The live graph may lack a step that the trie has.
	if step := w.trie.nodes[child].step; int(step) < len(w.childOf) {
		w.childOf[step] = value
	}
}

// expandNode adds n's edges to the frontiers of the children that follow them.
func (w *Walker) expandNode(n models.Node, mass float32, children []Prefix, frontiers []frontier) {
	const runsPerSearch = 24 // scanning so many runs costs as much as one binary search
	row := w.view.Graph.Row(n)
	if len(children)*runsPerSearch < len(row.Runs) {
		for i, child := range children {
			if run, ok := row.Find(w.trie.nodes[child].step); ok {
				w.addRun(&frontiers[i], n, row, run, mass)
			}
		}
		return
	}
	for _, run := range row.Runs {
		if i := w.childOf[run.Step]; i > 0 {
			w.addRun(&frontiers[i-1], n, row, run, mass)
		}
	}
}

func (w *Walker) addRun(f *frontier, n models.Node, row models.Row, run models.Run, mass float32) {
	f.lists = w.view.appendAdjacency(f.lists, n, row, run)
	f.commit(n, mass)
}

// advance takes the last step of p.
func (w *Walker) advance(p Prefix, f *frontier) {
	if f.edges == 0 {
		return
	}
	from := len(w.nodes)
	r := &w.results[p]
	r.firstFlow = len(w.flows)
	w.tracing = w.needsFlows(p)
	w.sums.Reset(w.view.Graph.Nodes, w.strategy.mostFollowed(f.edges))
	followed := w.propagate(f)
	w.tracing = false
	r.endFlow = len(w.flows)
	w.settleFlows(p)
	w.collect(p)
	w.truncate(from)
	r.from, r.to = from, len(w.nodes)
	r.cost += followed + r.to - r.from
}

// deposit adds mass to n in the step that is being taken.
func (w *Walker) deposit(n models.Node, mass float32) {
	if w.tracing {
		w.flows = append(w.flows, flow{from: w.leaving, to: n, mass: mass})
		return
	}
	w.sums.Add(n, mass)
}

// collect appends the distribution of p to w.nodes and w.masses.
func (w *Walker) collect(p Prefix) {
	reached, sums := w.sums.Totals()
	w.dropBacktracking(p, sums)
	count := len(w.nodes)
	nodes := slices.Grow(w.nodes, len(reached))[:count+len(reached)]
	masses := slices.Grow(w.masses, len(reached))[:len(nodes)]
	for i, sum := range sums {
		if sum > 0 {
			nodes[count] = reached[i]
			masses[count] = sum
			count++
		}
	}
	w.nodes = nodes[:count]
	w.masses = masses[:count]
}

// dropBacktracking takes the mass off the source, and off the nodes where p was
// two steps earlier.
func (w *Walker) dropBacktracking(p Prefix, sums []float32) {
	drop := func(n models.Node) {
		if at := w.sums.Find(n); at >= 0 {
			sums[at] = 0
		}
	}
	parent := w.trie.Parent(p)
	if parent != Root && w.view.Source != models.NoNode {
		drop(w.view.Source)
	}
	if w.Return == NoEarlierNode {
		earlier, _ := w.Reached(w.trie.Parent(parent))
		for _, n := range earlier {
			drop(n)
		}
	}
}

// Route returns the edges of one likely walk along p to target, which the last
// Walk must have reached. It traces the walk back greedily.
func (w *Walker) Route(p Prefix, target models.Node) []models.Hop {
	var hops []models.Hop
	barred := models.NoNode // the hop that is sought must not come from where the next one goes
	for ; p != Root; p = w.trie.Parent(p) {
		hop := models.Hop{From: w.view.Source, Step: w.trie.nodes[p].step, To: target}
		if w.trie.Parent(p) != Root {
			hop.From = w.likeliestPredecessor(p, target, barred)
		}
		barred = models.NoNode
		if w.reverses(p) {
			barred = target
		}
		hops = append(hops, hop)
		target = hop.From
	}
	slices.Reverse(hops)
	return hops
}

// likeliestPredecessor is the node, other than barred, that sends the most mass to
// target in p's last step.
func (w *Walker) likeliestPredecessor(p Prefix, target, barred models.Node) models.Node {
	if w.needsFlows(p) {
		return largestFlowInto(w.flowsOf(p), target, barred)
	}
	g := w.view.Graph
	step := w.trie.nodes[p].step
	predecessors := g.Row(target).Neighbours(g.Reverse(step))
	best := models.NoNode
	most := float32(-1)
	nodes, masses := w.Reached(w.trie.Parent(p))
	for i, n := range nodes {
		if step != models.NameStep && !models.Among(predecessors, n) || n == w.view.Source {
			continue
		}
		edges := w.view.Neighbours(n, step)
		if mass := masses[i] * edges.Probability(target); mass > most {
			best, most = n, mass
		}
	}
	return best
}
