package rwr

import (
	"context"
	"math"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// scorer answers queries along one step.
type scorer struct {
	graph        *models.Graph
	mask         walk.Mask
	isAnswerType []bool // by type

	view   walk.View
	walker walk.RestartWalker
	scores models.Scores
}

// idleScorers serves all models, so that scratch space grows with the questions in
// progress and not with the number of models.
var idleScorers = sync.Pool{New: func() any { return new(scorer) }}

// Scorer returns an Explainer for queries along step.
func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	p, err := m.partFor(step)
	if err != nil {
		return nil, err
	}
	return m.scorer(g, step, p), nil
}

func (m *model) scorer(g *models.Graph, step models.Step, p *part) *scorer {
	s := idleScorers.Get().(*scorer)
	s.walker.Restart = m.restart
	s.graph = g
	s.mask = walk.Mask{Step: step, Profile: m.profile, Restatements: p.restatements}
	s.isAnswerType = slices.Repeat([]bool{slices.Contains(p.answerTypes, models.AnyType)}, g.Types)
	for _, t := range p.answerTypes {
		if t < models.Type(g.Types) {
			s.isAnswerType[t] = true
		}
	}
	s.walker.StepWeights = m.stepWeights(g, p)
	s.walker.Record = false
	return s
}

// stepWeights returns β for each step of the live graph, which may have gained
// or lost relations.
func (m *model) stepWeights(g *models.Graph, p *part) []float64 {
	weights := make([]float64, g.Steps())
	for _, r := range m.relations {
		if int(r) < len(g.Relations) {
			weights[r.Forward()], weights[r.Backward()] = 1, 1
		}
	}
	for step, weight := range p.weights {
		if int(step) < len(weights) {
			weights[step] = weight
		}
	}
	return weights
}

// Release gives back the scratch space.
func (s *scorer) Release() {
	s.graph, s.view.Graph = nil, nil // the pool must not keep a graph alive
	idleScorers.Put(s)
}

// Score returns the logarithm of each candidate's probability.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	const visitsPerNode = 5 // typical of a push
	const edgesPerVisit = 4 // where a small graph is pushed through again and again
	s.walk(ctx, q, tuning.epsilon)
	s.scores = models.Scores{Nodes: s.scores.Nodes[:0], Raw: s.scores.Raw[:0]}
	for n, p := range s.walker.Reached() {
		s.scores.Work += visitsPerNode
		if s.isCandidate(n, p) {
			s.scores.Nodes = append(s.scores.Nodes, n)
			s.scores.Raw = append(s.scores.Raw, float32(math.Log(p)))
		}
	}
	s.scores.Work = max(s.scores.Work, s.walker.Cost()/edgesPerVisit)
	return s.scores
}

func (s *scorer) walk(ctx context.Context, q models.Question, epsilon float64) {
	s.view.Reset(s.graph, q, s.mask)
	s.walker.Begin(ctx, &s.view)
	_ = s.walker.Settle(ctx, epsilon) // it fails only if cancelled
}

func (s *scorer) isCandidate(n models.Node, probability float64) bool {
	return probability > 0 && s.isAnswerType[s.graph.Type(n)]
}

// Explain returns the one term of target's score in the last query.
func (s *scorer) Explain(target models.Node, examples bool) []models.Contribution {
	p := s.walker.Probability(target)
	if p == 0 {
		return nil
	}
	term := models.Contribution{Feature: models.Feature{Kind: models.RestartFeature}, Value: math.Log(p)}
	if examples {
		term.Example = s.walker.Route(target)
	}
	return []models.Contribution{term}
}
