package kv

import (
	"bytes"
	"iter"
	"sync/atomic"
)

// Tree is one keyspace as a transaction sees it. The keys and values that it
// returns are valid until the next write, and must not be modified.
type Tree struct {
	tx    *Tx
	space Keyspace
}

// Tree returns a keyspace.
func (tx *Tx) Tree(space Keyspace) Tree { return Tree{tx, space} }

// leaf is a node at the bottom of a tree, which covers the keys from lower up to upper.
type leaf struct {
	node         *node
	slot         *atomic.Pointer[node] // in its parent, if it has one
	lower, upper fence
	afterPut     int // the index after that of the last put
}

// fence is a key in a branch. Without a branch it bounds nothing.
type fence struct {
	branch *node
	at     int
	prefix uint64
}

func (f *fence) probe() probe { return probe{f.branch.key(f.at), f.prefix} }

func (f *fence) above(p probe) bool {
	return f.prefix > p.prefix || f.prefix == p.prefix && bytes.Compare(f.branch.key(f.at), p.key) > 0
}

func (l *leaf) covers(p probe) bool {
	return l.node != nil && (l.lower.branch == nil || !l.lower.above(p)) && (l.upper.branch == nil || l.upper.above(p))
}

// find returns the leaf that covers p.
func (t Tree) find(p probe) *leaf {
	recent := &t.tx.open().recent[t.space]
	if !recent.covers(p) {
		t.descend(recent, p, false)
	}
	return recent
}

// descend finds the leaf that covers p, or with before, what is just below p.
func (t Tree) descend(dst *leaf, p probe, before bool) {
	t.tx.open()
	var found leaf
	n := t.root()
	for height := n.height(); height > 0; height-- {
		i := n.childFor(p)
		if before && i > 0 && bytes.Equal(n.key(i), p.key) {
			i--
		}
		if i > 0 {
			found.lower = fence{n, i, n.children.prefixes[i]}
		}
		if i+1 < n.count() {
			found.upper = fence{n, i + 1, n.children.prefixes[i+1]}
		}
		found.slot = &n.children.nodes[i]
		n = t.tx.child(n, i)
		n.prefetch(height - 1)
	}
	found.node = n
	*dst = found
}

// Get returns the value of key.
func (t Tree) Get(key []byte) ([]byte, bool) {
	p := probeFor(key)
	n := t.find(p).node
	if at, found := n.search(p); found {
		return n.value(at), true
	}
	return nil, false
}

// Entries yields, in order, the entries whose keys start with prefix.
func (t Tree) Entries(prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := t.Seek(prefix)
		for c.Valid() && bytes.HasPrefix(c.Key(), prefix) && yield(c.Key(), c.Value()) {
			c.Next()
		}
	}
}

// Cursor is a position in a tree. A write to that tree invalidates it.
type Cursor struct {
	leaf
	tree Tree
	at   int
	// fetched counts the leaves that the cursor has had to read, and ahead those it has not yet left.
	fetched, ahead int
}

// Seek returns a cursor at the first entry that is not below key.
func (t Tree) Seek(key []byte) Cursor {
	p := probeFor(key)
	c := Cursor{leaf: *t.find(p), tree: t}
	c.at, _ = c.node.search(p)
	c.settle()
	return c
}

// Floor returns a cursor at the last entry that is not above key, or else at the first.
func (t Tree) Floor(key []byte) Cursor {
	p := probeFor(key)
	c := Cursor{leaf: *t.find(p), tree: t}
	c.at = c.node.above(0, c.node.count(), p)
	c.Previous()
	return c
}

// Tree returns the tree that the cursor is in.
func (c *Cursor) Tree() Tree { return c.tree }

// Valid reports whether the cursor is at an entry, and not past the last.
func (c *Cursor) Valid() bool { return c.at < c.node.count() }

// Key returns the key at a valid cursor.
func (c *Cursor) Key() []byte { return c.node.key(c.at) }

// Value returns the value at a valid cursor.
func (c *Cursor) Value() []byte { return c.node.value(c.at) }

// Next steps forward.
func (c *Cursor) Next() {
	c.at++
	c.settle()
}

// settle moves on to the next leaf if this one has no more entries.
func (c *Cursor) settle() {
	for c.at >= c.node.count() && c.upper.branch != nil {
		c.nextLeaf()
	}
}

// nextLeaf keeps a long scan from filling the cache with leaves that it reads once.
func (c *Cursor) nextLeaf() {
	const longScan = 1024
	tx := c.tree.tx
	fetches := tx.Fetches()
	left := c.leaf
	c.tree.descend(&c.leaf, c.upper.probe(), false)
	c.at = 0
	if c.ahead > 0 && c.fetched > longScan && !tx.private {
		c.ahead--
		tx.base.store.forget(&left)
	}
	if tx.fetches != fetches {
		c.fetched += readAhead
		c.ahead = readAhead
	}
}

// Previous steps back, unless the cursor is at the first entry.
func (c *Cursor) Previous() bool {
	for c.at == 0 {
		if c.lower.branch == nil {
			return false
		}
		c.tree.descend(&c.leaf, c.lower.probe(), true)
		c.at = c.node.count()
	}
	c.at--
	return true
}
