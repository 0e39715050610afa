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
	fans      []ballFan
	masses    []float32
	particles []walk.Particle
}

type ballFan struct {
	walk.Fan
	parent int32
}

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
		b.listFans(view, from, size/4, random)
		b.extend(view, inward, size, random)
		from = to
	}
}

// listFans lists the fans that leave about width of the chains since from.
func (b *ball) listFans(view *walk.View, from, width int, random *rand.Rand) {
	b.masses, b.fans = b.masses[:0], b.fans[:0]
	for _, c := range b.chains[from:] {
		b.masses = append(b.masses, c.mass*c.boost)
	}
	b.particles = walk.Resample(b.particles[:0], b.masses, max(1, width), random.Float32())
	b.masses = b.masses[:0]
	for _, p := range b.particles {
		parent := int32(from) + p.Index
		n := b.chains[parent].node
		if n == view.Source && parent > 0 {
			continue
		}
		row := view.Graph.Row(n)
		for _, run := range row.Runs {
			if fan := view.Fan(n, row, run); len(fan.Nodes) > 0 {
				b.fans, b.masses = append(b.fans, ballFan{fan, parent}), append(b.masses, p.Mass)
			}
		}
	}
}

// extend adds about size chains along the listed fans.
func (b *ball) extend(view *walk.View, inward bool, size int, random *rand.Rand) {
	level := walk.WaterLevel(b.masses, size, func(i int) int { return len(b.fans[i].Nodes) })
	due := random.Float32()
	for i := range b.fans {
		fan := &b.fans[i]
		edges := float32(len(fan.Nodes))
		picks := min(edges, b.masses[i]/level)
		for ; due < picks; due++ {
			b.lengthen(view, fan, min(int(due*edges/picks), len(fan.Nodes)-1), b.masses[i]*edges/picks, inward)
		}
		due -= picks
	}
}

// lengthen adds the chain along one edge of fan, unless it turns back. carried
// is the mass of the fan's chain, with its boost and that of choosing the edge.
func (b *ball) lengthen(view *walk.View, fan *ballFan, edge int, carried float32, inward bool) {
	parent, n := &b.chains[fan.parent], fan.Nodes[edge]
	mayLoop := fan.parent == 0 && !inward
	if !mayLoop && (n == view.Source || n == b.chains[parent.parent].node) {
		return
	}
	c := chain{
		node: n, parent: fan.parent, step: fan.Step, length: parent.length + 1,
		mass: parent.mass * (fan.Weight(edge) / fan.Total), boost: carried / parent.mass,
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
		chance := 1 / fan.Total
		if fan.Weights != nil {
			chance = fan.Chance(b.chains[c.parent].node)
		}
		c.toward = chance * b.toward(view, c.parent)
	}
	return c.toward
}
