package storage

import (
	"bytes"
	"encoding/binary"
)

// A value of any length is stored in pieces: the first under its key, and the
// others under the key and their number. Every piece but the last is full. No
// such key may be a prefix of another.

const pieceNumberSize = 4

func pieceSize(key []byte) int { return maxEntry - len(key) - pieceNumberSize }

func pieceKey(key []byte, number uint32) []byte {
	if number == 0 {
		return key
	}
	return binary.BigEndian.AppendUint32(key, number)
}

// putLong stores a value where there is none, or one with as many pieces.
func (tx *Tx) putLong(t table, key, value []byte) {
	size := pieceSize(key)
	for number := uint32(0); ; number++ {
		tx.put(t, pieceKey(key, number), value[:min(size, len(value))])
		if len(value) < size {
			return
		}
		value = value[size:]
	}
}

// getLong returns a whole value, which is valid until the next write.
func (tx *Tx) getLong(t table, key []byte) ([]byte, bool) {
	first, found := tx.get(t, key)
	return tx.complete(t, key, first), found
}

// complete returns the value that starts with the piece first.
func (tx *Tx) complete(t table, key, first []byte) []byte {
	if len(first) < pieceSize(key) {
		return first
	}
	var pieces [][]byte
	for _, piece := range tx.entries(t, key) {
		pieces = append(pieces, piece)
	}
	return bytes.Join(pieces, nil)
}

func (tx *Tx) removeLong(t table, key []byte) bool {
	number := uint32(0)
	for tx.remove(t, pieceKey(key, number)) {
		number++
	}
	return number > 0
}
