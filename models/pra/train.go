package pra

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/models"
)

// Train learns each relation of task.For, in both directions unless it is
// symmetric or the task has From.
func (Method) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	c, err := configure(g, task)
	if err != nil {
		return nil, err
	}
	m := &model{reading: c.reading, depth: c.depth}
	for _, r := range task.For {
		edges := g.Relations[r].Edges
		if edges < minEdges && !task.All {
			return nil, tooFewEdges(r, edges)
		}
		m.parts = append(m.parts, &part{step: r.Forward(), edges: edges})
		if !g.Relations[r].Symmetric && len(task.From) == 0 {
			m.parts = append(m.parts, &part{step: r.Backward(), edges: edges})
		}
	}
	m.index()
	if err := (&school{config: c, graph: g, task: task, clock: task.Clock(g)}).teach(ctx, m.parts); err != nil {
		return nil, err
	}
	return m, nil
}

// school is what the trainers of all steps share.
type school struct {
	config
	graph   *models.Graph
	task    models.Task
	clock   *models.Clock
	sources [][]models.Node // by step
}

// teach trains the parts, the largest first. Threads go to different parts
// where there are enough of those, and else share the work of each.
func (s *school) teach(ctx context.Context, parts []*part) error {
	parts = slices.Clone(parts)
	slices.SortStableFunc(parts, func(a, b *part) int { return cmp.Compare(b.edges, a.edges) })
	steps := make([]models.Step, len(parts))
	var total, done int64
	for i, p := range parts {
		steps[i], total = p.step, total+int64(min(p.edges, s.budget.lessons))
	}
	if err := s.task.Reserve(int64(s.task.Workers()) * s.scratchBytes()); err != nil {
		return err
	}
	s.task.Report(models.Progress{Total: total})
	s.sources = s.graph.Sources(steps)
	trainers := make([]*trainer, min(s.task.Workers(), len(parts)))
	for i := range trainers {
		trainers[i] = newTrainer(s, s.task.Workers()/len(trainers))
	}
	return models.InParallel(ctx, len(trainers), len(parts), func(ctx context.Context, worker, i int) error {
		err := trainers[worker].train(ctx, parts[i])
		s.task.Report(models.Progress{Done: atomic.AddInt64(&done, int64(min(parts[i].edges, s.budget.lessons))), Total: total})
		return err
	})
}

// scratchBytes is what one thread needs besides its searches, walks and examples.
func (s *school) scratchBytes() int64 {
	const perNode, perCountedEdge = 40, 16
	return perNode*int64(s.graph.Nodes) + min(perCountedEdge*int64(s.budget.counting), s.graph.Bytes())
}
