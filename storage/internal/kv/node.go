package kv

import (
	"math/bits"
	"sync/atomic"
	"unsafe"

	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/storage/internal/pager"
)

// node is a block in memory. Once its writer has committed, only its pointers
// to children change, as those are read and evicted.
//
// Each node is an allocation of its own, so that one that stays in use keeps no
// sibling alive. The fields add up to a size class of the allocator.
type node struct {
	children *children // nil in a leaf
	owner    uint64    // the stamp of the writer that may change it in place
	dirty    bool      // the file does not hold this version; its ancestors are dirty too
	block
}

// maxFanout is how many entries with empty keys fill a branch.
const maxFanout = BlockRoom / (EntryOverhead + pager.RefSize)

// children runs beside the entries of a branch. The first child's key is
// ignored: it covers everything below the second.
type children struct {
	nodes    [maxFanout]atomic.Pointer[node] // nil unless cached
	prefixes [maxFanout]uint64               // of the keys, so that a search seldom needs the block
}

// branch is the allocation of a node that has children. They lie at a known
// distance from it, so a descent waits for both at once.
type branch struct {
	node
	children children
}

// What the allocator takes for a node, and how much more for a branch.
const (
	nodeBytes     = 1024
	childrenBytes = 1280
)

// allocate returns a zero node with room for a block of that height.
func allocate(height byte) *node {
	if height == 0 {
		return new(node)
	}
	b := new(branch)
	b.node.children = &b.children
	return &b.node
}

// prefetch starts to fetch all of a node of that height, without reading any of it.
func (n *node) prefetch(height byte) {
	size := unsafe.Sizeof(branch{})
	if height == 0 {
		size = unsafe.Sizeof(node{})
	}
	prefetch.From(n, size)
}

func (n *node) bytes() int64 {
	if n.children == nil {
		return nodeBytes
	}
	return nodeBytes + childrenBytes
}

// index prepares a node whose block has just been read.
func (n *node) index() {
	for i := 0; i < n.count() && n.children != nil; i++ {
		n.children.prefixes[i] = probeFor(n.key(i)).prefix
	}
}

// newNode returns an empty dirty node.
func newNode(height byte, owner uint64) *node {
	n := allocate(height)
	n.owner = owner
	n.dirty = true
	n.block[0] = height
	return n
}

// clone returns a dirty copy that shares n's children.
func (n *node) clone(owner uint64) *node {
	copied := newNode(n.height(), owner)
	copied.block = n.block
	for i := 0; i < n.count() && n.children != nil; i++ {
		copied.children.set(i, n.children, i)
	}
	return copied
}

// set copies entry j of another list to entry i.
func (c *children) set(i int, from *children, j int) {
	c.prefixes[i] = from.prefixes[j]
	if child := from.nodes[j].Load(); child != c.nodes[i].Load() { // a store is slow
		c.nodes[i].Store(child)
	}
}

// childFor returns the index of the child that covers p.
func (n *node) childFor(p probe) int {
	prefixes := n.children.prefixes[:n.count()]
	// Counting has no branch to mispredict, so the cache misses overlap.
	var below uint64
	for _, prefix := range prefixes[1:] {
		_, borrow := bits.Sub64(prefix, p.prefix, 0)
		below += borrow
	}
	low := 1 + int(below)
	high := low
	for high < len(prefixes) && prefixes[high] == p.prefix {
		high++
	}
	if low == high {
		return low - 1
	}
	return n.above(low, high, p) - 1
}

// dirtyChild returns child i if it is dirty, or else nil.
func (n *node) dirtyChild(i int) *node {
	if child := n.children.nodes[i].Load(); child != nil && child.dirty {
		return child
	}
	return nil
}

// insertChild adds an entry that fits to a branch.
func (n *node) insertChild(i int, key []byte, ref pager.Ref, child *node) {
	for j := n.count(); j > i; j-- {
		n.children.set(j, n.children, j-1)
	}
	n.children.prefixes[i] = probeFor(key).prefix
	n.children.nodes[i].Store(child)
	var buffer [pager.RefSize]byte
	n.insert(i, key, ref.Append(buffer[:0]))
}

func (n *node) removeChild(i int) {
	n.remove(i)
	for j := i; j < n.count(); j++ {
		n.children.set(j, n.children, j+1)
	}
	n.children.nodes[n.count()].Store(nil)
}

// split moves the entries from index cut on to a new right sibling.
func (n *node) split(cut int, owner uint64) *node {
	right := newNode(n.height(), owner)
	for i := cut; i < n.count() && n.children != nil; i++ {
		right.children.set(i-cut, n.children, i)
		n.children.nodes[i].Store(nil)
	}
	n.moveTail(cut, &right.block)
	return right
}

// root is the top of a tree. A ref with the id 0 means that it has no stored block.
type root struct {
	ref  pager.Ref
	node atomic.Pointer[node] // nil until read
}

func (r *root) set(ref pager.Ref, n *node) {
	r.ref = ref
	r.node.Store(n)
}
