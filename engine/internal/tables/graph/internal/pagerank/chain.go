// Package pagerank computes where a random walk with restart spends its time,
// over a whole graph (Page, Brin, Motwani and Winograd 1999).
//
// At each move the walker restarts with probability c, and otherwise takes one of
// its node's arcs in proportion to their weights. Where there is none it restarts.
// With W(u, v) the weight of the arcs from u to v, d(u) the sum of those from u,
// and s the distribution of restarts, the answer is the solution of
//
//	x = (1 − c)·Wᵀ(x / d) + c·s
//
// scaled so that it adds up to 1.
//
// A [Chain] holds Wᵀ in compressed sparse rows (CSR). It numbers the nodes by
// falling degree, so that the entries which are read most share cache lines, and
// the processor can predict the length of a row. Its rows are cut into blocks
// that do not depend on the number of threads, so neither does the answer.
package pagerank

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/internal/csr"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/parallel"
)

// Edges lists a graph's edges in any order. Repeats add up.
type Edges struct {
	// Undirected makes each edge an arc in both directions.
	Undirected bool

	sources []ids.Node
	targets csr.Edges[float64]
}

// NewEdges returns an empty list with room for so many edges.
func NewEdges(room int, undirected bool) *Edges {
	e := &Edges{Undirected: undirected, sources: make([]ids.Node, 0, room)}
	e.targets.Neighbours = make([]ids.Node, 0, room)
	return e
}

// Add appends an edge. Its weight is kept where sums and ratios of weights stay finite.
func (e *Edges) Add(from, to ids.Node, weight float64) {
	const least = 1e-100
	const most = 1e100
	if weight < least || weight > most {
		weight = min(max(weight, least), most)
	}
	e.sources = append(e.sources, from)
	e.targets.Add(to, weight)
}

// Bytes is the most memory that it takes to list so many edges, among node ids
// below nodeBound, and to solve their chain.
func Bytes(edges, nodeBound int, undirected bool) int64 {
	const (
		perEdge  = 16
		perArc   = 12
		perID    = 12
		perState = 64
	)
	arcs := edges
	if undirected {
		arcs *= 2
	}
	return perEdge*int64(edges) + perArc*int64(arcs) + perID*int64(nodeBound) + perState*int64(min(nodeBound, 2*edges))
}

// noState is the state of a node that has no edge.
const noState = ^uint32(0)

// Chain is the Markov chain of a walk. Its states are the nodes that have an edge.
type Chain struct {
	undirected bool
	threads    int

	nodes   []ids.Node // by state
	stateOf []uint32   // by node
	// sources[offsets[v]:offsets[v+1]] are the states with an arc to v.
	offsets []uint32
	sources []uint32
	weights []float64 // beside sources, or nil if all are 1
	// degrees holds the sum of the weights of the arcs from each state.
	degrees []float64
	// blocks holds the first state of each block, and then the number of states.
	blocks []int
}

// NewChain returns the chain of edges whose node ids are below nodeBound. It uses up the edges.
func NewChain(ctx context.Context, edges *Edges, nodeBound, threads int) (*Chain, error) {
	c := &Chain{undirected: edges.Undirected, threads: threads}
	c.numberStates(edges, nodeBound)
	if err := c.fillRows(ctx, edges); err != nil {
		return nil, err
	}
	c.cutBlocks()
	return c, nil
}

// numberStates orders the nodes by falling in-degree, and makes room for their rows.
func (c *Chain) numberStates(edges *Edges, nodeBound int) {
	const highDegree = 1 << 10 // the few nodes above it need no order among them
	// A count is 1 more than the in-degree, and 0 for a node without edges.
	counts := make([]uint32, nodeBound)
	for i, from := range edges.sources {
		to := edges.targets.Neighbours[i]
		counts[to] = max(counts[to], 1) + 1
		counts[from] = max(counts[from], 1)
		if edges.Undirected {
			counts[from]++
		}
	}
	groups, order := csr.Group(highDegree+1, nodeBound, func(n int) int { return highDegree - int(min(counts[n], highDegree)) })
	states := int(groups[highDegree])
	c.nodes = make([]ids.Node, states)
	c.stateOf = slices.Repeat([]uint32{noState}, nodeBound)
	c.offsets = make([]uint32, states+1)
	for state, n := range order[:states] {
		c.nodes[state] = ids.Node(n)
		c.stateOf[n] = uint32(state)
		c.offsets[state+1] = c.offsets[state] + counts[n] - 1
	}
}

func (c *Chain) fillRows(ctx context.Context, edges *Edges) error {
	const edgesPerCheck = 1 << 16
	arcs := c.offsets[len(c.nodes)]
	c.sources = make([]uint32, arcs)
	c.degrees = make([]float64, len(c.nodes))
	if edges.targets.Weights != nil {
		c.weights = make([]float64, arcs)
	}
	next := slices.Clone(c.offsets)
	addArc := func(from, to uint32, edge int) {
		c.sources[next[to]] = from
		if c.weights == nil {
			c.degrees[from]++
		} else {
			c.weights[next[to]] = edges.targets.Weights[edge]
			c.degrees[from] += edges.targets.Weights[edge]
		}
		next[to]++
	}
	for i, source := range edges.sources {
		if i%edgesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		from := c.stateOf[source]
		to := c.stateOf[edges.targets.Neighbours[i]]
		addArc(from, to, i)
		if c.undirected {
			addArc(to, from, i)
		}
	}
	return nil
}

func (c *Chain) cutBlocks() {
	const workPerBlock = 1 << 16 // in arcs and states
	c.blocks = []int{0}
	for state := range c.nodes {
		first := c.blocks[len(c.blocks)-1]
		if int(c.offsets[state]-c.offsets[first])+state-first >= workPerBlock {
			c.blocks = append(c.blocks, state)
		}
	}
	c.blocks = append(c.blocks, len(c.nodes))
}

// sum does some work on each block of states, in parallel, and adds up what it returns in their order.
func (c *Chain) sum(work func(first, end int) float64) (total float64) {
	parts := make([]float64, len(c.blocks)-1)
	parallel.Each(c.threads, len(parts), func(_, block int) { parts[block] = work(c.blocks[block], c.blocks[block+1]) })
	for _, part := range parts {
		total += part
	}
	return total
}

// multiply sets the entries of dst from first to end to those of Wᵀx.
func (c *Chain) multiply(dst, x []float64, first, end int) {
	for v := first; v < end; v++ {
		sources := c.sources[c.offsets[v]:c.offsets[v+1]]
		total := 0.0
		if c.weights == nil {
			for _, u := range sources {
				total += x[u]
			}
		} else {
			for i, weight := range c.weights[c.offsets[v]:c.offsets[v+1]] {
				total += weight * x[sources[i]]
			}
		}
		dst[v] = total
	}
}
