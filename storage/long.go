package storage

import (
	"bytes"
	"crypto/sha256"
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

const (
	// maxStemText is how much of a name its stem spells out.
	maxStemText = 128
	digestSize  = 16
	digestMark  = 0xFF
	maxStem     = maxStemText + 2 + digestSize
)

// appendStem appends a short key that stands for name and sorts much as it does:
// the name and a zero byte. A name that is too long for that, or holds a zero
// byte, is cut there and followed by a mark and its digest.
func appendStem(dst, name []byte) []byte {
	spelled := stemText(name)
	dst = append(append(dst, spelled...), 0)
	if len(spelled) < len(name) {
		dst = appendDigest(append(dst, digestMark), name)
	}
	return dst
}

func stemText(name []byte) []byte {
	name = name[:min(len(name), maxStemText)]
	if at := bytes.IndexByte(name, 0); at >= 0 {
		return name[:at]
	}
	return name
}

func appendDigest(dst, name []byte) []byte {
	digest := sha256.Sum256(name)
	return append(dst, digest[:digestSize]...)
}
