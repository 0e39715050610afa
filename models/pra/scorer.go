package pra

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// scorer answers questions along one step with scratch space that it borrows
// from its model.
type scorer struct {
	*evidence
	model *model
}

// Scorer returns an Explainer for questions along step.
func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	r, err := m.rulesFor(step)
	if err != nil {
		return nil, err
	}
	e, ok := m.workspace.Get().(*evidence)
	if !ok {
		e = new(evidence)
	}
	if e.graph != g || e.rules != r { // else its priors still hold
		e.bind(g, r, m.reading)
	}
	return scorer{e, m}, nil
}

// Score returns the raw scores of q's candidates.
func (s scorer) Score(ctx context.Context, q models.Question) models.Scores {
	s.score(ctx, q)
	return models.Scores{Nodes: s.nodes, Raw: s.raw}
}

// Release returns the scratch space to the model.
func (s scorer) Release() { s.model.workspace.Put(s.evidence) }

// Explain returns the terms of target's score under the last question.
func (s scorer) Explain(target models.Node, examples bool) []models.Contribution {
	if int(target) >= s.graph.Nodes || s.byNode[target].place == 0 {
		return nil
	}
	parts := s.signalParts(target, examples)
	for _, t := range s.candidateTerms(nil, target) {
		part := s.contribution(t, target)
		if examples && part.Feature.Kind == models.IndependentFeature && len(part.Feature.Path) == 1 {
			part.Example = s.arrival(part.Feature.Path[0], target)
		}
		parts = append(parts, part)
	}
	return mergeRepeats(parts)
}

// signalParts returns the terms of the paths and rules that reach target.
func (s scorer) signalParts(target models.Node, examples bool) (parts []models.Contribution) {
	var values []float32
	for _, signal := range s.signals {
		if i := slices.Index(signal.nodes, target); i >= 0 {
			part := s.contribution(signal.term(i), target)
			if examples && part.Feature.Kind == models.PathFeature {
				part.Example = s.walker.Chain(signal.branch, target)
			}
			parts, values = append(parts, part), append(values, float32(part.Value))
		}
	}
	shareOut(s.agreementOf(target), values)
	for i, value := range values {
		parts[i].Value = float64(value)
	}
	return parts
}

func (s scorer) contribution(t term, target models.Node) models.Contribution {
	f := s.features[t.slot]
	part := models.Contribution{Feature: describe(f), Value: float64(s.value(t))}
	switch f.kind {
	case biasKind:
		part.Feature.Target = target
	case anchorKind:
		a := s.bestAnchor(f.path, target)
		part.Feature.Path, part.Feature.Anchor, part.Feature.Target = models.Path{a.step}, a.node, target
		part.Example = []models.Hop{{From: s.view.Source, Step: a.step, To: a.node}}
	}
	return part
}

// bestAnchor returns the anchor whose rule for target is the most confident,
// among those by the one step of path or, if it is empty, by any.
func (s scorer) bestAnchor(path models.Path, target models.Node) (best anchor) {
	var most float32
	for _, fan := range s.view.Start {
		if s.anchorSlot(fan) == absent || len(path) > 0 && path[0] != fan.Step {
			continue
		}
		for n := range fan.Edges() {
			s.counts.apply(anchor{fan.Step, n}, s.asker, func(answer models.Node, confidence float32) {
				if answer == target && confidence > most {
					best, most = anchor{fan.Step, n}, confidence
				}
			})
		}
	}
	return best
}

// arrival returns one edge that reaches target by step.
func (s scorer) arrival(step models.Step, target models.Node) []models.Hop {
	row := s.graph.Row(target)
	run, _ := row.Find(s.graph.Reverse(step))
	fan := s.view.Fan(target, row, run)
	from, _ := fan.Edge(0)
	return []models.Hop{{From: from, Step: step, To: target}}
}

// mergeRepeats adds up the terms that read the same: a rule that is the best
// both for its step and over all, and the two features of a type.
func mergeRepeats(parts []models.Contribution) []models.Contribution {
	merged := parts[:0]
	for _, part := range parts {
		f := part.Feature
		at := -1
		if f.Kind == models.PairFeature || f.Kind == models.TypeFeature {
			at = slices.IndexFunc(merged, func(c models.Contribution) bool {
				return c.Feature.Kind == f.Kind && c.Feature.Anchor == f.Anchor && slices.Equal(c.Feature.Path, f.Path)
			})
		}
		if at < 0 {
			merged = append(merged, part)
		} else {
			merged[at].Value += part.Value
		}
	}
	return merged
}
