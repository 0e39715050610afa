package pra

import (
	"math"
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
			at := min(int(due*edges/picks), len(fan.Nodes)-1)
			parent := &b.chains[fan.parent]
			if n := fan.Nodes[at]; fan.parent == 0 && !inward || n != view.Source && n != b.chains[parent.parent].node {
				c := chain{node: n, parent: fan.parent, step: fan.Step, length: parent.length + 1}
				c.mass, c.boost = parent.mass*fan.Weight(at)/fan.Total, b.masses[i]/parent.mass*edges/picks
				if c.hash = parent.hash*hashBase + uint64(c.step) + 1; inward {
					c.step = view.Graph.Reverse(c.step)
					c.hash = shifted(uint64(c.step)+1, parent.length) + parent.hash
				}
				b.chains = append(b.chains, c)
			}
		}
		due -= picks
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

// lead is what the search has seen of one path.
type lead struct {
	hash   uint64
	steps  [maxDepth]models.Step
	length int
	// here is its probability of reaching the right and the wrong answer of the
	// current question.
	here [2]float32
	// The sums are integers, so that their order does not matter.
	hits, sum, squares int64
}

// searcher finds paths that tell a right answer from a wrong one, by meeting
// in the middle. It serves one goroutine.
type searcher struct {
	out, in ball
	heads   []int32 // by node: 1 + the index of a chain of out that ends there
	leads   []lead
	byHash  map[uint64]int32
	touched []int32
}

// contrast is a lesson with one right answer and a wrong one to tell it from.
type contrast struct {
	lesson
	right, wrong models.Node
}

func (s *searcher) reset(g *models.Graph) {
	if s.byHash == nil {
		s.byHash, s.heads = map[uint64]int32{}, make([]int32, g.Nodes)
	}
	clear(s.byHash)
	s.leads = s.leads[:0]
}

// search adds the paths from the view's source to c's two answers.
func (s *searcher) search(view *walk.View, c contrast, depth, size int, random *rand.Rand) {
	s.out.grow(view, view.Source, false, (depth+1)/2, size, random)
	for i := 1; i < len(s.out.chains); i++ {
		n := s.out.chains[i].node
		s.out.chains[i].next, s.heads[n] = s.heads[n], int32(i+1)
	}
	for side, answer := range [...]models.Node{c.right, c.wrong} {
		if answer == view.Source {
			s.in.grow(view, answer, true, 0, size, random)
		} else if answer != models.NoNode {
			s.in.grow(view, answer, true, depth/2, size, random)
		} else {
			continue
		}
		s.meet(view, side, 4*size)
	}
	for _, c := range s.out.chains {
		s.heads[c.node] = 0
	}
	s.tally()
}

// meet joins the chains of the two balls, up to limit times. A path is found
// at its middle only, so that it is not counted twice.
func (s *searcher) meet(view *walk.View, side, limit int) {
	for i := range int32(len(s.in.chains)) {
		in := &s.in.chains[i]
		for at := s.heads[in.node]; at != 0 && limit > 0; at = s.out.chains[at-1].next {
			out := &s.out.chains[at-1]
			if out.length < in.length {
				break // the list goes from long to short
			}
			if out.length > in.length+1 || i > 0 && (in.node == view.Source || s.out.chains[out.parent].node == s.in.chains[in.parent].node) {
				continue
			}
			l := s.leadOf(at-1, i)
			l.here[side] += out.mass * out.boost * s.in.toward(view, i) * in.boost
			limit--
		}
	}
}

// leadOf returns the lead for the path that two chains make.
func (s *searcher) leadOf(out, in int32) *lead {
	hash := shifted(s.out.chains[out].hash, s.in.chains[in].length) + s.in.chains[in].hash
	at, ok := s.byHash[hash]
	if !ok {
		at = int32(len(s.leads))
		l := lead{hash: hash, length: int(s.out.chains[out].length)}
		for c := &s.out.chains[out]; c.length > 0; c = &s.out.chains[c.parent] {
			l.steps[c.length-1] = c.step
		}
		for c := &s.in.chains[in]; c.length > 0; c = &s.in.chains[c.parent] {
			l.steps[l.length] = c.step
			l.length++
		}
		s.leads, s.byHash[hash] = append(s.leads, l), at
	}
	if s.leads[at].here == [2]float32{} {
		s.touched = append(s.touched, at)
	}
	return &s.leads[at]
}

const fixedPoint = 256

// tally adds the current question's differences to the leads' sums.
func (s *searcher) tally() {
	strength := func(p float32) float32 {
		if p == 0 {
			return 0
		}
		x := &curves[probability(p)]
		return float32(knobf("s0", 0.3))*x[0] + x[1] + x[2]
	}
	for _, at := range s.touched {
		l := &s.leads[at]
		if l.here != [2]float32{} {
			difference := int64(fixedPoint * (strength(l.here[0]) - strength(l.here[1])))
			l.hits, l.sum, l.squares, l.here = l.hits+1, l.sum+difference, l.squares+difference*difference, [2]float32{}
		}
	}
	s.touched = s.touched[:0]
}

// promise is about the fall in loss that one Newton step on the path would give.
func (l *lead) promise() float64 {
	sum := float64(l.sum)
	if sum < 0 {
		sum *= knobf("negp", 0.7)
	}
	return sum * sum / (float64(l.squares) + knobf("lam", 2)*fixedPoint*fixedPoint) * math.Pow(knobf("lenp", 0.8), float64(l.length))
}
