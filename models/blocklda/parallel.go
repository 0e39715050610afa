package blocklda

import (
	"context"
	"sync"
	"sync/atomic"
)

// inParallel does the jobs from 0 to jobs-1 on the sampler's workers. Each
// prefers the same jobs in every round, whose rows may still be in its cache.
func (s *sampler) inParallel(jobs int, do func(w *worker, job int)) {
	workers, taken := max(1, min(jobs, len(s.workers))), make([]atomic.Bool, jobs)
	work := func(worker int) {
		for i := range jobs {
			if job := (worker*jobs/workers + i) % jobs; !taken[job].Swap(true) {
				do(s.workers[worker], job)
			}
		}
	}
	var helpers sync.WaitGroup
	for worker := 1; worker < workers; worker++ {
		helpers.Go(func() { work(worker) })
	}
	work(0)
	helpers.Wait()
}

// page is some consecutive rows of one group: a job in a pass over all the counts.
type page struct{ group, first, end int }

// pages depends on the data alone, so that threads cannot change the order of a sum.
func (s *sampler) pages() (pages []page) {
	const cellsPerPage = 1 << 18
	size := cellsPerPage / s.stride
	for i, g := range s.groups {
		for first, end := g.first, g.first+len(g.nodes); first < end; first += size {
			pages = append(pages, page{i, first, min(first+size, end)})
		}
	}
	return pages
}

// stopped reports whether ctx has ended, but looks only at some steps of a loop.
func stopped(ctx context.Context, step int) bool { return step%1024 == 0 && ctx.Err() != nil }
