package walk

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Kind is a way to trade a walk's accuracy for speed. All but Exact are from
// Lao and Cohen, "Fast query execution for retrieval models based on
// path-constrained random walks" (KDD 2010).
type Kind uint8

// The kinds of strategy. Their numbers are stored in models.
const (
	// Particles is weighted particle filtering: mass is split exactly while each
	// share is large enough, and sampled after that. It is unbiased.
	Particles Kind = iota
	// Exact follows every edge.
	Exact
	// Fingerprint counts where independent walkers end. It is unbiased.
	Fingerprint
	// Fixed is fixed truncation: h(e) ← max(0, h(e) − ε) after each step.
	Fixed
	// Beam is beam truncation: the same, with ε the W-th largest h.
	Beam
)

// MaxSize bounds a Strategy's Size.
const MaxSize = 10_000_000

// Strategy says how to walk.
type Strategy struct {
	Kind Kind
	// Size is the most edges that one step follows for Particles, the number of
	// walkers for Fingerprint, 1/ε for Fixed and W for Beam.
	Size int
	Seed uint64
}

// maxFrontier is the most nodes that a step sets out from.
func (s Strategy) maxFrontier() int {
	const edgesPerNode = 8 // finding a node's edges costs as much as following so many
	if s.Kind == Particles {
		return max(1, s.Size/edgesPerNode)
	}
	return math.MaxInt
}

// mostFollowed is about how many of a frontier's edges a step follows.
func (s Strategy) mostFollowed(edges int) int {
	if s.Kind == Particles || s.Kind == Fingerprint {
		return min(edges, s.Size)
	}
	return edges
}

// propagate moves the frontier's mass along its edges, and returns how many of
// them it followed.
func (w *Walker) propagate(f *frontier) int {
	size := w.strategy.Size
	switch {
	case w.strategy.Kind == Fingerprint:
		for i := range f.lists {
			w.leaving = f.nodes[i]
			w.moveWalkers(&f.lists[i], f.masses[i])
		}
		return size
	case w.strategy.Kind == Particles && f.edges > size:
		w.moveParticles(f)
		return size
	}
	for i := range f.lists {
		w.leaving = f.nodes[i]
		w.distribute(&f.lists[i], f.masses[i])
		w.sums.Trim()
	}
	return f.edges
}

// distribute splits mass exactly among the edges.
func (w *Walker) distribute(edges *Adjacency, mass float32) {
	edges.read()
	share := mass / edges.Total
	if edges.weights != nil || edges.skipped != nil || w.tracing {
		for to, weight := range edges.Edges() {
			w.deposit(to, share*weight)
		}
		return
	}
	w.sums.AddEach(edges.nodes, share)
}

// moveParticles splits a node's mass exactly if each of its edges gets at least
// one particle's worth. The other nodes' edges are sampled systematically.
func (w *Walker) moveParticles(f *frontier) {
	w.scratch = w.scratch[:0]
	for i := range f.lists {
		w.scratch = append(w.scratch, float32(f.lists[i].Len()))
	}
	threshold := Threshold(f.masses, w.scratch, w.strategy.Size)
	next := w.uniform() // the position of the next particle
	for i, mass := range f.masses {
		w.leaving = f.nodes[i]
		edges := &f.lists[i]
		degree := float32(edges.Len())
		if mass >= threshold*degree {
			w.distribute(edges, mass)
			continue
		}
		particles := mass / threshold
		for stride := degree / particles; next < particles; next++ {
			to, weight := edges.Edge(min(int(next*stride), edges.Len()-1))
			w.deposit(to, threshold*degree*(weight/edges.Total))
		}
		next -= particles
	}
}

// moveWalkers lets each of the walkers that make up mass choose an edge.
func (w *Walker) moveWalkers(edges *Adjacency, mass float32) {
	size := float32(w.strategy.Size)
	edges.read()
	cumulative := w.scratch[:0]
	if edges.weights != nil {
		var sum float32
		for _, weight := range edges.Edges() {
			sum += weight
			cumulative = append(cumulative, sum)
		}
	}
	for range int(mass*size + 0.5) {
		draw := w.uniform() * edges.Total
		at := int(draw)
		if edges.weights != nil {
			if at, _ = slices.BinarySearch(cumulative, draw); at == len(cumulative) && edges.Step == models.NameStep {
				continue // its weights fall short of their Total
			}
		}
		to, _ := edges.Edge(min(at, edges.Len()-1))
		w.deposit(to, 1/size)
	}
	w.scratch = cumulative
}

// truncate applies Fixed or Beam to the distribution that starts at w.nodes[from].
func (w *Walker) truncate(from int) {
	var epsilon float32
	switch size := w.strategy.Size; {
	case w.strategy.Kind == Fixed:
		epsilon = 1 / float32(size)
	case w.strategy.Kind == Beam && len(w.nodes)-from > size:
		w.scratch = append(w.scratch[:0], w.masses[from:]...)
		slices.Sort(w.scratch)
		epsilon = w.scratch[len(w.scratch)-size]
	default:
		return
	}
	count := from
	for i := from; i < len(w.nodes); i++ {
		if w.masses[i] > epsilon {
			w.nodes[count] = w.nodes[i]
			w.masses[count] = w.masses[i] - epsilon
			count++
		}
	}
	w.nodes = w.nodes[:count]
	w.masses = w.masses[:count]
}

// uniform returns a random number from 0 up to 1.
func (w *Walker) uniform() float32 { return float32(w.random.Uint64()>>40) / (1 << 24) }
