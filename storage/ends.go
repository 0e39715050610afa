package storage

import (
	"cmp"
	"encoding/binary"
	"slices"
)

// End describes the nodes at one end of a relation.
type End struct {
	// Nodes counts the distinct nodes.
	Nodes int

	types int    // how many types they have
	mix   TypeID // the exclusive or of those types: the type itself if there is one
}

// SharedType returns the type of the end's nodes, if there are some and all have the same.
func (e End) SharedType() (TypeID, bool) {
	if e.types != 1 {
		return Untyped, false
	}
	return e.mix, true
}

func endKey(s step, typ TypeID) []byte {
	return binary.BigEndian.AppendUint32(recordKey(endRecord, uint32(s)), uint32(typ))
}

// countEnd records that a node of some type has joined or left one end of a relation.
func (tx *Tx) countEnd(s step, typ TypeID, delta int) {
	count := tx.endCount(s, typ)
	r := tx.ownRelation(s.relation())
	end := &r.Ends[s.direction()]
	end.Nodes += delta
	if *count == 0 || *count+delta == 0 {
		end.types += delta
		end.mix ^= typ
	}
	*count += delta
	if r.Symmetric {
		r.Ends[Backward] = *end
	}
}

// endCounts are counts of nodes by step and type, in a hash table with open
// addressing: a load updates one for most of its edges, and a map is slower.
type endCounts struct {
	slots []endCount
	used  int
}

type endCount struct {
	key   uint64 // the complement of runOf(step, type), so that 0 is vacant
	nodes int
}

func (c *endCounts) slot(key uint64) *endCount {
	const spread = 0x9E3779B97F4A7C15 // Fibonacci hashing
	for at := key * spread >> 32; ; at++ {
		if slot := &c.slots[at&uint64(len(c.slots)-1)]; slot.key == key || slot.key == 0 {
			return slot
		}
	}
}

func (c *endCounts) grow() {
	old := c.slots
	c.slots = make([]endCount, max(8, 4*len(old)))
	for _, count := range old {
		if count.key != 0 {
			*c.slot(count.key) = count
		}
	}
}

// endCount returns a count that is about to change.
func (tx *Tx) endCount(s step, typ TypeID) *int {
	counts, key := &tx.writer.endCounts, ^runOf(uint32(s), uint32(typ))
	if 3*counts.used >= len(counts.slots) {
		counts.grow()
	}
	slot := counts.slot(key)
	if slot.key == 0 {
		slot.key = key
		counts.used++
		if value, ok := tx.get(catalogTable, endKey(s, typ)); ok {
			d := decoder(value)
			slot.nodes = int(d.number())
		}
	}
	return &slot.nodes
}

func (tx *Tx) storeEndCounts() {
	w := tx.writer
	if w == nil {
		return
	}
	counts := slices.DeleteFunc(w.endCounts.slots, func(c endCount) bool { return c.key == 0 })
	w.endCounts = endCounts{}
	slices.SortFunc(counts, func(a, b endCount) int { return cmp.Compare(^a.key, ^b.key) })
	for _, count := range counts {
		if key := endKey(step(^count.key>>32), TypeID(^count.key)); count.nodes == 0 {
			tx.remove(catalogTable, key)
		} else {
			w.buffer = appendNumbers(w.buffer[:0], uint64(count.nodes))
			tx.put(catalogTable, key, w.buffer)
		}
	}
}

// EndTypes lists the types of r's sources (Forward) or targets (Backward) in
// order of id, with Nodes counting the distinct nodes there.
func (tx *Tx) EndTypes(r RelationID, end Direction) (types []Type) {
	relation := tx.Relation(r)
	if relation == nil {
		return nil
	}
	tx.storeEndCounts()
	for key, value := range tx.entries(catalogTable, recordKey(endRecord, uint32(relation.step(end)))) {
		id, count := decoder(key[recordKeySize:]), decoder(value)
		typ := tx.types[tx.checkedType(uint64(id.uint32()))]
		typ.Nodes = int(count.number())
		types = append(types, typ)
	}
	return types
}
