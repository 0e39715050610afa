package storage

import (
	"bytes"
	"encoding/binary"
	"errors"
	"os"
	"runtime/debug"
	"sync"
	"sync/atomic"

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

	writing  sync.Mutex
	lastTx   int // the commit that the snapshots in memory follow from
	lastHead []byte

	// Until all branch pages are vetted, blocks are read through routes.
	vetting sync.Mutex
	sound   atomic.Bool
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
			defer func() { f.lastTx, f.lastHead = tx.ID(), head }()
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
