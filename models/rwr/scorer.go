package rwr

import (
	"context"
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// epsilon bounds the cost of a question to some milliseconds. A coarser one is
// faster but ranks worse, as walkers stop short of large nodes.
const epsilon = 1e-5

type scorer struct {
	model  *model
	graph  *models.Graph
	hiding walk.Hiding
	// isAnswerType is indexed by type.
	isAnswerType []bool

	view   walk.View
	walker walk.RestartWalker
	scores models.Scores
}

func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	t, err := m.target(step)
	if err != nil {
		return nil, err
	}
	return m.scorer(g, step, t), nil
}

func (m *model) scorer(g *models.Graph, step models.Step, t *target) *scorer {
	s, ok := m.scorers.Get().(*scorer)
	if !ok {
		s = &scorer{model: m, walker: walk.RestartWalker{Restart: m.restart}}
	}
	s.graph, s.hiding, s.isAnswerType = g, walk.Hiding{Step: step, Profile: m.profile}, make([]bool, g.Types)
	for _, kind := range t.types {
		if int(kind) < g.Types {
			s.isAnswerType[kind] = true
		}
	}
	weights := make([]float64, g.Steps())
	for _, r := range m.relations {
		if int(r) < len(g.Relations) {
			weights[r.Forward()], weights[r.Backward()] = 1, 1
		}
	}
	for step, weight := range t.weights {
		if int(step) < len(weights) {
			weights[step] = weight
		}
	}
	s.walker.StepWeights, s.walker.Record = weights, false
	return s
}

func (s *scorer) Release() {
	s.graph, s.view.Graph = nil, nil // the pool must not keep a graph alive
	s.model.scorers.Put(s)
}

// Score gives the logarithm of each node's probability, for the types that
// answers have.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	const usualVisits = 5 // to each node reached
	s.walk(ctx, q, epsilon)
	s.scores = models.Scores{Nodes: s.scores.Nodes[:0], Raw: s.scores.Raw[:0]}
	for n, p := range s.walker.Reached() {
		if s.scores.Work += usualVisits; s.isCandidate(n, p) {
			s.scores.Nodes = append(s.scores.Nodes, n)
			s.scores.Raw = append(s.scores.Raw, float32(math.Log(p)))
		}
	}
	return s.scores
}

func (s *scorer) walk(ctx context.Context, q models.Question, epsilon float64) {
	s.view.Look(s.graph, q, s.hiding)
	s.walker.Begin(ctx, &s.view)
	_ = s.walker.Settle(ctx, epsilon) // it fails only if cancelled
}

func (s *scorer) isCandidate(n models.Node, probability float64) bool {
	return probability > 0 && s.isAnswerType[s.graph.Type(n)]
}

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
