package bulk

import (
	"bytes"
	"cmp"
	"iter"
	"maps"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/internal/parallel"
	"github.com/kgdb/kgdb/internal/radix"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Batch collects edges between texts. Its parts may be filled at the same time.
// Then come Sort, Names, Feed and Notes, once each.
type Batch struct {
	space  *spill.Space
	texts  *interner
	names  nameRuns
	drafts sync.Pool // of *draft

	mu       sync.Mutex
	segments []segment
	store    *spill.Store // of the segments
}

// NewBatch returns an empty batch.
func NewBatch(space *spill.Space) *Batch {
	return &Batch{
		space:  space,
		texts:  newInterner(space),
		names:  nameRuns{space: space, store: space.NewStore(), types: map[string]bool{}},
		drafts: sync.Pool{New: func() any { return &draft{edges: NewEdgeList(0, 1)} }},
		store:  space.NewStore(),
	}
}

// Part is one goroutine's share of a batch.
type Part struct {
	batch *Batch
	order int
	*draft
	source      []byte // the last edge's, and its place among texts
	sourceIndex uint32
}

// Part opens a part. Its edges count as later than those of parts with a lower order.
func (b *Batch) Part(order int) Part {
	return Part{batch: b, order: order, draft: b.drafts.Get().(*draft)}
}

// Add copies an edge into the batch. It fails only for want of memory or of room on disk.
func (p *Part) Add(source []byte, relation uint32, target []byte, weight float64) error {
	if p.isFull(p.batch.space) {
		if err := p.flush(); err != nil {
			return err
		}
	}
	if p.IsEmpty() || !bytes.Equal(source, p.source) { // a record's edges share their source
		p.sourceIndex, p.source = p.batch.texts.add(&p.texts, source)
	}
	targetIndex, _ := p.batch.texts.add(&p.texts, target)
	p.edges.records = append(p.edges.records, radix.Record{relation, p.sourceIndex, targetIndex, p.edges.indexOf(weight)})
	return nil
}

// IsEmpty reports whether the part has no edge that a note could go with.
func (p *Part) IsEmpty() bool { return p.draft == nil || p.edges.Len() == 0 }

// AddNote copies a numbered value that goes with the edge last added.
func (p *Part) AddNote(number uint32, value []byte) {
	p.notes.add(p.edges.Len()-1, Note{number, value})
}

// Close ends the part.
func (p *Part) Close() error {
	if p.draft == nil {
		return nil
	}
	err := p.flush()
	if err == nil {
		p.batch.drafts.Put(p.draft)
	}
	p.draft = nil
	return err
}

func (p *Part) flush() (err error) {
	if p.IsEmpty() {
		return nil
	}
	defer halt.Catch(&err)
	b := p.batch
	done := p.finish(b.texts, b.store)
	done.order = p.order
	b.space.Need(segmentOverhead)
	b.mu.Lock()
	defer b.mu.Unlock()
	b.segments = append(b.segments, done)
	return nil
}

// Sort does all that can be done without the graph. All parts must be closed.
func (b *Batch) Sort(work task.Task, split Split) {
	slices.SortStableFunc(b.segments, func(x, y segment) int { return cmp.Compare(x.order, y.order) })
	b.texts.finish(work, func(table *textTable) { b.names.add(work, table, split) })
}

// TextBound is above the number of every text.
func (b *Batch) TextBound() int { return int(b.texts.count.Load()) }

// Types lists the types of the texts, in order.
func (b *Batch) Types() []string { return slices.Sorted(maps.Keys(b.names.types)) }

// Names yields the texts in order, each valid until the next. One that has
// several numbers comes once for each.
func (b *Batch) Names() iter.Seq[*Name] { return b.names.merge }

// IDs translate the numbers of a batch's relations and texts.
type IDs struct {
	Relations []ids.Relation
	Nodes     []ids.Node
}

// Feed gives the edges to a merge, in order, and returns how many they are.
func (b *Batch) Feed(m *Merge, to IDs) (edges int) {
	lists := cutSegments(b.segments, m.listLimit(), func(s *segment) int { return s.edgeCount })
	longest := 0
	for _, list := range lists {
		longest = max(longest, list.size)
		edges += list.size
	}
	b.space.Use(RecordBytes * longest)
	m.List = NewEdgeList(longest, 1)
	// Each reader has a buffer for each partition.
	const readerParts = 8
	affordable := b.space.Share(readerParts) / (partitions * b.space.BlockSize() / 4)
	readers := make([]segmentReader, max(1, min(m.Task.Workers(longest), affordable)))
	for i, list := range lists {
		if i > 0 {
			m.spill(m.sortEdges())
		}
		b.fill(m.Task, &m.List, list.segments, readers, to)
	}
	return edges
}

// fill reads some segments into an empty list that has room for them.
func (b *Batch) fill(work task.Task, list *EdgeList, segments []segment, readers []segmentReader, to IDs) {
	type place struct{ record, weight int }
	first := make([]place, len(segments)+1)
	first[0].weight = len(list.weights)
	for i := range segments {
		first[i+1] = place{first[i].record + segments[i].edgeCount, first[i].weight + segments[i].weightCount}
	}
	end := first[len(segments)]
	b.space.Use(2 * 8 * end.weight) // the merge makes a second list of them
	list.records = list.records[:end.record]
	list.weights = slices.Grow(list.weights, end.weight-len(list.weights))[:end.weight]
	parallel.Each(len(readers), len(segments), func(worker, i int) {
		work.Check()
		s := &segments[i]
		readers[worker].read(b, s, to, list.records[first[i].record:], list.weights[:first[i+1].weight])
		if s.noteCount == 0 {
			s.edges = spill.Block{} // lets go of its memory
		}
	})
}

// segmentList is some consecutive segments, and the sum of their sizes.
type segmentList struct {
	segments []segment
	size     int
}

// cutSegments divides segments into lists whose size stays within limit, or that have only one.
func cutSegments(segments []segment, limit int, sizeOf func(*segment) int) (lists []segmentList) {
	for len(segments) > 0 {
		count := 1
		size := sizeOf(&segments[0])
		for ; count < len(segments) && size+sizeOf(&segments[count]) <= limit; count++ {
			size += sizeOf(&segments[count])
		}
		lists = append(lists, segmentList{segments[:count], size})
		segments = segments[count:]
	}
	return lists
}
