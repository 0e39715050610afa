package pra

import (
	"cmp"
	"container/heap"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

const (
	// Long paths, and those that tell against an answer, are likelier to be chance.
	discountPerStep, discountIfAgainst = 0.8, 0.1
	// ridge and shrinkage keep a path from solving a contrast all by itself.
	ridge, shrinkage = 0.5, 0.5
)

// prospect is a path that may be chosen.
type prospect struct {
	*lead
	sightings []sighting
	discount  float32
	// gain is the fall in loss that one Newton step of the given weight promises.
	gain, weight float32
}

// prospects is a heap with the largest gain on top.
type prospects []*prospect

func (p prospects) Len() int      { return len(p) }
func (p prospects) Swap(i, j int) { p[i], p[j] = p[j], p[i] }
func (p *prospects) Push(x any)   { *p = append(*p, x.(*prospect)) }

func (p prospects) Less(i, j int) bool {
	return p[i].gain > p[j].gain || p[i].gain == p[j].gain && p[i].hash < p[j].hash
}

func (p *prospects) Pop() any {
	last := (*p)[len(*p)-1]
	*p = (*p)[:len(*p)-1]
	return last
}

// prospects groups the sightings of the untried leads that were seen often enough.
func (s *searcher) prospects(tried map[uint64]bool, leastHits int) prospects {
	var list prospects
	byLead, room := make([]*prospect, len(s.leads)), make([]sighting, len(s.sightings))
	for i := range s.leads {
		if l := &s.leads[i]; l.hits >= leastHits && !tried[l.hash] {
			byLead[i] = &prospect{lead: l, sightings: room[:0:l.hits], discount: float32(math.Pow(discountPerStep, float64(l.length)))}
			list, room = append(list, byLead[i]), room[l.hits:]
		}
	}
	for _, seen := range s.sightings {
		if p := byLead[seen.lead]; p != nil {
			p.sightings = append(p.sightings, seen)
		}
	}
	for _, p := range list {
		// Sums must not depend on which searcher saw what.
		slices.SortFunc(p.sightings, func(a, b sighting) int { return cmp.Compare(a.contrast, b.contrast) })
	}
	return list
}

func (p *prospect) appraise(unsolved []float32) {
	slope, curvature := float32(0), float32(ridge)
	for _, seen := range p.sightings {
		pull := unsolved[seen.contrast] * seen.difference
		slope, curvature = slope+pull, curvature+pull*seen.difference
	}
	p.weight = slope / curvature
	if p.gain = p.discount * slope * p.weight; slope < 0 {
		p.gain *= discountIfAgainst
	}
}

// choose picks paths one by one as boosting does (Friedman et al., 2000): the
// contrasts that a chosen path solves count less for the next, so near copies
// of it give way to paths that add something.
func (p prospects) choose(contrasts, limit int) []feature {
	unsolved := slices.Repeat([]float32{1}, contrasts)
	for _, each := range p {
		each.appraise(unsolved)
	}
	heap.Init(&p)
	var chosen []feature
	for len(p) > 0 && len(chosen) < limit {
		// Gains mostly fall, so only the best is brought up to date.
		best := p[0]
		best.appraise(unsolved)
		if heap.Fix(&p, 0); p[0] != best {
			continue
		}
		heap.Pop(&p)
		weight := shrinkage * best.weight
		for _, seen := range best.sightings {
			unsolved[seen.contrast] = min(1, unsolved[seen.contrast]*exp(-weight*seen.difference))
		}
		path := models.Path(slices.Clone(best.steps[:best.length]))
		chosen = append(chosen, feature{kind: pathKind, path: path, weights: weights{usual: vector{0, weight / 2, weight / 2}}})
	}
	return chosen
}
