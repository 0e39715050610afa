package blocklda

import (
	"encoding/binary"
	"iter"
	"math"

	"github.com/kgdb/kgdb/models"
)

// packed is topic counts as varint pairs: a topic, and its count summed over the samples.
type packed []byte

// pack appends the counts in the given order.
func (p packed) pack(counts []int32, order []int) packed {
	for z, old := range order {
		if count := counts[old]; count != 0 {
			p = binary.AppendUvarint(binary.AppendUvarint(p, uint64(z)), uint64(count))
		}
	}
	return p
}

// packing is what it takes to read packed counts.
type packing struct{ topics, samples int }

// entries yields the topics in p with their mean counts. It ends at a malformed one.
func (k packing) entries(p packed) iter.Seq2[int, float64] {
	return func(yield func(int, float64) bool) {
		for perSample := 1 / float64(k.samples); len(p) >= 2; {
			z, count := int(p[0]), int(p[1])
			if z|count < 0x80 {
				p = p[2:]
			} else {
				z, p = number(p)
				count, p = number(p)
			}
			if z >= k.topics || p == nil || !yield(z, float64(count)*perSample) {
				return
			}
		}
	}
}

// number reads a varint. What is left is nil if there was none that fits an int32.
func number(data []byte) (n int, left []byte) {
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
	// degrees holds its links by side, in halves: a symmetric link is half on each side.
	degrees [2]int
	counts  packed
}

// rows is a table's rows as they are stored, so that reading one of a million
// takes no decoding of the others. Ids and offsets are four bytes, little-endian.
type rows struct {
	packing
	linked bool
	// records holds each row in order of name: its node, then as varints its
	// degrees if the table is linked and the size of its counts, then those.
	records models.Bulk
	// index is a hash table with linear probing. A slot holds a record's offset plus one, or 0.
	index models.Bulk
}

const idBytes = 4

func (rs *rows) appendRecord(records []byte, r row) []byte {
	records = binary.LittleEndian.AppendUint32(records, uint32(r.node))
	for side := 0; side < len(r.degrees) && rs.linked; side++ {
		records = binary.AppendUvarint(records, uint64(r.degrees[side]))
	}
	return append(binary.AppendUvarint(records, uint64(len(r.counts))), r.counts...)
}

// readRecord returns what is left after the first record, or nil if that is malformed.
func (rs *rows) readRecord(r *row, records []byte) []byte {
	if len(records) < idBytes {
		return nil
	}
	r.node, records = models.Node(binary.LittleEndian.Uint32(records)), records[idBytes:]
	if rs.linked {
		r.degrees[sourceSide], records = number(records)
		r.degrees[targetSide], records = number(records)
	}
	size, records := number(records)
	if records == nil || size > len(records) {
		return nil
	}
	r.counts = records[:size]
	return records[size:]
}

// each yields the rows in records with their offsets. A row lasts until the next.
func (rs *rows) each(records []byte) iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		var r row
		for left := records; ; {
			offset := len(records) - len(left)
			if left = rs.readRecord(&r, left); left == nil || !yield(offset, &r) {
				return
			}
		}
	}
}

// all yields the rows, counting from 0. A row lasts until the next.
func (rs *rows) all() iter.Seq2[int, *row] {
	return func(yield func(int, *row) bool) {
		var r row
		left := rs.readRecord(&r, rs.records.All())
		for i := 0; left != nil && yield(i, &r); i++ {
			left = rs.readRecord(&r, left)
		}
	}
}

func firstSlot(n models.Node, slots int) int {
	return int(models.Mix(uint64(n)) >> 32 * uint64(slots) >> 32)
}

// setRecords indexes the records of so many rows, and keeps them.
func (rs *rows) setRecords(records []byte, size int) {
	slots := size*3/2 + 1
	index := make([]byte, slots*idBytes)
	for offset, r := range rs.each(records) {
		if r.node == models.NoNode {
			continue
		}
		slot := firstSlot(r.node, slots)
		for binary.LittleEndian.Uint32(index[slot*idBytes:]) != 0 {
			slot = (slot + 1) % slots
		}
		binary.LittleEndian.PutUint32(index[slot*idBytes:], uint32(offset+1))
	}
	rs.records, rs.index = models.BulkOf(records), models.BulkOf(index)
}

// find returns n's row, if it has one. Its counts are empty if none of its edges was trained on.
func (rs *rows) find(n models.Node) (r row, found bool) {
	const longestHead, longestEntry = idBytes + 3*binary.MaxVarintLen32, binary.MaxVarintLen16 + binary.MaxVarintLen32
	slots := rs.index.Len() / idBytes
	for probe, first := 0, firstSlot(n, slots); probe < slots; probe++ {
		slot := rs.index.Read((first+probe)%slots*idBytes, idBytes)
		if len(slot) < idBytes {
			break
		}
		offset := int(binary.LittleEndian.Uint32(slot)) - 1
		if rs.readRecord(&r, rs.records.Read(offset, longestHead+rs.topics*longestEntry)) == nil {
			break
		}
		if r.node == n {
			return r, true
		}
	}
	return row{}, false
}
