package kv

import (
	"bytes"
	"slices"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Verify visits all entries in order, as the file holds them and whatever the
// cache does. It halts unless every checksum is right, the keys are in order and
// the tree is balanced. It caches nothing, and entries are valid only during
// their visit.
func (t Tree) Verify(work task.Task, visit func(key, value []byte)) {
	t.tx.open()
	v := verifier{work: work, tx: t.tx, visit: visit}
	top := &t.tx.roots[t.space]
	if n := top.node.Load(); n != nil && n.dirty {
		v.walk(&n.block, n, nil, nil)
	} else if top.ref.ID != 0 {
		stored := []request{{ref: top.ref, into: new(block)}}
		stored[0].insist(v.tx.read(stored))
		v.walk(stored[0].into, nil, nil, nil)
	}
}

type verifier struct {
	work     task.Task
	tx       *Tx
	visit    func(key, value []byte)
	requests []request
	buffers  [256][]block // for each height
}

// walk visits what lies under b, whose keys start at lower and stay below upper,
// unless that is nil. dirty is b's node if the file does not hold it.
func (v *verifier) walk(b *block, dirty *node, lower, upper []byte) {
	codec.Expect(b.isOrdered(lower, upper), "keys are out of order")
	if b.height() == 0 {
		for i := range b.count() {
			v.visit(b.key(i), b.value(i))
		}
		return
	}
	v.work.Check()
	var dirtyChildren [maxFanout]*node
	for i := 0; i < b.count() && dirty != nil; i++ {
		dirtyChildren[i] = dirty.dirtyChild(i)
	}
	below := v.readChildren(b, dirtyChildren[:b.count()])
	for i := range below {
		codec.Expect(below[i].height()+1 == b.height(), "a tree is uneven")
		end := upper
		if i+1 < b.count() {
			end = b.key(i + 1)
		}
		v.walk(&below[i], dirtyChildren[i], lower, end)
		lower = end
	}
}

// readChildren returns the blocks of a branch's children. Only the dirty ones come from memory.
func (v *verifier) readChildren(branch *block, dirty []*node) []block {
	buffer := &v.buffers[branch.height()]
	*buffer = slices.Grow((*buffer)[:0], len(dirty))[:len(dirty)]
	blocks := *buffer
	v.requests = v.requests[:0]
	for i, n := range dirty {
		if n != nil {
			blocks[i] = n.block
		} else {
			v.requests = append(v.requests, request{ref: branch.ref(i), into: &blocks[i]})
		}
	}
	err := v.tx.read(v.requests)
	for i := range v.requests {
		v.requests[i].insist(err)
	}
	return blocks
}

// isOrdered reports whether b's keys ascend from lower and stay below upper, unless that is nil.
func (b *block) isOrdered(lower, upper []byte) bool {
	first := min(int(b.height()), 1) // a branch's first key means nothing
	last := b.count() - 1
	if first > last {
		return true
	}
	for i := first; i < last; i++ {
		if bytes.Compare(b.key(i), b.key(i+1)) >= 0 {
			return false
		}
	}
	return bytes.Compare(lower, b.key(first)) <= 0 && (upper == nil || bytes.Compare(b.key(last), upper) < 0)
}
