package budget

import (
	"sync"
	"sync/atomic"
)

// Soft is a soft reference: it keeps a value that can be built again for as
// long as the budget has room. When a statement or another cache needs the
// memory, the least recently used values go first. Those who got a value before
// then may go on using it.
//
// The zero value holds nothing. It is safe for concurrent use.
type Soft[T any] struct {
	value   atomic.Pointer[T]
	lastUse atomic.Int64
}

// Get returns the value, or nil if there is none or it was evicted.
func (s *Soft[T]) Get(b *Budget) *T {
	s.lastUse.Store(b.cached.clock.Add(1))
	return s.value.Load()
}

// Set replaces the value, or corrects its size. If it does not fit even in
// place of all other cached values, s is left empty.
func (s *Soft[T]) Set(b *Budget, value *T, bytes int64) {
	b.cached.Lock()
	defer b.cached.Unlock()
	b.evict(s)
	if !b.takeByEvicting(bytes) {
		return
	}
	if b.cached.sizes == nil {
		b.cached.sizes = map[evictable]int64{}
	}
	b.cached.sizes[s] = bytes
	s.lastUse.Store(b.cached.clock.Add(1))
	s.value.Store(value)
}

// Clear drops the value.
func (s *Soft[T]) Clear(b *Budget) {
	b.cached.Lock()
	defer b.cached.Unlock()
	b.evict(s)
}

func (s *Soft[T]) drop()       { s.value.Store(nil) }
func (s *Soft[T]) used() int64 { return s.lastUse.Load() }

// evictable is a Soft of any type.
type evictable interface {
	drop()
	used() int64
}

// cached lists the soft references that hold part of a budget.
type cached struct {
	sync.Mutex
	sizes       map[evictable]int64
	clock       atomic.Int64
	shedStorage func()
}

// takeByEvicting is take at the expense of cached values. It needs b.cached locked.
// They are few and large, so a scan finds the least recently used.
func (b *Budget) takeByEvicting(bytes int64) bool {
	if b.take(bytes) {
		return true
	}
	if b.cached.shedStorage != nil && b.Allows(bytes) {
		b.cached.shedStorage()
	}
	for !b.take(bytes) {
		var oldest evictable
		for s := range b.cached.sizes {
			if oldest == nil || s.used() < oldest.used() {
				oldest = s
			}
		}
		if oldest == nil || !b.Allows(bytes) {
			return false
		}
		b.evict(oldest)
	}
	return true
}

func (b *Budget) evict(s evictable) {
	s.drop()
	b.used.Add(-b.cached.sizes[s])
	delete(b.cached.sizes, s)
}
