package kv

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// A long value may have any length. It is stored in pieces: the first under its
// key, and the others under the key and their number. Every piece but the last
// is full. The key of a long value must be a prefix of no other key.

const pieceNumberSize = 4

// PieceSize is the length of a full piece under key.
func PieceSize(key []byte) int { return MaxEntry - len(key) - pieceNumberSize }

func pieceKey(key []byte, number uint32) []byte {
	if number == 0 {
		return key
	}
	return binary.BigEndian.AppendUint32(slices.Clip(key), number)
}

// PutLong sets a long value, in place of one that is a single piece or absent.
func (t Tree) PutLong(key, value []byte) {
	size := PieceSize(key)
	for number := uint32(0); ; number++ {
		t.Put(pieceKey(key, number), value[:min(size, len(value))])
		if len(value) < size {
			return
		}
		value = value[size:]
	}
}

// ReplaceLong sets a long value, whatever was there.
func (t Tree) ReplaceLong(key, value []byte) {
	if first, _ := t.Get(key); len(first) == PieceSize(key) {
		t.DeleteLong(key)
	}
	t.PutLong(key, value)
}

// GetLong returns a long value. One of several pieces is a copy.
func (t Tree) GetLong(key []byte) ([]byte, bool) {
	first, found := t.Get(key)
	return t.Complete(key, first), found
}

// Complete returns the long value whose first piece a scan has met.
func (t Tree) Complete(key, first []byte) []byte {
	if len(first) < PieceSize(key) {
		return first
	}
	var pieces [][]byte
	for _, piece := range t.Entries(key) {
		pieces = append(pieces, piece)
	}
	return bytes.Join(pieces, nil)
}

// GetPart returns a copy of up to size bytes of a long value, from offset on.
// It reads only the pieces that hold them.
func (t Tree) GetPart(key []byte, offset, size int) []byte {
	full := PieceSize(key)
	part := make([]byte, 0, size)
	for len(part) < size {
		at := offset + len(part)
		piece, _ := t.Get(pieceKey(key, uint32(at/full)))
		if len(piece) <= at%full {
			break
		}
		piece = piece[at%full:]
		part = append(part, piece[:min(len(piece), size-len(part))]...)
	}
	return part
}

// DeleteLong removes a long value and reports whether it was there.
func (t Tree) DeleteLong(key []byte) bool {
	number := uint32(0)
	for t.Delete(pieceKey(key, number)) {
		number++
	}
	return number > 0
}
