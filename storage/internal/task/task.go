// Package task is the setting of a long piece of work: its context, how many
// goroutines it may use, and where it asks for memory. A task that is cancelled
// or refused memory halts, so its caller runs under halt.Guard.
package task

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/parallel"
)

// Reserve asks for more memory from a budget. An error stops the work. Nil means no limit.
type Reserve func(bytes int64) error

// Limits bound a long piece of work. The zero value allows one goroutine and any memory.
type Limits struct {
	Threads int
	Reserve Reserve
	// Memory is the working memory of a load, or of dropping a relation. What does not
	// fit goes to temporary files. With 0 it all stays in memory, as far as Reserve allows.
	Memory int64
}

// Task is a piece of work under way.
type Task struct {
	Context context.Context
	Limits
}

// New returns a task.
func New(ctx context.Context, limits Limits) Task { return Task{ctx, limits} }

// pollEvery is how many cheap steps pass between looks at the context.
const pollEvery = 1 << 12

// Check halts if the task is cancelled.
func (t Task) Check() { halt.On(t.Context.Err()) }

// Poll is Check for a loop of cheap steps. Call it with the number of each.
func (t Task) Poll(step int) {
	if step%pollEvery == 0 {
		t.Check()
	}
}

// Need reserves memory, or halts.
func (t Task) Need(bytes int) {
	if t.Reserve != nil {
		halt.On(t.Reserve(int64(bytes)))
	}
}

// Workers is how many goroutines are worth starting for that many cheap steps.
func (t Task) Workers(steps int) int { return max(1, min(t.Threads, steps>>16)) }

// Together runs some jobs, as many at once as the task allows.
func (t Task) Together(jobs ...func()) {
	parallel.Each(t.Threads, len(jobs), func(_, i int) { jobs[i]() })
}

// Copy copies a slice that may be too long to copy without a look at the context.
// The workers share it, since most of the time goes to the page faults of a new dst.
func Copy[T any](t Task, dst, src []T) {
	workers := t.Workers(len(src))
	parallel.Run(workers, func(worker int) {
		from, to := len(src)*worker/workers, len(src)*(worker+1)/workers
		for some := range slices.Chunk(src[from:to], 16*pollEvery) {
			t.Check()
			from += copy(dst[from:], some)
		}
	})
}
