package kv

import (
	"bytes"
	"sync"
)

// Sweep visits in order the entries below end, from the one that Floor finds for
// start. It is for a long range that will not be read again: it caches no leaves, and
// reads those of a branch together. Entries are valid only during their visit.
func (t Tree) Sweep(start, end []byte, visit func(key, value []byte)) {
	if c := t.Floor(start); c.Valid() {
		s := sweeper{tx: t.tx, start: probeFor(c.Key()), end: probeFor(end), visit: visit}
		s.walk(t.root())
	}
}

type sweeper struct {
	tx         *Tx
	start, end probe
	visit      func(key, value []byte)
}

// sweepBuffers has room for the leaves of a branch.
var sweepBuffers = sync.Pool{New: func() any { return new([maxFanout]block) }}

func (s *sweeper) walk(n *node) {
	if n.height() == 0 {
		s.visitLeaf(&n.block)
		return
	}
	first, last := n.childFor(s.start), n.childFor(s.end)
	if n.height() == 1 {
		s.visitLeaves(n, first, last)
		return
	}
	for i := first; i <= last; i++ {
		s.walk(s.tx.child(n, i))
	}
}

func (s *sweeper) visitLeaves(parent *node, first, last int) {
	buffers := sweepBuffers.Get().(*[maxFanout]block)
	defer sweepBuffers.Put(buffers)
	var leafRoom [maxFanout]*block
	var requestRoom [maxFanout]request
	leaves, requests := leafRoom[:0], requestRoom[:0]
	for i := first; i <= last; i++ {
		if cached := parent.children.nodes[i].Load(); cached != nil {
			leaves = append(leaves, &cached.block)
			continue
		}
		into := &buffers[len(requests)]
		leaves = append(leaves, into)
		requests = append(requests, request{ref: parent.ref(i), into: into})
	}
	if len(requests) > 0 {
		err := s.tx.read(requests)
		for i := range requests {
			requests[i].insist(err)
		}
	}
	for _, leaf := range leaves {
		s.visitLeaf(leaf)
	}
}

func (s *sweeper) visitLeaf(leaf *block) {
	for i := range leaf.count() {
		if key := leaf.key(i); bytes.Compare(key, s.start.key) >= 0 && bytes.Compare(key, s.end.key) < 0 {
			s.visit(key, leaf.value(i))
		}
	}
}
