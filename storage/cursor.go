package storage

import (
	"bytes"
	"iter"
)

// table names one of the ordered maps that hold a database. Each is a
// copy-on-write B+tree of blocks.
type table uint8

const (
	rowTable     table = iota // (node, step, neighbour) -> weight
	edgeTable                 // (relation, source, target) -> weight
	textTable                 // node -> type and name
	nameTable                 // name, type -> node
	liveTable                 // node -> whether it has an edge
	catalogTable              // types, relations and their counts
	blobTable
	tables
)

// leaf is a block at the bottom of a tree. It covers the keys from lower up to upper.
type leaf struct {
	vertex       *vertex
	block        *block
	entry        *child // in its parent, if it has one
	lower, upper bound
	afterPut     int // the index after that of the last put
}

// bound is a key in a branch. Without a branch it is no bound.
type bound struct {
	branch *block
	at     int
	lead   uint64
}

func (b *bound) probe() probe { return probe{b.branch.key(b.at), b.lead} }

func (b *bound) above(p probe) bool {
	return b.lead > p.lead || b.lead == p.lead && bytes.Compare(b.branch.key(b.at), p.key) > 0
}

func (l *leaf) covers(p probe) bool {
	return l.block != nil && (l.lower.branch == nil || !l.lower.above(p)) && (l.upper.branch == nil || l.upper.above(p))
}

// places is where a transaction has just been, so that nearby keys cost no descent.
type places struct {
	recent [tables]leaf
	// rows is at the start of the first row from rowsAt on, unless that is noNode.
	rows    scanner
	rowsAt  NodeID
	fetches int  // from the file
	touched byte // keeps the compiler from dropping block.touch
}

// Fetches counts the times that tx has had to read the file, which the cache could not spare it.
func (tx *Tx) Fetches() int { return tx.here().fetches }

// find returns the leaf that covers p.
func (tx *Tx) find(t table, p probe) *leaf {
	recent := &tx.here().recent[t]
	if !recent.covers(p) {
		tx.descend(recent, t, p, false)
	}
	return recent
}

// descend finds the leaf that covers p, or with before, what is just below p.
func (tx *Tx) descend(dst *leaf, t table, p probe, before bool) {
	var lower, upper bound
	var entry *child
	v, b := tx.root(t)
	for height := v.height; height > 0; height-- {
		i := v.childFor(p)
		if before && i > 0 && bytes.Equal(b.key(i), p.key) {
			i--
		}
		if i > 0 {
			lower = bound{b, i, v.children[i].lead}
		}
		if i+1 < len(v.children) {
			upper = bound{b, i + 1, v.children[i+1].lead}
		}
		entry = &v.children[i]
		v, b = tx.child(v, i)
	}
	if tx.writer != nil {
		tx.here().touched = v.height // findOwn will want the vertex
	}
	tx.here().touched += b.touch()
	*dst = leaf{vertex: v, block: b, entry: entry, lower: lower, upper: upper}
}

// get returns the value of key, which is valid until the next write.
func (tx *Tx) get(t table, key []byte) ([]byte, bool) {
	p := probeFor(key)
	b := tx.find(t, p).block
	if at, found := b.search(p); found {
		return b.value(at), true
	}
	return nil, false
}

// cursor is a position in a table. A write invalidates it.
type cursor struct {
	leaf
	tx    *Tx
	table table
	at    int
	// fetched counts the leaves that the cursor has had to read, and ahead those it has not yet left.
	fetched, ahead int
}

// seek returns a cursor at the first entry that is not below key.
func (tx *Tx) seek(t table, key []byte) cursor {
	p := probeFor(key)
	c := cursor{leaf: *tx.find(t, p), tx: tx, table: t}
	c.at, _ = c.block.search(p)
	c.settle()
	return c
}

// floor returns a cursor at the last entry that is not above key, or else at the first.
func (tx *Tx) floor(t table, key []byte) cursor {
	p := probeFor(key)
	c := cursor{leaf: *tx.find(t, p), tx: tx, table: t}
	c.at = c.block.above(0, c.block.count(), p)
	c.previous()
	return c
}

func (c *cursor) valid() bool   { return c.at < c.block.count() }
func (c *cursor) key() []byte   { return c.block.key(c.at) }
func (c *cursor) value() []byte { return c.block.value(c.at) }

func (c *cursor) next() {
	c.at++
	c.settle()
}

func (c *cursor) settle() {
	for c.at >= c.block.count() && c.upper.branch != nil {
		left, fetches := c.entry, c.tx.here().fetches
		c.tx.descend(&c.leaf, c.table, c.upper.probe(), false)
		c.leave(left)
		if c.at = 0; c.tx.fetches != fetches {
			c.fetched, c.ahead = c.fetched+readAhead, readAhead
		}
	}
}

// leave keeps a long scan from filling the cache with leaves that it reads once.
func (c *cursor) leave(leaf *child) {
	const longScan = 1024
	if c.ahead > 0 && c.fetched > longScan && c.tx.writer == nil {
		c.ahead--
		c.tx.store.forget(leaf)
	}
}

// previous steps back, unless the cursor is at the first entry.
func (c *cursor) previous() bool {
	for c.at == 0 {
		if c.lower.branch == nil {
			return false
		}
		c.tx.descend(&c.leaf, c.table, c.lower.probe(), true)
		c.at = c.block.count()
	}
	c.at--
	return true
}

// entries yields the entries whose keys start with prefix.
func (tx *Tx) entries(t table, prefix []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(key, value []byte) bool) {
		c := tx.seek(t, prefix)
		for c.valid() && bytes.HasPrefix(c.key(), prefix) && yield(c.key(), c.value()) {
			c.next()
		}
	}
}
