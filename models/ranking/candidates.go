package ranking

import (
	"container/heap"
	"iter"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// noEvidence is the raw score of a node that a model knows no reason for.
const noEvidence float32 = -math.MaxFloat32

type candidate struct {
	node models.Node
	raw  float32
}

// candidates is a heap while it is being read in order.
type candidates []candidate

func (c candidates) Len() int           { return len(c) }
func (c candidates) Less(i, j int) bool { return c[i].raw > c[j].raw }
func (c candidates) Swap(i, j int)      { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)        { *c = append(*c, x.(candidate)) }

// Pop leaves the candidate just past the end, and so allocates nothing.
func (c *candidates) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}

// descending yields the best first, and ties in the given order. It sorts only
// as far as it is read, and shuffles c.
func (c candidates) descending(order func(a, b models.Node) int) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		rest, tied := c, tie{order: order}
		heap.Init(&rest)
		for len(rest) > 0 {
			end, raw := len(rest), rest[0].raw
			for heap.Pop(&rest); len(rest) > 0 && rest[0].raw == raw; {
				heap.Pop(&rest)
			}
			tied.candidates = c[len(rest):end]
			for heap.Init(&tied); tied.Len() > 0; heap.Pop(&tied) {
				if !yield(tied.candidates[0]) {
					return
				}
			}
		}
	}
}

// tie is a heap of candidates with one score, as all of a hub's neighbours may have.
type tie struct {
	candidates
	order func(a, b models.Node) int
}

func (t tie) Less(i, j int) bool { return t.order(t.candidates[i].node, t.candidates[j].node) < 0 }

func (c candidates) find(n models.Node) candidate {
	if at := slices.IndexFunc(c, func(c candidate) bool { return c.node == n }); at >= 0 {
		return c[at]
	}
	return candidate{n, noEvidence}
}

// pick returns a candidate for each of the sorted nodes, in their order.
func (c candidates) pick(nodes []models.Node) candidates {
	picked := make(candidates, len(nodes))
	for i, n := range nodes {
		picked[i] = candidate{n, noEvidence}
	}
	for _, each := range c {
		if at, found := slices.BinarySearch(nodes, each.node); found {
			picked[at] = each
		}
	}
	return picked
}
