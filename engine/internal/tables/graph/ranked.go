package graph

import (
	"cmp"
	"context"
	"math"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/storage"
)

// usualLimit is the number of rows of a ranked list without LIMIT.
const usualLimit = 10

// scoredNodes gives some nodes a score each. Those that score 0 are not listed.
type scoredNodes struct {
	nodes  []storage.NodeID
	scores []float64
}

type scoredNode struct {
	node  storage.NodeID
	score float64
}

type namedNode struct {
	node storage.NodeID
	text string
}

// list yields a page of the nodes with their scores, by falling score and then by
// text. It reads the texts only of nodes that tie.
func (s scoredNodes) list(ctx context.Context, tx *storage.Tx, page stmt.Page, reserve storage.Reserve, yield stmt.Yield) (err error) {
	defer halt.Catch(&err)
	ranked := s.best(ctx, page.End, reserve)
	for first, end := 0, 0; first < min(len(ranked), page.End); first = end {
		for end < len(ranked) && ranked[end].score == ranked[first].score {
			end++
		}
		if end-first > 1 && end > page.Start {
			orderByText(ctx, tx, ranked[first:end], page.End-first, reserve)
		}
		for _, row := range stmt.Cut(ranked[:end], stmt.Page{Start: max(first, page.Start), End: page.End}) {
			if !yield(value.Node(row.node), value.Float(row.score)) {
				return nil
			}
		}
	}
	return nil
}

// best returns the first nodes by falling score, and all that tie with the last of them. It may halt.
func (s scoredNodes) best(ctx context.Context, count int, reserve storage.Reserve) []scoredNode {
	const bytesPerNode = 2 * 16
	least := s.threshold(count)
	kept := 0
	for _, score := range s.scores {
		if score >= least {
			kept++
		}
	}
	halt.On(reserve(int64(kept) * bytesPerNode))
	ranked := make([]scoredNode, 0, kept)
	for i, score := range s.scores {
		if score >= least {
			ranked = append(ranked, scoredNode{s.nodes[i], score})
		}
	}
	// Positive numbers are in the order of their bits.
	radix.Sort(ranked, make([]scoredNode, kept), func(n *scoredNode) uint64 { return ^math.Float64bits(n.score) }, func(int) { halt.On(ctx.Err()) })
	return ranked
}

// threshold returns a score above 0 that the first so many nodes reach. For a
// short list it is that of the last, which spares the others the sort.
func (s scoredNodes) threshold(count int) float64 {
	const mostForHeap = 1 << 12
	least := math.SmallestNonzeroFloat64
	if count > mostForHeap {
		return least
	}
	top := topk.New(max(count, 1), func(a, b float64) int { return cmp.Compare(b, a) })
	for _, score := range s.scores {
		if score > least {
			top.Add(score)
			if last, full := top.Threshold(); full {
				least = last
			}
		}
	}
	top.Sorted()
	last, _ := top.Threshold()
	return max(least, last)
}

// orderByText puts the first so many of some nodes with one score in their places. It may halt.
func orderByText(ctx context.Context, tx *storage.Tx, tied []scoredNode, count int, reserve storage.Reserve) {
	const bytesPerNode, manyNodes, comparisonsPerCheck = 128, 1 << 10, 1 << 12 // with its text, and twice over in a top-k list
	if len(tied) > manyNodes {
		halt.On(reserve(int64(min(len(tied), count)) * bytesPerNode))
	}
	compared := 0
	first := topk.New(count, func(a, b namedNode) int {
		if compared++; compared%comparisonsPerCheck == 0 {
			halt.On(ctx.Err())
		}
		return cmp.Compare(a.text, b.text)
	})
	for _, n := range tied {
		halt.On(ctx.Err())
		first.Add(namedNode{n.node, tx.Text(n.node)})
	}
	for i, n := range first.Sorted() {
		tied[i].node = n.node
	}
}
