package views

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// Limits on what views may take of the file.
const (
	maxModelBytes     = 1 << 30
	maxAutomaticViews = 256
	maxAutomaticBytes = 512 << 20
)

// publication is a view that a query trained. Later queries see it at once,
// though the file may still hold the view that it replaces.
type publication struct {
	record *record
	// replaces is the id that was stored under the name when training began, or "".
	replaces string
	// version is that of the graph that it was trained on.
	version uint64
	// unstored holds the model until the file has it. Catalog.mu guards it.
	unstored *trained
}

// publishedModel returns p's model if it is in memory, and suits a transaction
// that sees storedID in the file and that version of the graph. It needs c.mu.
func (c *Catalog) publishedModel(p *publication, storedID string, version uint64) models.Model {
	switch {
	case p.record.id != storedID && (p.replaces != storedID || p.version > version):
		return nil
	case p.unstored != nil:
		return p.unstored.model
	}
	return c.cachedModel(p.record)
}

// publishedSince returns the view that another query has trained since this one
// looked, if there is one that suits it.
func (c *Catalog) publishedSince(name string, found visible, newest uint64) *trained {
	c.mu.Lock()
	defer c.mu.Unlock()
	entry := c.cache[name]
	if entry == nil || entry.published == nil || entry.published == found.published {
		return nil
	}
	if model := c.publishedModel(entry.published, found.storedID, newest); model != nil {
		return &trained{record: entry.published.record, model: model}
	}
	return nil
}

func (c *Catalog) publications() (all []*publication) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, entry := range c.cache {
		if entry.published != nil {
			all = append(all, entry.published)
		}
	}
	return all
}

// publish shows t to later queries, and stores it in the background. A read-only
// database only caches it.
func (c *Catalog) publish(t *trained, replaces string) {
	p := &publication{record: t.record, replaces: replaces, version: t.version}
	if !c.db.Store.ReadOnly() {
		p.unstored = t
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.entry(t.record.name).published = p
	c.cacheModel(t.record, t.model)
	c.background.Go(func() {
		// Close tries once more after any other failure, and reports it.
		for errors.Is(c.storePublished(p), storage.ErrBusy) && c.open.Err() == nil {
			continue
		}
	})
}

// storePublished writes p, unless its view was dropped or replaced meanwhile.
func (c *Catalog) storePublished(p *publication) error {
	if c.unstored(p) == nil {
		return nil
	}
	env := c.db.NewEnv(context.Background())
	defer env.Finish()
	err := env.Write(func(tx *storage.Tx) error {
		if t := c.unstored(p); t != nil && storedID(tx, p.record.name) == p.replaces && !p.record.targetWasRenamed(tx) {
			return c.putAndEvict(tx, t)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("model %s was trained but not stored: %w", p.record.name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	p.unstored = nil
	return nil
}

// unstored returns what p still has to store, or nil.
func (c *Catalog) unstored(p *publication) *trained {
	c.mu.Lock()
	defer c.mu.Unlock()
	if entry := c.cache[p.record.name]; entry == nil || entry.published != p {
		return nil
	}
	return p.unstored
}

// store writes a view in the statement's own transaction.
func (c *Catalog) store(tx *storage.Tx, t *trained) error {
	if err := c.putAndEvict(tx, t); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.cacheModel(t.record, t.model)
	return nil
}

func (c *Catalog) putAndEvict(tx *storage.Tx, t *trained) error {
	if err := putView(tx, t.record, t.encoded); err != nil || !t.record.Automatic {
		return err
	}
	views, err := c.all(tx)
	for _, old := range surplus(views) {
		c.drop(tx, old.record.name)
	}
	return err
}

func (c *Catalog) drop(tx *storage.Tx, name string) {
	deleteView(tx, name)
	c.forget(name)
}

// surplus returns the automatic views that the limits leave no room for: those
// trained longest ago. The newest always stays.
func surplus(views []visible) []visible {
	views = slices.DeleteFunc(views, func(v visible) bool { return !v.record.Automatic })
	slices.SortFunc(views, func(a, b visible) int {
		return cmp.Or(b.record.Trained.Compare(a.record.Trained), cmp.Compare(a.record.name, b.record.name))
	})
	bytes := 0
	for i, v := range views {
		bytes += v.record.Bytes
		if i >= maxAutomaticViews || i > 0 && bytes > maxAutomaticBytes {
			return views[i:]
		}
	}
	return nil
}

// RenameRelation renames a relation, and makes the views' definitions follow it.
// Models hold ids, so none is retrained. An automatic view takes the name under
// which a query about the new relation will look for it.
func (c *Catalog) RenameRelation(tx *storage.Tx, relation *storage.Relation, to string) error {
	from := relation.Name
	views, err := c.all(tx)
	if err != nil {
		return err
	}
	if err := tx.RenameRelation(relation.ID, to); err != nil {
		return err
	}
	for _, v := range views {
		if !v.record.Definition.mentions(from) {
			continue
		}
		if v.record.Automatic && v.record.lacksMethod() { // its new name would need the method's options
			c.drop(tx, v.record.name)
			continue
		}
		r := *v.record
		r.Definition = r.Definition.renamed(from, to)
		r.id = rand.Text()
		if r.Automatic {
			r.name = r.Definition.automaticName(r.method)
		}
		if err := c.replaceRecord(tx, v, &r); err != nil {
			return err
		}
	}
	return nil
}

// replaceRecord stores the model of v under another record.
func (c *Catalog) replaceRecord(tx *storage.Tx, v visible, r *record) error {
	inFile := v.storedID == v.record.id
	if inFile && r.name == v.record.name {
		return putRecord(tx, r)
	}
	var encoded []byte
	if inFile {
		encoded, _ = tx.Blob(modelPrefix + v.record.name)
	} else {
		encoded = models.Encode(v.model, nil)
		r.Bytes = len(encoded)
	}
	// A publication stays in memory, since it is still to be stored if tx rolls back.
	deleteView(tx, v.record.name)
	return putView(tx, r, encoded)
}
