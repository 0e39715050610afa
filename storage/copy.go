package storage

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"time"
)

// Backup writes a packed copy of the committed database to an empty file, and
// returns its size. Others go on writing. It fails rather than copy damage.
func (db *DB) Backup(ctx context.Context, to *os.File) (size int64, err error) {
	tx, err := db.Begin(ctx, false)
	if err != nil {
		return 0, err
	}
	defer tx.Rollback()
	empty, err := db.startIn(to.Name()) // bbolt closes its file, so it needs one of its own
	if err != nil {
		return 0, err
	}
	defer empty.store.release()
	if _, err = tx.copyTo(ctx, empty); err != nil {
		return 0, err
	}
	return empty.store.file.size()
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
	old, err := tx.store.file.os.Stat()
	if err != nil {
		return 0, 0, err
	}
	packed, err := db.packedCopy(ctx, tx, old.Mode().Perm())
	if err != nil {
		return 0, 0, err
	}
	if previous := db.publish(packed); previous != nil {
		previous.store.release()
	} else {
		packed.store.release()
		return 0, 0, ErrClosed
	}
	if db.path != "" {
		if err := syncDirectory(db.path); err != nil {
			return 0, 0, err
		}
	}
	after, err = packed.store.file.size()
	return old.Size(), after, err
}

// compactionPath can be fixed, because only the holder of the lock uses it.
func (db *DB) compactionPath() string {
	return filepath.Join(filepath.Dir(db.path), "."+filepath.Base(db.path)+".kgdb-compact")
}

// packedCopy copies what tx sees to a new file, which takes the place of the database's.
func (db *DB) packedCopy(ctx context.Context, tx *Tx, mode os.FileMode) (packed *snapshot, err error) {
	var empty *snapshot
	if db.path == "" {
		empty, err = db.createTemporary()
	} else if err = createEmpty(db.compactionPath(), mode); err == nil {
		defer func() { _ = os.Remove(db.compactionPath()) }()
		empty, err = db.startIn(db.compactionPath())
	}
	if err != nil {
		return nil, err
	}
	if packed, err = tx.copyTo(ctx, empty); err == nil && db.path != "" {
		err = db.replaceFile(tx.store.file, packed.store, mode)
	}
	if err != nil {
		empty.store.release()
	}
	return packed, err
}

// replaceFile renames the packed file over the old one. Both stay locked
// throughout, except on Windows, which cannot rename open files.
func (db *DB) replaceFile(old *file, packed *store, mode os.FileMode) error {
	if err := os.Chmod(db.compactionPath(), mode); err != nil {
		return err
	}
	rename := func() error { return os.Rename(db.compactionPath(), db.path) }
	if runtime.GOOS != "windows" {
		return old.whileOpen(rename)
	}
	if err := errors.Join(old.close(), packed.file.close(), rename()); err != nil {
		return err
	}
	reopened, err := openBolt(db.path, false, time.Now().Add(db.options.LockTimeout))
	if err == nil {
		reopened.lastTx, packed.file = packed.file.lastTx, reopened
	}
	return err
}

// copier fills a new file in commits of a bounded size.
type copier struct {
	job
	from, to *Tx
	steps    int
}

func (tx *Tx) copyTo(ctx context.Context, empty *snapshot) (copied *snapshot, err error) {
	err = Guard(func() error {
		c := copier{job: job{ctx: ctx}, from: tx, to: tx.db.privateWriter(empty)}
		c.to.catalog, c.to.version, c.to.nodeBound = tx.catalog, tx.version, tx.nodeBound
		c.copyTriples(rowTable)
		c.copyTriples(edgeTable)
		live := tx.liveSet(c.job)
		for node := range tx.storedNodes(0) {
			if c.step(); live.has(node.ID) {
				c.to.appendNode(node.ID, node.Type, string(node.Name))
			}
		}
		c.to.storeGroup()
		c.copyEntries(nameTable, func(value decoder) bool { return live.has(NodeID(value.number())) })
		for _, t := range []table{catalogTable, blobTable} {
			c.copyEntries(t, func(decoder) bool { return true })
		}
		copied = c.to.snapshot
		return c.to.save()
	})
	return copied, err
}

// step comes before each entry. It commits every few megabytes.
func (c *copier) step() {
	c.steps++
	c.poll(c.steps)
	if w := c.to.writer; w.grown*blockSize >= 8<<20 {
		w.rows.close()
		w.edges.close()
		c.to.storeGroup()
		must(c.to.save())
		c.to = c.to.db.privateWriter(c.to.snapshot)
	}
}

// copyTriples cuts the chunks anew, since deletes leave them small.
func (c *copier) copyTriples(t table) {
	var s scanner
	for s.start(c.from, t, triple{}); s.run != noRun; s.next() {
		c.step()
		c.to.writer.editor(t).set(s.triple)
	}
	c.to.writer.editor(t).close()
}

func (w *writer) editor(t table) *editor {
	if t == rowTable {
		return &w.rows
	}
	return &w.edges
}

func (c *copier) copyEntries(t table, keep func(value decoder) bool) {
	for key, value := range c.from.entries(t, nil) {
		if c.step(); keep(value) {
			c.to.put(t, key, value)
		}
	}
}

// nodeSet has a bit for each node id.
type nodeSet []uint64

func (s nodeSet) has(n NodeID) bool { return int(n/64) < len(s) && s[n/64]&(1<<(n%64)) != 0 }

func (tx *Tx) liveSet(work job) nodeSet {
	set := make(nodeSet, tx.nodeBound/64+1)
	for n := range tx.nodeBound {
		if work.poll(int(n)); tx.Live(n) {
			set[n/64] |= 1 << (n % 64)
		}
	}
	return set
}
