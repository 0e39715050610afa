package storage

import (
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/pager"
	"github.com/kgdb/kgdb/storage/internal/spill"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// The keyspaces of a database. New ones go at the end.
const (
	rowSpace      kv.Keyspace = iota // (node, step, neighbour) -> weight
	edgeSpace                        // (relation, source, target) -> weight
	textSpace                        // node -> type and name
	nameSpace                        // name, type -> node
	liveSpace                        // node -> whether it has an edge
	catalogSpace                     // types, relations and their counts
	blobSpace                        // name -> data
	propertySpace                    // (relation, source, target) -> properties
	degreeSpace                      // (step, node, first neighbour) -> edges, total weight
	keyspaces
)

// snapshot is one state of the database. A committed one never changes.
type snapshot struct {
	store   *kv.Snapshot
	catalog catalogState
	version uint64
	nodes   nodeState
	// generation changes whenever a node loses or changes its text. Snapshots of
	// one generation can share a cache of texts.
	generation uint64
	// liveStamp changes whenever one write gives a node its first edge or takes its last.
	liveStamp uint64

	// flushed is nodes as of the last flush, and journal what has happened since.
	flushed nodeState
	journal []byte
}

// session is what all parts of a transaction share.
type session struct {
	db   *DB
	kv   kv.Tx
	base *snapshot // as the transaction found it
	now  *snapshot // a writer's is its own copy

	// stamp marks what a writer has made, and may change in place. A reader's is 0.
	stamp   uint64
	journal *journal
	writes  uint64
	dirty   bool
	// buffering is set while the rows, and what follows from them, lack some arcs.
	buffering interface{ FlushBuffer() }
}

func (s *session) tree(space kv.Keyspace) kv.Tree {
	if space == rowSpace || space == degreeSpace {
		s.flushBuffer()
	}
	return s.kv.Tree(space)
}

func (s *session) flushBuffer() {
	if s.buffering != nil {
		s.buffering.FlushBuffer()
	}
}

func (s *session) file() *pager.File { return s.base.store.File() }

// newSpace returns the working memory of a large write. The caller closes it.
func (s *session) newSpace(limits Limits) *spill.Space {
	return spill.NewSpace(s.file().Dir(), limits.Memory, limits.Reserve)
}

// spillIfLarge keeps the writer's blocks to their limit. That counts as a write,
// since the transaction is of no more use if it fails.
func (s *session) spillIfLarge(work task.Task) {
	if s.kv.IsOverLimit() {
		s.changeAside()
		s.kv.Spill(work)
	}
}

// mustWrite halts unless the transaction may write.
func (s *session) mustWrite() {
	switch {
	case s.kv.Ended():
		halt.With(ErrClosed)
	case s.stamp == 0:
		halt.With(ErrReadOnly)
	}
}

// changeGraph announces a change that the caller describes to the journal.
func (s *session) changeGraph() {
	s.mustWrite()
	s.writes++
	s.dirty = true
}

// changeUnlogged announces a change that the journal cannot describe.
func (s *session) changeUnlogged() {
	s.changeGraph()
	s.journal.overflow()
}

// changeAside announces a change that leaves the graph as it is.
func (s *session) changeAside() {
	s.mustWrite()
	s.writes++
	s.journal.overflow()
}

// Writable reports whether the transaction may write.
func (s *session) Writable() bool { return s.stamp != 0 }

// Version identifies the committed graph that the transaction began on. Blobs do not change it.
func (s *session) Version() uint64 { return s.base.version }

// Dirty reports whether the graph has been changed, so that Version no longer
// describes what the transaction sees.
func (s *session) Dirty() bool { return s.dirty }

// Writes grows with every effective write of the transaction, to graph or blobs.
func (s *session) Writes() uint64 { return s.writes }

// Fetches counts the times that the transaction has had to read the file, which
// the cache could not spare it.
func (s *session) Fetches() int { return s.kv.Fetches() }
