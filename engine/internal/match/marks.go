package match

import "github.com/kgdb/kgdb/storage"

// marks is a set of positions for each node. It keeps a word of bits for each
// position and each block of 64 nodes that it has met, so a small search pays
// for what it reaches, and a large one stays within the processor's cache.
type marks struct {
	steps  int // in the path
	blocks table
	words  []uint64
}

func (k *marks) reset() {
	k.blocks.reset()
	k.words = k.words[:0]
}

// word returns the bits of a position in a block. Those of finish come after the steps'.
func (k *marks) word(block, position int) *uint64 {
	return &k.words[block*(k.steps+1)+min(position, k.steps)]
}

// add marks n with p, and returns the members of p that are new there.
func (k *marks) add(m *machine, n storage.NodeID, p positions) (added positions) {
	block, isNew := k.blocks.add(m, uint64(n/64))
	if end := len(k.words); isNew {
		k.words = grow(m, k.words, k.steps+1)[:end+k.steps+1]
		clear(k.words[end:])
	}
	for position := range members(uint64(p)) {
		word := k.word(block, position)
		added |= positions(^*word>>(n%64)&1) << position
		*word |= 1 << (n % 64)
	}
	return added
}

// remove undoes an add.
func (k *marks) remove(n storage.NodeID, p positions) {
	block, _ := k.blocks.find(uint64(n / 64))
	for position := range members(uint64(p)) {
		*k.word(block, position) &^= 1 << (n % 64)
	}
}

func (k *marks) has(n storage.NodeID, position int) bool {
	block, ok := k.blocks.find(uint64(n / 64))
	return ok && *k.word(block, position)>>(n%64)&1 != 0
}
