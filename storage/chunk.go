package storage

import (
	"encoding/binary"
	"math"
)

// triple is an entry of the row table or the edge table. Its key is three ids,
// of which the first two name its run: (node, step) or (relation, source).
type triple struct {
	run    uint64
	last   uint32
	weight float64
}

func runOf(first, second uint32) uint64 { return uint64(first)<<32 | uint64(second) }

func (t triple) first() uint32  { return uint32(t.run >> 32) }
func (t triple) second() uint32 { return uint32(t.run) }

func (t triple) below(u triple) bool { return t.run < u.run || t.run == u.run && t.last < u.last }
func (t triple) is(u triple) bool    { return t.run == u.run && t.last == u.last }

// noRun is above the run of every stored triple.
const noRun = math.MaxUint64

type tripleKey [12]byte

func (t triple) key() (key tripleKey) {
	binary.BigEndian.PutUint64(key[:], t.run)
	binary.BigEndian.PutUint32(key[8:], t.last)
	return key
}

func tripleOf(key []byte) triple {
	if len(key) != len(tripleKey{}) {
		malformed()
	}
	return triple{binary.BigEndian.Uint64(key), binary.BigEndian.Uint32(key[8:]), 1}
}

// Triples are stored in chunks of a few dozen. A chunk's key is its first
// triple. Its value is a byte that says whether each triple is followed by its
// weight, and then each further triple as a difference from the one before.
// The low bits of the first varint say which id changes:
//
//	gap<<1                        the last
//	gap<<2 | 1, last              the second
//	gap<<2 | 3, second, last      the first
const (
	// chunkSize is where a chunk is cut, so that eight fill a block but for some
	// slack: without it, the first few inserts after a load would split every block.
	chunkSize = (blockSize-blockHeader-24)/8 - entryOverhead - len(tripleKey{})
	// minChunk triples or fewer stay with the chunk before them, so that single
	// inserts do not shed a tiny chunk each.
	minChunk = 10
	// maxChunkSize is how far single inserts grow a chunk before it is cut again.
	maxChunkSize = chunkSize * 3 / 2
)

// chunker cuts a stream of triples into chunks.
type chunker struct {
	out    []triple // yet to be encoded
	buffer []byte
}

// spillAt bounds the triples that wait to be encoded, and spillTo is how many stay.
const spillAt, spillTo = 2048, 256

// spill puts chunks from the front of out until no more than keep triples are left.
func (c *chunker) spill(keep int, put func(key tripleKey, value []byte)) {
	rest := c.out
	for len(rest) > keep {
		var taken int
		c.buffer, taken = appendChunk(c.buffer[:0], rest)
		put(rest[0].key(), c.buffer)
		rest = rest[taken:]
	}
	c.out = append(c.out[:0], rest...)
}

// appendChunk encodes a chunk from the front of triples and returns how many it took.
func appendChunk(dst []byte, triples []triple) ([]byte, int) {
	if chunk, taken := packChunk(dst, triples, false); taken > 0 {
		return chunk, taken
	}
	return packChunk(dst, triples, true)
}

// packChunk takes nothing if it meets a weight that it may not write.
func packChunk(dst []byte, triples []triple, weighted bool) ([]byte, int) {
	limit := len(dst) + chunkSize
	if dst = append(dst, 0); weighted {
		dst[len(dst)-1] = 1
	}
	for i, t := range triples {
		size := len(dst)
		if i > 0 {
			dst = appendGap(dst, triples[i-1], t)
		}
		if weighted {
			dst = appendWeight(dst, t.weight)
		} else if t.weight != 1 {
			return nil, 0
		}
		if len(dst) > limit && len(triples)-i > minChunk {
			return dst[:size], i
		}
	}
	return dst, len(triples)
}

func appendGap(dst []byte, from, to triple) []byte {
	switch {
	case to.run == from.run:
		return binary.AppendUvarint(dst, uint64(to.last-from.last)<<1)
	case to.first() == from.first():
		dst = binary.AppendUvarint(dst, (to.run-from.run)<<2|1)
	default:
		dst = binary.AppendUvarint(dst, uint64(to.first()-from.first())<<2|3)
		dst = binary.AppendUvarint(dst, uint64(to.second()))
	}
	return binary.AppendUvarint(dst, uint64(to.last))
}

// appendTriples decodes a whole chunk.
func appendTriples(dst []triple, key, value []byte) []triple {
	var r chunkReader
	r.open(key, value)
	for more := true; more; more = r.advance() {
		dst = append(dst, r.triple)
	}
	return dst
}

// chunkReader is a position in a chunk.
type chunkReader struct {
	triple
	data     []byte
	at       int
	weighted bool
}

func (r *chunkReader) open(key, value []byte) {
	if len(value) == 0 {
		malformed()
	}
	r.triple, r.data, r.at, r.weighted = tripleOf(key), value, 1, value[0] != 0
	if r.weighted {
		r.readWeight()
	}
}

func (r *chunkReader) readWeight() {
	d := decoder(r.data[r.at:])
	r.weight = d.weight()
	r.at = len(r.data) - len(d)
}

// appendNext encodes a triple as it would follow another in r's chunk.
func (r *chunkReader) appendNext(dst []byte, from, to triple) []byte {
	if dst = appendGap(dst, from, to); r.weighted {
		return appendWeight(dst, to.weight)
	}
	return dst
}

// advance moves to the next triple, if the chunk has one.
func (r *chunkReader) advance() bool {
	if r.at >= len(r.data) {
		return false
	}
	gap, at := varint(r.data, r.at)
	if gap&1 == 0 {
		r.last += uint32(gap >> 1)
	} else {
		var id uint64
		if gap&2 == 0 {
			r.run += gap >> 2
		} else {
			id, at = varint(r.data, at)
			r.run = runOf(r.first()+uint32(gap>>2), uint32(id))
		}
		id, at = varint(r.data, at)
		r.last = uint32(id)
	}
	if r.at = at; at > len(r.data) {
		malformed()
	}
	if r.weighted {
		r.readWeight()
	}
	return true
}

// varint is binary.Uvarint made small enough to inline. A number that is cut
// short ends beyond data.
func varint(data []byte, at int) (n uint64, end int) {
	for shift := uint(0); at < len(data); shift += 7 {
		b := data[at]
		at++
		n |= uint64(b&0x7F) << (shift & 63)
		if b < 0x80 {
			return n, at
		}
	}
	return 0, len(data) + 1
}

// scanner is a position among the triples of a table. Its run is noRun at the end.
type scanner struct {
	chunkReader
	chunks cursor
}

// start moves to the first triple that is not below from.
func (s *scanner) start(tx *Tx, t table, from triple) {
	key := from.key()
	s.chunks = tx.floor(t, key[:])
	s.openChunk()
	for s.below(from) {
		s.next()
	}
}

// skipTo is start for a triple that is likely to be a little way ahead.
func (s *scanner) skipTo(to triple) {
	for s.below(to) {
		if !s.advance() {
			s.start(s.chunks.tx, s.chunks.table, to)
		}
	}
}

func (s *scanner) next() {
	if !s.advance() {
		s.chunks.next()
		s.openChunk()
	}
}

func (s *scanner) openChunk() {
	if s.chunks.valid() {
		s.open(s.chunks.key(), s.chunks.value())
	} else {
		s.chunkReader = chunkReader{triple: triple{run: noRun}}
	}
}
