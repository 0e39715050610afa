package kv

import (
	"bytes"
	"encoding/binary"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

const (
	blockSize = pager.BlockSize
	// blockHeader holds the height and the count.
	blockHeader = 2
	// BlockRoom is the space that a block has for its entries.
	BlockRoom = blockSize - blockHeader
	// EntryOverhead is what an entry takes beside its key and value: its offset and key length.
	EntryOverhead = 3
	// MaxEntry bounds a key and its value together.
	MaxEntry = BlockRoom - EntryOverhead
)

// block is a slotted page: a sorted run of keys and values. Entries fill it from
// the end, so that appending one moves nothing:
//
//	height, count, offset 0, offset 1, ... zeros ... entry 1, entry 0
//	entry: key length, key, value
//
// The zero block is an empty leaf.
type block [blockSize]byte

// height is 0 for a leaf, and one more than its children's for a branch.
func (b *block) height() byte { return b[0] }

func (b *block) count() int { return int(b[1]) }

func (b *block) start(i int) int { return int(binary.BigEndian.Uint16(b[blockHeader+2*i:])) }

func (b *block) setStart(i, offset int) {
	binary.BigEndian.PutUint16(b[blockHeader+2*i:], uint16(offset))
}

func (b *block) end(i int) int {
	if i == 0 {
		return blockSize
	}
	return b.start(i - 1)
}

func (b *block) key(i int) []byte {
	at := b.start(i)
	return b[at+1 : at+1+int(b[at])]
}

func (b *block) value(i int) []byte {
	at := b.start(i)
	return b[at+1+int(b[at]) : b.end(i)]
}

// probe is a key that is searched for, with its first eight bytes as a number.
// Those settle most comparisons.
type probe struct {
	key    []byte
	prefix uint64
}

func probeFor(key []byte) probe { return probe{key, codec.Prefix(key)} }

// above returns the first index in [low, high) whose key is above p, or high.
func (b *block) above(low, high int, p probe) int {
	for low < high {
		mid := (low + high) >> 1
		at := b.start(mid)
		prefix := p.prefix
		if at+9 <= blockSize {
			padding := ^uint64(0) >> (8 * uint(b[at]))
			prefix = binary.BigEndian.Uint64(b[at+1:]) &^ padding
		}
		if prefix < p.prefix || prefix == p.prefix && bytes.Compare(b.key(mid), p.key) <= 0 {
			low = mid + 1
		} else {
			high = mid
		}
	}
	return low
}

// search returns the index that p has, or would have.
func (b *block) search(p probe) (at int, found bool) {
	at = b.above(0, b.count(), p)
	if at > 0 && bytes.Equal(b.key(at-1), p.key) {
		return at - 1, true
	}
	return at, false
}

func (b *block) room() int { return b.end(b.count()) - blockHeader - 2*b.count() }

func (b *block) fits(key, value []byte) bool {
	return EntryOverhead+len(key)+len(value) <= b.room()
}

// set stores an entry at the index that search gave, and reports whether there
// was room. If not, the entry that was found is gone.
func (b *block) set(at int, found bool, key, value []byte) bool {
	switch {
	case found && b.splice(at, 0, len(b.value(at)), value):
		return true
	case found:
		b.remove(at)
	case b.fits(key, value):
		b.insert(at, key, value)
		return true
	}
	return false
}

// insert adds an entry that fits.
func (b *block) insert(i int, key, value []byte) {
	size := 1 + len(key) + len(value)
	low := b.end(b.count())
	end := b.end(i)
	copy(b[low-size:], b[low:end])
	for j := b.count(); j > i; j-- {
		b.setStart(j, b.start(j-1)-size)
	}
	at := end - size
	b.setStart(i, at)
	b[at] = byte(len(key))
	copy(b[at+1:], key)
	copy(b[at+1+len(key):], value)
	b[1]++
}

// splice replaces bytes [from, to) of entry i's value, if there is room.
func (b *block) splice(i, from, to int, with []byte) bool {
	growth := len(with) - (to - from)
	if growth > b.room() {
		return false
	}
	low := b.end(b.count())
	at := b.end(i) - len(b.value(i)) + from
	copy(b[low-growth:], b[low:at])
	copy(b[at-growth:], with)
	clear(b[low : low+max(0, -growth)])
	for j := i; j < b.count(); j++ {
		b.setStart(j, b.start(j)-growth)
	}
	return true
}

func (b *block) remove(i int) {
	last := b.count() - 1
	low := b.end(b.count())
	start := b.start(i)
	size := b.end(i) - start
	copy(b[low+size:], b[low:start])
	clear(b[low : low+size])
	for j := i; j < last; j++ {
		b.setStart(j, b.start(j+1)+size)
	}
	b.setStart(last, 0)
	b[1]--
}

// middle returns the index that halves the bytes of two or more entries.
func (b *block) middle() int {
	half := (blockSize + b.end(b.count())) / 2
	i := 1
	for i < b.count()-1 && b.end(i) > half {
		i++
	}
	return i
}

// moveTail moves the entries from index i on to the end of another block, which has room.
func (b *block) moveTail(i int, to *block) {
	for j := i; j < b.count(); j++ {
		to.insert(to.count(), b.key(j), b.value(j))
	}
	clear(b[blockHeader+2*i : b.end(i)])
	b[1] = byte(i)
}

// ref returns the reference to a branch's child.
func (b *block) ref(i int) pager.Ref { return pager.DecodeRef(b.value(i)) }

func (b *block) setRef(i int, ref pager.Ref) { ref.Append(b.value(i)[:0]) }

// wellFormed reports whether b can be read without leaving its bounds.
func (b *block) wellFormed() bool {
	low := blockHeader + 2*b.count()
	for i := range b.count() {
		start, end := b.start(i), b.end(i)
		if start < low || start >= end || start+1+int(b[start]) > end {
			return false
		}
		if b.height() > 0 && len(b.value(i)) != pager.RefSize {
			return false
		}
	}
	return b.height() == 0 || b.count() > 0
}
