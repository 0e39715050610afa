package pager

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"syscall"

	"go.etcd.io/bbolt"

	"github.com/kgdb/kgdb/internal/prefetch"
)

// Format is the newest file format that this version reads. Open refuses a later one.
const Format = 2

// The buckets of the file. Both have 8-byte keys.
const (
	headBucket  = "kgdb" // its sequence number is the format mark
	blockBucket = "blocks"
	headKey     = 0
	keySize     = 8
	headSumSize = 4
)

// MaxHead is the most data that a head can have, which keeps it within one page.
const MaxHead = pageSize - pageHeader - elementSize - keySize - headSumSize

// StageBlocks is how many new blocks one bbolt transaction takes. A commit of more is staged.
const StageBlocks = 8192

// Head is the one record that every commit rewrites. It leads to all blocks in use.
type Head struct {
	// Format says how to read the data and the blocks. It runs from 1 to the constant Format.
	Format uint32
	Data   []byte
}

// Block is a block on its way to the file.
type Block struct {
	ID   uint64
	Data *[BlockSize]byte
}

// Change is what one commit writes.
type Change struct {
	Head Head
	// Changed replace stored blocks, in any order.
	Changed []Block
	// Added follow all blocks that the last head leads to, in order of id.
	Added []Block
	Freed []uint64
}

func boltKey(id uint64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, keySize), id) }

// formatMark holds the number twice, so that damage does not pass for a newer format.
func formatMark(format uint32) uint64 { return uint64(^format)<<32 | uint64(format) }

// headSum covers the number of the commit too, so that an earlier head does not pass.
func headSum(commit uint64, data []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, Checksum(append(boltKey(commit), data...)))
}

// Commit stores a change durably, all or nothing. It keeps the head's data, and
// may reorder Changed. If ctx ends before the last step, nothing is committed.
//
// bbolt copies a whole transaction, again whenever its map grows, and cannot be
// stopped. So many new blocks go ahead in stages, under the old head, which leads
// to none of them. A stage's room cannot be given back, so on a disk that may
// fill up there are no stages.
func (f *File) Commit(ctx context.Context, change Change) error {
	if len(change.Head.Data) > MaxHead {
		return fmt.Errorf("pager: a head of %d bytes passes the limit of %d", len(change.Head.Data), MaxHead)
	}
	f.writing.Lock()
	defer f.writing.Unlock()
	slices.SortFunc(change.Changed, func(a, b Block) int { return cmp.Compare(a.ID, b.ID) })
	staged := len(change.Added) > StageBlocks && f.hasRoomFor(change)
	for staged && len(change.Added) > StageBlocks {
		stage := Change{Head: f.head, Added: change.Added[:StageBlocks]}
		if err := f.commitLocked(ctx, stage); err != nil {
			return err
		}
		change.Added = change.Added[StageBlocks:]
	}
	return f.commitLocked(ctx, change)
}

// CheckRoom refuses to begin stages that the disk is known to have no room for.
func (f *File) CheckRoom(blocks int) error {
	const blocksPerPage = pageSize / BlockSize
	const pagesPerBranch = 128
	pages := blocks / blocksPerPage
	bytes := pageSize * (pages + pages/pagesPerBranch)
	f.handles.RLock()
	defer f.handles.RUnlock()
	if !f.closed && lacksSpace(f.os, bytes) {
		return fmt.Errorf("the database must grow by %d MB: %w", bytes/1e6+1, syscall.ENOSPC)
	}
	return nil
}

func (f *File) hasRoomFor(change Change) bool {
	f.handles.RLock()
	defer f.handles.RUnlock()
	return !lacksSpace(f.os, 2*BlockSize*(len(change.Added)+len(change.Changed)))
}

func (f *File) commitLocked(ctx context.Context, change Change) error {
	var oldSize int64 // known once the file is sure to be this File's to change
	err := f.update(func(tx *bbolt.Tx) error {
		if err := cmp.Or(f.checkName(), f.checkUnchanged(tx), f.unverified.finish(f)); err != nil {
			return err
		}
		oldSize = tx.Size()
		if err := f.writeBlocks(ctx, tx, change); err != nil {
			return err
		}
		return writeHead(tx, change.Head)
	})
	if err != nil {
		if oldSize > 0 {
			f.dropTail(oldSize)
		}
		return err
	}
	f.commit.Add(1)
	f.head = change.Head
	return nil
}

// checkUnchanged makes sure that tx begins on the last commit that f knows of.
func (f *File) checkUnchanged(tx *bbolt.Tx) error {
	if f.recovered != nil {
		return nil
	}
	last := int64(tx.ID())
	if tx.Writable() {
		last--
	}
	if last != f.commit.Load() {
		return errChanged
	}
	if last < firstCommit {
		return nil
	}
	stored := tx.Bucket([]byte(headBucket)).Get(boltKey(headKey))
	if len(stored) < headSumSize || !bytes.Equal(stored[headSumSize:], f.head.Data) {
		return errChanged
	}
	return nil
}

func writeHead(tx *bbolt.Tx, head Head) error {
	heads, err := tx.CreateBucketIfNotExists([]byte(headBucket))
	if err != nil {
		return err
	}
	value := append(headSum(uint64(tx.ID()), head.Data), head.Data...)
	mark := formatMark(cmp.Or(head.Format, Format)) // a stage of the first commit has no head to keep
	return errors.Join(heads.SetSequence(mark), heads.Put(boltKey(headKey), value))
}

func (f *File) writeBlocks(ctx context.Context, tx *bbolt.Tx, change Change) error {
	if len(change.Changed)+len(change.Added)+len(change.Freed) == 0 && tx.ID() > firstCommit {
		return nil
	}
	stored := slices.Concat(change.Changed, change.Added)
	ids := slices.Clone(change.Freed)
	for _, b := range stored {
		ids = append(ids, b.ID)
	}
	slices.Sort(ids)
	v, err := f.newVerifier(ctx)
	if err != nil {
		return err
	}
	if err := v.walk(v.blocks, selection{ids: ids, siblings: len(change.Freed) > 0}); err != nil {
		return err
	}
	blocks, err := tx.CreateBucketIfNotExists([]byte(blockBucket))
	if err != nil {
		return err
	}
	blocks.FillPercent = 1 // blocks never change size, and new ones go at the end
	for i, b := range stored {
		const ahead = 4
		prefetch.From(stored[min(i+ahead, len(stored)-1)].Data, 1) // slicing reads the first byte
		if err := cmp.Or(ctx.Err(), blocks.Put(boltKey(b.ID), b.Data[:])); err != nil {
			return err
		}
	}
	for _, id := range change.Freed {
		if err := cmp.Or(ctx.Err(), blocks.Delete(boltKey(id))); err != nil {
			return err
		}
	}
	return nil
}

// dropTail gives back what a failed commit has taken of a disk that may be
// full. The commit's own error is the one to report, so it returns none.
func (f *File) dropTail(oldSize int64) {
	f.handles.RLock()
	defer f.handles.RUnlock()
	if f.bolt == nil { // and so the lock is not held
		return
	}
	// The commit may have failed after it wrote its header.
	if h, err := newestHeader(f.os); err == nil && int64(h.commit()) == f.commit.Load() {
		_ = f.os.Truncate(oldSize)
	}
}
