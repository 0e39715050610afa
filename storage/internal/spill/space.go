// Package spill keeps the intermediate data of a large write: in memory as far
// as that goes, and otherwise in temporary files.
//
// A Space is the working memory of one write. Its users divide it in fixed
// shares, so what they do depends on its size alone. They put what they will
// need again into a Store, as blocks of whole records, and never learn where a
// block is. So the same code serves a small write, which makes no file, and one
// that is larger than memory.
//
// A File has no name, so the system takes it back however the process ends.
// Failures halt, so callers run under halt.Guard.
package spill

import (
	"math"
	"sync"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Space is working memory of a fixed size, with a directory for what does not
// fit. It is safe for concurrent use.
type Space struct {
	dir     string
	size    int
	reserve task.Reserve

	mu       sync.Mutex
	reserved int // of size
	held     int // by the blocks of stores
	stores   []*Store
}

// heldParts gives the blocks of all stores a quarter of the space.
const heldParts = 4

// NewSpace returns a space of size bytes, or without a bound if size is 0. It
// calls reserve, unless that is nil, from one goroutine at a time.
func NewSpace(dir string, size int64, reserve task.Reserve) *Space {
	if size <= 0 {
		size = math.MaxInt
	}
	return &Space{dir: dir, size: int(min(size, math.MaxInt)), reserve: reserve}
}

// Share is the size of one of that many equal parts of the space.
func (s *Space) Share(parts int) int { return s.size / parts }

// BlockSize is the usual size of a block. The space can buffer some hundreds.
func (s *Space) BlockSize() int {
	const (
		smallest = 256
		largest  = 64 << 10
		buffers  = 512
	)
	return min(max(s.Share(buffers), smallest), largest)
}

// Use reserves memory that lies within the caller's share. One stage of the work
// takes over the memory of another, so the total stops at the size of the space.
func (s *Space) Use(bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	bytes = min(bytes, s.size-s.reserved)
	s.reserveLocked(bytes)
	s.reserved += bytes
}

// Need reserves memory on top of the space, for what cannot be spilled.
func (s *Space) Need(bytes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.reserveLocked(bytes)
}

func (s *Space) reserveLocked(bytes int) {
	if s.reserve != nil && bytes > 0 {
		halt.On(s.reserve(int64(bytes)))
	}
}

// hold reports whether a block of a store may stay in memory, and counts it if so.
func (s *Space) hold(store *Store, bytes int) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.held+bytes > s.Share(heldParts) {
		return false
	}
	s.held += bytes
	store.held += bytes
	return true
}

// NewStore returns an empty store.
func (s *Space) NewStore() *Store {
	s.mu.Lock()
	defer s.mu.Unlock()
	store := &Store{space: s, file: NewFile(s.dir)}
	s.stores = append(s.stores, store)
	return store
}

// Close closes every store. Nobody may be using them.
func (s *Space) Close() {
	for _, store := range s.stores {
		store.Close()
	}
}
