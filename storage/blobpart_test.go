package storage

import (
	"bytes"
	"math/rand/v2"
	"testing"

	"github.com/kgdb/kgdb/storage/internal/kv"
)

func TestBlobPartsAreSlicesOfTheBlob(t *testing.T) {
	piece := kv.PieceSize(blobDataKey("m"))
	data := make([]byte, 3*piece)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	ok(t, transact(t, openAt(t, newPath(t), Options{}), true, func(tx *Tx) {
		must(tx.PutBlob("m", data))
		for _, offset := range []int{0, 1, piece - 1, piece, 3*piece - 1, 3 * piece} {
			for _, size := range []int{0, 1, 2, piece, 4 * piece} {
				if got := tx.BlobPart("m", offset, size); !bytes.Equal(got, data[offset:min(offset+size, len(data))]) {
					t.Errorf("%d bytes at %d differ from the blob's", size, offset)
				}
			}
		}
	}))
}
