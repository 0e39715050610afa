package triples

import (
	"encoding/binary"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
)

const (
	// chunkSize is where a chunk is cut, so that eight fill a block but for some
	// slack: without it, the first few inserts after a load would split every block.
	chunkSize = (kv.BlockRoom-24)/8 - kv.EntryOverhead - len(Key{})
	// minChunk triples or fewer stay with the chunk before them, so that single
	// inserts do not shed a tiny chunk each.
	minChunk = 10
	// maxChunkSize is how far single inserts grow a chunk before it is cut again.
	maxChunkSize = chunkSize * 3 / 2
	// MostInChunk bounds the triples of a chunk. Each takes a byte or more, and one insert may pass maxChunkSize.
	MostInChunk = maxChunkSize + 1
)

// packer cuts a stream of triples into chunks.
type packer struct {
	out    []Triple // yet to be encoded
	buffer []byte
}

// maxPending bounds the triples that wait to be encoded, and keptPending is how many stay.
const (
	maxPending  = 2048
	keptPending = 256
)

// pack puts chunks from the front of out until no more than keep triples are left.
func (c *packer) pack(keep int, put func(key Key, value []byte)) {
	rest := c.out
	for len(rest) > keep {
		var taken int
		c.buffer, taken = appendChunk(c.buffer[:0], rest)
		put(rest[0].Key(), c.buffer)
		rest = rest[taken:]
	}
	c.out = append(c.out[:0], rest...)
}

// appendChunk encodes a chunk from the front of triples and returns how many it took.
func appendChunk(dst []byte, triples []Triple) ([]byte, int) {
	if chunk, taken := packChunk(dst, triples, false); taken > 0 {
		return chunk, taken
	}
	return packChunk(dst, triples, true)
}

// packChunk takes nothing if it meets a weight that it may not write.
func packChunk(dst []byte, triples []Triple, weighted bool) ([]byte, int) {
	limit := len(dst) + chunkSize
	dst = append(dst, 0)
	if weighted {
		dst[len(dst)-1] = 1
	}
	for i, t := range triples {
		size := len(dst)
		if i > 0 {
			dst = appendGap(dst, triples[i-1], t)
		}
		if weighted {
			dst = codec.AppendWeight(dst, t.Weight)
		} else if t.Weight != 1 {
			return nil, 0
		}
		if len(dst) > limit && len(triples)-i > minChunk {
			return dst[:size], i
		}
	}
	return dst, len(triples)
}

func appendGap(dst []byte, from, to Triple) []byte {
	switch {
	case to.Run == from.Run:
		return binary.AppendUvarint(dst, uint64(to.Last-from.Last)<<1)
	case to.First() == from.First():
		dst = binary.AppendUvarint(dst, (to.Run-from.Run)<<2|1)
	default:
		dst = binary.AppendUvarint(dst, uint64(to.First()-from.First())<<2|3)
		dst = binary.AppendUvarint(dst, uint64(to.Second()))
	}
	return binary.AppendUvarint(dst, uint64(to.Last))
}

// appendTriples decodes a whole chunk.
func appendTriples(dst []Triple, key, value []byte) []Triple {
	var r chunkReader
	r.open(key, value)
	for more := true; more; more = r.advance() {
		dst = append(dst, r.Triple)
	}
	return dst
}

// chunkReader is a position in a chunk.
type chunkReader struct {
	Triple
	data     []byte
	at       int
	weighted bool
}

func (r *chunkReader) open(key, value []byte) {
	if len(value) == 0 {
		codec.Malformed()
	}
	r.Triple = FromKey(key)
	r.data = value
	r.at = 1
	r.weighted = value[0] != 0
	if r.weighted {
		r.readWeight()
	}
}

func (r *chunkReader) readWeight() {
	d := codec.Decoder(r.data[r.at:])
	r.Weight = d.Weight()
	r.at = len(r.data) - len(d)
}

// appendNext encodes a triple as it would follow another in r's chunk.
func (r *chunkReader) appendNext(dst []byte, from, to Triple) []byte {
	dst = appendGap(dst, from, to)
	if r.weighted {
		return codec.AppendWeight(dst, to.Weight)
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
		r.Last += uint32(gap >> 1)
	} else {
		var id uint64
		if gap&2 == 0 {
			r.Run += gap >> 2
		} else {
			id, at = varint(r.data, at)
			r.Run = runOf(r.First()+uint32(gap>>2), uint32(id))
		}
		id, at = varint(r.data, at)
		r.Last = uint32(id)
	}
	r.at = at
	if at > len(r.data) {
		codec.Malformed()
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
