package storage

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"go.etcd.io/bbolt"
)

// fileChange is what one commit writes.
type fileChange struct {
	head []byte
	// changed replace stored blocks. added follow them all, in order of id.
	changed, added []storedBlock
	freed          []uint64
}

// storedBlock is a block on its way to the file.
type storedBlock struct {
	id    uint64
	block *block
}

// stageBlocks is how many new blocks one bbolt transaction takes.
const stageBlocks = 8192

// write stores a change, all or nothing. bbolt copies a whole transaction, again
// whenever its map grows, and cannot be stopped. So many new blocks go ahead in
// stages, under the old head, which leads to none of them. A stage's room
// cannot be given back, so on a disk that may fill up there are no stages.
func (f *file) write(ctx context.Context, change fileChange) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	slices.SortFunc(change.changed, func(a, b storedBlock) int { return cmp.Compare(a.id, b.id) })
	staged := len(change.added) > stageBlocks && !lacksSpace(f.os, 2*blockSize*(len(change.added)+len(change.changed)))
	for ; staged && len(change.added) > stageBlocks; change.added = change.added[stageBlocks:] {
		if err := f.commitLocked(ctx, fileChange{head: f.lastHead, added: change.added[:stageBlocks]}); err != nil {
			return err
		}
	}
	return f.commitLocked(ctx, change)
}

func (f *file) commitLocked(ctx context.Context, change fileChange) error {
	err := f.transact(true, func(tx *bbolt.Tx) error {
		if tx.ID() != f.lastTx+1 {
			return errors.New("an earlier commit failed with its outcome unknown: close the database and open it again")
		}
		if err := f.vetBranches(); err != nil {
			return err
		}
		if err := f.writeBlocks(ctx, tx, change); err != nil {
			return err
		}
		return writeHead(tx, change.head)
	})
	if err != nil {
		f.dropTail()
		return err
	}
	f.lastTx, f.lastHead = f.lastTx+1, change.head
	return nil
}

func writeHead(tx *bbolt.Tx, head []byte) error {
	heads, err := tx.CreateBucketIfNotExists([]byte(headBucket))
	if err != nil {
		return err
	}
	return errors.Join(heads.SetSequence(formatMark(Format)), heads.Put(boltKey(headKey), append(headSum(tx, head), head...)))
}

func (f *file) writeBlocks(ctx context.Context, tx *bbolt.Tx, change fileChange) error {
	if len(change.changed)+len(change.added)+len(change.freed) == 0 {
		return nil
	}
	stored, ids := slices.Concat(change.changed, change.added), slices.Clone(change.freed)
	for _, b := range stored {
		ids = append(ids, b.id)
	}
	slices.Sort(ids)
	if err := vet(ctx, f.os, func(v *vetter) { v.vetBlocks(selection{ids: ids, siblings: len(change.freed) > 0}) }); err != nil {
		return err
	}
	blocks, err := tx.CreateBucketIfNotExists([]byte(blockBucket))
	if err != nil {
		return err
	}
	blocks.FillPercent = 1 // blocks never change size, and new ones go at the end
	for _, b := range stored {
		if err := cmp.Or(ctx.Err(), blocks.Put(boltKey(b.id), b.block[:])); err != nil {
			return err
		}
	}
	for _, id := range change.freed {
		if err := cmp.Or(ctx.Err(), blocks.Delete(boltKey(id))); err != nil {
			return err
		}
	}
	return nil
}

// dropTail gives back what a failed commit has taken of a disk that may be full.
func (f *file) dropTail() {
	_ = f.transact(false, func(tx *bbolt.Tx) error { // the commit's own error is the one to report
		if tx.ID() != f.lastTx {
			return nil
		}
		return f.os.Truncate(tx.Size())
	})
}
