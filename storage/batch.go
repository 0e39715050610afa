package storage

import (
	"bytes"
	"slices"
	"sync"
)

// BatchOptions configure a Batch.
type BatchOptions struct {
	// KeepHighest keeps an edge's highest weight, the stored one included, in place of the last.
	KeepHighest bool
	// Limits serve the batch and its Load.
	Limits
}

// Batch collects edges by name for Tx.Load. It needs no transaction, and is safe for concurrent use.
type Batch struct {
	options BatchOptions
	nodes   *interner
	pending sync.Pool // of *pendingTexts

	mu        sync.Mutex
	relations map[string]uint32
	segments  []segment
}

// segment is some consecutive edges of a part, in the batch's own ids.
type segment struct {
	order int
	edgeList
}

// segmentEdges are interned together, which lets their cache misses overlap.
const segmentEdges = 4096

// NewBatch returns an empty batch.
func NewBatch(options BatchOptions) *Batch {
	b := &Batch{options: options, nodes: newInterner(), relations: map[string]uint32{}}
	b.pending.New = func() any { return new(pendingTexts) }
	return b
}

// Part is one goroutine's share of a batch, such as a chunk of a file.
type Part struct {
	batch       *Batch
	relations   map[string]uint32
	texts       *pendingTexts
	source      []byte // the last edge's, and its place among texts
	sourceIndex uint32
	segment
}

// Part opens a part. Its edges count as later than those of parts with a lower order.
func (b *Batch) Part(order int) *Part {
	return &Part{
		batch: b, relations: map[string]uint32{}, texts: b.pending.Get().(*pendingTexts),
		segment: segment{order, newEdgeList(0, 1)},
	}
}

// Add copies an edge into the batch. source and target are whole node texts in
// NFC. It fails with ErrInvalid or ErrLimit for this edge, or with Reserve's error.
func (p *Part) Add(source, relation, target []byte, weight float64) error {
	if err := CheckText(source); err != nil {
		return err
	}
	if err := CheckText(target); err != nil {
		return err
	}
	if err := checkWeight(weight); err != nil {
		return err
	}
	r, ok := p.relations[string(relation)]
	if !ok {
		if err := CheckName("relation", relation); err != nil {
			return err
		}
		name := string(relation)
		r = p.batch.relation(name)
		p.relations[name] = r
	}
	if len(p.records) == 0 || !bytes.Equal(source, p.source) { // a record's edges share their source
		p.sourceIndex, p.source = p.batch.nodes.add(p.texts, source)
	}
	targetIndex, _ := p.batch.nodes.add(p.texts, target)
	p.records = append(p.records, record{r, p.sourceIndex, targetIndex, p.indexOf(weight)})
	if len(p.records) == segmentEdges || len(p.texts.bytes) > MaxTextBytes {
		return p.flush()
	}
	return nil
}

func (b *Batch) relation(name string) uint32 {
	b.mu.Lock()
	defer b.mu.Unlock()
	r, ok := b.relations[name]
	if !ok {
		r = uint32(len(b.relations))
		b.relations[name] = r
	}
	return r
}

// Close ends the part. Every part must be closed before Load.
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
	ids, grown := b.nodes.resolve(p.texts)
	done := segment{p.order, edgeList{records: slices.Clone(p.records), weights: p.weights}}
	for i := range done.records {
		r := &done.records[i]
		r[sourceField], r[targetField] = ids[r[sourceField]], ids[r[targetField]]
	}
	p.records, p.weights = p.records[:0], []float64{1}

	b.mu.Lock()
	defer b.mu.Unlock()
	b.segments = append(b.segments, done)
	if b.options.Reserve == nil {
		return nil
	}
	return b.options.Reserve(int64(grown + recordBytes*len(done.records) + 2*8*cap(done.weights)))
}
