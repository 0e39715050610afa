package topk

import (
	"sync"
	"unsafe"
)

// Shared is a List that any goroutine may add to, at the expense of a memory
// budget. If no items tie, its result does not depend on their order.
type Shared[T any] struct {
	reserve func(bytes int64) error

	mu       sync.Mutex
	list     List[T]
	reserved int
}

// NewShared returns an empty list, which calls reserve before it grows.
func NewShared[T any](k int, compare func(a, b T) int, reserve func(bytes int64) error) *Shared[T] {
	return &Shared[T]{reserve: reserve, list: New(k, compare)}
}

// Add offers some items. Its error is that of reserve.
func (s *Shared[T]) Add(items []T) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if needed := s.list.Len() + len(items); needed > s.reserved {
		const copies = 3 // while a slice grows, it and a larger one are both alive
		if err := s.reserve(int64(needed-s.reserved) * copies * int64(unsafe.Sizeof(items[0]))); err != nil {
			return err
		}
		s.reserved = needed
	}
	for _, item := range items {
		s.list.Add(item)
	}
	return nil
}

// Threshold is List.Threshold.
func (s *Shared[T]) Threshold() (item T, ok bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list.Threshold()
}

// Sorted is List.Sorted.
func (s *Shared[T]) Sorted() []T {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.list.Sorted()
}
