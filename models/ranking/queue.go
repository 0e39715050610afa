package ranking

import "container/heap"

// queue gives up the items of a slice in order, and leaves each just past the
// ones that remain.
type queue[T any] struct {
	items  []T
	before func(a, b T) bool
}

func newQueue[T any](items []T, before func(a, b T) bool) *queue[T] {
	q := &queue[T]{items, before}
	heap.Init(q)
	return q
}

func (q *queue[T]) take() T {
	first := q.items[0]
	heap.Pop(q)
	return first
}

func (q *queue[T]) Len() int           { return len(q.items) }
func (q *queue[T]) Less(i, j int) bool { return q.before(q.items[i], q.items[j]) }
func (q *queue[T]) Swap(i, j int)      { q.items[i], q.items[j] = q.items[j], q.items[i] }
func (q *queue[T]) Push(x any)         { q.items = append(q.items, x.(T)) }

// Pop returns nothing, so that it allocates nothing.
func (q *queue[T]) Pop() any {
	q.items = q.items[:len(q.items)-1]
	return nil
}
