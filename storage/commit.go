package storage

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Commit makes the writes durable and ends the transaction. If ctx ends before
// the last step, nothing is committed.
func (tx *Tx) Commit(ctx context.Context) error {
	if tx.places == nil {
		return ErrClosed
	}
	defer tx.Rollback()
	if tx.Writes() == 0 {
		return nil
	}
	return Guard(func() error {
		tx.save(job{ctx: ctx})
		tx.db.publish(tx.snapshot)
		return nil
	})
}

// save writes the journal if it can describe the changes, and the trees otherwise.
func (tx *Tx) save(work job) {
	w := tx.writer
	tx.storeCatalog()
	if w.dirty {
		tx.version++
	}
	var change pager.Change
	if w.unlogged {
		for t := range tables {
			tx.seal(work, t, &change)
		}
		change.Freed = tx.freed
		tx.checkpoint, tx.journal, tx.freed = tx.appendCheckpoint(nil), nil, nil
	}
	change.Head = pager.Head{Format: Format, Data: tx.appendHead(nil)}
	tx.store.pin(w.replaced)
	must(tx.store.file.Commit(work.ctx, change))
	tx.store.adopt(tx.roots, w.grown)
}

// seal gives ids and checksums to a table's dirty blocks, and adds them to change.
// Ids go level by level, so that branches, which change most often, share pages.
func (tx *Tx) seal(work job, t table, change *pager.Change) {
	dirty := tx.ownDirty(t)
	for _, v := range dirty {
		list := &change.Changed
		if v.ID == 0 {
			tx.lastBlock++
			v.ID, list = tx.lastBlock, &change.Added
		}
		*list = append(*list, pager.Block{ID: v.ID, Data: (*[blockSize]byte)(v.block.Load())})
	}
	for i, v := range slices.Backward(dirty) {
		work.poll(i)
		b := v.block.Load()
		for j := range v.children {
			v.children[j].Append(b.value(j)[:0])
		}
		v.Sum, v.dirty = pager.Checksum(b[:]), false
	}
}

// ownDirty lists a table's dirty vertices from the root down. It copies those
// that it shares with earlier snapshots, whose commits went to the journal.
func (tx *Tx) ownDirty(t table) []*vertex {
	w, root := tx.writer, tx.roots[t]
	if !root.dirty {
		return nil
	}
	tx.roots[t] = w.own(root, root.block.Load())
	dirty := []*vertex{tx.roots[t]}
	for i := 0; i < len(dirty); i++ {
		for j := range dirty[i].children {
			if c := &dirty[i].children[j]; c.dirty {
				c.set(w.own(c.vertex, c.block.Load()))
				dirty = append(dirty, c.vertex)
			}
		}
	}
	return dirty
}
