package blocklda

import (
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
