package storage

import (
	"context"
	"encoding/binary"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// The head is the one record that every commit rewrites. It holds the graph's
// version, the roots of the trees as last stored, and a journal of the nodes
// and edges written since.
//
// An edge touches half a dozen blocks all over the file. So a small commit adds
// a few bytes to the journal and keeps its blocks in memory, and they are
// stored together when the journal is full. Open replays the journal.

// maxJournal keeps the head within one page.
const maxJournal = 3800

// The kinds of journal entry.
const (
	nodeEntry = iota // type, length, name
	edgeEntry        // source, relation, target, weight (0 deletes)
)

func (s *snapshot) appendCheckpoint(dst []byte) []byte {
	dst = binary.BigEndian.AppendUint64(dst, s.lastBlock)
	dst = binary.BigEndian.AppendUint32(dst, uint32(s.nodeBound))
	for _, root := range s.roots {
		dst = root.Append(dst)
	}
	return dst
}

func (s *snapshot) appendHead(dst []byte) []byte {
	return append(append(binary.BigEndian.AppendUint64(dst, s.version), s.checkpoint...), s.journal...)
}

// logs reports whether the journal takes an entry with that many bytes of text.
func (tx *Tx) logs(text int) bool {
	const maxFields = 32
	w := tx.writer
	w.unlogged = w.unlogged || len(tx.journal)+maxFields+text > maxJournal
	return !w.unlogged
}

func (tx *Tx) logNode(typ TypeID, name []byte) {
	if tx.logs(len(name)) {
		tx.journal = append(appendNumbers(tx.journal, nodeEntry, uint64(typ), uint64(len(name))), name...)
	}
}

func (tx *Tx) logEdge(e Edge) {
	if tx.logs(0) {
		tx.journal = appendNumbers(tx.journal, edgeEntry, uint64(e.Source), uint64(e.Relation), uint64(e.Target))
		tx.journal = appendWeight(tx.journal, e.Weight)
	}
}

// restore returns the snapshot that a head describes.
func (db *DB) restore(s *store, head decoder) *snapshot {
	stored := &snapshot{store: s, version: head.uint64(), lastBlock: head.uint64(), nodeBound: NodeID(head.uint32())}
	for t := range stored.roots {
		stored.roots[t] = &vertex{Ref: pager.DecodeRef(head.bytes(refSize))}
	}
	stored.checkpoint = stored.appendCheckpoint(nil)
	tx := db.newTx(stored)
	stored.catalog = tx.readCatalog()
	if len(head) > 0 {
		tx.startWriting()
		tx.replay(head)
		tx.storeCatalog()
		tx.journal = head
	}
	s.adopt(tx.roots, 0)
	return tx.snapshot
}

func (tx *Tx) replay(journal decoder) {
	for len(journal) > 0 {
		switch journal.number() {
		case nodeEntry:
			tx.intern(tx.checkedType(journal.number()), journal.bytes(journal.number()))
		case edgeEntry:
			tx.set(Edge{NodeID(journal.number()), RelationID(journal.number()), NodeID(journal.number()), journal.weight()})
		default:
			malformed()
		}
	}
}

// initialise writes an empty database to a file that holds nothing.
func (db *DB) initialise(s *store) *snapshot {
	empty := &snapshot{store: s, catalog: catalog{types: []Type{{}}}}
	empty.index()
	for t := range empty.roots {
		empty.roots[t] = newVertex(new(block), nil, 0)
	}
	tx := db.privateWriter(empty)
	tx.ownType(Untyped)
	tx.save(job{ctx: context.Background()})
	return tx.snapshot
}

// privateWriter starts a writer, outside the queue, whose save stores the trees.
func (db *DB) privateWriter(base *snapshot) *Tx {
	tx := db.newTx(base)
	tx.startWriting()
	tx.writer.unlogged = true
	return tx
}
