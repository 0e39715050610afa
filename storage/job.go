package storage

import (
	"context"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Reserve asks for more memory from a budget. An error stops the work. Nil means no limit.
type Reserve func(bytes int64) error

// Limits bound a long piece of work. The zero value allows one goroutine and any memory.
type Limits struct {
	Threads int
	Reserve Reserve
}

// job is the setting of a long piece of work.
type job struct {
	ctx context.Context
	Limits
}

// pollEvery is how many cheap steps pass between looks at the context.
const pollEvery = 1 << 12

// poll fails if the job is cancelled. Call it with the number of each step.
func (j job) poll(step int) {
	if step%pollEvery == 0 {
		must(j.ctx.Err())
	}
}

func (j job) reserve(bytes int) {
	if j.Reserve != nil {
		must(j.Reserve(int64(bytes)))
	}
}

// clone copies a slice that may be too long to copy without a look at the context.
func clone[T any](j job, items []T) []T {
	copied := make([]T, 0, len(items))
	for some := range slices.Chunk(items, 16*pollEvery) {
		j.poll(0)
		copied = append(copied, some...)
	}
	return copied
}

// shares is how many goroutines are worth starting for that many cheap steps.
func (j job) shares(steps int) int { return max(1, min(j.Threads, steps>>16)) }

// spread runs fn for each of that many shares, as many at once as the job
// allows, and fails if one does.
func (j job) spread(shares int, fn func(share int)) {
	if min(shares, j.Threads) <= 1 {
		for share := range shares {
			fn(share)
		}
		return
	}
	var group errgroup.Group
	group.SetLimit(j.Threads)
	for share := range shares {
		group.Go(func() error {
			return Guard(func() error { fn(share); return nil })
		})
	}
	must(group.Wait())
}

// together is spread for different tasks.
func (j job) together(tasks ...func()) { j.spread(len(tasks), func(i int) { tasks[i]() }) }
