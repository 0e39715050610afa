package pra

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// chain is a walk from the centre of a ball, told by its last edge.
type chain struct {
	node   models.Node
	parent int32
	step   models.Step // as a walk from the source to the answer takes it
	next   int32       // 1 + the index of another chain to the same node
	// mass is the probability of the walk away from the centre, and boost the
	// inverse of its chance to be sampled.
	mass, boost float32
	// toward is the probability of the walk to the centre, or 0 until it is needed.
	toward float32
	length int32
	hash   uint64 // of the path, read from the source to the answer
}

// ball is a sample of the short walks around a node, shortest first.
type ball struct {
	chains    []chain
	particles []walk.Particle
	// exits are the runs that leave the longest chains, with their mass and edges.
	exits         []exit
	masses, edges []float32
}

type exit struct{ chain, run int32 }

// A path's hash is its steps as digits in this base, so two halves join in one
// multiplication.
const hashBase = 0x9E3779B97F4A7C15

func shifted(hash uint64, digits int32) uint64 {
	for range digits {
		hash *= hashBase
	}
	return hash
}

func hashOf(path models.Path) (hash uint64) {
	for _, step := range path {
		hash = hash*hashBase + uint64(step) + 1
	}
	return hash
}

// grow fills b with about size walks of each length up to radius.
func (b *ball) grow(view *walk.View, centre models.Node, inward bool, radius, size int, random *rand.Rand) {
	b.chains = append(b.chains[:0], chain{node: centre, mass: 1, boost: 1, toward: 1})
	from := 0
	for range radius {
		to := len(b.chains)
		b.listExits(view, from, size/4, random)
		b.extend(view, inward, size, random)
		from = to
	}
}

// listExits lists the runs that leave about width of the chains since from.
func (b *ball) listExits(view *walk.View, from, width int, random *rand.Rand) {
	b.masses = b.masses[:0]
	for i := from; i < len(b.chains); i++ {
		b.masses = append(b.masses, b.chains[i].mass*b.chains[i].boost)
	}
	b.particles = walk.Resample(b.particles[:0], b.masses, max(1, width), random.Float32())
	exits, masses, edges := b.exits[:0], b.masses[:0], b.edges[:0]
	for _, p := range b.particles {
		at := int32(from) + p.Index
		if n := b.chains[at].node; n != view.Source || at == 0 {
			for i, run := range view.Graph.Row(n).Runs {
				exits, masses, edges = append(exits, exit{at, int32(i)}), append(masses, p.Mass), append(edges, float32(run.Len()))
			}
		}
	}
	b.exits, b.masses, b.edges = exits, masses, edges
}

// extend adds about size chains along the exits.
func (b *ball) extend(view *walk.View, inward bool, size int, random *rand.Rand) {
	perMass, due := 1/walk.WaterLevel(b.masses, b.edges, size), random.Float32()
	for i, e := range b.exits {
		share := b.edges[i]
		if wanted := b.masses[i] * perMass; wanted < share {
			share = wanted
		}
		if due < share {
			n := b.chains[e.chain].node
			row := view.Graph.Row(n)
			fan := view.Fan(n, row, row.Runs[e.run])
			edges := float32(fan.Len())
			for picks := min(share, edges); due < share; due++ {
				if due < picks {
					b.lengthen(view, e.chain, &fan, min(int(due*edges/picks), fan.Len()-1), b.masses[i]*edges/picks, inward)
				}
			}
		}
		due -= share
	}
}

// lengthen adds the chain along one edge of fan, unless it turns back. carried
// is the mass of chain from, with its boost and that of choosing the edge.
func (b *ball) lengthen(view *walk.View, from int32, fan *walk.Fan, edge int, carried float32, inward bool) {
	n, weight := fan.Edge(edge)
	parent := &b.chains[from]
	mayLoop := from == 0 && !inward
	if !mayLoop && (n == view.Source || n == b.chains[parent.parent].node) {
		return
	}
	c := chain{
		node: n, parent: from, step: fan.Step, length: parent.length + 1,
		mass: parent.mass * (weight / fan.Total), boost: carried / parent.mass,
		hash: parent.hash*hashBase + uint64(fan.Step) + 1,
	}
	if inward {
		c.step = view.Graph.Reverse(c.step)
		c.hash = shifted(uint64(c.step)+1, parent.length) + parent.hash
	}
	if c.mass > 0 { // extreme weights can underflow
		b.chains = append(b.chains, c)
	}
}

// toward is the probability of walking chain i back to the centre.
func (b *ball) toward(view *walk.View, i int32) float32 {
	c := &b.chains[i]
	if c.toward == 0 {
		row := view.Graph.Row(c.node)
		run, _ := row.Find(c.step)
		fan := view.Fan(c.node, row, run)
		c.toward = fan.Chance(b.chains[c.parent].node) * b.toward(view, c.parent)
	}
	return c.toward
}
