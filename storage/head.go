package storage

import (
	"encoding/binary"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// head is the one record that every commit rewrites. It holds the graph's
// version, the state of the last flush, and a journal of what has happened since.
type head struct {
	version uint64
	trees   kv.Checkpoint
	nodes   nodeState
	journal []byte
}

func (h *head) encode() pager.Head {
	const fixedBytes = 64
	data := make([]byte, 0, fixedBytes+pager.RefSize*len(h.trees.Roots)+len(h.journal))
	data = binary.BigEndian.AppendUint64(data, h.version)
	data = binary.BigEndian.AppendUint64(data, h.trees.LastBlock)
	data = binary.BigEndian.AppendUint32(data, uint32(h.nodes.bound))
	data = codec.AppendNumbers(data, h.nodes.debt, uint64(h.nodes.collectFrom), uint64(len(h.trees.Roots)))
	for _, root := range h.trees.Roots {
		data = root.Append(data)
	}
	return pager.Head{Format: Format, Data: append(data, h.journal...)}
}

// decodeHead reads a head of any format. The formats have the same blocks and
// journal, so writing a head is all that it takes to convert a file.
func decodeHead(stored pager.Head) (h head) {
	d := codec.Decoder(stored.Data)
	h.version = d.Uint64()
	h.trees.LastBlock = d.Uint64()
	h.nodes.bound = NodeID(d.Uint32())
	roots := uint64(propertySpace) // format 1 has those before it
	if stored.Format > 1 {
		h.nodes.debt = d.Number()
		h.nodes.collectFrom = NodeID(d.Number())
		roots = d.Number()
	}
	if roots > uint64(keyspaces) {
		codec.Malformed()
	}
	h.trees.Roots = make([]pager.Ref, keyspaces)
	for i := range roots {
		h.trees.Roots[i] = pager.DecodeRef(d.Bytes(pager.RefSize))
	}
	h.journal = d
	return h
}

// journal is a logical redo log of small changes.
//
// An edge touches half a dozen blocks all over the file. So a small commit adds
// a few bytes to the journal and keeps its blocks in memory, and they are
// flushed together when the journal overflows. Open replays the journal.
type journal struct {
	entries    []byte
	overflowed bool // entries do not describe all changes
}

// maxJournal leaves the rest of the head room within one page.
const maxJournal = 3800

// The kinds of journal entry.
const (
	nodeEntry       = iota // type, name
	edgeEntry              // source, relation, target, weight (0 deletes)
	propertyEntry          // source, relation, target, name, value
	noPropertyEntry        // source, relation, target, name
)

func (j *journal) overflow() { j.overflowed = true }

// begin starts an entry with that many bytes of text, if there is room.
func (j *journal) begin(kind uint64, text int) bool {
	const maxFields = 32
	j.overflowed = j.overflowed || len(j.entries)+maxFields+text > maxJournal
	if !j.overflowed {
		j.entries = codec.AppendNumbers(j.entries, kind)
	}
	return !j.overflowed
}

func (j *journal) logNode(typ TypeID, name []byte) {
	if j.begin(nodeEntry, len(name)) {
		j.entries = codec.AppendText(codec.AppendNumbers(j.entries, uint64(typ)), name)
	}
}

func (j *journal) logEdge(e Edge) {
	if j.begin(edgeEntry, 0) {
		j.entries = codec.AppendWeight(appendEnds(j.entries, e), e.Weight)
	}
}

func (j *journal) logProperty(e Edge, name, value string) {
	if j.begin(propertyEntry, len(name)+len(value)) {
		j.entries = codec.AppendText(codec.AppendText(appendEnds(j.entries, e), name), value)
	}
}

func (j *journal) logNoProperty(e Edge, name string) {
	if j.begin(noPropertyEntry, len(name)) {
		j.entries = codec.AppendText(appendEnds(j.entries, e), name)
	}
}

func appendEnds(dst []byte, e Edge) []byte {
	return codec.AppendNumbers(dst, uint64(e.Source), uint64(e.Relation), uint64(e.Target))
}

func decodeEnds(d *codec.Decoder) Edge {
	return Edge{Source: NodeID(d.Number()), Relation: RelationID(d.Number()), Target: NodeID(d.Number())}
}

// replay repeats the changes that a journal describes.
func (tx *Tx) replay(entries codec.Decoder) {
	tx.session.journal.overflow() // they need no second logging
	for len(entries) > 0 {
		switch entries.Number() {
		case nodeEntry:
			typ := tx.session.now.catalog.types.checked(entries.Number())
			tx.dictionary.intern(typ, entries.Text())
		case edgeEntry:
			e := decodeEnds(&entries)
			e.Weight = entries.Weight()
			tx.edgeStore.set(e)
		case propertyEntry:
			e := decodeEnds(&entries)
			name := string(entries.Text())
			_, err := tx.SetProperty(e.Source, e.Relation, e.Target, name, string(entries.Text()))
			halt.On(err)
		case noPropertyEntry:
			e := decodeEnds(&entries)
			tx.DeleteProperty(e.Source, e.Relation, e.Target, string(entries.Text()))
		default:
			codec.Malformed()
		}
	}
}
