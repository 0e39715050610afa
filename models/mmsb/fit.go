package mmsb

import (
	"context"
	"fmt"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/matching"
)

// The tuning constants.
const (
	// priorCount is α − 1 for each topic of a node. It keeps a node of few links from being sure of one topic.
	priorCount = 0.05
	// priorPairs is the weight, in pairs of nodes, of B's prior: the density of the whole graph.
	priorPairs = 1
	// firstSmoothing is the uniform part of the first θ. A multiplicative update is slow to leave 0.
	firstSmoothing = 0.1
	// Fitting ends after maxSweeps, or once a sweep gains under settledGain for each link.
	maxSweeps, settledGain = 200, 2e-4
	// A small graph, where one start often ends in a poor local maximum, gets startPairs / N²
	// starts, up to maxStarts. The likeliest fit is kept.
	startPairs, maxStarts = 20_000, 8
	// foldInSweeps refit one node.
	foldInSweeps = 12
)

// The two directions in which a node has links. With a symmetric B only the first is used.
const (
	outgoing = iota
	incoming
)

// partners lists the rows that a node is linked with, by direction and in ascending order.
type partners [2][]int

// partnersOf reads n's live links to the model's other nodes, but for those that skip accepts.
func (m *model) partnersOf(g *models.Graph, n models.Node, skip func(models.Step, models.Node) bool) (p partners) {
	row := g.Row(n)
	for _, run := range row.Runs {
		for _, other := range row.Nodes(run) {
			if other != n && (skip == nil || !skip(run.Step, other)) {
				m.addPartner(&p, g, run.Step, other)
			}
		}
	}
	return p
}

func (m *model) addPartner(p *partners, g *models.Graph, step models.Step, other models.Node) {
	row, known := m.rowOf[other]
	if !known || !slices.Contains(m.links, step.Relation()) {
		return
	}
	for direction := range m.directions() {
		if at, found := slices.BinarySearch(p[direction], row); !found && (g.Relations[step.Relation()].Symmetric || step.IsBackward() == (direction == incoming)) {
			p[direction] = slices.Insert(p[direction], at, row)
		}
	}
}

func firstMixture(start []float64, topics int) []float64 {
	theta := slices.Repeat([]float64{firstSmoothing / float64(topics)}, topics)
	if start != nil {
		floats.AddScaled(theta, 1-firstSmoothing, start[:topics])
	}
	return normalize(theta)
}

func normalize(weights []float64) []float64 {
	floats.Scale(1/floats.Sum(weights), weights)
	return weights
}

// gradient holds one node's sums over its pairs in one direction, from which the
// derivatives of the log-likelihood follow, both in its θ and in B:
//
//	linked(l) = Σ_{q linked} θ_q(l) / P_q        unlinked(l) = Σ_{q not linked} θ_q(l) / (1 − P_q)
type gradient struct{ linked, unlinked []float64 }

// updater is one goroutine's scratch space for updating nodes against fixed mixtures of all the others.
type updater struct {
	model *model
	// pairs has a number for each of the model's nodes.
	pairs []float64
}

func newUpdater(m *model) *updater { return &updater{m, make([]float64, len(m.nodes))} }

// sums takes time NK. self is the node's own row, or -1. It also returns the log-likelihood of the pairs.
func (u *updater) sums(theta []float64, self, direction int, linked []int) (g gradient, logLikelihood float64) {
	m := u.model
	clear(u.pairs)
	for l, weight := range m.times(theta, direction) {
		floats.AddScaled(u.pairs, weight, m.byTopic[l])
	}
	g = gradient{make([]float64, m.topics()), make([]float64, m.topics())}
	product := 1.0 // of some pairs' likelihoods, which share one logarithm
	for q, p := range u.pairs {
		switch {
		case q == self:
			u.pairs[q] = 0
		case len(linked) > 0 && linked[0] == q:
			linked = linked[1:]
			floats.AddScaled(g.linked, 1/p, m.theta[q])
			u.pairs[q] = 0
			product *= p
		default:
			u.pairs[q] = 1 / (1 - p)
			product *= 1 - p
		}
		if product < 1e-200 {
			logLikelihood += math.Log(product)
			product = 1
		}
	}
	for l := range g.unlinked {
		g.unlinked[l] = floats.Dot(u.pairs, m.byTopic[l])
	}
	return g, logLikelihood + math.Log(product)
}

// update returns a node's next θ, and the sums and log-likelihood of its outgoing pairs.
//
// The log-likelihood's derivative in θ is gain − loss, where gain = B linked and loss =
// B unlinked. At a maximum on the simplex, by a Lagrange multiplier, each topic has
//
//	θ(k) = [θ(k) (gain(k) + θ·loss) + a] / [loss(k) + θ·gain + Ka]
//
// with a = priorCount. The update is that fixed-point step, halved in the logarithm
// so that nodes that move at the same time do not overshoot.
func (u *updater) update(theta []float64, self int, p partners) (next []float64, out gradient, logLikelihood float64) {
	m := u.model
	gain := make([]float64, len(theta))
	loss := make([]float64, len(theta))
	for direction := range m.directions() {
		g, likelihood := u.sums(theta, self, direction, p[direction])
		floats.Add(gain, m.times(g.linked, 1-direction))
		floats.Add(loss, m.times(g.unlinked, 1-direction))
		if direction == outgoing {
			out = g
			logLikelihood = likelihood
		}
	}
	meanGain := floats.Dot(theta, gain)
	meanLoss := floats.Dot(theta, loss)
	next = make([]float64, len(theta))
	for k, old := range theta {
		fixed := (old*(gain[k]+meanLoss) + priorCount) / (loss[k] + meanGain + priorCount*float64(len(theta)))
		next[k] = math.Sqrt(old * fixed)
	}
	return normalize(next), out, logLikelihood
}

// foldIn fits the θ of a node with these links from nothing, with all else fixed.
func (u *updater) foldIn(self int, p partners) []float64 {
	theta := firstMixture(nil, u.model.topics())
	for range foldInSweeps {
		theta, _, _ = u.update(theta, self, p)
	}
	return theta
}

// fit improves m's θ, and estimates B. All nodes move at once, so threads do not change the result.
func fit(ctx context.Context, m *model, g *models.Graph, task models.Task) error {
	links := make([]partners, len(m.nodes))
	for p, n := range m.nodes {
		links[p] = m.partnersOf(g, n.node, nil)
		m.linkCount += len(links[p][outgoing])
	}
	density := (float64(m.linkCount) + 1) / (float64(len(m.nodes)*(len(m.nodes)-1)) + 2)
	m.b = matching.NewMatrix(len(m.theta[0]), len(m.theta[0]))
	for _, row := range m.b {
		floats.AddConst(density, row)
	}
	m.transpose()
	updaters := make([]*updater, task.Workers())
	for i := range updaters {
		updaters[i] = newUpdater(m)
	}
	given := task.Settings.Int(sweepsOption)
	for sweep := 1; sweep <= given || given == 0 && !hasSettled(m.trace); sweep++ {
		theta := make([][]float64, len(m.nodes))
		sums := make([]gradient, len(m.nodes))
		likelihoods := make([]float64, len(m.nodes))
		err := parallel.For(ctx, len(updaters), len(m.nodes), func(_ context.Context, worker, p int) error {
			theta[p], sums[p], likelihoods[p] = updaters[worker].update(m.theta[p], p, links[p])
			return nil
		})
		if err != nil {
			return err
		}
		updateBlocks(m, sums, density)
		if sweep > 1 { // the first B is flat, and says nothing about θ
			m.theta = theta
			m.transpose()
		}
		perLink := floats.Sum(likelihoods) / float64(max(1, m.linkCount))
		m.trace = append(m.trace, models.Likelihood{Sweep: sweep, PerToken: perLink})
		task.Report(models.Progress{Done: int64(sweep), Total: int64(given), Detail: fmt.Sprintf("sweep %d, log-likelihood %.3f", sweep, perLink)})
	}
	return nil
}

func hasSettled(trace []models.Likelihood) bool {
	const fewest = 10
	last := len(trace) - 1
	return len(trace) >= maxSweeps || len(trace) >= fewest && math.Abs(trace[last].PerToken-trace[last-1].PerToken) < settledGain
}

// updateBlocks is EM's step: B(k, l) becomes the expected share of links among the pairs that drew k and l.
func updateBlocks(m *model, sums []gradient, density float64) {
	for k, row := range m.b {
		linked := make([]float64, len(row))
		unlinked := make([]float64, len(row))
		for p, g := range sums {
			floats.AddScaled(linked, m.theta[p][k], g.linked)
			floats.AddScaled(unlinked, m.theta[p][k], g.unlinked)
		}
		for l, b := range row {
			links := b * linked[l]
			gaps := (1 - b) * unlinked[l]
			row[l] = max(minBlock, min((links+priorPairs*density)/(links+gaps+priorPairs), 1-minBlock))
		}
	}
}
