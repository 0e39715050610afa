package kv

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Tx is a transaction. It serves one goroutine at a time, and must not be
// copied once in use. Its zero value has ended.
type Tx struct {
	base  *Snapshot
	roots []root
	// private says that roots are a writer's, and not those of base.
	private    bool
	changes    *changes // nil in a reader
	*positions          // nil once tx has ended
	// spilled is nil unless the writer whose trees tx sees may have spilled.
	spilled *spilledBlocks
}

// positions is where a transaction has just been, so that nearby keys cost no descent.
type positions struct {
	recent  []leaf // for each keyspace
	fetches int
	// admitted is the bytes that it has added to the cache since limitReads emptied that.
	admitted int64
	// evictions is the store's count when private roots last followed it, and
	// evictedAt is what fetches was then.
	evictions uint64
	evictedAt int
}

// changes is what a writer has done.
type changes struct {
	stamp    uint64 // marks its nodes; later writers have higher ones
	replaced []replaced
	orphans  int // the dirty nodes of earlier commits that it has copied
	grown    int // new nodes
	dropped  int
	freed    []uint64
	// checkpoint is the base's until Flush, which fills flushed.
	checkpoint Checkpoint
	flushed    pager.Change
	path       []pathEntry
	// lent lists the keyspaces that the side writer of WriteBeside has.
	lent []Keyspace

	limit int64 // 0 for none
	// Spilling empties replaced and zeroes the counts. peak is the footprint until then.
	peak        int64
	ownsSpilled bool
	stageBlocks int // how many spilled blocks the commit copies at once
}

// ChangedBlockBytes counts the copies of a changed block: as it was, as it is, and in the pager's page.
const ChangedBlockBytes = 3 * blockSize

// bytes is about the memory that the dirty blocks take, and need to be committed.
func (c *changes) bytes() int64 {
	return blockSize*int64(c.grown) + ChangedBlockBytes*int64(len(c.replaced))
}

func (c *changes) dirtyNodes() int {
	if c == nil {
		return 0
	}
	return c.grown + len(c.replaced) + c.orphans
}

// Begin makes tx a reader of s, which must still be in use.
func (tx *Tx) Begin(s *Snapshot) {
	s.users.Add(1)
	*tx = Tx{base: s, roots: s.roots, positions: s.store.positions.Get().(*positions)}
	tx.evictions = s.store.evictions.Load()
}

// BeginView makes tx a reader of what another transaction sees. If that is a
// writer, the view is good until it next writes.
func (tx *Tx) BeginView(of *Tx) {
	of.open()
	tx.Begin(of.base)
	tx.roots = of.roots
	tx.private = of.private
	tx.spilled = of.spilled
}

// StartWriting makes a new reader of the newest snapshot the writer.
func (tx *Tx) StartWriting() {
	tx.startChanges()
	tx.changes.freed = slices.Clone(tx.base.freed)
	for i := range tx.roots {
		tx.roots[i].set(tx.base.roots[i].ref, tx.base.roots[i].node.Load())
	}
}

func (tx *Tx) startChanges() {
	tx.roots = make([]root, len(tx.base.roots))
	tx.private = true
	tx.changes = &changes{stamp: tx.base.store.stamps.Add(1), checkpoint: tx.base.checkpoint}
}

// WriteBeside runs two writers at once. side gets a transaction of its own, in
// which it uses only the given keyspaces. main goes on with tx, where it does
// not write those, and sees them as they were. Afterwards tx has both's changes.
func (tx *Tx) WriteBeside(work task.Task, spaces []Keyspace, side func(*Tx), main func()) {
	var other Tx
	other.Begin(tx.base)
	defer other.End()
	other.startChanges()
	tx.prepareToSpill()
	other.spilled = tx.spilled
	other.changes.limit = tx.changes.limit
	tx.changes.lent = spaces
	for _, space := range spaces {
		other.roots[space].set(tx.roots[space].ref, tx.roots[space].node.Load())
	}
	work.Together(func() { side(&other) }, main)
	tx.changes.lent = nil
	for _, space := range spaces {
		tx.roots[space].set(other.roots[space].ref, other.roots[space].node.Load())
		tx.recent[space] = leaf{}
	}
	tx.changes.replaced = append(tx.changes.replaced, other.changes.replaced...)
	tx.changes.freed = append(tx.changes.freed, other.changes.freed...)
	tx.changes.grown += other.changes.grown
	tx.changes.dropped += other.changes.dropped
	tx.changes.stageBlocks = max(tx.changes.stageBlocks, other.changes.stageBlocks)
}

// End ends the transaction, if it has not ended, and drops what it has not committed.
func (tx *Tx) End() {
	if tx.positions == nil {
		return
	}
	if tx.changes != nil && tx.changes.ownsSpilled {
		tx.spilled.Close()
	}
	clear(tx.recent)
	*tx.positions = positions{recent: tx.recent}
	tx.base.store.positions.Put(tx.positions)
	base := tx.base
	*tx = Tx{}
	base.leave()
}

// Ended reports whether the transaction has ended.
func (tx *Tx) Ended() bool { return tx.positions == nil }

// open returns tx's positions, or halts if tx has ended.
func (tx *Tx) open() *positions {
	if tx.positions == nil {
		halt.With(pager.ErrClosed)
	}
	return tx.positions
}

// Fetches counts the times that tx has had to read the file.
func (tx *Tx) Fetches() int { return tx.open().fetches }

// NewBlocks is how many blocks a writer has added.
func (tx *Tx) NewBlocks() int { return tx.changes.grown }

// Footprint is about the memory that tx holds for its writes, and needs to commit
// them. It never falls.
func (tx *Tx) Footprint() int64 {
	if tx.changes == nil {
		return 0
	}
	return max(tx.changes.peak, tx.changes.bytes())
}

// Checkpoint describes what the file will hold once a writer has committed.
func (tx *Tx) Checkpoint() Checkpoint { return tx.changes.checkpoint }

// Flush makes Commit store every dirty block, those of earlier commits too.
// Nothing may be written after it.
func (tx *Tx) Flush(work task.Task) {
	c := tx.changes
	if tx.hasSpilled() {
		tx.Spill(work)
		c.checkpoint.LastBlock = tx.spilled.idAt(tx.spilled.Size()) - 1
	}
	c.checkpoint.Roots = make([]pager.Ref, len(tx.roots))
	for space := range tx.roots {
		tx.Tree(Keyspace(space)).flush(work)
		c.checkpoint.Roots[space] = tx.roots[space].ref
	}
	c.flushed.Freed = c.freed
	c.freed = nil
}

// dirtyNode is a node with the place of its reference.
type dirtyNode struct {
	*node
	parent *node // nil for the root
	index  int
	id     uint64
	sum    uint32
}

// flush gives ids and checksums to a tree's dirty nodes. Ids go level by level,
// so that branches, which change most often, share pages.
func (t Tree) flush(work task.Task) {
	c := t.tx.changes
	dirty := t.ownDirty()
	c.flushed.Changed = slices.Grow(c.flushed.Changed, min(len(dirty), len(c.replaced)))
	for i := range dirty {
		d := &dirty[i]
		list := &c.flushed.Changed
		if d.id == 0 {
			c.checkpoint.LastBlock++
			d.id = c.checkpoint.LastBlock
			list = &c.flushed.Added
		}
		*list = append(*list, pager.Block{ID: d.id, Data: (*[blockSize]byte)(&d.block)})
	}
	t.seal(work, dirty)
}

// seal marks dirty nodes that have their ids as clean, and stores their references.
func (t Tree) seal(work task.Task, dirty []dirtyNode) {
	for i := range slices.Backward(dirty) {
		const ahead = 2
		work.Poll(i)
		dirty[max(i-ahead, 0)].prefetch(0)
		d := &dirty[i]
		d.dirty = false
		d.sum = pager.Checksum(d.block[:])
		ref := pager.Ref{ID: d.id, Sum: d.sum}
		if d.parent == nil {
			t.tx.roots[t.space].ref = ref
		} else {
			d.parent.setRef(d.index, ref)
		}
	}
}

// ownDirty lists a tree's dirty nodes from the root down. It copies those that
// it shares with earlier snapshots, which were committed without a flush.
func (t Tree) ownDirty() []dirtyNode {
	top := &t.tx.roots[t.space]
	if n := top.node.Load(); n == nil || !n.dirty {
		return nil
	}
	dirty := []dirtyNode{{node: t.ownRoot(), id: top.ref.ID}}
	for next := 0; next < len(dirty); next++ {
		parent := dirty[next].node
		for i := 0; i < parent.count() && parent.children != nil; i++ {
			if parent.dirtyChild(i) != nil {
				dirty = append(dirty, dirtyNode{node: t.tx.ownChild(parent, i), parent: parent, index: i, id: parent.ref(i).ID})
			}
		}
	}
	return dirty
}

// Commit stores a head and what Flush has prepared, all or nothing, and returns
// the new snapshot. Only End may follow.
func (tx *Tx) Commit(ctx context.Context, head pager.Head) *Snapshot {
	s := tx.base.store
	var superseded []uint64
	if tx.hasSpilled() {
		superseded = tx.stageSpilled(ctx)
	}
	tx.logUndo()
	change := tx.changes.flushed
	change.Head = head
	halt.On(s.file.Commit(ctx, change))
	if len(superseded) > 0 {
		s.garbage = append(s.garbage, garbage{superseded, tx.changes.checkpoint.LastBlock, tx.changes.stageBlocks})
	}
	return tx.publish()
}

// Restore is Commit for changes that the file's head already describes.
func (tx *Tx) Restore() *Snapshot {
	tx.logUndo()
	return tx.publish()
}

func (tx *Tx) logUndo() {
	tx.base.store.mu.Lock()
	defer tx.base.store.mu.Unlock()
	tx.base.indexUndo() // that of a commit that has failed, perhaps after writing
	tx.base.pending = tx.changes.replaced
	tx.base.orphans = tx.changes.orphans
}

func (tx *Tx) publish() *Snapshot {
	s := tx.base.store
	c := tx.changes
	next := &Snapshot{store: s, roots: tx.roots, checkpoint: c.checkpoint, freed: c.freed}
	next.users.Store(1)
	s.mu.Lock()
	defer s.mu.Unlock()
	s.open = append(s.open, next)
	grown := int64(c.grown-c.dropped) * (nodeBytes + childrenBytes/32) // a few are branches
	fits := grown > 0 && s.cached.Try(grown)
	if !fits {
		s.cached.Set(max(0, s.cached.Held()+grown))
	}
	if len(c.flushed.Changed)+len(c.flushed.Added) > 0 {
		s.kept = 0 // what was dirty can now be evicted
	}
	// After an eviction, the writer's trees may hold nodes that are no longer counted.
	if tx.evictions != s.evictions.Load() || tx.hasSpilled() || grown > 0 && !fits && s.isWorthEvictingLocked() {
		s.evictLocked()
	}
	return next
}
