package models

import (
	"context"

	"github.com/kgdb/kgdb/internal/parallel"
)

// InParallel is parallel.For.
func InParallel(ctx context.Context, workers, count int, job func(ctx context.Context, worker, i int) error) error {
	return parallel.For(ctx, workers, count, job)
}
