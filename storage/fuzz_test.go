package storage

import (
	"bytes"
	"errors"
	"math"
	"slices"
	"testing"
)

// The decoders sit behind checksums, but must still fail cleanly on any bytes.

func FuzzBlock(f *testing.F) {
	seed := new(block)
	seed.insert(0, []byte("key"), []byte("value"))
	seed.insert(1, []byte("later key"), nil)
	f.Add(seed[:8], seed[blockSize-24:], []byte("key"))
	f.Fuzz(func(t *testing.T, front, back, key []byte) {
		b := new(block)
		copy(b[:], front)
		if copy(b[max(0, blockSize-len(back)):], back); !b.wellFormed() {
			return
		}
		rebuilt := &block{b.height()}
		for i := range b.count() {
			rebuilt.insert(i, b.key(i), b.value(i))
		}
		if used := b.end(b.count()); !bytes.Equal(rebuilt[used:], b[used:]) {
			t.Error("the entries do not make up the block")
		}
		if at, found := b.search(probeFor(key)); found && !bytes.Equal(b.key(at), key) {
			t.Error("search found another key")
		}
	})
}

func FuzzChunk(f *testing.F) {
	for _, weight := range []float64{1, 7, 0.25} {
		value, _ := appendChunk(nil, []triple{{0, 0, 1}, {0, 900, weight}, {5, 2, 1}, {runOf(70000, 3), math.MaxUint32, 1}})
		f.Add(make([]byte, len(tripleKey{})), value)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		var triples []triple
		if Guard(func() error { triples = appendTriples(nil, key, value); return nil }) != nil {
			return
		}
		for i, now := range triples {
			if checkWeight(now.weight) != nil || i > 0 && !triples[i-1].below(now) {
				return
			}
		}
		again, taken := appendChunk(nil, triples)
		if !slices.Equal(appendTriples(nil, key, again), triples[:taken]) {
			t.Error("the triples do not survive encoding")
		}
	})
}

func FuzzHead(f *testing.F) {
	db, m := openAt(f, "", Options{}), newModel()
	for _, source := range []string{"a:1", "a:2", "b"} {
		ok(f, insert(f, db, m, fact{source, "r", "c"}))
		f.Add(db.current.appendHead(nil))
	}
	f.Fuzz(func(t *testing.T, head []byte) {
		err := Guard(func() error {
			restored := db.restore(db.newStore(db.current.store.file), head)
			db.newTx(restored).Node("a:1")
			return nil
		})
		if err != nil && !errors.Is(err, ErrCorrupt) && !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrLimit) {
			t.Error(err)
		}
	})
}
