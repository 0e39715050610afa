package blocklda

import (
	"runtime"
	"sync"
	"sync/atomic"
)

// crew is the threads of one training, its caller's among them.
//
// A sweep writes to every row of counts, and moving those between processors'
// caches can cost as much as sampling. So each member keeps one thread, and
// prefers the same jobs in every round.
type crew struct {
	helpers []chan func(member int)
	busy    sync.WaitGroup
}

// newCrew must be followed by dismiss, on the same goroutine.
func newCrew(size int) *crew {
	runtime.LockOSThread()
	c := &crew{}
	for member := 1; member < size; member++ {
		orders := make(chan func(int), 1)
		c.helpers = append(c.helpers, orders)
		go func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			for work := range orders {
				work(member)
				c.busy.Done()
			}
		}()
	}
	return c
}

func (c *crew) dismiss() {
	for _, orders := range c.helpers {
		close(orders)
	}
	runtime.UnlockOSThread()
}

func (c *crew) size() int { return 1 + len(c.helpers) }

// run does the jobs from 0 to jobs-1, and returns when all are done.
func (c *crew) run(jobs int, do func(member, job int)) {
	members, taken := max(1, min(jobs, c.size())), make([]atomic.Bool, jobs)
	work := func(member int) {
		for i := range jobs {
			if job := (member*jobs/members + i) % jobs; !taken[job].Swap(true) {
				do(member, job)
			}
		}
	}
	c.busy.Add(members - 1)
	for _, orders := range c.helpers[:members-1] {
		orders <- work
	}
	work(0)
	c.busy.Wait()
}
