// Package mmsb fits the mixed membership stochastic blockmodel (Airoldi, Blei,
// Fienberg and Xing 2008).
//
// Each node p has a mixture θ_p ~ Dirichlet over K topics. For every pair of nodes
// each draws a topic from its mixture, and a link joins them with the probability B
// of that pair of topics. Summing over the two draws gives
//
//	P(p → q) = θ_pᵀ B θ_q
//
// Unlike Block-LDA, the model also explains the pairs that have no link. So a pass
// over N nodes costs N²K, however few the links are, and N is bounded.
//
// The paper fits it by variational EM, whose steps shrink with the density of the
// graph. This package finds a maximum a posteriori estimate of θ and B instead
// (fit.go). It starts from the topics of the sparse block model, which also chooses K
// if the user does not. A model (model.go) is the dense matrices θ and B.
package mmsb

import (
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
)

const maxNodes, maxTopics = 5000, 256

var (
	topicsOption = models.Option{
		Name: "topics", Kind: models.IntegerOption, Min: 1, Max: maxTopics,
		Help: "the number of topics; by default as many as BLOCKLDA finds in the links",
	}
	sweepsOption = models.Option{
		Name: "sweeps", Kind: models.IntegerOption, Min: 1, Max: 1e6,
		Help: "passes over all pairs of nodes; by default until the likelihood settles",
	}
)

// Method is MMSB. It is a models.TopicMethod, and its models are also models.Rankers.
type Method struct{}

// Name returns MMSB.
func (Method) Name() string { return "MMSB" }

// Options lists what WITH may set.
func (Method) Options() []models.Option { return []models.Option{topicsOption, sweepsOption} }

// Reads lists the links.
func (Method) Reads(task models.Task) []models.Relation {
	return append([]models.Relation{}, task.For...)
}

// Train fits a model to task's links. It takes the pairs that task holds out to have none.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	m, err := train(ctx, g, task, func(e models.Edge) bool { return task.HeldOut == nil || !task.HeldOut(e) })
	if err != nil {
		return nil, err
	}
	return m, nil
}

// train fits the links that keep accepts. The ends of the others are among its nodes all the same.
func train(ctx context.Context, g *models.Graph, task models.Task, keep func(models.Edge) bool) (*model, error) {
	empty, err := newModel(g, task)
	if err != nil {
		return nil, err
	}
	if err := task.Reserve(g.Bytes()); err != nil {
		return nil, err
	}
	g = g.Select(func(e models.Edge) bool { return slices.Contains(task.For, e.Relation) && keep(e) })
	if previous, ok := task.Previous.(*model); ok && (!task.Settings.Has(topicsOption) || task.Settings.Int(topicsOption) == previous.topics()) {
		return fitFrom(ctx, previous, *empty, g, task) // which keeps the topics' numbers
	}
	var best *model
	for attempt := range max(1, min(startPairs/(len(empty.nodes)*len(empty.nodes)), maxStarts)) {
		start, err := sparseBlockModel(ctx, g, task, attempt)
		if err != nil {
			return nil, err
		}
		m, err := fitFrom(ctx, start, *empty, g, task)
		if err != nil {
			return nil, err
		}
		if best == nil || m.likelihood() > best.likelihood() {
			best = m
		}
	}
	best.orderByShare()
	return best, nil
}

// fitFrom fits a model that has only its nodes, starting from the mixtures of another.
func fitFrom(ctx context.Context, start models.TopicModel, m model, g *models.Graph, task models.Task) (*model, error) {
	const bytesPerMembership = 64
	topics := min(len(start.Shares()), maxTopics)
	if err := task.Reserve(int64(len(m.nodes)*topics) * bytesPerMembership); err != nil {
		return nil, err
	}
	for _, n := range m.nodes {
		m.theta = append(m.theta, firstMixture(start.Mixture(g, n.node), topics))
	}
	return &m, fit(ctx, &m, g, task)
}

// newModel returns a model that has only its nodes.
func newModel(g *models.Graph, task models.Task) (*model, error) {
	refuse := func(message, hint string) (*model, error) {
		return nil, &models.DataError{Relation: models.NoRelation, Message: message, Hint: hint}
	}
	if len(task.From) > 0 {
		return refuse("MMSB reads links alone, and no bags", "leave out FROM, or use BLOCKLDA")
	}
	m := &model{links: task.For, reaches: map[models.Step][]models.Type{}}
	m.symmetric = !slices.ContainsFunc(task.For, func(r models.Relation) bool { return !g.Relations[r].Symmetric })
	for n := range models.Node(g.Nodes) {
		isLinked := false
		for _, run := range g.Row(n).Runs {
			if !slices.Contains(task.For, run.Step.Relation()) {
				continue
			}
			isLinked = true
			if step := g.Reverse(run.Step); !slices.Contains(m.reaches[step], g.Type(n)) {
				m.reaches[step] = append(m.reaches[step], g.Type(n))
			}
		}
		if isLinked {
			m.nodes = append(m.nodes, member{node: n, typ: g.Type(n)})
		}
	}
	switch {
	case len(m.nodes) < 2:
		return refuse("MMSB needs links between nodes", "name a relation that has some after FOR")
	case len(m.nodes) > maxNodes:
		return refuse(fmt.Sprintf("the links join %d nodes, and MMSB, which visits every pair of nodes, takes at most %d", len(m.nodes), maxNodes),
			"use BLOCKLDA, which visits only the links")
	}
	m.index()
	return m, nil
}

func sparseBlockModel(ctx context.Context, g *models.Graph, task models.Task, attempt int) (models.TopicModel, error) {
	settings := models.Settings{models.Seed.Name: {Number: float64(task.Settings.Seed()) + float64(attempt)}}
	if task.Settings.Has(topicsOption) {
		settings[topicsOption.Name] = task.Settings[topicsOption.Name]
	}
	m, err := blocklda.Method{}.Train(ctx, g, models.Task{For: task.For, Settings: settings, Runtime: task.Runtime})
	if err != nil {
		return nil, err
	}
	return m.(models.TopicModel), nil
}

// Evaluate gives the perplexity of held-out links: a link's probability is its share of the sum of P over all pairs.
func (Method) Evaluate(ctx context.Context, g *models.Graph, task models.Task, shares models.TopicSplit) ([]models.TopicScore, error) {
	task.Previous = nil
	split := hashsplit.Topics(task.Settings.Seed(), shares)
	m, err := train(ctx, g, task, split.TrainsLink)
	if err != nil {
		return nil, err
	}
	score := models.TopicScore{Bag: models.NoRelation, Coherence: math.NaN()}
	score.Diversity = models.Diversity(m, m.TermTypes()[0])
	total := m.expectedLinks()
	logSum := 0.0
	for _, r := range task.For {
		for e := range g.Edges(r) {
			if !split.HoldsOutLink(e) {
				continue
			}
			source := m.theta[m.rowOf[e.Source]]
			target := m.theta[m.rowOf[e.Target]]
			p := m.probability(source, target)
			if g.Relations[r].Symmetric && e.Source != e.Target {
				p += m.probability(target, source)
			}
			logSum += math.Log(p / total)
			score.Scored++
		}
	}
	if score.Scored > 0 {
		score.Perplexity = math.Exp(-logSum / float64(score.Scored))
	}
	return []models.TopicScore{score}, ctx.Err()
}
