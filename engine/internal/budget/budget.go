// Package budget counts the memory that caches, results and training hold,
// so that too much is an error and not a crash.
package budget

import (
	"fmt"
	"runtime/debug"
	"sync"
	"sync/atomic"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// Bounds of the default limit. Claims below the floor never ask the system,
// which keeps that cost out of a short-lived process.
const (
	defaultFloor   = 32 << 20
	defaultCeiling = 4 << 30
)

// Budget is one database's allowance. It is safe for concurrent use.
type Budget struct {
	floor  int64
	limit  func() int64
	used   atomic.Int64
	cached cached
	// Loads is the budget of LOAD: this one, if the user set the limit. By
	// default it is a larger one, since a load cannot run away as a join can,
	// and must not starve the queries beside it.
	Loads *Budget
}

// New returns a budget of limit bytes, or of the default if limit is 0.
func New(limit int64) *Budget {
	if limit > 0 {
		b := &Budget{floor: limit, limit: func() int64 { return limit }}
		b.Loads = b
		return b
	}
	// The collector lets the heap grow to twice the live data, and a result is
	// also copied as it grows.
	memory := sync.OnceValue(availableMemory)
	return &Budget{
		floor: defaultFloor, limit: func() int64 { return min(max(memory()/4, defaultFloor), defaultCeiling) },
		Loads: &Budget{floor: defaultFloor, limit: func() int64 { return max(memory()/2, defaultFloor) }},
	}
}

func availableMemory() int64 {
	available := uint64(debug.SetMemoryLimit(-1))
	for _, read := range []memlimit.Provider{memlimit.FromCgroup, memlimit.FromSystem, addressSpace} {
		if limit, err := read(); err == nil {
			available = min(available, limit)
		}
	}
	return int64(available)
}

// Limit is the size of the whole budget. Allows may be quicker.
func (b *Budget) Limit() int64 { return b.limit() }

// Allows reports whether the whole budget is at least that large.
func (b *Budget) Allows(bytes int64) bool { return bytes <= b.floor || bytes <= b.limit() }

func (b *Budget) take(bytes int64) bool {
	if bytes < 0 || !b.Allows(bytes) { // a negative size has overflowed
		return false
	}
	if !b.Allows(b.used.Add(bytes)) {
		b.used.Add(-bytes)
		return false
	}
	return true
}

// Claim is the memory that one statement or cache holds. It is safe for
// concurrent use.
type Claim struct {
	Budget *Budget
	held   atomic.Int64
}

// Held returns the size of the claim.
func (c *Claim) Held() int64 { return c.held.Load() }

// Try adds bytes to the claim if they fit without evicting anything.
func (c *Claim) Try(bytes int64) bool {
	ok := c.Budget.take(bytes)
	if ok {
		c.held.Add(bytes)
	}
	return ok
}

// Reserve adds bytes to the claim, at the expense of caches if need be, or
// fails with value.ErrLimit.
func (c *Claim) Reserve(bytes int64) error {
	if c.Try(bytes) {
		return nil
	}
	c.Budget.cached.Lock()
	defer c.Budget.cached.Unlock()
	if c.Budget.takeByEvicting(bytes) {
		c.held.Add(bytes)
		return nil
	}
	return value.Errorf(value.ErrLimit, query.Position{}, "this needs more than the memory budget of %s", megabytes(c.Budget.limit())).
		WithHint("ask for less, or raise the budget with --memory or Options.MemoryLimit")
}

// Release gives back part of the claim.
func (c *Claim) Release(bytes int64) {
	c.held.Add(-bytes)
	c.Budget.used.Add(-bytes)
}

// ReleaseAll gives back the whole claim.
func (c *Claim) ReleaseAll() {
	if c.held.Load() != 0 {
		c.Budget.used.Add(-c.held.Swap(0))
	}
}

func megabytes(bytes int64) string { return fmt.Sprintf("%.4g MiB", float64(bytes)/(1<<20)) }
