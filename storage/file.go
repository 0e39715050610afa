package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"slices"
	"sync"

	"go.etcd.io/bbolt"
	bolterrors "go.etcd.io/bbolt/errors"
)

// Format is the number of the file format that this version reads and writes.
const Format = 1

// The buckets of the file. Both have 8-byte keys.
const (
	headBucket  = "kgdb" // its sequence number is the format mark
	blockBucket = "blocks"
	headKey     = 0
	keySize     = 8
)

// formatMark holds the number twice, so that damage does not pass for a newer format.
func formatMark(format uint32) uint64 { return uint64(^format)<<32 | uint64(format) }

func boltKey(id uint64) []byte { return binary.BigEndian.AppendUint64(make([]byte, 0, keySize), id) }

// file keeps the head and the blocks in bbolt, in transactions that last no
// longer than one call.
type file struct {
	bolt          *bbolt.DB
	os            *os.File
	removeOnClose bool

	writing sync.Mutex
	lastTx  int // the commit that the snapshots in memory follow from

	// Until all branch pages are vetted, blocks are read through routes.
	vetting sync.Mutex
	sound   bool
	routes  *vetter
	fetches int
}

func (f *file) close() error {
	f.writing.Lock()
	defer f.writing.Unlock()
	err := f.bolt.Close()
	if f.removeOnClose {
		f.removeOnClose = false
		return errors.Join(err, os.Remove(f.os.Name()))
	}
	return err
}

// transact runs fn in a bbolt transaction. bbolt meets damage with panics and
// memory faults, which become errors here.
func (f *file) transact(writable bool, fn func(*bbolt.Tx) error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		if cause := recover(); cause != nil {
			err = damaged("a page cannot be read (%v)", cause)
		}
	}()
	if writable {
		err = f.bolt.Update(fn)
	} else {
		err = f.bolt.View(fn)
	}
	if errors.Is(err, bolterrors.ErrDatabaseNotOpen) {
		return ErrClosed
	}
	return err
}

// headSum covers the number of the commit too, so that an earlier head does not pass.
func headSum(tx *bbolt.Tx, head []byte) []byte {
	return binary.BigEndian.AppendUint32(nil, checksum(append(boltKey(uint64(tx.ID())), head...)))
}

// head returns the head, or nil if nothing was ever committed.
func (f *file) head() (head []byte, err error) {
	f.writing.Lock()
	defer f.writing.Unlock()
	err = f.transact(false, func(tx *bbolt.Tx) error {
		if f.lastTx == 0 {
			f.lastTx = tx.ID()
		}
		if tx.ID() < firstCommit {
			return nil
		}
		value := tx.Bucket([]byte(headBucket)).Get(boltKey(headKey))
		if len(value) <= 4 || !bytes.Equal(value[:4], headSum(tx, value[4:])) {
			return damaged("its head fails its checksum")
		}
		head = bytes.Clone(value[4:])
		return nil
	})
	return head, err
}

// vetBranches is needed once before the first write.
func (f *file) vetBranches() error {
	f.vetting.Lock()
	defer f.vetting.Unlock()
	return f.vetBranchesLocked()
}

func (f *file) vetBranchesLocked() (err error) {
	if !f.sound {
		err = vet(f.os, func(v *vetter) { v.vetUses(selection{skipLeaves: true}) })
		f.sound = err == nil
	}
	return err
}

// read hands fn a function that returns a copy of a block, or nil if it is not intact.
func (f *file) read(fn func(fetch func(ref) *block)) error {
	return f.transact(false, func(tx *bbolt.Tx) error {
		c, next := tx.Bucket([]byte(blockBucket)).Cursor(), uint64(0)
		fn(func(r ref) *block {
			if b, done := f.fetchUnvetted(r); done {
				return b
			}
			var value []byte
			if r.id == next && next != 0 {
				_, value = c.Next()
			} else {
				_, value = c.Seek(boltKey(r.id))
			}
			b := r.intact(value)
			if next = 0; b != nil {
				next = r.id + 1
			}
			return b
		})
		return nil
	})
}

// fetchUnvetted fetches a block while bbolt cannot yet be trusted to seek it.
// A process that asks one question need not read all branch pages, but one that
// goes on is quicker so.
func (f *file) fetchUnvetted(r ref) (b *block, done bool) {
	const fewFetches = 200
	f.vetting.Lock()
	defer f.vetting.Unlock()
	if f.fetches++; f.sound || f.fetches == fewFetches && f.vetBranchesLocked() == nil {
		return nil, false
	}
	_ = Guard(func() error { // the caller reports a missing block
		if f.routes == nil {
			must(vet(f.os, func(v *vetter) { f.routes = v }))
		}
		b = r.intact(f.routes.fetch(r.id))
		return nil
	})
	return b, true
}

// intact returns a copy of value if it is the block that r vouches for.
func (r ref) intact(value []byte) *block {
	if len(value) != blockSize {
		return nil
	}
	b := (*block)(bytes.Clone(value))
	if checksum(b[:]) != r.sum || !b.wellFormed() {
		return nil
	}
	return b
}

// fileChange is what one commit writes.
type fileChange struct {
	head   []byte
	blocks []storedBlock // by id
	freed  []uint64
}

func (f *file) write(change fileChange) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	var id int
	err := f.transact(true, func(tx *bbolt.Tx) error {
		if id = tx.ID(); id != f.lastTx+1 {
			return errors.New("an earlier commit failed with its outcome unknown: close the database and open it again")
		}
		if err := f.vetBranches(); err != nil {
			return err
		}
		if err := f.writeBlocks(tx, change); err != nil {
			return err
		}
		heads, err := tx.CreateBucketIfNotExists([]byte(headBucket))
		if err != nil {
			return err
		}
		return errors.Join(heads.SetSequence(formatMark(Format)),
			heads.Put(boltKey(headKey), append(headSum(tx, change.head), change.head...)))
	})
	if err != nil {
		f.dropTail()
		return err
	}
	f.lastTx = id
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

func (f *file) writeBlocks(tx *bbolt.Tx, change fileChange) error {
	if len(change.blocks)+len(change.freed) == 0 {
		return nil
	}
	ids := slices.Clone(change.freed)
	for _, b := range change.blocks {
		ids = append(ids, b.id)
	}
	slices.Sort(ids)
	if err := vet(f.os, func(v *vetter) { v.vetBlocks(selection{ids: ids, siblings: len(change.freed) > 0}) }); err != nil {
		return err
	}
	blocks, err := tx.CreateBucketIfNotExists([]byte(blockBucket))
	if err != nil {
		return err
	}
	blocks.FillPercent = 1 // blocks never change size, and new ones go at the end
	for _, b := range change.blocks {
		if err := blocks.Put(boltKey(b.id), b.block[:]); err != nil {
			return err
		}
	}
	for _, id := range change.freed {
		if err := blocks.Delete(boltKey(id)); err != nil {
			return err
		}
	}
	return nil
}

func (f *file) size() (int64, error) {
	info, err := f.os.Stat()
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}

// whileOpen runs fn between commits, while the file's lock is sure to be held.
func (f *file) whileOpen(fn func() error) error {
	f.writing.Lock()
	defer f.writing.Unlock()
	return f.transact(false, func(*bbolt.Tx) error { return fn() })
}
