package storage

import (
	"bytes"
	"iter"
	"strings"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
)

// blobStore is the part of a transaction that keeps named blobs.
type blobStore struct{ s *session }

// The first byte of a key in the blob keyspace.
const (
	blobData = 'd' // the name's digest -> data
	blobName = 'n' // the truncated name, a zero byte -> size, name
)

func blobDataKey(name string) []byte { return appendDigest([]byte{blobData}, []byte(name)) }

func blobNameKey(name string) []byte {
	return append(appendTruncatedKey([]byte{blobName}, []byte(name)), 0)
}

// Blob returns a copy of the blob of that name.
func (b *blobStore) Blob(name string) ([]byte, bool) {
	key := blobDataKey(name)
	data, ok := b.s.tree(blobSpace).GetLong(key)
	if len(data) < kv.PieceSize(key) {
		data = bytes.Clone(data) // a single piece is still part of its block
	}
	return data, ok
}

// BlobPart returns a copy of up to size bytes of a blob, from offset on. It
// reads only the blocks that hold them.
func (b *blobStore) BlobPart(name string, offset, size int) []byte {
	return b.s.tree(blobSpace).GetPart(blobDataKey(name), offset, size)
}

// PutBlob stores a copy of data under name.
func (b *blobStore) PutBlob(name string, data []byte) (err error) {
	defer halt.Catch(&err)
	b.s.changeAside()
	tree := b.s.tree(blobSpace)
	tree.ReplaceLong(blobNameKey(name), append(codec.AppendNumbers(nil, uint64(len(data))), name...))
	tree.ReplaceLong(blobDataKey(name), data)
	return nil
}

// DeleteBlob removes a blob and reports whether there was one.
func (b *blobStore) DeleteBlob(name string) bool {
	b.s.mustWrite()
	tree := b.s.tree(blobSpace)
	if !tree.DeleteLong(blobNameKey(name)) {
		return false
	}
	b.s.changeAside()
	return tree.DeleteLong(blobDataKey(name))
}

// Blobs yields the name and size of each blob whose name starts with prefix,
// in order of their first 128 bytes.
func (b *blobStore) Blobs(prefix string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		tree := b.s.tree(blobSpace)
		var last []byte
		for key, first := range tree.Entries(append([]byte{blobName}, keyText([]byte(prefix))...)) {
			if last != nil && bytes.HasPrefix(key, last) {
				continue // a further piece
			}
			last = key
			record := codec.Decoder(tree.Complete(key, first))
			size := record.Number()
			if name := string(record); strings.HasPrefix(name, prefix) && !yield(name, int(size)) {
				return
			}
		}
	}
}
