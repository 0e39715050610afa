package match

import (
	"math/bits"
	"slices"
)

const (
	fewestBuckets = 16
	// sparsest is how many buckets a tuple may cost for a table to be direct.
	sparsest = 64
)

// table numbers distinct tuples of one width, from 0, in order of arrival.
// Unlike a map it empties at a cost in proportion to what it holds, which
// matters where it is emptied for each row of a join.
type table struct {
	width   int
	size    int
	tuples  []uint64
	buckets []uint32 // a tuple's number plus 1, or 0; open addressing
	// direct says that the tuples are single ids, dense enough to index buckets.
	direct bool
}

func (t *table) tuple(i int) []uint64 { return t.tuples[i*t.width : (i+1)*t.width] }

func (t *table) reset() { *t = table{tuples: t.tuples[:0], buckets: t.buckets[:0]} }

// add returns the number of key, and whether key is new.
func (t *table) add(m *machine, key ...uint64) (int, bool) {
	if !t.hasRoomFor(key) {
		t.rebuild(m, key)
	}
	bucket := t.bucketOf(key)
	if *bucket != 0 {
		return int(*bucket - 1), false
	}
	t.tuples = append(grow(m, t.tuples, len(key)), key...)
	t.size++
	*bucket = uint32(t.size)
	return t.size - 1, true
}

func (t *table) hasRoomFor(key []uint64) bool {
	if t.direct {
		return key[0] < uint64(len(t.buckets))
	}
	return 2*t.size < len(t.buckets)
}

// find returns the number of key, if it was added.
func (t *table) find(key ...uint64) (int, bool) {
	if t.size == 0 || t.direct && !t.hasRoomFor(key) {
		return 0, false
	}
	number := *t.bucketOf(key)
	return int(number) - 1, number != 0
}

// bucketOf returns the bucket that holds key, or the empty one that would.
func (t *table) bucketOf(key []uint64) *uint32 {
	if t.direct {
		return &t.buckets[key[0]]
	}
	for at := t.home(key); ; at = (at + 1) & (len(t.buckets) - 1) {
		if number := t.buckets[at]; number == 0 || slices.Equal(t.tuple(int(number-1)), key) {
			return &t.buckets[at]
		}
	}
}

// home is Fibonacci hashing, which spreads dense ids evenly.
func (t *table) home(key []uint64) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	var hash uint64
	for _, word := range key {
		hash = (bits.RotateLeft64(hash, 29) ^ word) * goldenRatio
	}
	return int(hash >> (64 - bits.TrailingZeros(uint(len(t.buckets)))))
}

// rebuild makes room for key and for as many tuples again.
func (t *table) rebuild(m *machine, key []uint64) {
	size := max(1<<bits.Len(uint(2*t.size)), fewestBuckets)
	t.width, t.direct = len(key), false
	if t.width == 1 && t.size > 0 {
		if highest := max(slices.Max(t.tuples), key[0]); highest < sparsest*uint64(t.size) {
			size, t.direct = 1<<bits.Len64(highest), true
		}
	}
	t.buckets = grow(m, t.buckets[:0], size)[:size]
	clear(t.buckets)
	for i := range t.size {
		m.tick(1)
		*t.bucketOf(t.tuple(i)) = uint32(i + 1)
	}
}

// keyed is a table of the values in some slots. The scope is those of them
// that the plan binds first: once they change they never come back, so the
// table holds only the rest, and only for the current scope.
type keyed struct {
	table
	scope, rest []slot
	current     []uint64 // the values of scope
	key         []uint64
}

// left reports whether the binding has left the scope of the table's tuples.
func (k *keyed) left(m *machine) bool {
	if k.size == 0 {
		return false
	}
	for i, s := range k.scope {
		if m.values[s] != k.current[i] {
			return true
		}
	}
	return false
}

// addBinding adds the current binding, which is in the table's scope.
func (k *keyed) addBinding(m *machine) (int, bool) {
	if k.size == 0 {
		k.current = gather(k.current[:0], m.values, k.scope)
	}
	if len(k.rest) == 0 { // the scope has one tuple, and it is empty
		isNew := k.size == 0
		k.size = 1
		return 0, isNew
	}
	k.key = gather(k.key[:0], m.values, k.rest)
	return k.add(m, k.key...)
}

// restore puts the values of tuple i and of its scope back into their slots.
func (k *keyed) restore(values []uint64, i int) {
	for j, s := range k.scope {
		values[s] = k.current[j]
	}
	for j, s := range k.rest {
		values[s] = k.tuple(i)[j]
	}
}

func gather(dst, values []uint64, slots []slot) []uint64 {
	for _, s := range slots {
		dst = append(dst, values[s])
	}
	return dst
}
