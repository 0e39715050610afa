package foil

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// scorer applies a theory to queries. It is borrowed from its model's pool.
type scorer struct {
	model  *model
	theory *theory
	graph  *models.Graph
	mask   walk.Mask

	view   walk.View
	walker walk.Walker
	// derived holds, for each clause, its answers to the last query in ascending order.
	derived  [][]models.Node
	sorted   []models.Node
	isScored map[models.Node]bool
	scores   models.Scores
}

// Scorer returns an Explainer for queries along step.
func (m *model) Scorer(g *models.Graph, step models.Step) (models.Scorer, error) {
	t, err := m.theoryFor(step)
	if err != nil {
		return nil, err
	}
	s, ok := m.scorers.Get().(*scorer)
	if !ok {
		s = &scorer{model: m, walker: walk.Walker{Return: walk.NoSameEdge}, isScored: map[models.Node]bool{}}
	}
	s.theory = t
	s.graph = g
	s.mask = walk.Mask{Step: step, Restatements: t.restatements}
	s.derived = make([][]models.Node, len(t.clauses))
	return s, nil
}

// Release returns the scorer to the model.
func (s *scorer) Release() {
	s.graph = nil // the pool must not keep a graph alive
	s.view.Graph = nil
	s.model.scorers.Put(s)
}

// Score gives each answer the weight of the first clause that derives it.
func (s *scorer) Score(ctx context.Context, q models.Question) models.Scores {
	s.view.Reset(s.graph, q, s.mask)
	s.walker.Walk(ctx, &s.view, s.theory.trie, s.model.strategy)
	s.scores = models.Scores{Nodes: s.scores.Nodes[:0], Raw: s.scores.Raw[:0]}
	clear(s.isScored)
	for i, c := range s.theory.clauses {
		s.derived[i] = s.derive(s.derived[i][:0], c, s.theory.bodies[i])
		for _, n := range s.derived[i] {
			if !s.isScored[n] {
				s.isScored[n] = true
				s.scores.Nodes = append(s.scores.Nodes, n)
				s.scores.Raw = append(s.scores.Raw, c.weight())
			}
		}
	}
	return s.scores
}

// derive fills answers with the nodes that satisfy all of a clause's body.
func (s *scorer) derive(answers []models.Node, c clause, body []walk.Prefix) []models.Node {
	reached, _ := s.walker.Reached(body[0])
	for _, n := range reached {
		if (c.Target == models.NoNode || n == c.Target) && (c.Type == models.Untyped || s.graph.Type(n) == c.Type) {
			answers = append(answers, n)
		}
	}
	for _, path := range body[1:] {
		if len(answers) > 0 {
			reached, _ = s.walker.Reached(path)
			s.sorted = append(s.sorted[:0], reached...)
			slices.Sort(s.sorted)
			answers = slices.DeleteFunc(answers, func(n models.Node) bool { return !models.Among(s.sorted, n) })
		}
	}
	slices.Sort(answers)
	return answers
}

// Explain lists the clauses that derive target. The first has its whole score, and
// the others add nothing. An example follows a clause's first path.
func (s *scorer) Explain(target models.Node, examples bool) (parts []models.Contribution) {
	for i, c := range s.theory.clauses {
		if !models.Among(s.derived[i], target) {
			continue
		}
		part := models.Contribution{Feature: c.feature()}
		if len(parts) == 0 {
			part.Value = float64(c.weight())
		}
		if examples {
			part.Example = s.walker.Route(s.theory.bodies[i][0], target)
		}
		parts = append(parts, part)
	}
	return parts
}
