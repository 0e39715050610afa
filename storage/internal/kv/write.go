package kv

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// pathEntry is one level of the way from a root to a leaf.
type pathEntry struct {
	branch *node
	child  int
}

// owns includes what the side writer of WriteBeside has made.
func (c *changes) owns(n *node) bool { return n.owner >= c.stamp }

// replace returns a copy of a node that the writer does not own.
func (c *changes) replace(n *node, id uint64) *node {
	if n.dirty {
		c.orphans++
	} else if id != 0 {
		c.replaced = append(c.replaced, replaced{id, n})
	}
	return n.clone(c.stamp)
}

// ownRoot returns the root, ready to be changed.
func (t Tree) ownRoot() *node {
	n := t.root()
	if c := t.tx.changes; !c.owns(n) {
		top := &t.tx.roots[t.space]
		n = c.replace(n, top.ref.ID)
		top.node.Store(n)
	}
	return n
}

// ownChild returns a child of an owned branch, ready to be changed.
func (tx *Tx) ownChild(parent *node, i int) *node {
	n := tx.child(parent, i)
	if c := tx.changes; !c.owns(n) {
		n = c.replace(n, parent.ref(i).ID)
		parent.children.nodes[i].Store(n)
	}
	return n
}

// ownPath makes the recent leaf, which covers p, and all above it the writer's
// own. It returns the way there.
func (t Tree) ownPath(p probe) []pathEntry {
	c := t.tx.changes
	c.path = c.path[:0]
	n := t.ownRoot()
	for n.children != nil {
		i := n.childFor(p)
		c.path = append(c.path, pathEntry{n, i})
		n = t.tx.ownChild(n, i)
	}
	// The fences still hold, though they may now point into replaced branches.
	t.tx.recent[t.space].node = n
	return c.path
}

// findOwn returns the leaf that covers p, ready to be changed.
func (t Tree) findOwn(p probe) *leaf {
	l := t.find(p)
	if !t.tx.changes.owns(l.node) {
		t.ownPath(p)
	}
	return l
}

// Put sets the value of key. A key has at most 255 bytes, and with its value at
// most MaxEntry. Neither may be a slice that this tree has returned.
func (t Tree) Put(key, value []byte) {
	p := probeFor(key)
	for {
		l := t.findOwn(p)
		at := l.node.count()
		found := false
		if at > 0 && bytes.Compare(key, l.node.key(at-1)) <= 0 { // else it is appended
			at, found = l.node.search(p)
		}
		if l.node.set(at, found, key, value) {
			l.afterPut = at + 1
			return
		}
		t.splitLeaf(p, l.splitPoint(at, len(value)))
	}
}

// Modify returns the value of key, which the caller may change in place, or nil.
func (t Tree) Modify(key []byte) []byte {
	p := probeFor(key)
	n := t.findOwn(p).node
	if at, found := n.search(p); found {
		return n.value(at)
	}
	return nil
}

// Splice replaces bytes [from, to) of the value at the cursor, and invalidates the cursor.
func (c *Cursor) Splice(from, to int, with []byte) {
	n := c.tree.findOwn(probeFor(c.Key())).node
	if !n.splice(c.at, from, to, with) {
		old := n.value(c.at)
		c.tree.Put(bytes.Clone(n.key(c.at)), slices.Concat(old[:from], with, old[to:]))
	}
}

// Room is how many more bytes fit in the block that covers key. A writer that
// appends entries can size them by it, and so leave full blocks behind.
func (t Tree) Room(key []byte) int { return t.find(probeFor(key)).node.room() }

// splitPoint says where to split a leaf that lacks room for a value at index at.
// Keys that come in order leave full blocks behind, and a large entry gets a block to itself.
func (l *leaf) splitPoint(at, size int) int {
	switch n := l.node; {
	case at == n.count() || n.count() == 1 || size > blockSize/2:
		return at
	case at == l.afterPut:
		return max(at, n.middle())
	default:
		return n.middle()
	}
}

// splitLeaf makes room for p by moving the entries from index cut on to a new leaf.
func (t Tree) splitLeaf(p probe, cut int) {
	path := t.ownPath(p)
	left := t.tx.recent[t.space].node
	t.tx.recent[t.space] = leaf{}
	right := left.split(cut, t.tx.changes.stamp)
	t.addSibling(path, separator(&left.block, &right.block, p.key), right)
}

// separator returns the shortest key that parts two leaves (suffix truncation),
// once key has gone into the right one if that is empty, and else where its
// first key sends it. Short keys make wide branches.
func separator(left, right *block, key []byte) []byte {
	var below []byte
	if left.count() > 0 {
		below = left.key(left.count() - 1)
	}
	first := key
	if right.count() > 0 {
		first = right.key(0)
	}
	if bytes.Compare(below, key) < 0 && bytes.Compare(key, first) < 0 {
		below = key
	}
	shared := 0
	for shared < len(below) && below[shared] == first[shared] {
		shared++
	}
	return first[:shared+1]
}

// addSibling puts a new node, which starts at key, after the one that path leads to.
func (t Tree) addSibling(path []pathEntry, key []byte, sibling *node) {
	c := t.tx.changes
	c.grown++
	if len(path) == 0 {
		top := &t.tx.roots[t.space]
		above := newNode(sibling.height()+1, c.stamp)
		above.insertChild(0, nil, top.ref, top.node.Load())
		top.set(pager.Ref{}, above)
		c.grown++
		path = []pathEntry{{above, 0}}
	}
	last := len(path) - 1
	parent := path[last].branch
	at := path[last].child + 1
	if parent.room() < EntryOverhead+len(key)+pager.RefSize {
		cut := parent.middle()
		if at == parent.count() {
			cut = at - 1
		}
		right := parent.split(cut, c.stamp)
		t.addSibling(path[:last], right.key(0), right)
		if at > cut {
			parent = right
			at -= cut
		}
	}
	parent.insertChild(at, key, pager.Ref{}, sibling)
}

// Delete removes key and reports whether it was there.
func (t Tree) Delete(key []byte) bool {
	p := probeFor(key)
	at, found := t.find(p).node.search(p)
	if !found {
		return false
	}
	n := t.findOwn(p).node
	n.remove(at)
	if n.room() > BlockRoom*3/4 {
		t.rebalance(t.ownPath(p), n)
	}
	return true
}

// rebalance drops a leaf that is empty, and merges one that is nearly so with a
// sibling. The two must leave some room, or the next put would split them again.
func (t Tree) rebalance(path []pathEntry, n *node) {
	if len(path) == 0 {
		return
	}
	if n.count() == 0 {
		t.dropLeaf(path)
		return
	}
	up := &path[len(path)-1]
	for _, sibling := range [...]int{up.child - 1, up.child + 1} {
		if sibling < 0 || sibling == up.branch.count() || n.room()+t.tx.child(up.branch, sibling).room() < BlockRoom*9/8 {
			continue
		}
		up.child = max(up.child, sibling)
		left := t.tx.ownChild(up.branch, up.child-1)
		t.tx.ownChild(up.branch, up.child).moveTail(0, &left.block)
		t.dropLeaf(path)
		return
	}
}

// dropLeaf removes the empty leaf that path leads to, and the branches that this leaves idle.
func (t Tree) dropLeaf(path []pathEntry) {
	t.tx.recent[t.space] = leaf{}
	for _, up := range slices.Backward(path) {
		t.tx.changes.free(up.branch.ref(up.child))
		up.branch.removeChild(up.child)
		if up.branch.count() > 0 {
			break
		}
	}
	top := &t.tx.roots[t.space]
	for n := top.node.Load(); n.children != nil && n.count() == 1; n = top.node.Load() {
		only := t.tx.ownChild(n, 0)
		t.tx.changes.free(top.ref)
		top.set(n.ref(0), only)
	}
}

func (c *changes) free(ref pager.Ref) {
	c.dropped++
	if ref.ID != 0 {
		c.freed = append(c.freed, ref.ID)
	}
}
