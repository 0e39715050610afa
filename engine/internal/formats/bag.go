package formats

import (
	"bytes"
	"hash/maphash"

	"github.com/kgdb/kgdb/engine/internal/words"
)

// wordBag turns the words of a record's texts into edges weighted by count. Its
// hash table holds one record's words, so it stays in the processor's cache, and
// a new record empties it at no cost.
type wordBag struct {
	cutter   *words.Cutter
	stop     words.StopList
	relation []byte
	seed     maphash.Seed
	slots    []wordSlot
	record   int
	used     int
}

// wordSlot is empty unless it is of the current record.
type wordSlot struct {
	record int
	edge   int
}

func newWordBag(rules words.Rules) wordBag {
	return wordBag{cutter: rules.NewCutter(), stop: rules.Stop, relation: []byte(words.Type), seed: maphash.MakeSeed(), slots: make([]wordSlot, 256)}
}

func (b *wordBag) start() { b.record, b.used = b.record+1, 0 }

func (b *wordBag) add(r *row, text []byte) {
	b.cutter.Cut(text, func(word []byte) {
		switch slot := b.find(r, word); {
		case slot.record == b.record:
			r.edges[slot.edge].Weight++
		case len(r.edges) <= maxRowEdges && !b.stop.Has(word):
			*slot = wordSlot{b.record, len(r.edges)}
			r.edges = append(r.edges, Edge{Relation: b.relation, Target: r.join(nil, word), Weight: 1})
			if b.used++; 4*b.used > len(b.slots) {
				b.grow(r)
			}
		}
	})
}

// find returns the word's slot, or the empty one where it belongs.
func (b *wordBag) find(r *row, word []byte) *wordSlot {
	for at := maphash.Bytes(b.seed, word); ; at++ {
		slot := &b.slots[at&uint64(len(b.slots)-1)]
		if slot.record != b.record || bytes.Equal(r.edges[slot.edge].Target, word) {
			return slot
		}
	}
}

func (b *wordBag) grow(r *row) {
	old := b.slots
	b.slots = make([]wordSlot, 2*len(old))
	for _, slot := range old {
		if slot.record == b.record {
			*b.find(r, r.edges[slot.edge].Target) = slot
		}
	}
}
