package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"math"
	"slices"
	"sync"
	"sync/atomic"
)

// noNode is above every node id.
const noNode NodeID = math.MaxUint32

// Node is a node met in a scan. Name is valid until the scan goes on.
type Node struct {
	ID   NodeID
	Type TypeID
	Name []byte
}

type (
	textKey [4]byte
	// nameKey has room for a stem and a type.
	nameKey [maxStem + binary.MaxVarintLen32]byte
)

func (n NodeID) key() (key textKey) {
	binary.BigEndian.PutUint32(key[:], uint32(n))
	return key
}

// of doubles the type, so that its first byte is never the mark of a digest.
func (k *nameKey) of(typ TypeID, name string) []byte {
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
	n, ok := tx.lookUp(key.of(typ, name), typ)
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
	if err := checkText(text); err != nil {
		return 0, err
	}
	typeName, name := Split(text)
	typ, err := tx.InternType(typeName)
	if err != nil {
		return 0, err
	}
	return tx.intern(typ, name), nil
}

func checkText[T string | []byte](text T) error {
	switch {
	case len(text) == 0:
		return fmt.Errorf("%w: a node needs a name", ErrInvalid)
	case len(text) > MaxTextBytes:
		return fmt.Errorf("%w: a node's text has %d bytes, and at most %d are allowed", ErrLimit, len(text), MaxTextBytes)
	case len(text) > MaxNameBytes:
		if typ, _ := Split(text); len(typ) > 0 {
			return checkName("type", typ)
		}
	}
	return nil
}

func (tx *Tx) intern(typ TypeID, name string) NodeID {
	var buffer nameKey
	key := buffer.of(typ, name)
	if n, ok := tx.lookUp(key, typ); ok {
		return n
	}
	w, n := tx.changeGraph(), tx.nodeBound
	if n == noNode {
		fail(fmt.Errorf("%w: all %d node ids are used", ErrLimit, noNode))
	}
	tx.nodeBound++
	w.buffer = binary.AppendUvarint(w.buffer[:0], uint64(n))
	tx.put(nameTable, key, w.buffer)
	w.buffer = append(binary.AppendUvarint(w.buffer[:0], uint64(typ)), name...)
	id := n.key()
	tx.putLong(textTable, id[:], w.buffer)
	tx.logNode(typ, name)
	tx.noteType(n, typ)
	return n
}

// node reads n's type and name. Compact forgets those of nodes that are not live.
func (tx *Tx) node(n NodeID) Node {
	key := n.key()
	value, ok := tx.getLong(textTable, key[:])
	if !ok {
		return Node{ID: n}
	}
	return tx.decodeNode(n, value)
}

func (tx *Tx) decodeNode(n NodeID, value decoder) Node {
	typ := value.number()
	if typ >= uint64(len(tx.types)) {
		malformed()
	}
	return Node{n, TypeID(typ), value}
}

// Text returns a node as it prints: "type:name", or the name alone.
func (tx *Tx) Text(n NodeID) string {
	var buffer [128]byte
	return string(tx.AppendText(buffer[:0], n))
}

// AppendText appends Text(n) to dst. Ascending ids are quickest.
func (tx *Tx) AppendText(dst []byte, n NodeID) []byte {
	node := tx.node(n)
	if node.Type != Untyped {
		dst = append(append(dst, tx.types[node.Type].Name...), ':')
	}
	return append(dst, node.Name...)
}

// Name returns a node's text without its type.
func (tx *Tx) Name(n NodeID) string { return string(tx.node(n).Name) }

// NodeBound is above every node id.
func (tx *Tx) NodeBound() int { return int(tx.nodeBound) }

// NodeCount is the number of live nodes.
func (tx *Tx) NodeCount() (count int) {
	for _, typ := range tx.types {
		count += typ.Nodes
	}
	return count
}

// typedNode remembers the type of a node that a writer has just met, since it
// is about to need it for the counts.
type typedNode struct {
	above NodeID // the node's id + 1
	typ   TypeID
}

func (tx *Tx) noteType(n NodeID, typ TypeID) {
	if w := tx.writer; w != nil {
		w.met[int(n)%len(w.met)] = typedNode{n + 1, typ}
	}
}

// TypeOf returns a node's type.
func (tx *Tx) TypeOf(n NodeID) TypeID {
	if w := tx.writer; w != nil && w.met[int(n)%len(w.met)].above == n+1 {
		return w.met[int(n)%len(w.met)].typ
	}
	if known := tx.store.nodeTypes.known.Load(); known != nil && n < min(tx.base.nodeBound, NodeID(len(*known))) {
		return (*known)[n]
	}
	key := n.key()
	value, ok := tx.get(textTable, key[:])
	if !ok {
		return Untyped
	}
	typ := tx.decodeNode(n, value).Type
	tx.noteType(n, typ)
	return typ
}

// typeCache holds the types of committed nodes. They never change, so every
// snapshot of a file shares one list, which only grows.
type typeCache struct {
	growing sync.Mutex
	known   atomic.Pointer[[]TypeID]
}

// NodeTypes returns the type of every id below NodeBound. Do not modify it.
func (tx *Tx) NodeTypes() []TypeID {
	cache, committed := &tx.store.nodeTypes, tx.base.nodeBound
	cache.growing.Lock()
	defer cache.growing.Unlock()
	var types []TypeID
	if known := cache.known.Load(); known != nil {
		types = *known
	}
	if len(types) < int(committed) {
		grown := tx.extendTypes(types, committed)
		cache.known.Store(&grown)
		types = grown
	}
	if tx.nodeBound == committed {
		return types[:committed:committed]
	}
	if tx.writer.nodeTypes == nil {
		tx.writer.nodeTypes = types[:committed:committed]
	}
	tx.writer.nodeTypes = tx.extendTypes(tx.writer.nodeTypes, tx.nodeBound)
	return slices.Clip(tx.writer.nodeTypes)
}

func (tx *Tx) extendTypes(types []TypeID, bound NodeID) []TypeID {
	from := NodeID(len(types))
	types = append(types, make([]TypeID, bound-from)...)
	for n, first := range tx.texts(from) {
		if n >= bound {
			break
		}
		types[n] = tx.decodeNode(n, first).Type
	}
	return types
}

// texts yields the first piece of each stored text, live or not, from an id on.
func (tx *Tx) texts(from NodeID) iter.Seq2[NodeID, []byte] {
	return func(yield func(NodeID, []byte) bool) {
		start := from.key()
		for c := tx.seek(textTable, start[:]); c.valid(); c.next() {
			if key := c.key(); len(key) == len(start) && !yield(NodeID(binary.BigEndian.Uint32(key)), c.value()) {
				return
			}
		}
	}
}

// liveTest returns Live, or something cheaper for a scan if every node is live.
func (tx *Tx) liveTest() func(NodeID) bool {
	if tx.NodeCount() == tx.NodeBound() {
		return func(NodeID) bool { return true }
	}
	return tx.Live
}

// Nodes yields the live nodes in order of id.
func (tx *Tx) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		live := tx.liveTest()
		for n, first := range tx.texts(0) {
			if key := n.key(); live(n) && !yield(tx.decodeNode(n, tx.complete(textTable, key[:], first))) {
				return
			}
		}
	}
}

// Named returns the live nodes of that name, in any type or none, ordered by type name.
func (tx *Tx) Named(name string) (ids []NodeID) {
	var key nameKey
	var nodes []Node
	stem := appendStem(key[:0], name)
	for key, value := range tx.entries(nameTable, stem) {
		if len(key)-len(stem) > digestSize {
			break // longer names that start with this one
		}
		if node := tx.decodeName(key, value); tx.Live(node.ID) {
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
// bytes come in an arbitrary order, but one that never depends on ids.
func (tx *Tx) NodesByName(prefix string) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		var namesakes []Node
		flush := func() bool {
			tx.sortByType(namesakes)
			stopped := slices.ContainsFunc(namesakes, func(node Node) bool { return !yield(node) })
			namesakes = namesakes[:0]
			return !stopped
		}
		live, start := tx.liveTest(), []byte(prefix)
		for key, value := range tx.entries(nameTable, []byte(stemText(prefix))) {
			node := tx.decodeName(key, value)
			if len(namesakes) > 0 && !bytes.Equal(namesakes[0].Name, node.Name) && !flush() {
				return
			}
			if bytes.HasPrefix(node.Name, start) && live(node.ID) {
				namesakes = append(namesakes, node)
			}
		}
		flush()
	}
}

func (tx *Tx) decodeName(key []byte, value decoder) Node {
	n := NodeID(value.number())
	name, rest, _ := bytes.Cut(key, []byte{0})
	if len(rest) > digestSize {
		return tx.node(n)
	}
	d := decoder(rest)
	typ := d.number() >> 1
	if typ >= uint64(len(tx.types)) {
		malformed()
	}
	return Node{n, TypeID(typ), name}
}

func (tx *Tx) sortByType(nodes []Node) {
	if len(nodes) > 1 {
		slices.SortFunc(nodes, func(a, b Node) int {
			return cmp.Compare(tx.types[a.Type].Name, tx.types[b.Type].Name)
		})
	}
}
