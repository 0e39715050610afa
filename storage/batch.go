package storage

import (
	"context"
	"fmt"
	"strings"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// BatchOptions configure a Batch.
type BatchOptions struct {
	// KeepHighest keeps an edge's highest weight, the stored one included, in place of the last.
	KeepHighest bool
	// Limits serve the batch and its Load.
	Limits
}

// Batch collects edges by name for Tx.Load. It needs no transaction, and its parts
// may be filled at the same time. It must be closed.
type Batch struct {
	options    BatchOptions
	space      *spill.Space
	edges      *bulk.Batch
	sorted     bool
	relations  nameList
	properties nameList
}

// NewBatch returns an empty batch for the database that tx belongs to. It may outlive tx.
func (tx *Tx) NewBatch(options BatchOptions) *Batch {
	tx.session.file().RemoveAbandoned()
	space := tx.session.newSpace(options.Limits)
	return &Batch{options: options, space: space, edges: bulk.NewBatch(space)}
}

// Relations names those that the batch has edges of. No part may be open. Do not modify the list.
func (b *Batch) Relations() []string { return b.relations.names }

// Sort does the part of Load that needs no transaction, so that other writers need
// not wait for it. Every part must be closed. After an error, only Close may follow.
func (b *Batch) Sort(ctx context.Context) (err error) {
	defer halt.Catch(&err)
	if !b.sorted {
		b.sorted = true
		b.edges.Sort(task.New(ctx, b.options.Limits), Split[[]byte])
	}
	return nil
}

// Close gives up the batch's temporary files. It may be called again.
func (b *Batch) Close() { b.space.Close() }

// nameList numbers a few names in the order in which they come. It is safe for concurrent use.
type nameList struct {
	mu      sync.Mutex
	numbers map[string]uint32
	names   []string
}

func (l *nameList) number(name string) uint32 {
	l.mu.Lock()
	defer l.mu.Unlock()
	number, ok := l.numbers[name]
	if !ok {
		if l.numbers == nil {
			l.numbers = map[string]uint32{}
		}
		number = uint32(len(l.names))
		l.names = append(l.names, strings.Clone(name))
		l.numbers[l.names[number]] = number
	}
	return number
}

// Part is one goroutine's share of a batch, such as a chunk of a file.
type Part struct {
	batch *Batch
	edges bulk.Part
	// These remember the batch's numbers, to spare its locks.
	relations, properties map[string]uint32
}

// Part opens a part. Its edges count as later than those of parts with a lower order.
func (b *Batch) Part(order int) *Part {
	return &Part{batch: b, edges: b.edges.Part(order), relations: map[string]uint32{}, properties: map[string]uint32{}}
}

// Add copies an edge into the batch. source and target are whole node texts in
// NFC. It fails with ErrInvalid or ErrLimit for this edge, with Reserve's error,
// or with that of a temporary file.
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
	number, ok := p.relations[string(relation)]
	if !ok {
		if err := CheckName("relation", relation); err != nil {
			return err
		}
		number = p.batch.relations.number(string(relation))
		p.relations[string(relation)] = number
	}
	return p.edges.Add(source, number, target, weight)
}

// AddProperty copies a property of the edge last added into the batch. Load sets
// it and keeps the edge's others; of those with one name, the last counts.
func (p *Part) AddProperty(name string, value []byte) error {
	if err := checkProperty(name, len(value)); err != nil {
		return err
	}
	if p.edges.IsEmpty() {
		return fmt.Errorf("%w: a property needs an edge", ErrInvalid)
	}
	number, ok := p.properties[name]
	if !ok {
		number = p.batch.properties.number(name)
		p.properties[strings.Clone(name)] = number
	}
	p.edges.AddNote(number, value)
	return nil
}

// Close ends the part. Every part must be closed before Load.
func (p *Part) Close() error { return p.edges.Close() }
