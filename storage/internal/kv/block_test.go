package kv

import (
	"bytes"
	"testing"
)

// The decoder sits behind checksums, but must still fail cleanly on any bytes.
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
