package storage

import (
	"context"
	"encoding/binary"

	"go.etcd.io/bbolt"
)

const refSize = 12

// ref locates a stored block and vouches for it. Every block's checksum is in
// its parent, and the roots' are in the head, so a block that is altered,
// missing, misplaced or stale cannot pass for the right one.
type ref struct {
	id  uint64 // 0 until first stored
	sum uint32
}

func (r ref) append(dst []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, r.id), r.sum)
}

func readRef(data []byte) ref {
	return ref{binary.BigEndian.Uint64(data), binary.BigEndian.Uint32(data[8:])}
}

// intact copies value to dst, and reports whether it is the block that r vouches for.
func (r ref) intact(dst *block, value []byte) bool {
	if len(value) != blockSize {
		return false
	}
	copy(dst[:], value)
	return checksum(dst[:]) == r.sum && dst.wellFormed()
}

func badBlock(r ref) error { return damaged("block %d is missing or fails its checksum", r.id) }

// A fetcher copies a stored block to dst, and reports whether it is intact.
type fetcher func(r ref, dst *block) bool

// read lends fn a fetcher, which is quickest for consecutive ids.
func (f *file) read(fn func(fetcher)) error {
	return f.transact(false, func(tx *bbolt.Tx) error {
		c, next := tx.Bucket([]byte(blockBucket)).Cursor(), uint64(0)
		fn(func(r ref, dst *block) bool {
			if !f.sound.Load() {
				if intact, done := f.fetchUnvetted(r, dst); done {
					return intact
				}
			}
			var value []byte
			if r.id == next && next != 0 {
				_, value = c.Next()
			} else {
				_, value = c.Seek(boltKey(r.id))
			}
			intact := r.intact(dst, value)
			if next = 0; intact {
				next = r.id + 1
			}
			return intact
		})
		return nil
	})
}

// fetchUnvetted fetches a block while bbolt cannot yet be trusted to seek it.
// A process that asks one question need not read all branch pages, but one that
// goes on is quicker so.
func (f *file) fetchUnvetted(r ref, dst *block) (intact, done bool) {
	const fewFetches = 200
	f.vetting.Lock()
	defer f.vetting.Unlock()
	if f.fetches++; f.sound.Load() || f.fetches == fewFetches && f.vetBranchesLocked() == nil {
		return false, false
	}
	_ = Guard(func() error { // the caller reports a missing block
		if f.routes == nil {
			must(vet(context.Background(), f.os, func(v *vetter) { f.routes = v }))
		}
		intact = r.intact(dst, f.routes.fetch(r.id))
		return nil
	})
	return intact, true
}

// vetBranches is needed once before the first write.
func (f *file) vetBranches() error {
	f.vetting.Lock()
	defer f.vetting.Unlock()
	return f.vetBranchesLocked()
}

func (f *file) vetBranchesLocked() (err error) {
	if !f.sound.Load() {
		err = vet(context.Background(), f.os, func(v *vetter) { v.vetUses(selection{skipLeaves: true}) })
		f.sound.Store(err == nil)
	}
	return err
}
