package blocklda

import (
	"context"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// candidates is a table's rows as answers to links that are read one way. They
// are sorted roughly by degree, which bounds their scores.
type candidates struct {
	once    sync.Once
	records []byte
	// tiers[i] holds the offsets of the rows whose degrees are below 2^i, and in no earlier tier.
	tiers [33][]uint32
	// sums holds the sum over the rows of degree times mixture.
	sums []float64
}

func (t *table) candidatesFor(way reading) *candidates {
	c := &t.candidates[way]
	c.once.Do(func() {
		c.records, c.sums = t.records.All(), make([]float64, t.topics)
		for offset, r := range t.each(c.records) {
			_, tier := math.Frexp(way.farDegree(t, r))
			tier = max(0, min(tier, len(c.tiers)-1))
			c.tiers[tier] = append(c.tiers[tier], uint32(offset))
		}
		t.addScaled(c.sums, c.records, func(r *row) float64 { return way.farDegree(t, r) / t.length(r) })
	})
	return c
}

// scoreCandidates scores the nodes that the step reaches, but for the source and the hidden ones.
func (s *scorer) scoreCandidates(ctx context.Context) {
	total := 0.0
	for _, t := range s.reached {
		total += floats.Dot(s.pull, t.candidatesFor(s.reading).sums)
	}
	least, left := 0.0, total
	if s.question.Leading {
		least = models.FaintShare * total
	}
	for _, t := range s.reached {
		left -= s.scoreTable(ctx, t, least)
	}
	if omitted := &s.scores.Omitted; omitted.Most > 0 {
		omitted.Mass = max(0, s.activity*left)
	}
}

// scoreTable goes down the tiers until no row can have the least attraction,
// and returns that of the rows that it saw.
func (s *scorer) scoreTable(ctx context.Context, t *table, least float64) (sum float64) {
	const fewest = 256 // so that even a faint table shows its best
	c, strongest, seen := t.candidatesFor(s.reading), floats.Max(s.pull), 0
	priorPull := t.prior * floats.Sum(s.pull)
	var r row
	for tier, offsets := range slices.Backward(c.tiers[:]) {
		most := math.Ldexp(strongest, tier)
		for _, offset := range offsets {
			if seen++; seen > fewest && most < least || stopped(ctx, seen) {
				s.scores.Omitted.Most = max(s.scores.Omitted.Most, s.activity*most)
				return sum
			}
			t.readRecord(&r, c.records[offset:])
			pull, length := priorPull, t.prior*float64(t.topics)
			for z, count := range t.entries(r.counts) {
				pull += count * s.pull[z]
				length += count
			}
			attraction := s.reading.farDegree(t, &r) * pull / length
			if sum += attraction; r.node < models.Node(s.graph.Nodes) && r.node != s.question.Source && !models.Among(s.question.Hidden, r.node) {
				s.addScore(r.node, attraction)
			}
		}
	}
	return sum
}
