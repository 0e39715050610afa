package kv

import (
	"slices"
	"sync"
	"sync/atomic"

	"github.com/kgdb/kgdb/storage/internal/memory"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// Keyspace is the number of one of a store's trees, from 0.
type Keyspace uint8

// Checkpoint describes the trees as the file holds them. The caller keeps it in the head.
type Checkpoint struct {
	// LastBlock is the highest id given out. Ids are never reused.
	LastBlock uint64
	// Roots has an entry for each keyspace, which is zero if that was never written.
	Roots []pager.Ref
}

// store is what the snapshots of one file share.
type store struct {
	file      *pager.File
	ownsFile  atomic.Bool
	stamps    atomic.Uint64 // given to writers
	fetches   atomic.Int64
	evictions atomic.Uint64
	positions sync.Pool
	// garbage belongs to whoever may write. The oldest comes first.
	garbage []garbage

	mu sync.Mutex
	// open lists the snapshots in use, oldest first.
	open   []*Snapshot
	cached memory.Share
	kept   int64 // what the last eviction left in the cache
	pinned memory.Share
}

// cacheParts makes the block cache at most a quarter of the budget.
const cacheParts = 4

// Snapshot is one committed state of all keyspaces. Whoever gets one from Open
// or Commit calls Release.
type Snapshot struct {
	store      *store
	roots      []root
	checkpoint Checkpoint
	freed      []uint64     // the blocks dropped since the checkpoint
	users      atomic.Int64 // its holder and its transactions

	// The rest is guarded by store.mu.
	released bool
	// undo has this snapshot's version of the blocks that were replaced before
	// the next open snapshot. The next commit adds to it through pending, which
	// is indexed only if a reader outlasts that commit.
	undo    map[uint64]*block
	pending []replaced
	// orphans counts the dirty nodes that the next commit replaced.
	orphans int
}

// replaced is a stored block of which a writer has made a copy.
type replaced struct {
	id   uint64
	node *node
}

// Open returns the snapshot that a checkpoint of file describes.
func Open(file *pager.File, at Checkpoint, budget memory.Budget) *Snapshot {
	s := &store{file: file, cached: memory.ShareOf(budget, cacheParts), pinned: memory.ShareOf(budget, 1)}
	s.positions.New = func() any { return &positions{recent: make([]leaf, len(at.Roots))} }
	first := &Snapshot{store: s, roots: make([]root, len(at.Roots)), checkpoint: at}
	for i, ref := range at.Roots {
		first.roots[i].ref = ref
	}
	first.users.Store(1)
	s.open = append(s.open, first)
	return first
}

// File returns the file that holds the snapshot.
func (s *Snapshot) File() *pager.File { return s.store.file }

// OwnFile has the file closed once none of its snapshots is in use.
func (s *Snapshot) OwnFile() { s.store.ownsFile.Store(true) }

// Release says that no more transactions will begin on s.
func (s *Snapshot) Release() {
	s.store.mu.Lock()
	s.released = true
	s.store.mu.Unlock()
	if !s.leave() {
		s.store.mu.Lock()
		defer s.store.mu.Unlock()
		s.store.chargePinnedLocked()
	}
}

// leave counts one user less, and reports whether that was the last.
func (s *Snapshot) leave() bool {
	if s.users.Add(-1) > 0 {
		return false
	}
	if s.store.retire(s) && s.store.ownsFile.Load() {
		_ = s.store.file.Close() // nothing more is wanted from it
	}
	return true
}

// retire forgets a snapshot, and reports whether it was the last. Its undo log
// passes to the snapshot before it, as far as that one can need it.
func (s *store) retire(old *Snapshot) (wasLast bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	at := slices.Index(s.open, old)
	if at > 0 {
		before := s.open[at-1]
		before.indexUndo()
		for id, b := range old.undo {
			before.keep(id, b)
		}
		for _, r := range old.pending {
			before.keep(r.id, r.bare())
		}
	}
	s.open = slices.Delete(s.open, at, at+1)
	old.undo = nil
	old.pending = nil
	s.chargePinnedLocked()
	if len(s.open) == 0 {
		s.cached.Set(0)
	}
	return len(s.open) == 0
}

// keep adds a block to the undo log, unless s has an older version or predates the block.
func (s *Snapshot) keep(id uint64, b *block) {
	if id > s.checkpoint.LastBlock || s.undo[id] != nil {
		return
	}
	if s.undo == nil {
		s.undo = map[uint64]*block{}
	}
	s.undo[id] = b
}

func (s *Snapshot) indexUndo() {
	for _, r := range s.pending {
		s.keep(r.id, r.bare())
	}
	s.pending = nil
}

// bare returns the block in a form that keeps no children in memory.
func (r replaced) bare() *block {
	if r.node.children != nil {
		return new(r.node.block)
	}
	return &r.node.block
}

// chargePinnedLocked counts the blocks that only superseded snapshots hold.
func (s *store) chargePinnedLocked() {
	const indexBytes = 32 // for an entry of a map
	blocks := 0
	for _, open := range s.open {
		if open.released {
			blocks += len(open.undo) + len(open.pending) + open.orphans
		}
	}
	s.pinned.Set(int64(blocks) * (nodeBytes + indexBytes))
}

// request asks for one stored block.
type request struct {
	ref    pager.Ref
	into   *block
	intact bool
}

// read fetches blocks as s sees them. The undo log is consulted after the file,
// since a commit may overwrite a block at any time, but logs it first.
func (s *Snapshot) read(requests []request) error {
	err := s.store.file.Read(func(fetch pager.Fetcher) {
		for i := range requests {
			r := &requests[i]
			r.intact = r.ref.ID <= s.checkpoint.LastBlock && fetch(r.ref, (*[blockSize]byte)(r.into)) && r.into.wellFormed()
		}
	})
	s.store.mu.Lock()
	defer s.store.mu.Unlock()
	// The oldest version from s on is the right one, so it is copied last.
	for _, later := range slices.Backward(s.store.open[slices.Index(s.store.open, s):]) {
		later.indexUndo()
		for i := 0; i < len(requests) && later.undo != nil; i++ {
			if old := later.undo[requests[i].ref.ID]; old != nil {
				*requests[i].into = *old
				requests[i].intact = true
			}
		}
	}
	return err
}
