package mmsb

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// scorer scores a pair by log P. The source, and each target whose link is hidden,
// are folded in afresh from their other live links, so that a link is no evidence for itself.
type scorer struct {
	model     *model
	graph     *models.Graph
	updater   *updater
	step      models.Step
	direction int

	question models.Question
	source   []float64 // its θ
	scores   models.Scores
}

func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	if !slices.Contains(m.links, step.Relation()) {
		return nil, models.Untrained(step, false)
	}
	s := &scorer{model: m, graph: g, updater: newUpdater(m), step: step}
	if step.IsBackward() {
		s.direction = incoming
	}
	return s, nil
}

// Release does nothing: the scratch space is small.
func (*scorer) Release() {}

// Score scores the nodes of the types that the step reaches.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	s.question = q
	s.scores = models.Scores{Nodes: s.scores.Nodes[:0], Raw: s.scores.Raw[:0]}
	if !s.foldSource() {
		return s.scores
	}
	towards := s.model.times(s.source, s.direction)
	add := func(target models.Node, theta []float64) {
		s.scores.Nodes = append(s.scores.Nodes, target)
		s.scores.Raw = append(s.scores.Raw, float32(math.Log(floats.Dot(towards, theta))))
	}
	for p, n := range s.model.nodes {
		if int(n.node) < s.graph.Nodes && n.node != q.Source && slices.Contains(s.model.reaches[s.step], n.typ) && !models.Among(q.Hidden, n.node) {
			add(n.node, s.model.theta[p])
		}
	}
	for _, target := range q.Hidden {
		if ctx.Err() == nil {
			add(target, s.targetMixture(target))
		}
	}
	return s.scores
}

// foldSource reports whether the model knows anything about the source.
func (s *scorer) foldSource() bool {
	q := s.question
	var links partners
	if q.Source != models.NoNode {
		links = s.model.partnersOf(s.graph, q.Source, func(step models.Step, to models.Node) bool { return step == s.step && models.Among(q.Hidden, to) })
	}
	for _, n := range q.Neighbours {
		s.model.addPartner(&links, s.graph, n.Step, n.Node)
	}
	self := s.row(q.Source)
	s.source = s.updater.foldIn(self, links)
	return self >= 0 || len(links[outgoing])+len(links[incoming])+len(q.Hidden) > 0
}

// row returns -1 for a node that the model lacks.
func (s *scorer) row(n models.Node) int {
	if p, known := s.model.rowOf[n]; known && n != models.NoNode {
		return p
	}
	return -1
}

func (s *scorer) targetMixture(target models.Node) []float64 {
	if !models.Among(s.question.Hidden, target) {
		return s.model.Memberships(s.graph, target)
	}
	back := s.graph.Reverse(s.step)
	links := s.model.partnersOf(s.graph, target, func(step models.Step, to models.Node) bool { return step == back && to == s.question.Source })
	return s.updater.foldIn(s.row(target), links)
}

// Explain gives the whole score to the pair of topics that most likely made the link.
func (s *scorer) Explain(target models.Node, _ bool) []models.Contribution {
	theta := s.targetMixture(target)
	if theta == nil {
		return nil
	}
	reason := models.Feature{Kind: models.BlockFeature}
	var total, most float64
	for near, nearWeight := range s.source {
		for far, farWeight := range theta {
			b := s.model.b[near][far]
			if s.direction == incoming {
				b = s.model.b[far][near]
			}
			part := nearWeight * b * farWeight
			total += part
			if part > most {
				most = part
				reason.Topics = [2]int{near, far}
			}
		}
	}
	return []models.Contribution{{Feature: reason, Value: math.Log(total)}}
}
