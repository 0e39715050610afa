package storage

import (
	"bytes"
	"slices"
)

// turn is one level of the way from a root to a leaf.
type turn struct {
	branch *vertex
	child  int
}

// owns includes what the writer has had made by writeBeside.
func (w *writer) owns(v *vertex) bool { return v.owner >= w.stamp }

// own returns a vertex that this writer may change, in place of v.
func (w *writer) own(v *vertex, b *block) *vertex {
	if w.owns(v) {
		return v
	}
	if !v.dirty {
		w.replaced = append(w.replaced, replaced{v, b})
	}
	copied := *b
	mine := newVertex(&copied, cloneChildren(v.children), w.stamp)
	mine.Ref = v.Ref
	return mine
}

// ownPath makes the leaf that covers p, and all above it, this writer's own.
// It returns the way there.
func (tx *Tx) ownPath(t table, p probe) []turn {
	w := tx.writer
	v := w.own(tx.root(t))
	tx.roots[t], w.path = v, w.path[:0]
	for v.children != nil {
		i := v.childFor(p)
		w.path = append(w.path, turn{v, i})
		v.children[i].set(w.own(tx.child(v, i)))
		v = v.children[i].vertex
	}
	// The bounds still hold, though they may now point into replaced branches.
	tx.recent[t].vertex, tx.recent[t].block = v, v.block.Load()
	return w.path
}

// findOwn returns the leaf that covers p, ready to be changed.
func (tx *Tx) findOwn(t table, p probe) *block {
	l := tx.find(t, p)
	if !tx.writer.owns(l.vertex) {
		tx.ownPath(t, p)
	}
	return l.block
}

// put sets the value of key. Together they must not pass maxEntry.
func (tx *Tx) put(t table, key, value []byte) {
	for p := probeFor(key); ; {
		b := tx.findOwn(t, p)
		at, found := b.count(), false
		if at > 0 && bytes.Compare(key, b.key(at-1)) <= 0 { // else it is appended
			at, found = b.search(p)
		}
		if b.set(at, found, key, value) {
			tx.recent[t].afterPut = at + 1
			return
		}
		tx.splitLeaf(t, key, cutFor(&tx.recent[t], at, len(value)))
	}
}

// cutFor says where to split a leaf that lacks room for a value at index at.
// Keys that come in order leave full blocks behind, and a large entry gets a block to itself.
func cutFor(l *leaf, at, size int) int {
	switch b := l.block; {
	case at == b.count() || b.count() == 1 || size > blockSize/2:
		return at
	case at == l.afterPut:
		return max(at, b.middle())
	default:
		return b.middle()
	}
}

// splitLeaf makes room for key by moving the entries from index cut on to a new leaf.
func (tx *Tx) splitLeaf(t table, key []byte, cut int) {
	path := tx.ownPath(t, probeFor(key))
	b := tx.recent[t].block
	tx.recent[t] = leaf{}
	right := b.cut(cut)
	tx.addSibling(t, path, separator(b, right, key), newVertex(right, nil, tx.writer.stamp))
}

// separator returns the shortest key that parts two leaves, once key has gone
// into the right one if that is empty, and else where its first key sends it.
// Short keys make wide branches.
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

// addSibling puts v, which starts at key, after the vertex that path leads to.
func (tx *Tx) addSibling(t table, path []turn, key []byte, v *vertex) {
	var unstored [refSize]byte
	tx.writer.grown++
	if len(path) == 0 {
		top := &block{v.block.Load().height() + 1}
		top.insert(0, nil, unstored[:])
		tx.roots[t] = newVertex(top, []child{{vertex: tx.roots[t]}}, tx.writer.stamp)
		path = []turn{{tx.roots[t], 0}}
	}
	parent, at := path[len(path)-1].branch, path[len(path)-1].child+1
	if b := parent.block.Load(); !b.fits(key, unstored[:]) {
		cut := b.middle()
		if at == b.count() {
			cut = at - 1
		}
		right := newVertex(b.cut(cut), cloneChildren(parent.children[cut:]), tx.writer.stamp)
		parent.children = slices.Delete(parent.children, cut, len(parent.children))
		tx.addSibling(t, path[:len(path)-1], right.block.Load().key(0), right)
		if at > cut {
			parent, at = right, at-cut
		}
	}
	parent.block.Load().insert(at, key, unstored[:])
	parent.children = slices.Insert(parent.children, at, child{lead: probeFor(key).lead, vertex: v})
}

// remove deletes key and reports whether it was there. Blocks go when they are
// empty; Compact packs those that are merely sparse.
func (tx *Tx) remove(t table, key []byte) bool {
	p := probeFor(key)
	at, found := tx.find(t, p).block.search(p)
	if !found {
		return false
	}
	b := tx.findOwn(t, p)
	if b.remove(at); b.count() == 0 {
		tx.prune(t, tx.ownPath(t, p))
	}
	return true
}

// prune drops the empty leaf that path leads to, and the branches that this leaves idle.
func (tx *Tx) prune(t table, path []turn) {
	tx.recent[t] = leaf{}
	for _, up := range slices.Backward(path) {
		tx.free(up.branch.children[up.child].vertex)
		up.branch.block.Load().remove(up.child)
		up.branch.children = slices.Delete(up.branch.children, up.child, up.child+1)
		if len(up.branch.children) > 0 {
			break
		}
	}
	for root := tx.roots[t]; len(root.children) == 1; root = tx.roots[t] {
		tx.roots[t] = tx.writer.own(tx.child(root, 0))
		tx.free(root)
	}
}

func (tx *Tx) free(v *vertex) {
	if v.ID != 0 {
		tx.freed = append(tx.freed, v.ID)
	}
}
