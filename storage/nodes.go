package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
)

// noNode is above every node id.
const noNode NodeID = math.MaxUint32

// nameKey has room for a key of the name table: a stem and a type.
type nameKey [maxStem + binary.MaxVarintLen32]byte

// of doubles the type, so that its first byte is never the mark of a digest.
func (k *nameKey) of(typ TypeID, name []byte) []byte {
	return binary.AppendUvarint(appendStem(k[:0], name), uint64(typ)<<1)
}

// Node returns the live node with exactly that text.
func (tx *Tx) Node(text string) (NodeID, bool) {
	typeName, name := Split(text)
	typ, ok := tx.TypeNamed(typeName)
	if !ok {
		return 0, false
	}
	return tx.NodeOf(typ, name)
}

// NodeOf returns the live node of that type and name.
func (tx *Tx) NodeOf(typ TypeID, name string) (NodeID, bool) {
	var key nameKey
	n, ok := tx.lookUp(key.of(typ, []byte(name)), typ)
	return n, ok && tx.Live(n)
}

func (tx *Tx) lookUp(key []byte, typ TypeID) (NodeID, bool) {
	value, ok := tx.get(nameTable, key)
	if !ok {
		return 0, false
	}
	d := decoder(value)
	n := NodeID(d.number())
	tx.noteType(n, typ)
	return n, true
}

// Intern returns the id for text, making one if need be. The node is live
// once it has an edge. The caller has put text in NFC.
func (tx *Tx) Intern(text string) (NodeID, error) {
	if err := CheckText(text); err != nil {
		return 0, err
	}
	typeName, name := Split(text)
	typ, err := tx.InternType(typeName)
	if err != nil {
		return 0, err
	}
	return tx.intern(typ, []byte(name)), nil
}

func (tx *Tx) intern(typ TypeID, name []byte) NodeID {
	var buffer nameKey
	key := buffer.of(typ, name)
	if n, ok := tx.lookUp(key, typ); ok {
		return n
	}
	n := tx.newNode(typ)
	tx.storeNode(key, Node{n, typ, name})
	tx.storeGroup()
	tx.logNode(typ, name)
	return n
}

// newNode gives out an id.
func (tx *Tx) newNode(typ TypeID) NodeID {
	w := tx.changeGraph()
	if tx.nodeBound == noNode {
		fail(fmt.Errorf("%w: all %d node ids are used", ErrLimit, noNode))
	}
	tx.nodeBound++
	w.newTypes = append(w.newTypes, typ)
	return tx.nodeBound - 1
}

// storeNode writes a new node's name both ways. Call storeGroup after the last.
func (tx *Tx) storeNode(key []byte, node Node) {
	w := tx.writer
	w.buffer = binary.AppendUvarint(w.buffer[:0], uint64(node.ID))
	tx.put(nameTable, key, w.buffer)
	tx.appendNode(node.ID, node.Type, node.Name)
}

// NodeBound is above every node id.
func (tx *Tx) NodeBound() int { return int(tx.nodeBound) }

// NodeCount is the number of live nodes.
func (tx *Tx) NodeCount() int { return tx.liveNodes }

// Nodes yields the live nodes in order of id.
func (tx *Tx) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		tx.eachNode(0, noNode, withLongNames, func(node Node) bool { return !tx.Live(node.ID) || yield(node) })
	}
}

// Named returns the live nodes of that name, in any type or none, ordered by type name.
func (tx *Tx) Named(name string) (ids []NodeID) {
	var key nameKey
	var nodes []Node
	stem := appendStem(key[:0], []byte(name))
	for key, value := range tx.entries(nameTable, stem) {
		if len(key)-len(stem) > digestSize {
			break // longer names that start with this one
		}
		if node, _ := tx.decodeName(key, value); tx.Live(node.ID) {
			nodes = append(nodes, node)
		}
	}
	tx.sortByType(nodes)
	for _, node := range nodes {
		ids = append(ids, node.ID)
	}
	return ids
}

// NodesByName yields the live nodes whose name (without the type) starts with
// prefix, ordered by name and then type name. Names that share their first 128
// bytes come in an arbitrary order, but one that never depends on ids. Nodes of
// the excepted types are left out, and their long names are not read.
func (tx *Tx) NodesByName(prefix string, except ...TypeID) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		var namesakes []Node
		flush := func() bool {
			tx.sortByType(namesakes)
			stopped := slices.ContainsFunc(namesakes, func(node Node) bool { return !yield(node) })
			namesakes = namesakes[:0]
			return !stopped
		}
		start := []byte(prefix)
		for key, value := range tx.entries(nameTable, stemText(start)) {
			node, isLong := tx.decodeName(key, value)
			if slices.Contains(except, node.Type) {
				continue
			}
			if isLong {
				node = tx.node(node.ID, withLongNames)
			}
			if len(namesakes) > 0 && !bytes.Equal(namesakes[0].Name, node.Name) && !flush() {
				return
			}
			if bytes.HasPrefix(node.Name, start) && tx.Live(node.ID) {
				namesakes = append(namesakes, node)
			}
		}
		flush()
	}
}

// decodeName gives only the stem of a long name.
func (tx *Tx) decodeName(key []byte, value decoder) (node Node, isLong bool) {
	name, rest, _ := bytes.Cut(key, []byte{0})
	if isLong = len(rest) > digestSize; isLong {
		rest = rest[1+digestSize:]
	}
	d := decoder(rest)
	return Node{NodeID(value.number()), tx.checkedType(d.number() >> 1), name}, isLong
}

func (tx *Tx) sortByType(nodes []Node) {
	if len(nodes) > 1 {
		slices.SortFunc(nodes, func(a, b Node) int {
			return cmp.Compare(tx.types[a.Type].Name, tx.types[b.Type].Name)
		})
	}
}
