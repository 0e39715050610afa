package storage

import (
	"context"
	"io/fs"
	"os"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/task"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Backup writes a packed copy of the committed database to an empty file, and
// returns its size. Others go on writing. It fails rather than copy damage.
func (db *DB) Backup(ctx context.Context, to *os.File) (size int64, err error) {
	tx, err := db.Begin(ctx, false)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	err = pager.Fill(to, func(file *pager.File) error {
		copied, err := copyInto(ctx, file, tx)
		if err == nil {
			copied.store.Release()
		}
		return err
	})
	if err != nil {
		return 0, err
	}
	return sizeOf(to.Stat())
}

// Compact gives unused space back and returns the file's size before and after.
// It writes a packed copy, without the names of nodes that are no longer live,
// and renames that over the file. Readers go on meanwhile; writers wait.
func (db *DB) Compact(ctx context.Context) (before, after int64, err error) {
	tx, err := db.Begin(ctx, true)
	if err != nil {
		return 0, 0, err
	}
	defer tx.Rollback()
	if before, err = sizeOf(tx.session.file().Stat()); err != nil {
		return 0, 0, err
	}
	var packed *snapshot
	file, err := tx.session.file().Replace(func(file *pager.File) (err error) {
		packed, err = copyInto(ctx, file, tx)
		return err
	})
	if err != nil {
		if packed != nil {
			packed.store.Release()
		}
		return 0, 0, err
	}
	packed.store.OwnFile()
	if !db.supersede(packed) {
		return 0, 0, ErrClosed
	}
	if err := file.Ping(); err != nil {
		return 0, 0, err
	}
	after, err = sizeOf(file.Stat())
	return before, after, err
}

func sizeOf(info fs.FileInfo, err error) (int64, error) {
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// copier fills a new file in commits of a bounded size.
type copier struct {
	work     task.Task
	from, to *Tx
	last     *snapshot // what to began on
}

// copyInto writes what from sees, packed, into an empty file. The caller releases the result.
func copyInto(ctx context.Context, empty *pager.File, from *Tx) (copied *snapshot, err error) {
	source := from.session.now
	db := from.session.db
	c := copier{work: task.New(ctx, Limits{}), from: from, last: db.emptySnapshot(empty)}
	c.last.catalog = source.catalog
	c.last.version = source.version
	c.last.nodes.bound = source.nodes.bound
	c.last.generation = db.stamps.Add(1)
	c.begin()
	defer func() {
		c.to.Rollback()
		if copied == nil {
			c.last.store.Release()
		}
	}()
	defer halt.Catch(&err)
	for space := range keyspaces {
		c.copyKeyspace(space)
	}
	c.to.catalog.reclaimTypes()
	c.commit()
	return c.last, nil
}

// copyKeyspace leaves out the names of nodes that are not live.
func (c *copier) copyKeyspace(space kv.Keyspace) {
	put := func(key, value []byte) {
		c.to.session.tree(space).Put(key, value)
		c.commitIfLarge()
	}
	switch tree := c.from.session.tree(space); space {
	case rowSpace, edgeSpace:
		triples.Repack(c.work, tree, put)
	case textSpace:
		c.from.dictionary.texts().verify(c.work, func(node Node) {
			if c.from.Live(node.ID) {
				c.to.dictionary.edits.names.texts.add(node)
				c.commitIfLarge()
			}
		})
		c.to.dictionary.edits.names.texts.close()
	case nameSpace:
		tree.Verify(c.work, func(key, value []byte) {
			if c.from.Live(NodeID(decodeNumber(value))) {
				put(key, value)
			}
		})
	default:
		tree.Verify(c.work, put)
	}
}

func (c *copier) begin() {
	c.to = c.from.session.db.newWriter(c.last)
	c.to.session.journal.overflow()
}

func (c *copier) commitIfLarge() {
	const stillToCome = 64 // which should need no stage of their own
	if c.to.session.kv.NewBlocks() >= pager.StageBlocks-stillToCome {
		c.commit()
		c.begin()
	}
}

// commit stores the blocks so far and forgets them.
func (c *copier) commit() {
	c.to.dictionary.edits.names.texts.close()
	next := c.to.save(c.work)
	c.last.store.Release()
	c.last = next
	c.last.store.Shed()
}
