package storage

import (
	"context"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// copier fills a new file in commits of a bounded size.
type copier struct {
	job
	from, to *Tx
}

// copyTo writes what tx sees, packed, into an empty file.
func (tx *Tx) copyTo(ctx context.Context, empty *pager.File) (copied *snapshot, err error) {
	err = Guard(func() error {
		c := copier{job{ctx: ctx}, tx.view(), tx.db.privateWriter(tx.db.initialise(tx.db.newStore(empty)))}
		c.to.catalog, c.to.version, c.to.nodeBound = tx.catalog, tx.version, tx.nodeBound
		c.copyTriples(rowTable)
		c.copyTriples(edgeTable)
		c.copyNodes()
		for _, t := range []table{liveTable, catalogTable, blobTable} {
			c.from.sweep(c.job, t, func(key, value []byte) { c.put(t, key, value) })
		}
		c.commit()
		copied = c.to.snapshot
		return nil
	})
	return copied, err
}

func (c *copier) put(t table, key, value []byte) {
	c.to.put(t, key, value)
	c.commitIfLarge()
}

func (c *copier) commitIfLarge() {
	if c.to.writer.grown >= pager.StageBlocks-64 { // a few more may come, and should need no stage of their own
		c.commit()
	}
}

// commit stores the blocks so far and forgets them.
func (c *copier) commit() {
	c.to.storeGroup()
	c.to.save(c.job)
	for t, root := range c.to.roots {
		c.to.roots[t] = &vertex{Ref: root.Ref}
	}
	c.to.store.adopt(c.to.roots, -c.to.writer.grown)
	c.to = c.to.db.privateWriter(c.to.snapshot)
}

// copyTriples joins the chunks that deletes have left small, and takes the others as they are.
func (c *copier) copyTriples(t table) {
	var small chunker
	put := func(key tripleKey, value []byte) { c.put(t, key[:], value) }
	c.from.sweep(c.job, t, func(key, value []byte) {
		if len(value) >= chunkSize*3/4 {
			small.spill(0, put)
			c.put(t, key, value)
		} else if small.out = appendTriples(small.out, key, value); len(small.out) >= spillAt {
			small.spill(spillTo, put)
		}
	})
	small.spill(0, put)
}

// copyNodes leaves out those that are not live.
func (c *copier) copyNodes() {
	c.from.sweepNodes(c.job, func(node Node) {
		if c.from.Live(node.ID) {
			c.to.appendNode(node.ID, node.Type, node.Name)
			c.commitIfLarge()
		}
	})
	c.to.storeGroup()
	c.from.sweep(c.job, nameTable, func(key, value []byte) {
		if d := decoder(value); c.from.Live(NodeID(d.number())) {
			c.put(nameTable, key, value)
		}
	})
}
