// Package components finds the connected components of a graph whose edges are
// stored ones, or are the pairs of nodes that a path expression matches.
//
// Both fill a [Forest], the union-find structure with path halving (Tarjan and van
// Leeuwen 1984). It takes four bytes for each node, and keeps no edges. A parent's id
// is never above its child's, so one pass in order of id finds every root.
package components

import (
	"slices"

	"github.com/kgdb/kgdb/internal/ids"
)

// None is the component of a node that is in none.
const None = ^uint32(0)

// Forest is a partition of some of a graph's nodes.
type Forest struct {
	parents []uint32 // None for a node that was never joined
}

// NewForest returns an empty partition for node ids below nodeBound.
func NewForest(nodeBound int) Forest { return Forest{slices.Repeat([]uint32{None}, nodeBound)} }

// Join puts two nodes, which may be the same, into one component.
func (f Forest) Join(a, b ids.Node) {
	if parent := f.parents[a]; parent == f.parents[b] && parent != None {
		return // as for most edges, once a giant component has formed
	}
	if x, y := f.root(uint32(a)), f.root(uint32(b)); x != y {
		f.parents[max(x, y)] = min(x, y)
	}
}

func (f Forest) root(n uint32) uint32 {
	parents := f.parents
	if parents[n] == None {
		parents[n] = n
	}
	for parents[n] != n {
		parents[n] = parents[parents[n]]
		n = parents[n]
	}
	return n
}

// Label uses up the forest. It returns each node's component, or None, and the
// size of each. Components count from 0, in order of their least ids.
func (f Forest) Label() (labels, sizes []uint32) {
	labels = f.parents
	for n, parent := range labels {
		switch parent {
		case None:
		case uint32(n):
			labels[n] = uint32(len(sizes))
			sizes = append(sizes, 1)
		default:
			labels[n] = labels[parent]
			sizes[labels[n]]++
		}
	}
	return labels, sizes
}
