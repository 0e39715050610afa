package walk

import (
	"math"
	"slices"
)

// Kind is a way to trade a walk's accuracy for speed. All but Exact are from
// Lao and Cohen, "Fast query execution for retrieval models based on
// path-constrained random walks" (KDD 2010).
type Kind uint8

// The kinds of strategy.
const (
	// Particles splits mass exactly while a share is large enough, then samples.
	Particles Kind = iota
	// Exact follows every edge.
	Exact
	// Fingerprint counts where independent walkers end.
	Fingerprint
	// Fixed takes ε from every node after each step.
	Fixed
	// Beam takes the W-th largest probability from every node after each step.
	Beam
)

// Strategy says how to walk.
type Strategy struct {
	Kind Kind
	// Size is the number of walkers for Fingerprint, the most edges that one
	// step crosses for Particles, and 1/ε for Fixed and W for Beam.
	Size int
	Seed uint64
}

// width is the most nodes that a step sets out from.
func (s Strategy) width() int {
	const edgesPerNode = 8 // finding a node's fans costs as much as crossing so many edges
	if s.Kind == Particles {
		return max(1, s.Size/edgesPerNode)
	}
	return math.MaxInt
}

// move sends the mass across c, and returns the number of edges that it used.
func (w *Walker) move(c *crossing) int {
	size := w.strategy.Size
	switch {
	case w.strategy.Kind == Fingerprint:
		for i := range c.fans {
			w.fingerprint(&c.fans[i], c.masses[i])
		}
		return size
	case w.strategy.Kind == Particles && c.edges > size:
		w.filter(c)
		return size
	}
	for i := range c.fans {
		w.spread(&c.fans[i], c.masses[i])
	}
	return c.edges
}

// filter spreads exactly over the fans where each edge gets a particle's worth,
// and places particles at even strides along the others.
func (w *Walker) filter(c *crossing) {
	w.scratch = w.scratch[:0]
	for i := range c.fans {
		w.scratch = append(w.scratch, float32(c.fans[i].Len()))
	}
	level := WaterLevel(c.masses, w.scratch, w.strategy.Size)
	due := w.phase()
	for i := range c.fans {
		fan, mass := &c.fans[i], c.masses[i]
		edges := float32(fan.Len())
		if mass >= level*edges {
			w.spread(fan, mass)
			continue
		}
		particles := mass / level
		for stride := edges / particles; due < particles; due++ {
			to, weight := fan.Edge(min(int(due*stride), fan.Len()-1))
			w.land(to, level*edges*(weight/fan.Total))
		}
		due -= particles
	}
}

// fingerprint lets each of the walkers that make up mass choose an edge.
func (w *Walker) fingerprint(fan *Fan, mass float32) {
	size := float32(w.strategy.Size)
	bounds, sum := w.scratch[:0], float32(0)
	if fan.weights != nil {
		for _, weight := range fan.Edges() {
			sum += weight
			bounds = append(bounds, sum)
		}
	}
	for range int(mass*size + 0.5) {
		draw := w.phase() * fan.Total
		at := int(draw)
		if fan.weights != nil {
			at, _ = slices.BinarySearch(bounds, draw)
		}
		to, _ := fan.Edge(min(at, fan.Len()-1))
		w.land(to, 1/size)
	}
	w.scratch = bounds
}

// truncate applies Fixed or Beam to the nodes listed since from.
func (w *Walker) truncate(from int) {
	var cut float32
	switch size := w.strategy.Size; {
	case w.strategy.Kind == Fixed:
		cut = 1 / float32(size)
	case w.strategy.Kind == Beam && len(w.nodes)-from > size:
		w.scratch = append(w.scratch[:0], w.masses[from:]...)
		slices.Sort(w.scratch)
		cut = w.scratch[len(w.scratch)-size]
	default:
		return
	}
	count := from
	for i := from; i < len(w.nodes); i++ {
		if w.masses[i] > cut {
			w.nodes[count], w.masses[count] = w.nodes[i], w.masses[i]-cut
			count++
		}
	}
	w.nodes, w.masses = w.nodes[:count], w.masses[:count]
}
