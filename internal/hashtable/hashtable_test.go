package hashtable

import (
	"math/rand/v2"
	"testing"
)

func TestAgainstAMap(t *testing.T) {
	hashes := map[string]func(key uint64) uint64{
		"mixed":     func(key uint64) uint64 { return Words(key) },
		"colliding": func(key uint64) uint64 { return ^(key % 3 << 62) }, // some wrap around
		"zero":      func(uint64) uint64 { return 0 },
	}
	for name, hash := range hashes {
		random := rand.New(rand.NewPCG(1, 2))
		var table Table
		for _, count := range []int{2000, 3, 0, 100} {
			var keys []uint64
			want := map[uint64]int{}
			for range count {
				key := random.Uint64N(600)
				expected := table.BytesAfterGrow(1)
				table.Grow(1)
				if table.Bytes() != expected {
					t.Fatalf("%s: %d bytes, want %d", name, table.Bytes(), expected)
				}
				p := table.Probe(hash(key))
				found := false
				for !found && p.Next() {
					found = keys[p.Value()] == key
				}
				if _, stored := want[key]; found != stored {
					t.Fatalf("%s: found %d: %v", name, key, found)
				}
				if !found {
					p.Insert(uint32(len(keys)))
					want[key] = len(keys)
					keys = append(keys, key)
				}
			}
			if table.Len() != len(want) {
				t.Errorf("%s: %d entries, want %d", name, table.Len(), len(want))
			}
			table.Reset()
		}
	}
}
