// Package topk finds the first items of an order without sorting them all.
//
// A List suits a stream and a known k. It buffers up to 2k items, then sorts
// them and drops the later half, so n items cost O(n log k) time and O(k)
// memory. A Heap suits a slice and a k that only its reader knows: O(n) to
// build, and O(log n) for each item that is taken.
package topk

import "slices"

// List keeps the first k of the items that it is given. Of items that tie, the
// earlier come first.
type List[T any] struct {
	k       int
	compare func(a, b T) int
	items   []T
	// full says that items starts with k sorted items.
	full bool
}

// New returns an empty list. compare is as for slices.SortFunc.
func New[T any](k int, compare func(a, b T) int) List[T] { return List[T]{k: k, compare: compare} }

// Add offers an item.
func (l *List[T]) Add(item T) {
	if l.k == 0 || l.full && l.compare(item, l.items[l.k-1]) >= 0 {
		return
	}
	l.items = append(l.items, item)
	if len(l.items)/2 >= l.k {
		l.Sorted()
	}
}

// Threshold returns an item that any other must precede to be kept, if there
// is one yet. A caller can use it to skip the work of making an item.
func (l *List[T]) Threshold() (item T, ok bool) {
	if !l.full {
		return item, false
	}
	return l.items[l.k-1], true
}

// Len is the number of items in memory, which is at most 2k.
func (l *List[T]) Len() int { return len(l.items) }

// Sorted returns the first k items in order. They last until the next Add.
func (l *List[T]) Sorted() []T {
	slices.SortStableFunc(l.items, l.compare)
	l.items = l.items[:min(len(l.items), l.k)]
	l.full = l.k > 0 && len(l.items) == l.k
	return l.items
}

// Heap is a binary heap that works in place in a slice.
type Heap[T any] struct {
	items  []T
	before func(a, b T) bool
}

// NewHeap rearranges items into a heap.
func NewHeap[T any](items []T, before func(a, b T) bool) Heap[T] {
	h := Heap[T]{items, before}
	for i := len(items)/2 - 1; i >= 0; i-- {
		h.siftDown(i)
	}
	return h
}

// Len is the number of items left.
func (h *Heap[T]) Len() int { return len(h.items) }

// First returns the first item, which must exist.
func (h *Heap[T]) First() T { return h.items[0] }

// FixFirst restores the order after the first item has changed.
func (h *Heap[T]) FixFirst() { h.siftDown(0) }

// Push adds an item.
func (h *Heap[T]) Push(item T) {
	h.items = append(h.items, item)
	at := len(h.items) - 1
	for ; at > 0 && h.before(item, h.items[(at-1)/2]); at = (at - 1) / 2 {
		h.items[at] = h.items[(at-1)/2]
	}
	h.items[at] = item
}

// Pop removes the first item. It stays in the original slice, just past the
// items that are left.
func (h *Heap[T]) Pop() T {
	first := h.items[0]
	last := len(h.items) - 1
	h.items[0] = h.items[last]
	h.items[last] = first
	h.items = h.items[:last]
	h.siftDown(0)
	return first
}

func (h *Heap[T]) siftDown(at int) {
	items := h.items
	for child := 2*at + 1; child < len(items); child = 2*at + 1 {
		if child+1 < len(items) && h.before(items[child+1], items[child]) {
			child++
		}
		if !h.before(items[child], items[at]) {
			return
		}
		items[at], items[child] = items[child], items[at]
		at = child
	}
}
