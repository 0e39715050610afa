package formats

import (
	"bytes"
	"hash/maphash"
)

// bag finds the edges of a row by their targets, so that a repeated word or item
// adds to one edge's weight. Its hash table holds one record's values, so it
// stays in the processor's cache, and emptying it costs nothing.
type bag struct {
	seed       maphash.Seed
	slots      []bagSlot
	generation int
	used       int
}

// bagSlot is empty unless it is of the current generation.
type bagSlot struct {
	generation int
	edge       int
}

func newBag() bag { return bag{seed: maphash.MakeSeed(), slots: make([]bagSlot, 64), generation: 1} }

func (b *bag) empty() {
	b.generation++
	b.used = 0
}

// repeat adds 1 to the weight of the edge to target and returns nil, if the bag
// has one. Otherwise it returns the slot for put.
func (b *bag) repeat(r *row, target []byte) *bagSlot {
	slot := b.find(r, target)
	if slot.generation != b.generation {
		return slot
	}
	r.Edges[slot.edge].Weight++
	return nil
}

// put adds an edge to the row and the bag.
func (b *bag) put(r *row, slot *bagSlot, e Edge) {
	*slot = bagSlot{b.generation, len(r.Edges)}
	r.Edges = append(r.Edges, e)
	if b.used++; 4*b.used > len(b.slots) {
		b.grow(r)
	}
}

// find returns the target's slot, or the empty one where it belongs.
func (b *bag) find(r *row, target []byte) *bagSlot {
	for at := maphash.Bytes(b.seed, target); ; at++ {
		slot := &b.slots[at&uint64(len(b.slots)-1)]
		if slot.generation != b.generation || bytes.Equal(r.Edges[slot.edge].Target, target) {
			return slot
		}
	}
}

func (b *bag) grow(r *row) {
	old := b.slots
	b.slots = make([]bagSlot, 2*len(old))
	for _, slot := range old {
		if slot.generation == b.generation {
			*b.find(r, r.Edges[slot.edge].Target) = slot
		}
	}
}
