package bulk

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/hashtable"
)

const (
	shards = 16
	// entryHeader is the id and length before each text in a shard's arena.
	entryHeader = 8
	// Entries start at multiples of entryAlignment, so that 32 bits can address 32 GiB.
	entryAlignment = 8
)

// interner numbers the distinct texts of a batch. It holds no pointer for each
// text, and looks many up at a time, because a table of millions of names is
// bound by the garbage collector and by cache misses.
type interner struct {
	seed   maphash.Seed
	count  atomic.Uint32
	shards [shards]shard
}

// shard holds the texts whose hashes end in its number.
type shard struct {
	sync.Mutex
	places hashtable.Table // of entries in the arena
	arena  []byte
	sink   byte // keeps the compiler from dropping a prefetch
}

// pendingTexts wait for their ids.
type pendingTexts struct {
	bytes   []byte
	byShard [shards][]pendingText
	ids     []uint32
	count   uint32
}

type pendingText struct {
	hash              uint64
	start, end, index uint32
}

// add returns the index that text will have in the result of resolve, and its copy.
func (in *interner) add(p *pendingTexts, text []byte) (index uint32, copied []byte) {
	hash := maphash.Bytes(in.seed, text)
	start := len(p.bytes)
	p.bytes = append(p.bytes, text...)
	list := &p.byShard[hash%shards]
	*list = append(*list, pendingText{hash, uint32(start), uint32(len(p.bytes)), p.count})
	p.count++
	return p.count - 1, p.bytes[start:]
}

// resolve empties p. It returns the ids of its texts in the order of add, valid
// until the next call, and the bytes by which the table grew.
func (in *interner) resolve(p *pendingTexts) (ids []uint32, grown int) {
	p.ids = append(p.ids[:0], make([]uint32, p.count)...)
	for i, texts := range p.byShard {
		if len(texts) > 0 {
			grown += in.resolveShard(&in.shards[i], p, texts)
		}
		p.byShard[i] = texts[:0]
	}
	p.bytes = p.bytes[:0]
	p.count = 0
	return p.ids, grown
}

func (in *interner) resolveShard(s *shard, p *pendingTexts, texts []pendingText) (grown int) {
	s.Lock()
	defer s.Unlock()
	before := s.bytes()
	s.places.Grow(len(texts))
	s.prefetch(texts)
	for _, t := range texts {
		p.ids[t.index] = s.intern(t.hash, p.bytes[t.start:t.end], &in.count)
	}
	return s.bytes() - before
}

func (s *shard) bytes() int { return s.places.Bytes() + cap(s.arena) }

// prefetch reads the slots and then the entries that texts will need. No load
// waits for another, so the processor overlaps them.
func (s *shard) prefetch(texts []pendingText) {
	if len(s.arena) == 0 {
		return
	}
	var sink byte
	for _, t := range texts {
		sink += byte(s.places.Peek(t.hash))
	}
	for _, t := range texts {
		start := int(s.places.Peek(t.hash)) * entryAlignment
		end := min(start+entryHeader+int(t.end-t.start), len(s.arena))
		sink += s.arena[start] + s.arena[end-1]
	}
	s.sink = sink
}

func (s *shard) intern(hash uint64, text []byte, count *atomic.Uint32) uint32 {
	p := s.places.Probe(hash)
	for p.Next() {
		if id, stored := s.entry(int(p.Value()) * entryAlignment); bytes.Equal(stored, text) {
			return id
		}
	}
	start := len(s.arena)
	p.Insert(uint32(start / entryAlignment))
	size := entrySize(text)
	if size > cap(s.arena)-start {
		s.arena = slices.Grow(s.arena, size+start/2)
	}
	s.arena = s.arena[:start+size]
	id := count.Add(1) - 1
	binary.LittleEndian.PutUint32(s.arena[start:], id)
	binary.LittleEndian.PutUint32(s.arena[start+4:], uint32(len(text)))
	copy(s.arena[start+entryHeader:], text)
	return id
}

func entrySize(text []byte) int {
	return (entryHeader + len(text) + entryAlignment - 1) &^ (entryAlignment - 1)
}

func (s *shard) entry(start int) (id uint32, text []byte) {
	entry := s.arena[start:]
	return binary.LittleEndian.Uint32(entry), entry[entryHeader:][:binary.LittleEndian.Uint32(entry[4:])]
}

// all yields every text with its id.
func (in *interner) all(yield func(uint32, []byte) bool) {
	for i := range in.shards {
		for start := 0; start < len(in.shards[i].arena); {
			id, text := in.shards[i].entry(start)
			if !yield(id, text) {
				return
			}
			start += entrySize(text)
		}
	}
}
