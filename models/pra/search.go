package pra

import (
	"math/rand/v2"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// lead is what the search has seen of one path.
type lead struct {
	hash   uint64
	steps  [maxDepth]models.Step
	length int
	// here is its probability of reaching the right and the wrong answer of the
	// current question.
	here [2]float32
	hits int
}

// sighting is how much more a lead favours a contrast's right answer than its wrong one.
type sighting struct {
	lead, contrast int32
	difference     float32
}

// searcher finds paths that tell a right answer from a wrong one, by meeting
// in the middle. It serves one goroutine.
type searcher struct {
	out, in   ball
	heads     []int32 // by node: 1 + the index of a chain of out that ends there
	leads     []lead
	byHash    map[uint64]int32
	touched   []int32
	sightings []sighting
}

// bytes is about the memory that s and the choice among its leads take.
func (s *searcher) bytes() int64 { return int64(128*len(s.leads) + 36*len(s.sightings)) }

func (s *searcher) reset(g *models.Graph) {
	if s.byHash == nil {
		s.byHash, s.heads = map[uint64]int32{}, make([]int32, g.Nodes)
	}
	clear(s.byHash)
	s.leads, s.sightings = s.leads[:0], s.sightings[:0]
}

// search adds the paths from the view's source to c's two answers.
func (s *searcher) search(view *walk.View, c contrast, depth, size int, random *rand.Rand) {
	s.out.grow(view, view.Source, false, (depth+1)/2, size, random)
	for i := 1; i < len(s.out.chains); i++ {
		n := s.out.chains[i].node
		s.out.chains[i].next, s.heads[n] = s.heads[n], int32(i+1)
	}
	for side, answer := range [...]models.Node{c.right, c.wrong} {
		if answer == models.NoNode {
			continue
		}
		radius := depth / 2
		if answer == view.Source {
			radius = 0 // only a loop leads there
		}
		s.in.grow(view, answer, true, radius, size, random)
		s.meet(view, side, 4*size)
	}
	for _, c := range s.out.chains {
		s.heads[c.node] = 0
	}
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

// tally records what the last search saw.
func (s *searcher) tally(contrast int) {
	curves := loadCurves()
	strength := func(p float32) float32 {
		if p == 0 {
			return 0
		}
		return curves.value(term{measure: probability(p)}, &vector{0.3, 1, 1})
	}
	for _, at := range s.touched {
		if l := &s.leads[at]; l.here != [2]float32{} {
			s.sightings = append(s.sightings, sighting{at, int32(contrast), strength(l.here[0]) - strength(l.here[1])})
			l.hits, l.here = l.hits+1, [2]float32{}
		}
	}
	s.touched = s.touched[:0]
}

// absorb adds what another searcher saw.
func (s *searcher) absorb(other *searcher) {
	moved := make([]int32, len(other.leads))
	for i, l := range other.leads {
		at, ok := s.byHash[l.hash]
		if ok {
			s.leads[at].hits += l.hits
		} else {
			at = int32(len(s.leads))
			s.leads, s.byHash[l.hash] = append(s.leads, l), at
		}
		moved[i] = at
	}
	for _, seen := range other.sightings {
		s.sightings = append(s.sightings, sighting{moved[seen.lead], seen.contrast, seen.difference})
	}
}
