package blocklda

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/kgdb/kgdb/models"
)

// packed is a sparse row of counts, as pairs of varints: a topic, and its count summed over the samples.
type packed []byte

// pack appends the counts of the topics in order, which it numbers from 0.
func (p packed) pack(counts []int32, order []int) packed {
	for z, old := range order {
		if count := counts[old]; count != 0 {
			p = binary.AppendUvarint(p, uint64(z))
			p = binary.AppendUvarint(p, uint64(count))
		}
	}
	return p
}

// packing is what it takes to read packed counts.
type packing struct{ topics, samples int }

// entries yields the topics in p with their mean counts. It ends at a malformed one.
func (k packing) entries(p packed) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		perSample := 1 / float64(k.samples)
		for len(p) >= 2 {
			z := int(p[0])
			count := int(p[1])
			if z|count < 0x80 {
				p = p[2:]
			} else {
				z, p = readVarint(p)
				count, p = readVarint(p)
			}
			if z >= k.topics || p == nil || !yield(z, float64(count)*perSample) {
				return
			}
		}
	}
}

// isMalformed reports whether pack could not have written p.
func (k packing) isMalformed(p packed) bool {
	for last := -1; len(p) > 0; {
		z, rest := readVarint(p)
		count, rest := readVarint(rest)
		if rest == nil || z <= last || z >= k.topics || count == 0 {
			return true
		}
		last = z
		p = rest
	}
	return false
}

// readVarint returns a nil rest if there is no varint that fits an int32.
func readVarint(data []byte) (n int, rest []byte) {
	if len(data) > 0 && data[0] < 0x80 {
		return int(data[0]), data[1:]
	}
	long, size := binary.Uvarint(data)
	if size <= 0 || long > math.MaxInt32 {
		return 0, nil
	}
	return int(long), data[size:]
}

// row is a node with its counts.
type row struct {
	node models.Node
	// halfLinks is twice its degree on each side: a symmetric link is half on each.
	halfLinks [2]int32
	counts    packed
}

// records is a table's rows as they are stored, so that reading one of a million
// takes no decoding of the others. Ids and offsets are four bytes, little-endian.
type records struct {
	packing
	linked bool
	size   int
	// data holds each row in order of name: its node, then as varints its
	// halfLinks if the table is linked and the size of its counts, then those.
	data models.Bulk
	// index is a hash table with linear probing. A slot holds a row's offset plus one, or 0.
	index models.Bulk
}

const idBytes = 4

func (rs *records) appendRow(data []byte, r row) []byte {
	data = binary.LittleEndian.AppendUint32(data, uint32(r.node))
	if rs.linked {
		for _, halves := range r.halfLinks {
			data = binary.AppendUvarint(data, uint64(halves))
		}
	}
	data = binary.AppendUvarint(data, uint64(len(r.counts)))
	return append(data, r.counts...)
}

// readRow reads the first row of data. It returns the rest, or nil if the row is malformed.
func (rs *records) readRow(r *row, data []byte) []byte {
	if len(data) < idBytes {
		return nil
	}
	r.node = models.Node(binary.LittleEndian.Uint32(data))
	data = data[idBytes:]
	if rs.linked {
		var out, in int
		out, data = readVarint(data)
		in, data = readVarint(data)
		r.halfLinks = [2]int32{int32(out), int32(in)}
	}
	size, data := readVarint(data)
	if data == nil || size > len(data) {
		return nil
	}
	r.counts = data[:size]
	return data[size:]
}

// each yields the rows in data with their offsets. A row lasts until the next.
func (rs *records) each(data []byte) iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		var r row
		for rest := data; ; {
			offset := len(data) - len(rest)
			rest = rs.readRow(&r, rest)
			if rest == nil || !yield(offset, &r) {
				return
			}
		}
	}
}

// all yields the rows, counting from 0. A row lasts until the next.
func (rs *records) all() iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		var r row
		rest := rs.readRow(&r, rs.data.All())
		for i := 0; rest != nil && yield(i, &r); i++ {
			rest = rs.readRow(&r, rest)
		}
	}
}

func firstSlot(n models.Node, slots int) int {
	return int(models.Mix(uint64(n)) >> 32 * uint64(slots) >> 32)
}

// setData keeps so many rows, and indexes them.
func (rs *records) setData(data []byte, size int) {
	slots := size*3/2 + 1
	index := make([]byte, slots*idBytes)
	for offset, r := range rs.each(data) {
		if r.node == models.NoNode {
			continue
		}
		slot := firstSlot(r.node, slots)
		for binary.LittleEndian.Uint32(index[slot*idBytes:]) != 0 {
			slot = (slot + 1) % slots
		}
		binary.LittleEndian.PutUint32(index[slot*idBytes:], uint32(offset+1))
	}
	rs.size = size
	rs.data = models.BulkOf(data)
	rs.index = models.BulkOf(index)
}

// find returns n's row, if it has one. Its counts are empty if none of its edges was trained on.
func (rs *records) find(n models.Node) (r row, found bool) {
	const longestHead = idBytes + 3*binary.MaxVarintLen32
	const longestEntry = binary.MaxVarintLen16 + binary.MaxVarintLen32
	slots := rs.index.Len() / idBytes
	first := firstSlot(n, slots)
	for probe := range slots {
		slot := rs.index.Read((first+probe)%slots*idBytes, idBytes)
		if len(slot) < idBytes {
			break
		}
		offset := int(binary.LittleEndian.Uint32(slot)) - 1
		if rs.readRow(&r, rs.data.Read(offset, longestHead+rs.topics*longestEntry)) == nil {
			break
		}
		if r.node == n {
			return r, true
		}
	}
	return row{}, false
}
