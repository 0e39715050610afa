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
	textTable                 // node -> type, name
	nameTable                 // name, type -> node
	catalogTable              // types, relations and their counts
	blobTable
	tables
)

// leaf is a block at the bottom of a tree, with the keys that it covers:
// lower <= key < upper, where nil means no bound.
type leaf struct {
	vertex       *vertex
	block        *block
	lower, upper []byte
}

func (l *leaf) covers(key []byte) bool {
	return l.block != nil && bytes.Compare(l.lower, key) <= 0 && (l.upper == nil || bytes.Compare(key, l.upper) < 0)
}

// find returns the leaf that covers key. Nearby keys cost no descent.
func (tx *Tx) find(t table, key []byte) *leaf {
	recent := &tx.recent[t]
	if !recent.covers(key) {
		*recent = tx.descend(t, key, false)
	}
	return recent
}

// descend returns the leaf that covers key, or with before, what is just below key.
func (tx *Tx) descend(t table, key []byte, before bool) (l leaf) {
	l.vertex, l.block = tx.root(t)
	for l.block.height() > 0 {
		i := l.block.childFor(key)
		if before && i > 0 && bytes.Equal(l.block.key(i), key) {
			i--
		}
		if i > 0 {
			l.lower = l.block.key(i)
		}
		if i+1 < l.block.count() {
			l.upper = l.block.key(i + 1)
		}
		l.vertex, l.block = tx.child(l.vertex, i)
	}
	return l
}

// get returns the value of key, which is valid until the next write.
func (tx *Tx) get(t table, key []byte) ([]byte, bool) {
	b := tx.find(t, key).block
	if at, found := b.search(key); found {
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
}

// seek returns a cursor at the first entry that is not below key.
func (tx *Tx) seek(t table, key []byte) cursor {
	c := cursor{leaf: *tx.find(t, key), tx: tx, table: t}
	c.at, _ = c.block.search(key)
	c.settle()
	return c
}

// floor returns a cursor at the last entry that is not above key, or else at the first.
func (tx *Tx) floor(t table, key []byte) cursor {
	c := cursor{leaf: *tx.find(t, key), tx: tx, table: t}
	c.at = c.block.above(0, key)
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
	for c.at >= c.block.count() && c.upper != nil {
		c.leaf, c.at = c.tx.descend(c.table, c.upper, false), 0
	}
}

// previous steps back, unless the cursor is at the first entry.
func (c *cursor) previous() bool {
	for c.at == 0 {
		if len(c.lower) == 0 {
			return false
		}
		c.leaf = c.tx.descend(c.table, c.lower, true)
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
