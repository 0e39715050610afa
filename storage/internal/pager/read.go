package pager

import (
	"context"
	"encoding/binary"
	"hash/crc32"
	"sync"
	"sync/atomic"

	"go.etcd.io/bbolt"
)

const (
	// BlockSize makes four blocks fill a bbolt page exactly, so that no page overflows.
	BlockSize = 996
	// RefSize is the length of an encoded Ref.
	RefSize = 12
)

// Ref locates a stored block and holds its checksum.
type Ref struct {
	ID  uint64 // from 1
	Sum uint32
}

// Checksum returns the CRC-32C of data.
func Checksum(data []byte) uint32 { return crc32.Checksum(data, crc32.MakeTable(crc32.Castagnoli)) }

// Append appends r's encoding to dst.
func (r Ref) Append(dst []byte) []byte {
	return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, r.ID), r.Sum)
}

// DecodeRef reads a Ref from the first RefSize bytes of data.
func DecodeRef(data []byte) Ref {
	return Ref{binary.BigEndian.Uint64(data), binary.BigEndian.Uint32(data[8:])}
}

// copyIntact copies value to dst, and reports whether it is the block that r refers to.
func (r Ref) copyIntact(dst *[BlockSize]byte, value []byte) bool {
	if len(value) != BlockSize {
		return false
	}
	copy(dst[:], value)
	return Checksum(dst[:]) == r.Sum
}

// A Fetcher copies a stored block to dst, and reports whether it is there and
// has the checksum in r. It is quickest for consecutive ids.
type Fetcher func(r Ref, dst *[BlockSize]byte) bool

// Read lends fn a Fetcher of the last commit's blocks. fn must be brief, and
// must not call the File's methods.
func (f *File) Read(fn func(Fetcher)) error {
	return f.view(func(tx *bbolt.Tx) error {
		var cursor *bbolt.Cursor
		var next uint64 // the id that is likely to follow the cursor
		fn(func(r Ref, dst *[BlockSize]byte) bool {
			if !f.unverified.done.Load() {
				if intact, fetched := f.unverified.fetch(f, r, dst); fetched {
					return intact
				}
			}
			if cursor == nil {
				cursor = tx.Bucket([]byte(blockBucket)).Cursor()
			}
			var value []byte
			if r.ID == next && next != 0 {
				_, value = cursor.Next()
			} else {
				_, value = cursor.Seek(boltKey(r.ID))
			}
			if !r.copyIntact(dst, value) {
				next = 0
				return false
			}
			next = r.ID + 1
			return true
		})
		return nil
	})
}

// unverifiedReader reads blocks without bbolt until all branch pages have been
// verified, checking only the pages on the way to each block. So a process that
// asks one question need not read them all.
type unverifiedReader struct {
	done atomic.Bool // all branch pages are verified

	mu       sync.Mutex
	verifier *verifier
	fetches  uint64
}

// fetchesBeforeVerifying is where verifying all branch pages starts to be the quicker way.
func fetchesBeforeVerifying(pages uint64) uint64 {
	const fewest, most, pagesPerFetch = 32, 200, 128
	return min(fewest+pages/pagesPerFetch, most)
}

// fetch fetches a block, unless bbolt can be trusted to by now.
func (u *unverifiedReader) fetch(f *File, r Ref, dst *[BlockSize]byte) (intact, fetched bool) {
	u.mu.Lock()
	defer u.mu.Unlock()
	u.fetches++
	if u.verifier != nil && u.fetches == fetchesBeforeVerifying(u.verifier.header.pages()) && f.recovered == nil {
		_ = u.finishLocked(f) // damage elsewhere need not stop this read
	}
	if u.done.Load() {
		return false, false
	}
	if u.verifier == nil {
		v, err := f.newVerifier(context.Background())
		if err != nil {
			return false, true
		}
		u.verifier = v
	}
	u.verifier.file = f.os // which Replace may have reopened
	return r.copyIntact(dst, u.verifier.fetch(r.ID)), true
}

// finish verifies all branch pages, as is needed before the first commit.
func (u *unverifiedReader) finish(f *File) error {
	u.mu.Lock()
	defer u.mu.Unlock()
	return u.finishLocked(f)
}

func (u *unverifiedReader) finishLocked(f *File) error {
	if u.done.Load() {
		return nil
	}
	v, err := f.newVerifier(context.Background())
	if err == nil {
		err = v.verifyAllocation(selection{skipLeaves: true})
	}
	u.done.Store(err == nil)
	return err
}
