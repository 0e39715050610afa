package kv

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// A writer whose dirty blocks outgrow its memory spills them to a temporary file.
// Each gets a new id there, even if it replaces a stored block (shadow paging), so
// the commit only adds blocks: it can go in stages, and needs no undo log. The blocks
// that it supersedes are garbage, to be deleted once no snapshot can reach them.

// spilledBlocks is where a writer has put blocks, in order of id.
type spilledBlocks struct {
	*spill.File
	firstID uint64
}

// slotSize is what a spilled block takes with its checksum.
const slotSize = blockSize + 4

func (s *spilledBlocks) offsetOf(id uint64) int64 { return int64(id-s.firstID) * slotSize }

func (s *spilledBlocks) idAt(offset int64) uint64 { return s.firstID + uint64(offset/slotSize) }

// prepareToSpill makes no file yet.
func (tx *Tx) prepareToSpill() {
	if tx.spilled == nil {
		tx.spilled = &spilledBlocks{spill.NewFile(tx.base.File().Dir()), tx.base.checkpoint.LastBlock + 1}
		tx.changes.ownsSpilled = true
	}
}

func (tx *Tx) hasSpilled() bool { return tx.spilled != nil && tx.spilled.Size() > 0 }

// Limit has a writer keep what it reads, and what it changes, to about that many
// bytes each, until lift is called. The writer must Flush in the end.
func (tx *Tx) Limit(bytes int) (lift func()) {
	c := tx.changes
	c.limit = int64(bytes)
	tx.admitted = 0
	return func() { c.limit = 0 }
}

// IsOverLimit reports whether the dirty blocks should be spilled.
func (tx *Tx) IsOverLimit() bool {
	c := tx.changes
	return c.limit > 0 && c.bytes() > c.limit
}

// limitReads notes that bytes are about to enter the cache, and empties that if
// the writer has passed its limit. A sequential pass needs none of it again.
func (tx *Tx) limitReads(bytes int64) {
	if tx.changes == nil || tx.changes.limit == 0 {
		return
	}
	if tx.admitted += bytes; tx.admitted > max(tx.changes.limit, leastCache) {
		tx.admitted = 0
		tx.base.Shed()
		tx.base.File().Unmap()
		eviction{}.run(tx.roots)
	}
}

// leastStageBlocks keeps a small limit from costing a sync for every few blocks.
const leastStageBlocks = 512

// Spill moves all dirty blocks to the temporary file. It counts as a write to every
// tree. If it halts, only End may follow.
func (tx *Tx) Spill(work task.Task) {
	tx.prepareToSpill()
	c := tx.changes
	c.stageBlocks = max(c.stageBlocks, int(min(max(c.limit/blockSize, leastStageBlocks), pager.StageBlocks)))
	c.peak = tx.Footprint()
	for space := range Keyspace(len(tx.roots)) {
		if !slices.Contains(c.lent, space) {
			tx.Tree(space).spill(work)
		}
	}
	c.replaced = nil
	c.orphans = 0
	c.grown = 0
	c.dropped = 0
}

func (t Tree) spill(work task.Task) {
	dirty := t.ownDirty()
	if len(dirty) == 0 {
		return
	}
	file := t.tx.spilled
	firstID := file.idAt(file.Extend(slotSize * len(dirty)))
	for i := range dirty {
		if dirty[i].id != 0 {
			t.tx.changes.freed = append(t.tx.changes.freed, dirty[i].id)
		}
		dirty[i].id = firstID + uint64(i)
	}
	t.seal(work, dirty)
	const blocksPerWrite = 64
	var data []byte
	for some := range slices.Chunk(dirty, blocksPerWrite) {
		work.Check()
		data = data[:0]
		for _, d := range some {
			data = append(data, d.block[:]...)
			data = binary.BigEndian.AppendUint32(data, d.sum)
		}
		file.Write(data, file.offsetOf(some[0].id))
	}
	t.tx.roots[t.space].node.Store(nil)
	t.tx.recent[t.space] = leaf{}
}

// read fetches blocks as tx sees them.
func (tx *Tx) read(requests []request) error {
	err := tx.base.read(requests)
	for i := 0; i < len(requests) && tx.spilled != nil; i++ {
		if r := &requests[i]; r.ref.ID >= tx.spilled.firstID {
			tx.spilled.Read(r.into[:], tx.spilled.offsetOf(r.ref.ID))
			tx.spilled.Verify(r.into[:], r.ref.Sum)
			r.intact = true
		}
	}
	return err
}

// stageSpilled copies the spilled blocks that are still in use to the file, under
// the old head, which leads to none of them. It returns the garbage.
func (tx *Tx) stageSpilled(ctx context.Context) (superseded []uint64) {
	file := tx.base.File()
	spilled := tx.spilled
	freed := tx.changes.flushed.Freed
	tx.changes.flushed.Freed = nil
	slices.Sort(freed)
	stored, _ := slices.BinarySearch(freed, spilled.firstID)
	superseded = freed[:stored]
	skipped := freed[stored:]
	end := spilled.idAt(spilled.Size())
	halt.On(file.CheckRoom(int(end-spilled.firstID) - len(skipped)))

	buffer := make([]byte, slotSize*tx.changes.stageBlocks)
	var added []pager.Block
	for id := spilled.firstID; id < end; {
		data := buffer[:slotSize*min(tx.changes.stageBlocks, int(end-id))]
		spilled.Read(data, spilled.offsetOf(id))
		added = added[:0]
		for slot := range slices.Chunk(data, slotSize) {
			if len(skipped) > 0 && skipped[0] == id {
				skipped = skipped[1:]
			} else {
				spilled.Verify(slot[:blockSize], binary.BigEndian.Uint32(slot[blockSize:]))
				added = append(added, pager.Block{ID: id, Data: (*[blockSize]byte)(slot)})
			}
			id++
		}
		halt.On(file.Commit(ctx, pager.Change{Head: file.Head(), Added: added}))
		file.Unmap()
	}
	return superseded
}

// garbage is blocks that only the snapshots before some commit can reach.
type garbage struct {
	ids []uint64
	// lastBlock is that commit's, and so above that of those snapshots.
	lastBlock uint64
	// stageBlocks is how many to delete at once.
	stageBlocks int
}

// DeleteGarbage deletes the garbage that no snapshot in use can reach. Only the
// one who may write calls it. What it fails to delete is left for the next call.
func (s *Snapshot) DeleteGarbage(ctx context.Context) error {
	store := s.store
	for store.hasUnreachableGarbage() {
		oldest := &store.garbage[0]
		stage := oldest.ids[:min(len(oldest.ids), oldest.stageBlocks)]
		if err := store.file.Commit(ctx, pager.Change{Head: store.file.Head(), Freed: stage}); err != nil {
			return err
		}
		store.file.Unmap()
		if oldest.ids = oldest.ids[len(stage):]; len(oldest.ids) == 0 {
			store.garbage = slices.Delete(store.garbage, 0, 1)
		}
	}
	return nil
}

func (s *store) hasUnreachableGarbage() bool {
	if len(s.garbage) == 0 {
		return false
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.open) > 0 && s.open[0].checkpoint.LastBlock >= s.garbage[0].lastBlock
}
