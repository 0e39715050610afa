package storage

import (
	"bytes"
	"encoding/binary"
	"hash/maphash"
	"iter"
	"math/bits"
	"slices"
	"sync"
	"sync/atomic"
)

const (
	shardBits = 4
	// A slot holds some bits of a text's hash above the place of its entry.
	placeBits = 40
	placeMask = 1<<placeBits - 1
	// internHeader is the id and length before each text in a shard's arena.
	internHeader = 8
)

// interner numbers the distinct texts of a batch. It holds no pointer for each
// text, and looks many up at a time, because a table of millions of names is
// bound by the garbage collector and by cache misses.
type interner struct {
	seed   maphash.Seed
	count  atomic.Uint32
	shards [1 << shardBits]shard
}

// shard is a hash table with open addressing.
type shard struct {
	sync.Mutex
	slots []uint64
	arena []byte // entries; the first is a dummy, so that a slot in use is never 0
	used  int
	// fetched keeps the compiler from dropping loads that only warm the cache.
	fetched byte
}

// pendingTexts wait for their ids.
type pendingTexts struct {
	bytes   []byte
	byShard [1 << shardBits][]pendingText
	ids     []uint32
	count   uint32
}

type pendingText struct {
	hash              uint64
	start, end, index uint32
}

func newInterner() *interner {
	in := &interner{seed: maphash.MakeSeed()}
	for i := range in.shards {
		in.shards[i].arena = make([]byte, internHeader)
	}
	return in
}

// add returns the index that text will have in the result of resolve, and its copy.
func (in *interner) add(p *pendingTexts, text []byte) (index uint32, copied []byte) {
	hash, start := maphash.Bytes(in.seed, text), len(p.bytes)
	p.bytes = append(p.bytes, text...)
	list := &p.byShard[hash>>(64-shardBits)]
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
	p.bytes, p.count = p.bytes[:0], 0
	return p.ids, grown
}

func (in *interner) resolveShard(s *shard, p *pendingTexts, texts []pendingText) (grown int) {
	s.Lock()
	defer s.Unlock()
	before := s.bytes()
	if need := 2 * (s.used + len(texts)); need > len(s.slots) {
		s.rehash(in.seed, 1<<bits.Len(uint(need)))
	}
	s.prefetch(texts)
	for _, t := range texts {
		p.ids[t.index] = s.intern(t.hash, p.bytes[t.start:t.end], &in.count)
	}
	return s.bytes() - before
}

func (s *shard) bytes() int { return 8*len(s.slots) + cap(s.arena) }

// prefetch reads the slots and then the entries that texts will need. No load
// waits for another, so the processor overlaps them.
func (s *shard) prefetch(texts []pendingText) {
	mask, fetched := uint64(len(s.slots)-1), byte(0)
	for _, t := range texts {
		fetched += byte(s.slots[t.hash&mask])
	}
	for _, t := range texts {
		place := s.slots[t.hash&mask] & placeMask
		fetched += s.arena[place] + s.arena[min(place+uint64(internHeader+t.end-t.start), uint64(len(s.arena)))-1]
	}
	s.fetched = fetched
}

func (s *shard) intern(hash uint64, text []byte, count *atomic.Uint32) uint32 {
	mask := uint64(len(s.slots) - 1)
	at := hash & mask
	for ; s.slots[at] != 0; at = (at + 1) & mask {
		if (s.slots[at]^hash)>>placeBits == 0 {
			if id, stored := s.entry(s.slots[at] & placeMask); bytes.Equal(stored, text) {
				return id
			}
		}
	}
	id := count.Add(1) - 1
	s.slots[at] = hash&^placeMask | uint64(len(s.arena))
	s.used++
	if need := internHeader + len(text); need > cap(s.arena)-len(s.arena) {
		s.arena = slices.Grow(s.arena, need+len(s.arena)/2)
	}
	s.arena = binary.LittleEndian.AppendUint32(s.arena, id)
	s.arena = append(binary.LittleEndian.AppendUint32(s.arena, uint32(len(text))), text...)
	return id
}

func (s *shard) entry(place uint64) (id uint32, text []byte) {
	entry := s.arena[place:]
	return binary.LittleEndian.Uint32(entry), entry[internHeader:][:binary.LittleEndian.Uint32(entry[4:])]
}

func (s *shard) places() iter.Seq[uint64] {
	return func(yield func(uint64) bool) {
		for place := uint64(internHeader); place < uint64(len(s.arena)) && yield(place); {
			_, text := s.entry(place)
			place += uint64(internHeader + len(text))
		}
	}
}

func (s *shard) rehash(seed maphash.Seed, size int) {
	s.slots = make([]uint64, size)
	mask := uint64(size - 1)
	for place := range s.places() {
		_, text := s.entry(place)
		hash := maphash.Bytes(seed, text)
		at := hash & mask
		for s.slots[at] != 0 {
			at = (at + 1) & mask
		}
		s.slots[at] = hash&^placeMask | place
	}
}

// all yields every text with its id.
func (in *interner) all() iter.Seq2[uint32, []byte] {
	return func(yield func(uint32, []byte) bool) {
		for i := range in.shards {
			for place := range in.shards[i].places() {
				if !yield(in.shards[i].entry(place)) {
					return
				}
			}
		}
	}
}
