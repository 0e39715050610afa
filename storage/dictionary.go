package storage

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/kv"
)

// dictionary is the part of a transaction that turns texts into node ids and back.
type dictionary struct {
	s       *session
	catalog *catalog
	edits   *nodeEdits // nil in a reader
	// newTypes has the types of the nodes that the writer has made, and types those
	// of all ids from 0, as far as they have been asked for.
	newTypes, types []TypeID
}

// nodeState is what the head says of the nodes.
type nodeState struct {
	bound NodeID // the next id to give out
	// debt and collectFrom are the collector's.
	debt        uint64
	collectFrom NodeID
}

type nodeEdits struct {
	names nameWriter
	// met remembers the types of nodes that the writer has just looked up, since it
	// is about to need them for the counts.
	met [64]typedNode
	// startsNames says of some types whether a name starts with theirs and a colon.
	startsNames map[string]bool
}

type typedNode struct {
	above NodeID // the node's id + 1
	typ   TypeID
}

// nameKey has room for a key of the name keyspace: a truncated name and a type.
type nameKey [maxTruncatedKey + binary.MaxVarintLen32]byte

// of doubles the type, so that its first byte is never the mark of a digest.
func (k *nameKey) of(typ TypeID, name []byte) []byte {
	return binary.AppendUvarint(appendTruncatedKey(k[:0], name), uint64(typ)<<1)
}

// nameWriter stores the texts of new nodes both ways. Flush its texts after the last.
type nameWriter struct {
	index kv.Tree
	texts textWriter
}

func newNameWriter(tx *kv.Tx) nameWriter {
	return nameWriter{index: tx.Tree(nameSpace), texts: textWriter{tree: tx.Tree(textSpace)}}
}

func (w *nameWriter) add(key []byte, node Node) {
	w.addToIndex(key, node.ID)
	w.texts.add(node)
}

func (w *nameWriter) addToIndex(key []byte, n NodeID) {
	var buffer [binary.MaxVarintLen32]byte
	w.index.Put(key, binary.AppendUvarint(buffer[:0], uint64(n)))
}

func (d *dictionary) texts() textReader {
	return textReader{d.s.tree(textSpace), &d.s.now.catalog.types}
}

func (d *dictionary) live() liveSet { return liveSet{d.s.tree(liveSpace)} }

// NodeBound is above every node id.
func (d *dictionary) NodeBound() int { return int(d.s.now.nodes.bound) }

// Live reports whether n has an edge.
func (d *dictionary) Live(n NodeID) bool {
	if d.catalog.NodeCount() == d.NodeBound() {
		return int(n) < d.NodeBound()
	}
	return d.live().has(n)
}

// setLive records that n has got its first edge (1), or lost its last (-1).
func (d *dictionary) setLive(n NodeID, typ TypeID, delta int) {
	if delta > 0 && n < d.s.base.nodes.bound && (!d.hasText(n) || d.catalog.Type(typ).isReclaimed()) {
		halt.With(fmt.Errorf("%w: the node with the id %d is gone", ErrInvalid, n))
	}
	d.catalog.countNode(typ, delta)
	d.live().flip(n)
	d.s.now.liveStamp = d.s.db.stamps.Add(1)
}

// NodeRevision is equal for two transactions of one DB only if they see the same live
// nodes, with the same texts.
type NodeRevision struct {
	generation, liveStamp uint64
	// These tell of a bulk load, which only adds nodes.
	bound, count int
}

// NodeRevision returns that of the nodes as they are now.
func (d *dictionary) NodeRevision() NodeRevision {
	return NodeRevision{d.s.now.generation, d.s.now.liveStamp, d.NodeBound(), d.catalog.NodeCount()}
}

func (d *dictionary) hasText(n NodeID) (found bool) {
	d.texts().scan(n, n+1, withoutLongNames, func(Node) bool {
		found = true
		return false
	})
	return found
}

// Node returns the live node with exactly that text.
func (d *dictionary) Node(text string) (NodeID, bool) {
	typeName, name := Split(text)
	typ, ok := d.catalog.TypeNamed(typeName)
	if !ok {
		return 0, false
	}
	return d.NodeOf(typ, name)
}

// NodeOf returns the live node of that type and name.
func (d *dictionary) NodeOf(typ TypeID, name string) (NodeID, bool) {
	n, ok := d.find(typ, []byte(name))
	return n, ok && d.Live(n)
}

// find is lookUp for names that come in no order.
func (d *dictionary) find(typ TypeID, name []byte) (NodeID, bool) {
	cache := &d.s.db.nodes
	if table := cache.nameTable(d.s); table != nil && !d.s.kv.Ended() { // The tree refuses a transaction that has ended.
		if n, ok := table.find(table.hash(typ, name)); ok && n < d.s.base.nodes.bound {
			d.noteType(n, typ)
			return n, true
		}
	}
	var key nameKey
	n, ok := d.lookUp(key.of(typ, name), typ)
	if ok {
		cache.noteSearch(d, n)
	}
	return n, ok
}

// lookUp finds a node, live or not.
func (d *dictionary) lookUp(key []byte, typ TypeID) (NodeID, bool) {
	value, ok := d.s.tree(nameSpace).Get(key)
	if !ok {
		return 0, false
	}
	n := NodeID(decodeNumber(value))
	d.noteType(n, typ)
	return n, true
}

// Intern returns the id for text, making one if need be. The node is live once
// it has an edge, and until then its id is good only in this transaction. The
// caller has put text in NFC.
func (d *dictionary) Intern(text string) (NodeID, error) {
	typ, name, err := d.parse(text)
	if err != nil {
		return 0, err
	}
	return d.intern(typ, []byte(name)), nil
}

// parse checks a text and makes its type.
func (d *dictionary) parse(text string) (typ TypeID, name string, err error) {
	if err := CheckText(text); err != nil {
		return 0, "", err
	}
	typeName, name := Split(text)
	typ, err = d.catalog.InternType(typeName)
	return typ, name, err
}

func (d *dictionary) intern(typ TypeID, name []byte) NodeID {
	if n, ok := d.find(typ, name); ok {
		return n
	}
	n := d.newID(typ, name)
	var key nameKey
	d.edits.names.add(key.of(typ, name), Node{n, typ, name})
	d.edits.names.texts.flush()
	d.s.journal.logNode(typ, name)
	return n
}

// newID gives out an id. The caller stores the text.
func (d *dictionary) newID(typ TypeID, name []byte) NodeID {
	d.s.changeGraph()
	nodes := &d.s.now.nodes
	if nodes.bound == noNode {
		halt.With(fmt.Errorf("%w: all %d node ids are used", ErrLimit, noNode))
	}
	nodes.bound++
	nodes.debt += uint64(nameOverhead + len(name))
	d.newTypes = append(d.newTypes, typ)
	if prefix, _, found := bytes.Cut(name, []byte{':'}); found {
		delete(d.edits.startsNames, string(prefix))
	}
	return nodes.bound - 1
}

// rename gives a node a text that no live node has.
func (d *dictionary) rename(to Node) {
	d.s.changeUnlogged()
	var key nameKey
	if dead, ok := d.lookUp(key.of(to.Type, to.Name), to.Type); ok {
		d.forget([]NodeID{dead})
	}
	group := d.texts().groupOf(to.ID)
	node := &group[to.ID-group[0].ID]
	d.edits.names.index.Delete(key.of(node.Type, node.Name))
	*node = to
	d.edits.names.addToIndex(key.of(to.Type, to.Name), to.ID)
	d.edits.names.texts.replaceGroup(group[0].ID, group)
	if first := d.s.base.nodes.bound; to.ID >= first {
		d.newTypes[to.ID-first] = to.Type
	}
	d.startGeneration()
}

// forget deletes the texts of some dead nodes, given in order.
func (d *dictionary) forget(dead []NodeID) {
	d.s.changeAside()
	var key nameKey
	for len(dead) > 0 {
		group := d.texts().groupOf(dead[0])
		first := group[0].ID
		kept := group[:0]
		for _, node := range group {
			if len(dead) > 0 && dead[0] == node.ID {
				d.edits.names.index.Delete(key.of(node.Type, node.Name))
				dead = dead[1:]
			} else {
				kept = append(kept, node)
			}
		}
		d.edits.names.texts.replaceGroup(first, kept)
	}
	d.startGeneration()
}

// startGeneration drops all that has been remembered of texts and types.
func (d *dictionary) startGeneration() {
	d.s.now.generation = d.s.db.stamps.Add(1)
	d.types = nil
	clear(d.edits.met[:])
	clear(d.edits.startsNames)
}

func (d *dictionary) noteType(n NodeID, typ TypeID) {
	if e := d.edits; e != nil {
		e.met[int(n)%len(e.met)] = typedNode{n + 1, typ}
	}
}

// TypeOf returns a node's type.
func (d *dictionary) TypeOf(n NodeID) TypeID {
	if int(n) < len(d.types) {
		return d.types[n]
	}
	if first := d.s.base.nodes.bound; n >= first && int(n-first) < len(d.newTypes) {
		return d.newTypes[n-first]
	}
	if e := d.edits; e != nil && e.met[int(n)%len(e.met)].above == n+1 {
		return e.met[int(n)%len(e.met)].typ
	}
	if cached := d.s.db.nodes.knownTypes(d.s); int(n) < len(cached) {
		d.types = cached
		return cached[n]
	}
	typ := d.texts().node(n, withoutLongNames).Type
	d.noteType(n, typ)
	return typ
}

// NodeTypes returns the type of every id below NodeBound. Do not modify it.
func (d *dictionary) NodeTypes() []TypeID {
	d.readCommittedTypes()
	d.types = append(d.types, d.newTypes[len(d.types)-int(d.s.base.nodes.bound):]...)
	return slices.Clip(d.types)
}

// readCommittedTypes is cheaper than looking up the types of many nodes.
func (d *dictionary) readCommittedTypes() {
	if len(d.types) < int(d.s.base.nodes.bound) {
		d.types = d.s.db.nodes.allTypes(d.s, d.texts())
	}
}

// Text returns a node as it prints: "type:name", or the name alone. That of a
// node that is not live may be empty.
func (d *dictionary) Text(n NodeID) string {
	if text := d.s.db.nodes.textPages(d.s).text(n); text != "" {
		return text
	}
	return d.readText(n)
}

// CachedTexts sets texts[i] to the Text of nodes[i] if that is at hand, and else
// to "". Their waits for memory overlap.
func (d *dictionary) CachedTexts(nodes []NodeID, texts []string) {
	pages := d.s.db.nodes.textPages(d.s)
	for i, n := range nodes {
		texts[i] = pages.text(n)
	}
}

// ExpectTexts says that about so many texts will be asked for. Enough of them are
// read in bulk from the start.
func (d *dictionary) ExpectTexts(count int) {
	if count >= d.NodeBound()/textsPerPage && d.s.db.nodes.open(d.s) != nil {
		d.s.db.nodes.textsAsked.Add(int64(count))
	}
}

func (d *dictionary) readText(n NodeID) string {
	cache := &d.s.db.nodes
	cache.readPages(d, n)
	if text := cache.textPages(d.s).text(n); text != "" {
		return text
	}
	var buffer [128]byte
	return string(d.AppendText(buffer[:0], d.texts().node(n, withLongNames)))
}

// Name returns a node's text without its type.
func (d *dictionary) Name(n NodeID) string {
	_, name := Split(d.Text(n))
	return name
}

// AppendText appends a node as it prints.
func (d *dictionary) AppendText(dst []byte, node Node) []byte {
	if node.Type != Untyped {
		dst = append(append(dst, d.catalog.Type(node.Type).Name...), ':')
	}
	return append(dst, node.Name...)
}

// Nodes yields the live nodes in order of id.
func (d *dictionary) Nodes() iter.Seq[Node] {
	return func(yield func(Node) bool) {
		d.texts().scan(0, noNode, withLongNames, func(node Node) bool { return !d.Live(node.ID) || yield(node) })
	}
}

// Named returns the live nodes of that name, in any type or none, ordered by type name.
func (d *dictionary) Named(name string) (named []NodeID) {
	if typ, _ := Split(name); typ != "" && !d.mayStartName(typ) {
		return nil
	}
	var buffer nameKey
	var nodes []Node
	prefix := appendTruncatedKey(buffer[:0], []byte(name))
	for key, value := range d.s.tree(nameSpace).Entries(prefix) {
		if len(key)-len(prefix) > digestSize {
			break // longer names that start with this one
		}
		if node, _ := d.decodeName(key, value); d.Live(node.ID) {
			nodes = append(nodes, node)
		}
	}
	d.sortByType(nodes)
	for _, node := range nodes {
		named = append(named, node.ID)
	}
	return named
}

// mayStartName is false only if no name starts with typ and a colon. A writer
// remembers that, since each insert asks whether its typed texts are also names.
func (d *dictionary) mayStartName(typ string) bool {
	const mostRemembered = 1024
	if d.edits == nil || len(typ) >= maxKeyText {
		return true
	}
	starts, known := d.edits.startsNames[typ]
	if known {
		return starts
	}
	prefix := typ + ":"
	c := d.s.tree(nameSpace).Seek([]byte(prefix))
	starts = c.Valid() && bytes.HasPrefix(c.Key(), []byte(prefix))
	if d.edits.startsNames == nil || len(d.edits.startsNames) == mostRemembered {
		d.edits.startsNames = map[string]bool{}
	}
	d.edits.startsNames[prefix[:len(typ)]] = starts
	return starts
}

// NodesByName yields the live nodes whose name (without the type) starts with
// prefix, ordered by name and then type name. Names that share their first 128
// bytes come in an arbitrary order, but one that never depends on ids. Nodes of
// the excepted types are left out, and their long names are not read.
func (d *dictionary) NodesByName(prefix string, except ...TypeID) iter.Seq[Node] {
	return func(yield func(Node) bool) {
		var namesakes []Node
		flush := func() bool {
			d.sortByType(namesakes)
			stopped := slices.ContainsFunc(namesakes, func(node Node) bool { return !yield(node) })
			namesakes = namesakes[:0]
			return !stopped
		}
		start := []byte(prefix)
		for key, value := range d.s.tree(nameSpace).Entries(keyText(start)) {
			node, isLong := d.decodeName(key, value)
			if slices.Contains(except, node.Type) {
				continue
			}
			if isLong {
				node = d.texts().node(node.ID, withLongNames)
			}
			if len(namesakes) > 0 && !bytes.Equal(namesakes[0].Name, node.Name) && !flush() {
				return
			}
			if bytes.HasPrefix(node.Name, start) && d.Live(node.ID) {
				namesakes = append(namesakes, node)
			}
		}
		flush()
	}
}

// decodeName reads an entry of the name keyspace. It gives only the start of a long name.
func (d *dictionary) decodeName(key, value []byte) (node Node, isLong bool) {
	name, rest, _ := bytes.Cut(key, []byte{0})
	isLong = len(rest) > digestSize
	if isLong {
		rest = rest[1+digestSize:]
	}
	typ := d.s.now.catalog.types.checked(decodeNumber(rest) >> 1)
	return Node{NodeID(decodeNumber(value)), typ, name}, isLong
}

func (d *dictionary) sortByType(nodes []Node) {
	if len(nodes) > 1 {
		slices.SortFunc(nodes, func(a, b Node) int {
			return cmp.Compare(d.catalog.Type(a.Type).Name, d.catalog.Type(b.Type).Name)
		})
	}
}
