package bulk

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/hashtable"
	"github.com/kgdb/kgdb/internal/prefetch"
)

const (
	// entryHeader is the number and length before each text in a table's arena.
	entryHeader = 8
	// Entries start at multiples of entryAlignment, so that 32 bits can address 32 GiB.
	entryAlignment = 8
)

// textTable maps texts to numbers. It holds no pointer for each text, and looks
// many up at a time, because a table of millions of names is bound by the garbage
// collector and by cache misses.
type textTable struct {
	places hashtable.Table // of entries in the arena
	arena  []byte
}

// hashedText is a text in a buffer, and the index under which its number is wanted.
type hashedText struct {
	hash              uint64
	start, end, index uint32
}

func (t *textTable) bytes() int { return t.places.Bytes() + cap(t.arena) }

// bytesWith bounds what the table's contents take once it has some more texts.
func (t *textTable) bytesWith(texts []hashedText) int {
	size := t.places.BytesAfterGrow(len(texts)) + len(t.arena)
	for _, text := range texts {
		size += entrySize(int(text.end - text.start))
	}
	return size
}

// intern sets the numbers of some texts. A new one gets the next from count.
func (t *textTable) intern(buffer []byte, texts []hashedText, numbers []uint32, count *atomic.Uint32) {
	t.places.Grow(len(texts))
	for hashed := range t.prefetched(texts) {
		text := buffer[hashed.start:hashed.end]
		p := t.places.Probe(hashed.hash)
		number, found := t.search(&p, text)
		if !found {
			number = count.Add(1) - 1
			p.Insert(t.appendEntry(number, text))
		}
		numbers[hashed.index] = number
	}
}

// lookUp sets the numbers of the texts that the table has. It returns the others, in place of texts.
func (t *textTable) lookUp(buffer []byte, texts []hashedText, numbers []uint32) (missing []hashedText) {
	t.places.Grow(0)
	missing = texts[:0]
	for hashed := range t.prefetched(texts) {
		p := t.places.Probe(hashed.hash)
		if number, found := t.search(&p, buffer[hashed.start:hashed.end]); found {
			numbers[hashed.index] = number
		} else {
			missing = append(missing, hashed)
		}
	}
	return missing
}

// prefetched yields some texts in order. It keeps ahead of them in two stages, asking
// first for the slot and then for the entry that a text will need.
func (t *textTable) prefetched(texts []hashedText) iter.Seq[hashedText] {
	const distance = 12
	return func(yield func(hashedText) bool) {
		for i := -2 * distance; i < len(texts); i++ {
			if next := i + 2*distance; next < len(texts) {
				t.places.Prefetch(texts[next].hash)
			}
			if next := i + distance; next >= 0 && next < len(texts) {
				t.prefetchEntry(texts[next])
			}
			if i >= 0 && !yield(texts[i]) {
				return
			}
		}
	}
}

func (t *textTable) prefetchEntry(text hashedText) {
	const mostBytes = 256 // The processor follows a longer text by itself.
	if p := t.places.Probe(text.hash); p.Next() {
		prefetch.From(&t.arena[int(p.Value())*entryAlignment], uintptr(min(entryHeader+text.end-text.start, mostBytes)))
	}
}

func (t *textTable) search(p *hashtable.Probe, text []byte) (number uint32, found bool) {
	for p.Next() {
		if number, stored := t.entry(p.Value()); bytes.Equal(stored, text) {
			return number, true
		}
	}
	return 0, false
}

func (t *textTable) appendEntry(number uint32, text []byte) (place uint32) {
	start := len(t.arena)
	size := entrySize(len(text))
	if size > cap(t.arena)-start {
		t.arena = slices.Grow(t.arena, size+start/2)
	}
	t.arena = t.arena[:start+size]
	binary.LittleEndian.PutUint32(t.arena[start:], number)
	binary.LittleEndian.PutUint32(t.arena[start+4:], uint32(len(text)))
	copy(t.arena[start+entryHeader:], text)
	return uint32(start / entryAlignment)
}

func entrySize(textBytes int) int {
	return (entryHeader + textBytes + entryAlignment - 1) &^ (entryAlignment - 1)
}

func (t *textTable) entry(place uint32) (number uint32, text []byte) {
	entry := t.arena[int(place)*entryAlignment:]
	return binary.LittleEndian.Uint32(entry), entry[entryHeader:][:binary.LittleEndian.Uint32(entry[4:])]
}

// all yields every text with its place.
func (t *textTable) all(yield func(uint32, []byte) bool) {
	for start := 0; start < len(t.arena); {
		place := uint32(start / entryAlignment)
		_, text := t.entry(place)
		if !yield(place, text) {
			return
		}
		start += entrySize(len(text))
	}
}

// reset empties the table and keeps its memory.
func (t *textTable) reset() {
	t.places.Reset()
	t.arena = t.arena[:0]
}
