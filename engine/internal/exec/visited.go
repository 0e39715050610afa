package exec

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/storage"
)

// visitedSet is a set of positions for each node. It keeps a word of bits for each
// position and each block of 64 nodes that it has met, so a small search pays
// for what it reaches, and a large one stays within the processor's cache.
type visitedSet struct {
	steps  int // in the path
	blocks tupleTable
	words  []uint64
}

func (s *visitedSet) reset() {
	s.blocks.reset()
	s.words = s.words[:0]
}

// word returns the bits of a position in a block. Those of Accept come after the steps'.
func (s *visitedSet) word(block, position int) *uint64 {
	return &s.words[block*(s.steps+1)+min(position, s.steps)]
}

// add marks n with p, and returns the members of p that are new there.
func (s *visitedSet) add(m *Machine, n storage.NodeID, p bind.Positions) (added bind.Positions) {
	block, isNew := s.blocks.add(m, uint64(n/64))
	if end := len(s.words); isNew {
		s.words = grow(m, s.words, s.steps+1)[:end+s.steps+1]
		clear(s.words[end:])
	}
	for position := range p.All() {
		word := s.word(block, position)
		added |= bind.Positions(^*word>>(n%64)&1) << position
		*word |= 1 << (n % 64)
	}
	return added
}

// remove undoes an add.
func (s *visitedSet) remove(n storage.NodeID, p bind.Positions) {
	block, _ := s.blocks.find(uint64(n / 64))
	for position := range p.All() {
		*s.word(block, position) &^= 1 << (n % 64)
	}
}

func (s *visitedSet) has(n storage.NodeID, position int) bool {
	block, ok := s.blocks.find(uint64(n / 64))
	return ok && *s.word(block, position)>>(n%64)&1 != 0
}
