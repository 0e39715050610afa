package exec

import (
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/internal/hashtable"
)

// sparsest is how many entries of a direct table a tuple may cost.
const sparsest = 64

// tupleTable numbers distinct tuples of one width, from 0, in order of arrival.
// It empties at a cost in proportion to what it holds, which matters where it
// is emptied for each row of a join.
type tupleTable struct {
	width  int
	size   int
	tuples []uint64
	hashed hashtable.Table
	// direct replaces hashed where the tuples are single ids, and dense. It holds
	// each tuple's number plus 1.
	direct []uint32
}

func (t *tupleTable) tuple(i int) []uint64 { return t.tuples[i*t.width : (i+1)*t.width] }

func (t *tupleTable) reset() {
	if t.size > 0 {
		t.size = 0
		t.tuples = t.tuples[:0]
		t.direct = t.direct[:0]
		t.hashed.Reset()
	}
}

// add returns the number of key, and whether key is new.
func (t *tupleTable) add(m *Machine, key ...uint64) (int, bool) {
	if !t.hasRoomFor(key) {
		t.makeRoom(m, key)
	}
	if len(t.direct) > 0 {
		if number := t.direct[key[0]]; number != 0 {
			return int(number - 1), false
		}
		t.direct[key[0]] = uint32(t.size + 1)
	} else {
		probe := t.hashed.Probe(hashtable.Words(key...))
		if t.seek(&probe, key) {
			return int(probe.Value()), false
		}
		probe.Insert(uint32(t.size))
	}
	t.width = len(key)
	t.tuples = append(grow(m, t.tuples, len(key)), key...)
	t.size++
	return t.size - 1, true
}

func (t *tupleTable) seek(probe *hashtable.Probe, key []uint64) bool {
	for probe.Next() {
		if slices.Equal(t.tuple(int(probe.Value())), key) {
			return true
		}
	}
	return false
}

// find returns the number of key, if it was added.
func (t *tupleTable) find(key ...uint64) (int, bool) {
	switch {
	case t.size == 0 || len(t.direct) > 0 && !t.hasRoomFor(key):
		return 0, false
	case len(t.direct) > 0:
		return int(t.direct[key[0]]) - 1, t.direct[key[0]] != 0
	}
	probe := t.hashed.Probe(hashtable.Words(key...))
	if !t.seek(&probe, key) {
		return 0, false
	}
	return int(probe.Value()), true
}

func (t *tupleTable) hasRoomFor(key []uint64) bool {
	if len(t.direct) > 0 {
		return key[0] < uint64(len(t.direct))
	}
	return t.hashed.HasRoom(1)
}

// makeRoom grows the index, and chooses its form again.
func (t *tupleTable) makeRoom(m *Machine, key []uint64) {
	if len(key) == 1 && t.size > 0 {
		if highest := max(slices.Max(t.tuples), key[0]); highest < sparsest*uint64(t.size) {
			t.indexDirectly(m, 1<<bits.Len64(highest))
			return
		}
	}
	missing := t.size - t.hashed.Len()
	m.charge(t.hashed.BytesAfterGrow(missing+1) - t.hashed.Bytes())
	t.hashed.Grow(missing + 1)
	m.large = m.large || t.hashed.Bytes() > smallMemory
	t.direct = t.direct[:0]
	for i := range missing {
		m.tick(1)
		probe := t.hashed.Probe(hashtable.Words(t.tuple(i)...))
		t.seek(&probe, t.tuple(i))
		probe.Insert(uint32(i))
	}
}

func (t *tupleTable) indexDirectly(m *Machine, size int) {
	t.hashed.Reset()
	t.direct = grow(m, t.direct[:0], size)[:size]
	clear(t.direct)
	for i, id := range t.tuples {
		t.direct[id] = uint32(i + 1)
	}
}

// Key is the variables by which bindings are told apart. Prefix is those that
// the plan's outermost loops bind: once they change they never come back. So a
// table holds only Rest, and only for the current values of Prefix.
type Key struct{ Prefix, Rest []bind.Slot }

// bindingTable numbers the bindings of a Key.
type bindingTable struct {
	Key
	tupleTable
	prefix []uint64 // the current values of Prefix
	key    []uint64
}

// hasLeftPrefix reports whether the binding's prefix differs from that of the table's tuples.
func (t *bindingTable) hasLeftPrefix(m *Machine) bool {
	if t.size == 0 {
		return false
	}
	for i, s := range t.Prefix {
		if m.words[s] != t.prefix[i] {
			return true
		}
	}
	return false
}

// addBinding adds the current binding, which has the table's prefix.
func (t *bindingTable) addBinding(m *Machine) (int, bool) {
	if t.size == 0 {
		t.prefix = gather(t.prefix[:0], m.words, t.Prefix)
	}
	if len(t.Rest) == 0 { // the prefix has one tuple, and it is empty
		isNew := t.size == 0
		t.size = 1
		return 0, isNew
	}
	t.key = gather(t.key[:0], m.words, t.Rest)
	return t.add(m, t.key...)
}

// restore puts binding i back into its slots.
func (t *bindingTable) restore(words []uint64, i int) {
	scatter(words, t.Prefix, t.prefix)
	scatter(words, t.Rest, t.tuple(i))
}

// gather appends the words in some slots.
func gather(dst, words []uint64, slots []bind.Slot) []uint64 {
	for _, s := range slots {
		dst = append(dst, words[s])
	}
	return dst
}

// scatter undoes gather.
func scatter(words []uint64, slots []bind.Slot, src []uint64) {
	for i, s := range slots {
		words[s] = src[i]
	}
}
