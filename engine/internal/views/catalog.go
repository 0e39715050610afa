// Package views keeps trained models as materialized views: it defines,
// trains, stores, refreshes and evicts them, the same way for every method.
//
// Training reads one snapshot's arrays and holds no transaction. CREATE MODEL
// and REFRESH MODEL then store their result as any statement would. A query
// that needs a view publishes it to memory, and a background write stores it.
package views

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Catalog is one database's views. It is safe for concurrent use.
type Catalog struct {
	db      *stmt.Database
	methods []models.Method

	closing    context.Context
	close      context.CancelFunc
	background sync.WaitGroup

	mu sync.Mutex
	// known holds, by name, the stored view that was last looked at.
	known map[string]*entry
	// published holds, by name, the last view that a query trained on committed data.
	published map[string]*entry
	flights   map[flightKey]*flight
	claim     budget.Claim
}

// entry is one training of a view.
type entry struct {
	*record
	// The rest is guarded by Catalog.mu.
	model  models.Model // nil until it is needed
	peeked bool
	// replaces is the id that was stored under the name when a query began
	// this training, and version that of the graph that it read.
	replaces string
	version  uint64
	unstored []byte // the encoded model, until it is in the file
}

// NewCatalog returns the catalog of db, with these methods.
func NewCatalog(db *stmt.Database, methods []models.Method) *Catalog {
	c := &Catalog{
		db: db, methods: methods, claim: budget.Claim{Budget: db.Budget},
		known: map[string]*entry{}, published: map[string]*entry{}, flights: map[flightKey]*flight{},
	}
	c.closing, c.close = context.WithCancel(context.Background())
	return c
}

func catalogOf(env *stmt.Env) *Catalog { return env.Views.(*Catalog) }

// Close ends any training and waits until the trained views are stored.
func (c *Catalog) Close() error {
	c.close()
	c.background.Wait()
	c.mu.Lock() // a parser that is short of memory may still call Shed
	published := maps.Clone(c.published)
	c.mu.Unlock()
	var failures []error
	for _, e := range published {
		failures = append(failures, c.store(e))
	}
	return errors.Join(failures...)
}

// Shed forgets the models that the file can give back.
func (c *Catalog) Shed() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.shed()
}

func (c *Catalog) shed() {
	clear(c.known)
	maps.DeleteFunc(c.published, func(_ string, e *entry) bool { return e.unstored == nil })
	c.claim.ReleaseAll()
}

// decodedBytes is about what a model takes in memory.
func (r *record) decodedBytes() int64 { return 3 * int64(r.Bytes) }

// makeRoom claims the memory of one more model. Models that were replaced stay
// in the claim until it no longer fits, and then all are shed.
func (c *Catalog) makeRoom(r *record) {
	if !c.claim.Try(r.decodedBytes()) {
		c.shed()
		c.claim.Try(r.decodedBytes())
	}
}

func (c *Catalog) method(name string) models.Method {
	for _, m := range c.methods {
		if strings.EqualFold(m.Name(), name) {
			return m
		}
	}
	return nil
}

// sighting is what one transaction sees under a name.
type sighting struct {
	*entry // nil if there is no such view
	// stored is the id in the file, or "".
	stored string
	// published is what Catalog.published held, visible or not.
	published *entry
}

// look finds the view that tx should use: one that a query has trained to
// replace what tx sees in the file, else the stored one.
func (c *Catalog) look(tx *storage.Tx, name string) (sighting, error) {
	id, text := storedID(tx, name)
	c.mu.Lock()
	defer c.mu.Unlock()
	s := sighting{stored: id, published: c.published[name]}
	switch p, known := s.published, c.known[name]; {
	case p != nil && (p.id == id || p.replaces == id && p.version <= tx.Version()):
		s.entry = p
	case known != nil && known.id == id:
		s.entry = known
	case id != "":
		r, err := c.decodeRecord(name, id, text)
		if err != nil {
			return s, err
		}
		s.entry = &entry{record: r}
		c.known[name] = s.entry
	}
	return s, nil
}

// names lists, in order, every name under which tx may see a view.
func (c *Catalog) names(tx *storage.Tx) []string {
	names := storedNames(tx)
	c.mu.Lock()
	defer c.mu.Unlock()
	names = slices.AppendSeq(names, maps.Keys(c.published))
	slices.Sort(names)
	return slices.Compact(names)
}

// records lists the views that tx sees, by name.
func (c *Catalog) records(tx *storage.Tx) ([]*record, error) {
	var records []*record
	for _, name := range c.names(tx) {
		s, err := c.look(tx, name)
		if err != nil {
			return nil, err
		}
		if s.entry != nil {
			records = append(records, s.record)
		}
	}
	return records, nil
}

// modelOf returns e's model, decoding it on first use.
func (c *Catalog) modelOf(env *stmt.Env, tx *storage.Tx, e *entry) (models.Model, error) {
	c.mu.Lock()
	model := e.model
	c.mu.Unlock()
	if model != nil {
		return model, nil
	}
	if err := env.Reserve(e.decodedBytes()); err != nil {
		return nil, err
	}
	defer env.Release(e.decodedBytes())
	data, _ := tx.Blob(modelPrefix + e.name)
	model, err := c.decode(e.record, models.BulkOf(data))
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(e.record)
	e.model, c.known[e.name] = model, e
	return model, nil
}

// peek is modelOf for a model that need not outlive tx. The first time, a large
// one stays in the file: a process that asks one question reads little of it.
func (c *Catalog) peek(env *stmt.Env, tx *storage.Tx, e *entry) (models.Model, error) {
	const large = 256 << 10
	c.mu.Lock()
	first := e.model == nil && !e.peeked
	e.peeked = true
	c.mu.Unlock()
	if !first || e.Bytes < large {
		return c.modelOf(env, tx, e)
	}
	if err := env.Reserve(e.decodedBytes()); err != nil {
		return nil, err
	}
	return c.decode(e.record, models.LazyBulk(e.Bytes, func(offset, size int) []byte { return tx.BlobPart(modelPrefix+e.name, offset, size) }))
}

func (c *Catalog) decode(r *record, data models.Bulk) (models.Model, error) {
	model, err := c.method(r.Definition.Method).Decode(models.NewBulkDecoder(data))
	if err != nil {
		return nil, damagedModel(r.name, err)
	}
	return model, nil
}

// forget drops what memory holds under a name, so that no late write brings it back.
func (c *Catalog) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, name)
	delete(c.published, name)
}
