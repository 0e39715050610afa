package classify

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
)

// labels is what a classification starts from.
type labels struct {
	graph                *models.Graph
	by                   models.Relation
	labelled, unlabelled []models.Node
	// classes come commonest first, and priors holds the share of labelled nodes with each.
	classes []models.Node
	priors  []float64
	// of lists each node's classes, by their index.
	of [][]int
	// effort scales the budgets of tuning.
	effort float64
}

func newLabels(job ranking.Job, task Task, effort float64) (*labels, error) {
	const bytesPerNode = 32
	g := job.Graph
	if err := job.Reserve(int64(g.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	l := &labels{graph: g, by: task.By, effort: effort, of: make([][]int, g.Nodes)}
	l.labelled, l.unlabelled = task.nodes(g)
	if len(l.labelled) < 2 {
		return nil, &models.DataError{Relation: task.By, Message: "gives a class to fewer than two nodes of that type", Hint: "store some examples first"}
	}
	counts := map[models.Node]int{}
	for _, n := range l.labelled {
		for _, class := range g.Row(n).Neighbours(task.By.Forward()) {
			counts[class]++
		}
	}
	l.classes = slices.SortedFunc(maps.Keys(counts), func(a, b models.Node) int {
		return cmp.Or(cmp.Compare(counts[b], counts[a]), cmp.Compare(a, b))
	})
	index := map[models.Node]int{}
	for i, class := range l.classes {
		index[class] = i
		l.priors = append(l.priors, float64(counts[class])/float64(len(l.labelled)+1))
	}
	for _, n := range l.labelled {
		for _, class := range g.Row(n).Neighbours(task.By.Forward()) {
			l.of[n] = append(l.of[n], index[class])
		}
	}
	return l, nil
}

func (l *labels) scaled(budget float64) int { return int(math.Ceil(l.effort * budget)) }

// sample returns enough labelled nodes to weigh the classifiers.
func (l *labels) sample() []models.Node {
	size := min(len(l.labelled), l.scaled(tuning.examples))
	sample := make([]models.Node, size)
	for i := range sample {
		sample[i] = l.labelled[i*len(l.labelled)/size]
	}
	return sample
}

// baseClassifier finds the labelled nodes that vote on a node, other than itself.
type baseClassifier interface {
	vote(n models.Node, p *prediction)
}

// tally is the mass of some labelled nodes, in all and for their leading classes.
type tally struct {
	total float64
	votes []vote
}

type vote struct {
	class int
	mass  float64
}

// prediction is a tally that is still being counted.
type prediction struct {
	total float64
	votes map[int]float64
}

func newPrediction() prediction { return prediction{votes: map[int]float64{}} }

func (p *prediction) fill(v baseClassifier, n models.Node) {
	p.reset()
	v.vote(n, p)
	const rounding = 1e-12 // what taking a node's own vote back may leave
	if p.total < rounding {
		p.reset()
	}
}

func (p *prediction) reset() {
	p.total = 0
	clear(p.votes)
}

// cast counts one labelled node, or takes it back if mass is negative.
func (p *prediction) cast(classes []int, mass float64) {
	p.total += mass
	for _, class := range classes {
		p.votes[class] += mass
	}
}

func (p *prediction) add(t tally, scale float64) {
	p.total += scale * t.total
	for _, v := range t.votes {
		p.votes[v.class] += scale * v.mass
	}
}

func (p *prediction) leading() tally {
	limit := tuning.classesPerTally
	votes := make([]vote, 0, len(p.votes))
	for class, mass := range p.votes {
		votes = append(votes, vote{class, mass})
	}
	if len(votes) > limit {
		slices.SortFunc(votes, func(a, b vote) int { return cmp.Or(cmp.Compare(b.mass, a.mass), cmp.Compare(a.class, b.class)) })
		votes = slices.Clone(votes[:limit])
	}
	return tally{p.total, votes}
}
