package bulk

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"iter"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Batch collects edges between texts. It is safe for concurrent use.
type Batch struct {
	reserve task.Reserve
	texts   *interner
	pending sync.Pool // of *pendingTexts

	mu       sync.Mutex
	segments []segment
}

// segment is some consecutive edges of a part, in the batch's own ids.
type segment struct {
	order int
	edges EdgeList
	notes noteList
}

const (
	// segmentEdges are interned together, which lets their cache misses overlap.
	segmentEdges = 4096
	// segmentBytes ends a segment of long texts sooner.
	segmentBytes = 16 << 20
)

// NewBatch returns an empty batch. It calls reserve, unless that is nil, from one goroutine at a time.
func NewBatch(reserve task.Reserve) *Batch {
	b := &Batch{reserve: reserve, texts: &interner{seed: maphash.MakeSeed()}}
	b.pending.New = func() any { return new(pendingTexts) }
	return b
}

// Part is one goroutine's share of a batch.
type Part struct {
	batch       *Batch
	texts       *pendingTexts
	source      []byte // the last edge's, and its place among texts
	sourceIndex uint32
	segment
}

// Part opens a part. Its edges count as later than those of parts with a lower order.
func (b *Batch) Part(order int) Part {
	return Part{batch: b, texts: b.pending.Get().(*pendingTexts), segment: segment{order: order, edges: NewEdgeList(0, 1)}}
}

// Add copies an edge into the batch. It fails only if memory is refused.
func (p *Part) Add(source []byte, relation uint32, target []byte, weight float64) error {
	if len(p.edges.records) == segmentEdges || len(p.texts.bytes)+len(p.notes.bytes) > segmentBytes {
		if err := p.flush(); err != nil {
			return err
		}
	}
	if p.IsEmpty() || !bytes.Equal(source, p.source) { // a record's edges share their source
		p.sourceIndex, p.source = p.batch.texts.add(p.texts, source)
	}
	targetIndex, _ := p.batch.texts.add(p.texts, target)
	p.edges.records = append(p.edges.records, radix.Record{relation, p.sourceIndex, targetIndex, p.edges.indexOf(weight)})
	return nil
}

// IsEmpty reports whether the part has no edge that a note could go with.
func (p *Part) IsEmpty() bool { return len(p.edges.records) == 0 }

// AddNote copies a numbered value that goes with the edge last added.
func (p *Part) AddNote(number uint32, value []byte) {
	p.notes.add(len(p.edges.records)-1, number, value)
}

// Close ends the part.
func (p *Part) Close() error {
	if p.texts == nil {
		return nil
	}
	err := p.flush()
	p.batch.pending.Put(p.texts)
	p.texts = nil
	return err
}

func (p *Part) flush() error {
	b := p.batch
	numbers, grown := b.texts.resolve(p.texts)
	done := p.segment
	done.edges.records = slices.Clone(done.edges.records)
	for i := range done.edges.records {
		r := &done.edges.records[i]
		r[sourceField] = numbers[r[sourceField]]
		r[targetField] = numbers[r[targetField]]
	}
	p.edges = EdgeList{records: p.edges.records[:0], weights: []float64{1}}
	p.notes = noteList{}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.segments = append(b.segments, done)
	if b.reserve == nil {
		return nil
	}
	const weightCopies = 2 // Take makes another
	return b.reserve(int64(grown + RecordBytes*len(done.edges.records) + weightCopies*8*cap(done.edges.weights) + cap(done.notes.bytes)))
}

// TextCount is how many distinct texts the batch has. Their numbers run from 0.
func (b *Batch) TextCount() int { return int(b.texts.count.Load()) }

// TakeTexts yields every text with its number, and lets the batch forget them.
// All parts must be closed.
func (b *Batch) TakeTexts() iter.Seq2[uint32, []byte] {
	texts := b.texts
	b.texts = nil
	return texts.all
}

// Take empties the batch into one list of edges and one of notes, in order. The
// two slices translate the numbers of its relations and texts into ids.
func (b *Batch) Take(work task.Task, relations []ids.Relation, nodes []ids.Node) (EdgeList, Notes) {
	segments := b.segments
	b.segments = nil
	slices.SortStableFunc(segments, func(a, b segment) int { return cmp.Compare(a.order, b.order) })
	list := EdgeList{weights: []float64{1}}
	var notes Notes
	firstRecord := make([]int, len(segments)+1)
	firstWeight := make([]uint32, len(segments))
	for i, s := range segments {
		firstRecord[i+1] = firstRecord[i] + len(s.edges.records)
		firstWeight[i] = uint32(len(list.weights))
		list.weights = append(list.weights, s.edges.weights...)
		notes.addList(firstRecord[i], s.notes)
	}
	list.records = make([]radix.Record, firstRecord[len(segments)])
	parallel.Each(work.Workers(len(list.records)), len(segments), func(_, i int) {
		work.Check()
		out := list.records[firstRecord[i]:]
		for j, r := range segments[i].edges.records {
			out[j] = radix.Record{
				relationField: uint32(relations[r[relationField]]),
				sourceField:   uint32(nodes[r[sourceField]]),
				targetField:   uint32(nodes[r[targetField]]),
				payloadField:  firstWeight[i] + r[payloadField],
			}
		}
		segments[i] = segment{}
	})
	notes.attach(work, list.records)
	return list, notes
}
