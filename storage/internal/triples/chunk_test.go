package triples

import (
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/internal/halt"
)

// The decoder sits behind checksums, but must still fail cleanly on any bytes.
func FuzzChunk(f *testing.F) {
	for _, weight := range []float64{1, 7, 0.25} {
		value, _ := appendChunk(nil, []Triple{{0, 0, 1}, {0, 900, weight}, {5, 2, 1}, {runOf(70000, 3), math.MaxUint32, 1}})
		f.Add(make([]byte, len(Key{})), value)
	}
	f.Fuzz(func(t *testing.T, key, value []byte) {
		var triples []Triple
		if halt.Guard(func() error { triples = appendTriples(nil, key, value); return nil }) != nil {
			return
		}
		for i, now := range triples {
			if !(now.Weight > 0) || i > 0 && !triples[i-1].Below(now) {
				return
			}
		}
		again, taken := appendChunk(nil, triples)
		if !slices.Equal(appendTriples(nil, key, again), triples[:taken]) {
			t.Error("the triples do not survive encoding")
		}
	})
}
