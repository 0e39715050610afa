package storage

import (
	"bytes"
	"encoding/binary"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// The text keyspace holds nodes in groups with consecutive ids. A group's key is
// its first id, and its value a type and a name for each node. A node that is
// longer than groupSize has a group to itself, in pieces if need be.

// groupSize bounds the search within a group.
const groupSize = 340

type nodeKey [4]byte

func keyOfNode(n NodeID) (key nodeKey) {
	binary.BigEndian.PutUint32(key[:], uint32(n))
	return key
}

// textReader reads the text keyspace.
type textReader struct {
	tree  kv.Tree
	types *typeList
}

// longNames says whether a scan reads the names that have a group to themselves.
// If not, such a node's Name is nil.
type longNames bool

const (
	withLongNames    longNames = true
	withoutLongNames longNames = false
)

// node reads n's type and name. One whose text was reclaimed has neither.
func (t textReader) node(n NodeID, long longNames) Node {
	found := Node{ID: n}
	t.scan(n, n+1, long, func(node Node) bool {
		found = node
		return false
	})
	return found
}

// scan visits the nodes in [from, to) that have a text, live or not.
func (t textReader) scan(from, to NodeID, long longNames, yield func(Node) bool) {
	visit := func(node Node) bool { return node.ID < from || yield(node) && node.ID+1 < to }
	key := keyOfNode(from)
	for c := t.tree.Floor(key[:]); c.Valid(); {
		rest := codec.Decoder(c.Key())
		n := NodeID(rest.Uint32())
		switch value := c.Value(); {
		case n >= to:
			return
		case len(rest) > 0: // a further piece, and there may be thousands
			key = keyOfNode(n + 1)
			c = t.tree.Seek(key[:])
			continue
		case len(value) > groupSize && (long == withoutLongNames || n < from):
			if !visit(Node{ID: n, Type: t.types.checked(decodeNumber(value))}) {
				return
			}
		case !t.scanEntry(c.Key(), value, visit):
			return
		}
		c.Next()
	}
}

// sweep visits the nodes in [from, to) whose texts are short, as kv's Sweep does entries.
func (t textReader) sweep(from, to NodeID, visit func(Node)) {
	start, end := keyOfNode(from), keyOfNode(to)
	t.tree.Sweep(start[:], end[:], func(key, value []byte) {
		if len(key) != len(start) || len(value) > groupSize {
			return
		}
		n := NodeID(binary.BigEndian.Uint32(key))
		for group := codec.Decoder(value); len(group) > 0 && n < to; n++ {
			if node := (Node{n, t.types.checked(group.Number()), group.Text()}); n >= from {
				visit(node)
			}
		}
	})
}

// scanEntry visits the nodes of one entry, and reports whether yield wants more.
// The further pieces of a long text have none.
func (t textReader) scanEntry(key, value []byte, yield func(Node) bool) bool {
	rest := codec.Decoder(key)
	n := NodeID(rest.Uint32())
	if len(rest) > 0 {
		return true
	}
	for group := codec.Decoder(t.tree.Complete(key, value)); len(group) > 0; n++ {
		if !yield(Node{n, t.types.checked(group.Number()), group.Text()}) {
			return false
		}
	}
	return true
}

// groupOf returns a copy of the nodes that share a group with n, which has a text.
func (t textReader) groupOf(n NodeID) (nodes []Node) {
	key := keyOfNode(n)
	if c := t.tree.Floor(key[:]); c.Valid() {
		t.scanEntry(c.Key(), bytes.Clone(c.Value()), func(node Node) bool {
			nodes = append(nodes, node)
			return true
		})
	}
	codec.Expect(len(nodes) > 0 && nodes[0].ID <= n && n <= nodes[len(nodes)-1].ID, "a node has no name")
	return nodes
}

// verify is kv's Verify for the nodes that have a text, live or not.
func (t textReader) verify(work task.Task, visit func(Node)) {
	t.tree.Verify(work, func(key, value []byte) {
		t.scanEntry(key, value, func(node Node) bool {
			visit(node)
			return true
		})
	})
}

// textWriter adds nodes to the text keyspace in order of id. Call flush after the last.
type textWriter struct {
	tree kv.Tree
	// The open group, if value is not nil.
	first, next NodeID
	value       []byte
	limit       int // ends the group with its block, so that blocks are full
	unstored    bool
}

func (w *textWriter) add(node Node) {
	if w.value == nil {
		w.openGroupBefore(node.ID)
	}
	var buffer [2 * binary.MaxVarintLen32]byte
	fields := codec.AppendNumbers(buffer[:0], uint64(node.Type), uint64(len(node.Name)))
	if size := len(fields) + len(node.Name); node.ID != w.next || len(w.value)+size > w.limit {
		w.startGroup(node.ID, size)
	}
	w.value = append(append(w.value, fields...), node.Name...)
	w.next = node.ID + 1
	w.unstored = true
}

// startGroup opens an empty group for a node of that size.
func (w *textWriter) startGroup(first NodeID, size int) {
	w.flush()
	w.first = first
	w.value = w.value[:0]
	w.limit = groupSize
	key := keyOfNode(first)
	if room := w.tree.Room(key[:]) - kv.EntryOverhead - len(key); size <= room {
		w.limit = min(groupSize, room)
	}
}

// openGroupBefore opens the stored group that n may be able to join.
func (w *textWriter) openGroupBefore(n NodeID) {
	key := keyOfNode(n)
	c := w.tree.Floor(key[:])
	if !c.Valid() || len(c.Key()) != len(key) || len(c.Value()) > groupSize {
		return
	}
	w.first = NodeID(binary.BigEndian.Uint32(c.Key()))
	w.value = append(w.value, c.Value()...)
	w.limit = min(groupSize, len(w.value)+w.tree.Room(c.Key()))
	w.next = w.first
	for group := codec.Decoder(w.value); len(group) > 0; w.next++ {
		group.Number()
		group.Text()
	}
}

func (w *textWriter) flush() {
	if w.unstored {
		key := keyOfNode(w.first)
		w.tree.PutLong(key[:], w.value)
		w.unstored = false
	}
}

// close flushes and forgets the open group, so that others may change the keyspace.
func (w *textWriter) close() {
	w.flush()
	*w = textWriter{tree: w.tree}
}

// replaceGroup stores some nodes in place of the group that starts at first.
func (w *textWriter) replaceGroup(first NodeID, nodes []Node) {
	w.close()
	key := keyOfNode(first)
	w.tree.DeleteLong(key[:])
	for _, node := range nodes {
		w.add(node)
	}
	w.close()
}
