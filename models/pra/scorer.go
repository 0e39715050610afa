package pra

import (
	"context"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/pra/internal/feature"
	"github.com/kgdb/kgdb/models/pra/internal/rerank"
)

// scorer is the scratch space of both stages.
type scorer struct {
	feature.Extractor
	reranker rerank.Reranker
	// reranks says that the step has a second stage.
	reranks bool
}

// idleScorers serves all models, so that scratch space grows with the questions in
// progress and not with the number of models.
var idleScorers = sync.Pool{New: func() any { return new(scorer) }}

// Scorer returns an Explainer for queries along step.
func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	set, err := m.featuresFor(step)
	if err != nil {
		return nil, err
	}
	s := idleScorers.Get().(*scorer)
	if s.BoundTo(g, set) { // its cached priors still hold
		return s, nil
	}
	s.Bind(g, set, &m.options)
	second := m.byStep[step].second
	if s.reranks = second != nil; s.reranks {
		s.reranker.Bind(g, &s.View, step, second, m.options.Relations)
	}
	return s, nil
}

// Score scores q's candidates by the first stage, and the leading ones by the second too.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	scores := s.Extractor.Score(ctx, q)
	if !s.reranks {
		return scores
	}
	s.reranker.Choose(scores)
	if q.Draft {
		scores.IsDraft = true
		scores.Ceiling = s.reranker.Ceiling()
	} else if ctx.Err() == nil {
		s.reranker.Apply(scores)
	}
	return scores
}

// Explain returns the terms of both stages.
func (s *scorer) Explain(target models.Node, examples bool) []models.Contribution {
	parts := s.Extractor.Explain(target, examples)
	if s.reranks {
		parts = append(parts, s.reranker.Explain(target, examples)...)
	}
	return parts
}

// Release gives back the scratch space.
func (s *scorer) Release() { idleScorers.Put(s) }
