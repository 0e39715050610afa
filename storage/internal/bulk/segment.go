package bulk

import (
	"encoding/binary"
	"math"

	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/spill"
)

// segment is some consecutive edges of a part, in the batch's own numbers.
type segment struct {
	order                             int
	edgeCount, weightCount, noteCount int
	// edges has the records, the weights, and the ranges of the deferred texts.
	edges spill.Block
	notes spill.Block
}

const (
	// segmentEdges are interned together, which lets their cache misses overlap.
	segmentEdges = 4096
	// A segment of long texts ends sooner: at segmentBytes, or at one of segmentParts of the space.
	segmentBytes = 16 << 20
	segmentParts = 64
	// segmentOverhead is what a segment keeps in memory, with room for the list to grow.
	segmentOverhead = 256
)

// draft is a segment that is being filled. Its records have indexes of texts.
type draft struct {
	texts   pendingTexts
	edges   EdgeList
	notes   noteList
	encoded []byte
}

func (d *draft) isFull(space *spill.Space) bool {
	return d.edges.Len() == segmentEdges || len(d.texts.bytes)+len(d.notes.bytes) > min(segmentBytes, space.Share(segmentParts))
}

// finish interns the texts, stores the segment, and empties the draft.
func (d *draft) finish(texts *interner, store *spill.Store) segment {
	numbers, deferred := texts.resolve(&d.texts)
	data := d.encoded[:0]
	for _, r := range d.edges.records {
		data = binary.LittleEndian.AppendUint64(data, uint64(r[relationField])|uint64(r[payloadField])<<32)
		data = binary.LittleEndian.AppendUint64(data, uint64(numbers[r[sourceField]])|uint64(numbers[r[targetField]])<<32)
	}
	weights := d.edges.weights[1:] // the first is that of every list
	for _, weight := range weights {
		data = binary.BigEndian.AppendUint64(data, math.Float64bits(weight))
	}
	for _, texts := range deferred {
		data = codec.AppendNumbers(data, uint64(texts.partition), uint64(texts.first), uint64(texts.count))
	}
	done := segment{
		edgeCount: d.edges.Len(), weightCount: len(weights), noteCount: d.notes.count,
		edges: store.Put(data), notes: store.Put(d.notes.bytes),
	}
	d.encoded = data
	d.edges = EdgeList{records: d.edges.records[:0], weights: d.edges.weights[:1]}
	d.notes = noteList{bytes: d.notes.bytes[:0]}
	return done
}

// segmentReader reads one segment after another, in the same memory.
type segmentReader struct {
	buffer   []byte
	numbers  numberReader
	deferred []uint32
}

// read puts the edges of s at the start of records, in the graph's ids, and their
// weights at the end of weights.
func (r *segmentReader) read(b *Batch, s *segment, to IDs, records []radix.Record, weights []float64) {
	rest := b.store.Get(s.edges, &r.buffer)
	encoded := rest.Bytes(uint64(RecordBytes * s.edgeCount))
	firstWeight := len(weights) - s.weightCount
	for i := range s.weightCount {
		weights[firstWeight+i] = math.Float64frombits(rest.Uint64())
	}
	r.deferred = r.deferred[:0]
	for len(rest) > 0 {
		r.deferred = r.numbers.appendRange(r.deferred, b.texts, logRange{int(rest.Number()), int(rest.Number()), int(rest.Number())})
	}
	records = records[:s.edgeCount]
	for i := range records {
		fields := encoded[RecordBytes*i:][:RecordBytes]
		weight := binary.LittleEndian.Uint32(fields[4:])
		if weight != 0 {
			weight += uint32(firstWeight) - 1
		}
		records[i] = radix.Record{
			relationField: uint32(to.Relations[binary.LittleEndian.Uint32(fields)]),
			sourceField:   r.number(binary.LittleEndian.Uint32(fields[8:])),
			targetField:   r.number(binary.LittleEndian.Uint32(fields[12:])),
			payloadField:  weight,
		}
	}
	// These loads miss the cache. In a loop without branches they overlap.
	for i := range records {
		records[i][sourceField] = uint32(to.Nodes[records[i][sourceField]])
		records[i][targetField] = uint32(to.Nodes[records[i][targetField]])
	}
}

// number replaces a placeholder, and leaves any other number as it is.
func (r *segmentReader) number(stored uint32) uint32 {
	if index := placeholder(stored); index < uint32(len(r.deferred)) {
		return r.deferred[index]
	}
	return stored
}
