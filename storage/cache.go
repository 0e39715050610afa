package storage

import (
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

const (
	// readAhead is how many sibling leaves one visit to bbolt fetches.
	readAhead = 8
	// warmAfter is how many blocks are read before the cache reads ahead, and the
	// fewest texts before it keeps those. A process that asks one question is quicker without.
	warmAfter = 256
)

// store is one file with its cache. Compact moves a database to a new store,
// and the old one lasts as long as its transactions.
type store struct {
	file       *pager.File
	users      atomic.Int64
	textsAsked atomic.Int64
	visits     atomic.Int64
	nodeTypes  typeCache
	texts      atomic.Pointer[[]textPage]

	mu     sync.Mutex // guards the filling and trimming of the cache
	roots  [tables]*vertex
	cached atomic.Int64 // bytes
	fits   func(bytes int64) bool
}

func (db *DB) fitsHalf(bytes int64) bool { return db.options.CacheFits(2 * bytes) }

func (db *DB) newStore(f *pager.File) *store {
	s := &store{file: f, fits: db.fitsHalf}
	s.users.Store(1)
	return s
}

func (s *store) release() {
	if s.users.Add(-1) == 0 {
		_ = s.file.Close() // nothing more is wanted from it
	}
}

// root returns the top of a table.
func (tx *Tx) root(t table) (*vertex, *block) {
	v := tx.roots[t]
	if b := v.block.Load(); b != nil {
		return v, b
	}
	return v, tx.store.load([]child{{vertex: v}}, 0)
}

// child returns a child of a branch that has been read.
func (tx *Tx) child(parent *vertex, i int) (*vertex, *block) {
	c := &parent.children[i]
	b := c.hint.Load()
	if b == nil {
		b = tx.readChild(parent, i)
		c.hint.Store(b)
	}
	return c.vertex, b
}

func (tx *Tx) readChild(parent *vertex, i int) *block {
	if b := parent.children[i].block.Load(); b != nil {
		return b
	}
	tx.here().fetches++
	first, end := i, i+1
	if parent.height == 1 && tx.readsAhead(parent, i) {
		first = i &^ (readAhead - 1)
		end = min(first+readAhead, len(parent.children))
	}
	return tx.store.load(parent.children[first:end], i-first)
}

// readsAhead reports whether a leaf's siblings are likely to be wanted: in a
// scan, or once a good share of the file has been read.
func (tx *Tx) readsAhead(parent *vertex, i int) bool {
	visits := tx.store.visits.Load()
	follows := i > 0 && parent.children[i-1].block.Load() != nil
	return visits >= warmAfter && (follows || visits >= int64(tx.base.lastBlock/16))
}

// load reads siblings into the cache and returns the wanted one. Damage to the
// others is left for whoever needs them.
func (s *store) load(siblings []child, wanted int) *block {
	var blocks [readAhead]*block
	err := s.file.Read(func(fetch pager.Fetcher) {
		for i := range siblings {
			v := siblings[i].vertex
			if blocks[i] = v.block.Load(); blocks[i] != nil {
				continue
			}
			if b := new(block); fetchBlock(fetch, v.Ref, b) {
				blocks[i] = b
			}
		}
	})
	s.mu.Lock()
	defer s.mu.Unlock()
	s.visits.Add(1)
	s.trimLocked()
	for i := range siblings {
		s.fillLocked(siblings[i].vertex, blocks[i])
	}
	b := siblings[wanted].block.Load() // pinned, if a commit has overwritten it meanwhile
	if b == nil {
		must(err)
		fail(badBlock(siblings[wanted].Ref))
	}
	return b
}

func (s *store) fillLocked(v *vertex, b *block) {
	if b == nil || v.block.Load() != nil {
		return
	}
	if b.height() > 0 {
		v.height = b.height()
		slab := make([]vertex, b.count())
		v.children = make([]child, len(slab))
		for i := range slab {
			slab[i].Ref = pager.DecodeRef(b.value(i))
			v.children[i].lead, v.children[i].vertex = probeFor(b.key(i)).lead, &slab[i]
		}
	}
	s.cached.Add(blockSize)
	v.block.Store(b)
}

// trimLocked drops every leaf that can be read again, once the cache is full.
func (s *store) trimLocked() {
	if s.fits(s.cached.Load()) {
		return
	}
	s.cached.Store(0)
	s.texts.Store(nil)
	for _, root := range s.roots {
		if root != nil { // there are none while the file is being opened
			root.evict()
		}
	}
}

func (s *store) forget(leaf *child) {
	s.mu.Lock()
	defer s.mu.Unlock()
	leaf.hint.Store(nil)
	leaf.evict()
	s.cached.Add(-blockSize)
}

func (v *vertex) evict() {
	for i := range v.children {
		v.children[i].hint.Store(nil)
		v.children[i].evict()
	}
	if v.children == nil && !v.dirty && !v.pinned {
		v.block.Store(nil)
	}
}

// replaced is a vertex that a writer has copied, with its block.
type replaced struct {
	vertex *vertex
	block  *block
}

// pin keeps blocks in memory for the snapshots that still lead to them.
func (s *store) pin(old []replaced) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, r := range old {
		r.vertex.pinned = true
		r.vertex.block.Store(r.block)
	}
}

// held returns the block of a vertex that the file has failed to give. That is
// damage, unless the block is not stored yet or has been overwritten.
func (s *store) held(v *vertex) *block {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !v.dirty && !v.pinned {
		fail(badBlock(v.Ref))
	}
	return v.block.Load()
}

// adopt tells the cache of the newest trees, which hold that many more blocks.
func (s *store) adopt(roots [tables]*vertex, blocks int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.roots = roots
	s.cached.Add(int64(blocks) * blockSize)
	s.trimLocked()
}
