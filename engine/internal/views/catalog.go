// Package views keeps trained models as materialized views. It defines, trains,
// stores, refreshes and evicts them, the same way for every method.
//
// # What is stored
//
// A view is two blobs under its name: a record and the encoded model. The record
// holds the definition, which names relations so that it outlives them, and a
// stamp of each relation's change counter at training. Staleness is read off
// those counters, so a write pays nothing for the views that it affects.
//
// # How a statement uses a view
//
//  1. [Catalog.Bind] finds the view that a statement names, in a short transaction.
//  2. [Reference.Ensure] trains it if it is missing or stale, outside any transaction.
//  3. [Reference.Open] gives the model, in the transaction that the statement runs in.
//
// # Training
//
// Training reads one snapshot into arrays and then holds no transaction. CREATE
// MODEL and REFRESH MODEL store the result as any statement would. Queries that
// need the same view share one training in the background. Its result is
// published in memory at once, and stored by a write that no reader waits for.
//
// # Invariants
//
//   - Every record has a unique id. What is cached under an id stays true across
//     rollbacks and replacements, so nothing has to be invalidated.
//   - A published view names the id that it replaces, and is seen and stored only
//     where that id is still in the file. So a late training cannot undo DROP MODEL.
//   - No transaction gets a model that was trained on a later snapshot, whose ids
//     it may not know.
package views

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Catalog is one database's views. It is safe for concurrent use.
type Catalog struct {
	db      *stmt.Database
	methods methodSet

	// open ends with Close, and background counts the goroutines that Close waits for.
	open       context.Context
	close      context.CancelFunc
	background sync.WaitGroup
	scheduler  scheduler

	mu    sync.Mutex
	cache map[string]*cacheEntry
}

// cacheEntry is what memory holds under one name. Catalog.mu guards it.
type cacheEntry struct {
	// stored is the record that was last read from the file.
	stored *record
	// published is the view that a query last trained on committed data.
	published *publication
	model     budget.Soft[cachedModel]
	// opened is the id of the model that was last read from the file in parts.
	opened string
}

type cachedModel struct {
	id    string
	model models.Model
}

// NewCatalog returns the catalog of db, with these methods.
func NewCatalog(db *stmt.Database, methods []models.Method) *Catalog {
	c := &Catalog{db: db, methods: methods, cache: map[string]*cacheEntry{}}
	c.scheduler.catalog = c
	c.open, c.close = context.WithCancel(context.Background())
	return c
}

// Close stops any training, and stores the views that are only published.
// No statement may be running.
func (c *Catalog) Close() error {
	c.close()
	c.background.Wait()
	var failures []error
	for _, p := range c.publications() {
		failures = append(failures, c.storePublished(p))
	}
	return errors.Join(failures...)
}

// Methods lists what USING can name. Do not modify it.
func (c *Catalog) Methods() []models.Method { return c.methods }

// visible is what one transaction sees under a name.
type visible struct {
	// record is nil if there is no such view.
	record *record
	// model is nil unless it is in memory.
	model models.Model
	// storedID is the id in the file, or "". It differs from the record's if the
	// view is published and not yet stored.
	storedID string
	// published is the name's publication, whether or not the transaction may use it.
	published *publication
}

// lookup finds the view that tx should use: the one that a query has trained to
// replace what tx sees in the file, or else the stored one.
func (c *Catalog) lookup(tx *storage.Tx, name string) (visible, error) {
	id, text := readRecord(tx, name)
	c.mu.Lock()
	defer c.mu.Unlock()
	v := visible{storedID: id}
	if entry := c.cache[name]; entry != nil && entry.published != nil {
		v.published = entry.published
		if model := c.publishedModel(v.published, id, tx.Version()); model != nil && !v.published.record.targetWasRenamed(tx) {
			v.record = v.published.record
			v.model = model
			return v, nil
		}
	}
	if id == "" {
		return v, nil
	}
	entry := c.entry(name)
	if entry.stored == nil || entry.stored.id != id {
		r, err := decodeRecord(c.methods, name, id, text)
		if err != nil {
			return v, err
		}
		entry.stored = r
	}
	v.record = entry.stored
	v.model = c.cachedModel(v.record)
	return v, nil
}

// named is lookup for a name that must exist. Its error also suggests methods.
func (c *Catalog) named(tx *storage.Tx, name query.Name, methods []models.Method) (visible, error) {
	v, err := c.lookup(tx, name.Text)
	if err != nil || v.record != nil {
		return v, err
	}
	views, err := c.all(tx)
	if err != nil {
		return v, err
	}
	known := each(methods, models.Method.Name)
	for _, other := range views {
		known = append(known, other.record.quotedName())
	}
	return v, value.Errorf(value.ErrNotFound, name.Pos, "unknown model %s", query.QuoteName(name.Text)).
		WithHint("%s", cmp.Or(spell.Hint(name.Text, known), "SHOW MODELS lists them"))
}

// entry returns a name's cache entry, making it if need be. It needs c.mu.
func (c *Catalog) entry(name string) *cacheEntry {
	if c.cache[name] == nil {
		c.cache[name] = new(cacheEntry)
	}
	return c.cache[name]
}

// cachedModel returns r's model if it is in memory. It needs c.mu.
func (c *Catalog) cachedModel(r *record) models.Model {
	if cached := c.entry(r.name).model.Get(c.db.Budget); cached != nil && cached.id == r.id {
		return cached.model
	}
	return nil
}

// cacheModel keeps r's model while the budget has room. It needs c.mu.
func (c *Catalog) cacheModel(r *record, model models.Model) {
	c.entry(r.name).model.Set(c.db.Budget, &cachedModel{r.id, model}, r.decodedBytes())
}

// forget drops what memory holds under a name, so that no late write brings it back.
func (c *Catalog) forget(name string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.cache[name]; entry != nil {
		entry.model.Clear(c.db.Budget)
		delete(c.cache, name)
	}
}

// all returns the views that tx sees, in order of name.
func (c *Catalog) all(tx *storage.Tx) ([]visible, error) {
	c.mu.Lock()
	names := slices.Collect(maps.Keys(c.cache))
	c.mu.Unlock()
	names = append(names, storedNames(tx)...)
	slices.Sort(names)
	var views []visible
	for _, name := range slices.Compact(names) {
		v, err := c.lookup(tx, name)
		if err != nil {
			return nil, err
		}
		if v.record != nil {
			views = append(views, v)
		}
	}
	return views, nil
}

// load returns a whole model, which outlives tx and serves any goroutine.
func (c *Catalog) load(env *stmt.Env, tx *storage.Tx, v visible) (models.Model, error) {
	if v.model != nil {
		return v.model, nil
	}
	r := v.record
	if err := env.Reserve(r.decodedBytes()); err != nil {
		return nil, err
	}
	data, _ := tx.Blob(modelPrefix + r.name)
	model, err := r.decodeModel(models.BulkOf(data))
	env.Release(r.decodedBytes())
	if err != nil {
		return nil, err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cacheModel(r, model)
	return model, nil
}

// loadInParts returns a model that reads the file as it needs to, and so ends
// with tx and serves one goroutine.
func loadInParts(env *stmt.Env, tx *storage.Tx, r *record) (models.Model, error) {
	if err := env.Reserve(r.decodedBytes()); err != nil {
		return nil, err
	}
	read := func(offset, size int) []byte { return tx.BlobPart(modelPrefix+r.name, offset, size) }
	return r.decodeModel(models.LazyBulk(r.Bytes, read))
}

// staysInFile reports whether a model should be read in parts. That holds for
// the first use of a large one: a process that asks one question reads little of it.
func (c *Catalog) staysInFile(v visible) bool {
	const large = 256 << 10
	if v.model != nil || v.record.Bytes < large {
		return false
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.entry(v.record.name)
	first := entry.opened != v.record.id
	entry.opened = v.record.id
	return first
}
