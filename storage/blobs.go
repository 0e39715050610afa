package storage

import (
	"bytes"
	"iter"
	"strings"
)

// The first byte of a key in the blob table.
const (
	blobData = 'd' // the name's digest -> data
	blobName = 'n' // the name's stem, a zero byte -> size, name
)

func blobDataKey(name string) []byte { return appendDigest([]byte{blobData}, []byte(name)) }

func blobNameKey(name string) []byte { return append(appendStem([]byte{blobName}, []byte(name)), 0) }

// Blob returns a copy of the blob of that name.
func (tx *Tx) Blob(name string) ([]byte, bool) {
	key := blobDataKey(name)
	data, ok := tx.getLong(blobTable, key)
	if len(data) < pieceSize(key) {
		data = bytes.Clone(data) // a single piece is still part of its block
	}
	return data, ok
}

// PutBlob stores a copy of data under name.
func (tx *Tx) PutBlob(name string, data []byte) error {
	return Guard(func() error {
		tx.DeleteBlob(name)
		tx.changeBlobs()
		tx.putLong(blobTable, blobNameKey(name), append(appendNumbers(nil, uint64(len(data))), name...))
		tx.putLong(blobTable, blobDataKey(name), data)
		return nil
	})
}

// DeleteBlob removes a blob and reports whether there was one.
func (tx *Tx) DeleteBlob(name string) bool {
	tx.write()
	if !tx.removeLong(blobTable, blobNameKey(name)) {
		return false
	}
	tx.changeBlobs()
	return tx.removeLong(blobTable, blobDataKey(name))
}

// Blobs yields the name and size of each blob whose name starts with prefix,
// in order of their first 128 bytes.
func (tx *Tx) Blobs(prefix string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		var last []byte
		for key, first := range tx.entries(blobTable, append([]byte{blobName}, stemText([]byte(prefix))...)) {
			if last != nil && bytes.HasPrefix(key, last) {
				continue // a further piece
			}
			last = key
			record := decoder(tx.complete(blobTable, key, first))
			size := record.number()
			if name := string(record); strings.HasPrefix(name, prefix) && !yield(name, int(size)) {
				return
			}
		}
	}
}
