// Package parallel runs loops on several goroutines.
//
// The calling goroutine is worker 0, so a loop with one worker starts none.
// Every function returns only when all its workers have. A panic or a halt on
// any of them is raised again on the caller, as if the loop had been serial.
// The worker's number lets a job choose scratch space that needs no lock.
package parallel

import (
	"context"
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/halt"
)

// Run calls work once for each of the workers, all at the same time.
func Run(workers int, work func(worker int)) {
	if workers <= 1 {
		work(0)
		return
	}
	failures := make([]failure, workers)
	var others sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		others.Go(func() { failures[worker].watch(work, worker) })
	}
	failures[0].watch(work, 0)
	others.Wait()
	for _, f := range failures {
		if f.panicked != nil {
			panic(f.panicked)
		}
	}
	for _, f := range failures {
		halt.On(f.halted)
	}
}

// failure is how a worker ended, if it did not return.
type failure struct{ halted, panicked error }

func (f *failure) watch(work func(worker int), worker int) {
	defer func() {
		if cause := recover(); cause != nil {
			// The stack of the second panic would not show where the bug is.
			f.panicked = fmt.Errorf("%v\n%s", cause, debug.Stack())
		}
	}()
	defer halt.Catch(&f.halted)
	work(worker)
}

// For starts the jobs from 0 to count-1 in order, until one fails or ctx ends.
// The first error cancels the context of the other jobs, and is returned.
func For(ctx context.Context, workers, count int, job func(ctx context.Context, worker, i int) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	var next atomic.Int64
	var first atomic.Pointer[error]
	Run(min(workers, count), func(worker int) {
		finished := false
		defer func() {
			if !finished {
				cancel()
			}
		}()
		for i := next.Add(1) - 1; i < int64(count) && ctx.Err() == nil; i = next.Add(1) - 1 {
			if err := job(ctx, worker, int(i)); err != nil {
				failed := err // only a failure allocates
				first.CompareAndSwap(nil, &failed)
				return
			}
		}
		finished = true
	})
	if err := first.Load(); err != nil {
		return *err
	}
	return ctx.Err()
}

// Each does all the jobs from 0 to count-1. A worker starts with its own range
// of them and then helps the others, so in repeated loops it meets the same
// jobs, whose data may still be in its cache.
func Each(workers, count int, job func(worker, i int)) {
	workers = min(workers, count)
	if workers <= 1 {
		for i := range count {
			job(0, i)
		}
		return
	}
	taken := make([]atomic.Bool, count)
	Run(workers, func(worker int) {
		start := worker * count / workers
		for offset := range count {
			if i := (start + offset) % count; !taken[i].Swap(true) {
				job(worker, i)
			}
		}
	})
}
