package ranking

import (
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

type candidates []candidate

// descending yields the best first, and ties in order of name, or of id if name
// is nil. It sorts only as far as it is read, and shuffles c.
func (c candidates) descending(name func(models.Node) string) iter.Seq[candidate] {
	return func(yield func(candidate) bool) {
		for rest := newQueue(c, func(a, b candidate) bool { return a.raw > b.raw }); rest.Len() > 0; {
			end, raw := rest.Len(), rest.take().raw
			for rest.Len() > 0 && rest.items[0].raw == raw {
				rest.take()
			}
			if !c[rest.Len():end].yieldByName(name, yield) {
				return
			}
		}
	}
}

// yieldByName goes through a tie, which may be all of a hub's neighbours.
func (c candidates) yieldByName(name func(models.Node) string, yield func(candidate) bool) bool {
	if len(c) == 1 {
		return yield(c[0])
	}
	type named struct {
		candidate
		name string
	}
	tied := make([]named, len(c))
	for i, each := range c {
		if tied[i].candidate = each; name != nil {
			tied[i].name = name(each.node)
		}
	}
	before := func(a, b named) bool { return a.name < b.name || name == nil && a.node < b.node }
	for rest := newQueue(tied, before); rest.Len() > 0; {
		if !yield(rest.take().candidate) {
			return false
		}
	}
	return true
}

func (c candidates) highest() float32 {
	highest := noEvidence
	for _, each := range c {
		highest = max(highest, each.raw)
	}
	return highest
}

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
