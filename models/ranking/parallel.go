package ranking

import (
	"context"

	"github.com/kgdb/kgdb/models"
)

// inParallel is models.InParallel with reports of progress.
func inParallel(ctx context.Context, rt models.Runtime, detail string, count int, job func(ctx context.Context, i int) error) error {
	return models.InParallel(ctx, rt.Workers(), count, func(ctx context.Context, _, i int) error {
		rt.Report(models.Progress{Done: int64(i), Total: int64(count), Detail: detail})
		return job(ctx, i)
	})
}

// Job is what a computation over a whole graph works with.
type Job struct {
	// Graph is complete.
	Graph *models.Graph
	// Clock is the model's, filled.
	Clock *models.Clock
	models.Runtime
}

// forEach calls visit, on all cores, for each of count questions along step.
func (m *Model) forEach(ctx context.Context, job Job, step models.Step, detail string, count int, visit func(ctx context.Context, a *Asker, i int) error) error {
	const batch = 16
	// One batch runs even for no questions, so that a wrong step is still refused.
	return inParallel(ctx, job.Runtime, detail, count/batch+1, func(ctx context.Context, b int) error {
		asker, err := m.Ask(job.Graph, step, job.Clock)
		if err != nil {
			return err
		}
		defer asker.Release()
		for i := b * batch; i < min((b+1)*batch, count); i++ {
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(ctx, asker, i); err != nil {
				return err
			}
		}
		return nil
	})
}
