package views

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/storage"
)

// publish shows a view that a query trained to later queries at once, and
// stores it in the background, where no reader waits for the write.
func (c *Catalog) publish(e *entry) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(e.record)
	c.published[e.name] = e
	if c.db.Store.ReadOnly() {
		e.unstored = nil
		for _, r := range surplus(each(slices.Collect(maps.Values(c.published)), func(e *entry) *record { return e.record })) {
			delete(c.published, r.name)
		}
		return
	}
	c.background.Go(func() {
		// Close tries once more after any other failure, and reports it.
		for errors.Is(c.store(e), storage.ErrBusy) && c.closing.Err() == nil {
			continue
		}
	})
}

// store writes a published view, unless it was dropped or replaced meanwhile.
func (c *Catalog) store(e *entry) error {
	if c.pending(e) == nil {
		return nil
	}
	err := c.db.NewEnv(context.Background()).Write(func(tx *storage.Tx) error {
		id, _ := storedID(tx, e.name)
		if data := c.pending(e); data != nil && id == e.replaces {
			return c.putAndEvict(tx, e.record, data)
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("model %s was trained but not stored: %w", e.name, err)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	e.unstored = nil
	return nil
}

func (c *Catalog) pending(e *entry) []byte {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.published[e.name] != e {
		return nil
	}
	return e.unstored
}

func (c *Catalog) putAndEvict(tx *storage.Tx, r *record, model []byte) error {
	if err := put(tx, r, model); err != nil || !r.Automatic {
		return err
	}
	records, err := c.records(tx)
	for _, old := range surplus(records) {
		remove(tx, old.name)
		c.forget(old.name)
	}
	return err
}

// storeNow stores a view in the statement's own transaction.
func (c *Catalog) storeNow(tx *storage.Tx, e *entry) error {
	if err := c.putAndEvict(tx, e.record, e.unstored); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.makeRoom(e.record)
	e.unstored, c.known[e.name] = nil, e
	return nil
}
