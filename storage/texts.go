package storage

import "encoding/binary"

// The text table holds nodes in groups with consecutive ids. A group's key is
// its first id, and its value a type, a length and a name for each node. A node
// that is longer than groupSize has a group to itself, in pieces if need be.

// groupSize bounds the search within a group.
const groupSize = 340

type nodeKey [4]byte

func (n NodeID) key() (key nodeKey) {
	binary.BigEndian.PutUint32(key[:], uint32(n))
	return key
}

// Node is a node met in a scan. Name is valid until the scan goes on.
type Node struct {
	ID   NodeID
	Type TypeID
	Name []byte
}

// openGroup is the last group of the text table.
type openGroup struct {
	first, next NodeID
	value       []byte
	limit       int // ends the group with its block, so that blocks are full
	unstored    bool
}

// appendNode adds a node whose id is above all that are stored. Call storeGroup after the last.
func (tx *Tx) appendNode(n NodeID, typ TypeID, name []byte) {
	g := &tx.writer.lastGroup
	if g.value == nil {
		tx.readLastGroup(g, n)
	}
	var buffer [2 * binary.MaxVarintLen32]byte
	fields := appendNumbers(buffer[:0], uint64(typ), uint64(len(name)))
	if size := len(fields) + len(name); n != g.next || len(g.value)+size > g.limit {
		tx.storeGroup()
		key := n.key()
		room := tx.find(textTable, probeFor(key[:])).block.room() - entryOverhead - len(key)
		if g.first, g.value, g.limit = n, g.value[:0], groupSize; size <= room {
			g.limit = min(groupSize, room)
		}
	}
	g.next, g.value, g.unstored = n+1, append(append(g.value, fields...), name...), true
}

func (tx *Tx) storeGroup() {
	if g := &tx.writer.lastGroup; g.unstored {
		key := g.first.key()
		tx.putLong(textTable, key[:], g.value)
		g.unstored = false
	}
}

func (tx *Tx) readLastGroup(g *openGroup, above NodeID) {
	key := above.key()
	c := tx.floor(textTable, key[:])
	if !c.valid() || len(c.key()) != len(key) || len(c.value()) > groupSize {
		return
	}
	g.first, g.value = NodeID(binary.BigEndian.Uint32(c.key())), append(g.value, c.value()...)
	g.next, g.limit = g.first, min(groupSize, len(g.value)+c.block.room())
	for group := decoder(g.value); len(group) > 0; g.next++ {
		tx.nextNode(&group, g.next)
	}
}

func (tx *Tx) nextNode(group *decoder, n NodeID) Node {
	return Node{n, tx.checkedType(group.number()), group.bytes(group.number())}
}

// longNames says whether a scan reads the names that have a group to themselves.
// If not, such a node's Name is nil.
type longNames bool

const withLongNames, withoutLongNames longNames = true, false

// eachNode visits the nodes in [from, to) that have a text, live or not.
func (tx *Tx) eachNode(from, to NodeID, long longNames, yield func(Node) bool) {
	visit := func(node Node) bool { return node.ID < from || yield(node) && node.ID+1 < to }
	key := from.key()
	for c := tx.floor(textTable, key[:]); c.valid(); {
		rest, value := decoder(c.key()), decoder(c.value())
		n := NodeID(rest.uint32())
		switch isLong := len(value) > groupSize; {
		case n >= to:
			return
		case len(rest) > 0: // a further piece, and there may be thousands
			key = (n + 1).key()
			c = tx.seek(textTable, key[:])
			continue
		case isLong && (long == withoutLongNames || n < from):
			if !visit(Node{ID: n, Type: tx.checkedType(value.number())}) {
				return
			}
		case !tx.eachInGroup(c.key(), value, visit):
			return
		}
		c.next()
	}
}

// eachInGroup visits the nodes of an entry of the text table, and reports
// whether yield wants more. The further pieces of a long text have none.
func (tx *Tx) eachInGroup(key, value []byte, yield func(Node) bool) bool {
	rest := decoder(key)
	n := NodeID(rest.uint32())
	if len(rest) > 0 {
		return true
	}
	for group := decoder(tx.complete(textTable, key, value)); len(group) > 0; n++ {
		if !yield(tx.nextNode(&group, n)) {
			return false
		}
	}
	return true
}

// node reads n's type and name. Compact forgets those of nodes that are not live.
func (tx *Tx) node(n NodeID, long longNames) Node {
	found := Node{ID: n}
	tx.eachNode(n, n+1, long, func(node Node) bool { found = node; return false })
	return found
}

// Text returns a node as it prints: "type:name", or the name alone.
func (tx *Tx) Text(n NodeID) string {
	if text := tx.cachedText(n); text != "" {
		return text
	}
	var buffer [128]byte
	return string(tx.AppendText(buffer[:0], tx.node(n, withLongNames)))
}

// Name returns a node's text without its type.
func (tx *Tx) Name(n NodeID) string {
	_, name := Split(tx.Text(n))
	return name
}

// AppendText appends a node as it prints.
func (tx *Tx) AppendText(dst []byte, node Node) []byte {
	if node.Type != Untyped {
		dst = append(append(dst, tx.types[node.Type].Name...), ':')
	}
	return append(dst, node.Name...)
}
