package ranking

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/kgdb/kgdb/models"
)

// inParallel does jobs 0 to count-1, starting them in order, until one fails.
func inParallel(ctx context.Context, rt models.Runtime, detail string, count int, job func(ctx context.Context, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for range min(rt.Workers(), count) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				rt.Report(models.Progress{Done: i, Total: int64(count), Detail: detail})
				if err := job(ctx, int(i)); err != nil {
					return err
				}
			}
			return nil
		})
	}
	return group.Wait()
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
