// Package triples keeps a sorted set of weighted triples of ids in one keyspace.
//
// An entry for each triple would spend most of its bytes on the key. So triples
// are stored in chunks of a few dozen, with delta encoding. A chunk's key is its
// first triple. Its value is a byte that says whether each triple is followed by
// its weight, and then each further triple as a difference from the one before.
// The low bits of the first varint say which id is the first to change:
//
//	gap<<1                        the last
//	gap<<2 | 1, last              the second
//	gap<<2 | 3, second, last      the first
//
// Chunks do not overlap, and none is empty. No stored weight is 0, which stands
// for an absent triple. A Scanner reads the set and an Editor changes it.
package triples

import (
	"encoding/binary"
	"math"

	"github.com/kgdb/kgdb/storage/internal/codec"
)

// Triple is three ids and a weight. The first two ids are packed into Run, since
// the triples that share them are read together.
type Triple struct {
	Run    uint64
	Last   uint32
	Weight float64
}

// NoRun is above the run of every stored triple.
const NoRun = math.MaxUint64

// New returns a triple.
func New[A, B, C ~uint32](first A, second B, last C, weight float64) Triple {
	return Triple{runOf(uint32(first), uint32(second)), uint32(last), weight}
}

func runOf(first, second uint32) uint64 { return uint64(first)<<32 | uint64(second) }

// First returns the first id.
func (t Triple) First() uint32 { return uint32(t.Run >> 32) }

// Second returns the second id.
func (t Triple) Second() uint32 { return uint32(t.Run) }

// Below reports whether t's ids sort before u's.
func (t Triple) Below(u Triple) bool { return t.Run < u.Run || t.Run == u.Run && t.Last < u.Last }

// Is reports whether t and u have the same ids.
func (t Triple) Is(u Triple) bool { return t.Run == u.Run && t.Last == u.Last }

// Key is the ids of a triple, in a form that sorts as they do.
type Key [12]byte

// Key returns t's key.
func (t Triple) Key() (key Key) {
	binary.BigEndian.PutUint64(key[:], t.Run)
	binary.BigEndian.PutUint32(key[8:], t.Last)
	return key
}

// FromKey returns the triple with that key and the weight 1.
func FromKey(key []byte) Triple {
	if len(key) != len(Key{}) {
		codec.Malformed()
	}
	return Triple{binary.BigEndian.Uint64(key), binary.BigEndian.Uint32(key[8:]), 1}
}

// Growth is 1 if a change of weight adds a triple, -1 if it deletes one, and else 0.
func Growth(was, now float64) int {
	switch {
	case (was == 0) == (now == 0):
		return 0
	case was == 0:
		return 1
	}
	return -1
}
