package storage

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/storage/internal/pager"
)

// sweeper reads a whole table from the file, whatever the cache holds, and
// verifies its tree on the way. It reuses its buffers and caches no leaf.
type sweeper struct {
	job
	tx      *Tx
	visit   func(key, value []byte)
	buffers [][]block // one for each depth
}

// sweep visits a table's entries in order. They are valid only during the visit.
func (tx *Tx) sweep(work job, t table, visit func(key, value []byte)) {
	s := sweeper{job: work, tx: tx, visit: visit}
	root, _ := tx.root(t)
	s.walk(root, &s.read([]child{{vertex: root}}, 0)[0], 1, nil, nil)
}

// walk visits what lies under v, whose keys start at lower and stay below upper, unless that is nil.
func (s *sweeper) walk(v *vertex, b *block, depth int, lower, upper []byte) {
	expectOrder(b, lower, upper)
	if b.height() == 0 {
		for i := range b.count() {
			s.visit(b.key(i), b.value(i))
		}
		return
	}
	s.poll(0)
	below := s.read(v.children, depth)
	for i := range below {
		expect(below[i].height()+1 == b.height(), "a tree is uneven")
		if b.height() > 1 {
			s.tx.child(v, i) // gives it its children
		}
		end := upper
		if i+1 < b.count() {
			end = b.key(i + 1)
		}
		s.walk(v.children[i].vertex, &below[i], depth+1, lower, end)
		lower = end
	}
}

func expectOrder(b *block, lower, upper []byte) {
	first, last := min(int(b.height()), 1), b.count()-1 // a branch's first key means nothing
	ordered := first > last || bytes.Compare(lower, b.key(first)) <= 0 && (upper == nil || bytes.Compare(b.key(last), upper) < 0)
	for i := first; i < last && ordered; i++ {
		ordered = bytes.Compare(b.key(i), b.key(i+1)) < 0
	}
	expect(ordered, "keys are out of order")
}

// read returns the blocks of some siblings. Only those that the file does not
// hold, not yet or no longer, come from memory.
func (s *sweeper) read(siblings []child, depth int) []block {
	if depth == len(s.buffers) {
		s.buffers = append(s.buffers, nil)
	}
	blocks := slices.Grow(s.buffers[depth][:0], len(siblings))[:len(siblings)]
	s.buffers[depth] = blocks
	var missing []int
	must(s.tx.store.file.Read(func(fetch pager.Fetcher) {
		for i := range siblings {
			if v := siblings[i].vertex; v.dirty || !fetchBlock(fetch, v.Ref, &blocks[i]) {
				missing = append(missing, i)
			}
		}
	}))
	for _, i := range missing {
		blocks[i] = *s.tx.store.held(siblings[i].vertex)
	}
	return blocks
}

// sweepNodes visits the nodes that have a text, live or not.
func (tx *Tx) sweepNodes(work job, visit func(Node)) {
	tx.sweep(work, textTable, func(key, value []byte) {
		tx.eachInGroup(key, value, func(node Node) bool { visit(node); return true })
	})
}

// sweepTriples visits the triples of a table, and insists on their order. At the first, before's run is noRun.
func (tx *Tx) sweepTriples(work job, t table, visit func(now, before triple)) {
	before := triple{run: noRun}
	tx.sweep(work, t, func(key, value []byte) {
		var r chunkReader
		r.open(key, value)
		for more := true; more; more = r.advance() {
			expect(before.below(r.triple) || before.run == noRun, "edges are out of order")
			visit(r.triple, before)
			before = r.triple
		}
	})
}
