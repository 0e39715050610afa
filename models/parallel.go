package models

import (
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"
)

// InParallel does jobs 0 to count-1 on up to so many goroutines, starting them
// in order, until one fails or ctx ends. worker tells the goroutines apart, for
// the sake of scratch space.
func InParallel(ctx context.Context, workers, count int, job func(ctx context.Context, worker, i int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	var next atomic.Int64
	for worker := range min(workers, count) {
		group.Go(func() error {
			for i := next.Add(1) - 1; i < int64(count); i = next.Add(1) - 1 {
				if err := ctx.Err(); err != nil {
					return err
				}
				if err := job(ctx, worker, int(i)); err != nil {
					return err
				}
			}
			return ctx.Err() // which may have cut the last job short
		})
	}
	return group.Wait()
}
