package ranking

import (
	"cmp"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// labels is what a classification starts from.
type labels struct {
	graph                *models.Graph
	by                   models.Relation
	labelled, unlabelled []models.Node
	// classes come commonest first, and shares says how many labelled nodes have each.
	classes []models.Node
	shares  []float64
	// of lists each node's classes, by their index.
	of [][]int
}

func newLabels(job Job, c Classification) (*labels, error) {
	const bytesPerNode = 32
	g := job.Graph
	if err := job.Reserve(int64(g.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	l := &labels{graph: g, by: c.By, of: make([][]int, g.Nodes)}
	if l.labelled, l.unlabelled = c.nodes(g); len(l.labelled) < 2 {
		return nil, &models.DataError{Relation: c.By, Message: "gives a class to fewer than two nodes of that type", Hint: "store some examples first"}
	}
	counts := map[models.Node]int{}
	for _, n := range l.labelled {
		for _, class := range g.Row(n).Neighbours(c.By.Forward()) {
			counts[class]++
		}
	}
	l.classes = slices.SortedFunc(maps.Keys(counts), func(a, b models.Node) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	index := map[models.Node]int{}
	for i, class := range l.classes {
		index[class] = i
		l.shares = append(l.shares, float64(counts[class])/float64(len(l.labelled)+1))
	}
	for _, n := range l.labelled {
		for _, class := range g.Row(n).Neighbours(c.By.Forward()) {
			l.of[n] = append(l.of[n], index[class])
		}
	}
	return l, nil
}

// sample returns enough labelled nodes to weigh the voters.
func (l *labels) sample() []models.Node {
	const enough = 1000
	size := min(len(l.labelled), enough)
	sample := make([]models.Node, size)
	for i := range sample {
		sample[i] = l.labelled[i*len(l.labelled)/size]
	}
	return sample
}

// voter finds labelled nodes that speak for a node. A node never speaks for itself.
type voter interface {
	vote(n models.Node, b *ballot)
}

// mostClassesPerTally bounds the cost of a relation with very many targets.
const mostClassesPerTally = 32

// tally is the mass of some labelled nodes, in all and for their leading classes.
type tally struct {
	total float64
	votes []vote
}

type vote struct {
	class int
	mass  float64
}

// ballot is a tally that is still being counted.
type ballot struct {
	total float64
	votes map[int]float64
}

func (b *ballot) count(v voter, n models.Node) {
	b.reset()
	v.vote(n, b)
	const rounding = 1e-12 // what taking a node's own vote back may leave
	if b.total < rounding {
		b.reset()
	}
}

func (b *ballot) reset() {
	b.total = 0
	clear(b.votes)
}

// cast counts one labelled node, or takes it back if mass is negative.
func (b *ballot) cast(classes []int, mass float64) {
	b.total += mass
	for _, class := range classes {
		b.votes[class] += mass
	}
}

func (b *ballot) add(t tally, scale float64) {
	b.total += scale * t.total
	for _, v := range t.votes {
		b.votes[v.class] += scale * v.mass
	}
}

func (b *ballot) leading(limit int) tally {
	votes := make([]vote, 0, len(b.votes))
	for class, mass := range b.votes {
		votes = append(votes, vote{class, mass})
	}
	if len(votes) > limit {
		slices.SortFunc(votes, func(a, b vote) int { return cmp.Or(cmp.Compare(b.mass, a.mass), cmp.Compare(a.class, b.class)) })
		votes = slices.Clone(votes[:limit])
	}
	return tally{b.total, votes}
}
