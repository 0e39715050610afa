// Package hashtable is a hash table for keys that the caller stores, in a slice
// or an arena. Unlike a map it holds no pointers, copies no keys, can be
// prefetched, and empties at a cost in proportion to what it holds.
//
// It uses open addressing with linear probing, and is at most half full. A slot
// holds the upper half of a key's hash beside a value that leads to the key.
// That half chooses the slot, so the table grows without reading any key, and
// it rules out nearly all other keys before they are compared:
//
//	t.Grow(1)
//	p := t.Probe(hash)
//	for p.Next() {
//		if keys[p.Value()] == key {
//			return p.Value()
//		}
//	}
//	p.Insert(uint32(len(keys)))
//	keys = append(keys, key)
package hashtable

import (
	"math/bits"

	"github.com/kgdb/kgdb/internal/prefetch"
)

const (
	fewestSlots = 16
	slotBytes   = 8
	valueMask   = 1<<32 - 1
)

// Table maps hashes to values below math.MaxUint32. Its zero value is empty, and
// must Grow before its first Probe.
type Table struct {
	// slots holds hash&^valueMask | value+1, or 0. Its length is a power of two.
	slots []uint64
	// shift turns a hash into the index of its first slot.
	shift uint
	size  int
	// sparseResets counts the latest resets that found the table nearly empty.
	sparseResets int
}

// Len is the number of entries.
func (t *Table) Len() int { return t.size }

// Bytes is the memory that the table holds.
func (t *Table) Bytes() int { return slotBytes * cap(t.slots) }

// HasRoom reports whether Grow(n) would do nothing.
func (t *Table) HasRoom(n int) bool { return 2*(t.size+n) < len(t.slots) }

// BytesAfterGrow is what Bytes would be after Grow(n).
func (t *Table) BytesAfterGrow(n int) int { return max(t.Bytes(), slotBytes*t.slotsFor(n)) }

func (t *Table) slotsFor(n int) int { return max(fewestSlots, 1<<bits.Len(uint(2*(t.size+n)))) }

// Grow makes room for n more entries.
func (t *Table) Grow(n int) {
	if !t.HasRoom(n) {
		t.resize(t.slotsFor(n))
	}
}

func (t *Table) resize(count int) {
	old := t.slots
	t.slots = make([]uint64, count)
	t.shift = uint(64 - bits.TrailingZeros(uint(count)))
	for _, slot := range old {
		if slot == 0 {
			continue
		}
		at := slot >> t.shift
		for t.slots[at] != 0 {
			at = (at + 1) & uint64(count-1)
		}
		t.slots[at] = slot
	}
}

// Reset empties the table. It keeps room for about as many entries as it had. A small
// table shrinks only once clearing it has cost as much as growing again would.
func (t *Table) Reset() {
	const sparsest, smallSlots, clearsPerGrowth = 16, 4096, 32
	if t.size == 0 {
		return
	}
	if len(t.slots) <= sparsest*t.slotsFor(0) {
		t.sparseResets = 0
	} else if t.sparseResets++; len(t.slots) > smallSlots || t.sparseResets > clearsPerGrowth {
		*t = Table{}
		t.Grow(1)
		return
	}
	clear(t.slots)
	t.size = 0
}

// Prefetch asks for hash's first slot, ahead of a Probe.
func (t *Table) Prefetch(hash uint64) { prefetch.Value(&t.slots[hash>>(t.shift&63)]) }

// Probe is a search for one hash. It lasts until the table changes.
type Probe struct {
	table *Table
	tag   uint64
	at    uint64
}

// Probe starts a search. The upper bits of hash must be well mixed.
func (t *Table) Probe(hash uint64) Probe {
	return Probe{t, hash &^ valueMask, hash>>(t.shift&63) - 1}
}

// Next moves to the next entry that may have the key, if there is one.
func (p *Probe) Next() bool {
	slots := p.table.slots
	for {
		p.at = (p.at + 1) & uint64(len(slots)-1)
		if slot := slots[p.at]; slot == 0 || slot&^valueMask == p.tag {
			return slot != 0
		}
	}
}

// Value returns the value of the entry that Next found.
func (p *Probe) Value() uint32 { return uint32(p.table.slots[p.at]) - 1 }

// Insert adds an entry, after Next has returned false. The table must have room.
func (p *Probe) Insert(value uint32) {
	p.table.slots[p.at] = p.tag | uint64(value+1)
	p.table.size++
}

// Words hashes a tuple of ids by Fibonacci hashing, which spreads dense ids evenly.
func Words(key ...uint64) (hash uint64) {
	const goldenRatio = 0x9e3779b97f4a7c15
	for _, word := range key {
		hash = (bits.RotateLeft64(hash, 29) ^ word) * goldenRatio
	}
	return hash
}
