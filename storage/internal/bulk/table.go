package bulk

import (
	"bytes"
	"encoding/binary"
	"slices"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/hashtable"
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
	sink   byte // keeps the compiler from dropping a prefetch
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
	t.prefetch(texts)
	for _, hashed := range texts {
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
	t.prefetch(texts)
	missing = texts[:0]
	for _, hashed := range texts {
		p := t.places.Probe(hashed.hash)
		if number, found := t.search(&p, buffer[hashed.start:hashed.end]); found {
			numbers[hashed.index] = number
		} else {
			missing = append(missing, hashed)
		}
	}
	return missing
}

// prefetch reads the slots and then the entries that texts will need. No load
// waits for another, so the processor overlaps them.
func (t *textTable) prefetch(texts []hashedText) {
	if len(t.arena) == 0 {
		return
	}
	var sink byte
	for _, text := range texts {
		sink += byte(t.places.Peek(text.hash))
	}
	for _, text := range texts {
		start := int(t.places.Peek(text.hash)) * entryAlignment
		end := min(start+entryHeader+int(text.end-text.start), len(t.arena))
		sink += t.arena[start] + t.arena[end-1]
	}
	t.sink = sink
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
