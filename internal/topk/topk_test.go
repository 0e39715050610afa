package topk

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type item struct{ key, arrival int }

func byKey(a, b item) int { return cmp.Compare(a.key, b.key) }

func TestAgainstSorting(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, k := range []int{0, 1, 2, 7, 300, math.MaxInt} {
		items := make([]item, 200)
		list := New(k, byKey)
		for i := range items {
			items[i] = item{random.IntN(40), i}
			list.Add(items[i])
		}
		want := slices.SortedStableFunc(slices.Values(items), byKey)
		first := want[:min(k, len(want))]
		if threshold, ok := list.Threshold(); ok && threshold.key < first[k-1].key {
			t.Errorf("k = %d: the threshold %v shuts out %v", k, threshold, first[k-1])
		}
		if got := list.Sorted(); !slices.Equal(got, first) {
			t.Errorf("k = %d: got %v, want %v", k, got, first)
		}
		heap := NewHeap(items, func(a, b item) bool { return a.key < b.key })
		for _, next := range want {
			if got := heap.Pop(); got.key != next.key || got != items[heap.Len()] {
				t.Fatalf("popped %v, want %v", got, next)
			}
		}
	}
}

func TestFixFirst(t *testing.T) {
	heap := NewHeap([]*item{{key: 3}, {key: 1}, {key: 2}}, func(a, b *item) bool { return a.key < b.key })
	heap.First().key = 9
	heap.FixFirst()
	if got := heap.First().key; got != 2 {
		t.Errorf("the first key is %d, want 2", got)
	}
}
