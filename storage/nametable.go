package storage

import (
	"hash/maphash"
	"math/bits"
	"sync/atomic"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/hashtable"
	"github.com/kgdb/kgdb/internal/prefetch"
)

// nameTable is an adaptive hash index of the names of the first committed nodes.
// It finds a node with one wait for memory, where the tree takes several. What it
// does not find is left to the tree.
//
// It uses linear probing. A slot holds no name, which would cost another wait, but
// 95 bits of its hash. The seeds are random, so names cannot be chosen to agree in
// them, and the chance that a lookup errs is about 2⁻⁹³.
//
// One goroutine at a time adds to it, while any number read.
type nameTable struct {
	slots []nameSlot
	seeds [2]maphash.Seed
	// The nodes below next have been added, and there is room for those below limit.
	next, limit NodeID
}

// nameSlot is empty while high is 0. low has the node in its lower half.
type nameSlot struct{ high, low atomic.Uint64 }

// fingerprint is the hash of a type and a name. The lower half of low chooses the first slot.
type fingerprint struct{ high, low uint64 }

const (
	slotBytes = 16
	lowerHalf = 1<<32 - 1
)

// slotsFor leaves a table at most two thirds full.
func slotsFor(nodes NodeID) int { return int(nodes)/2*3 + 2 }

func (t *nameTable) bytes() int64 { return int64(len(t.slots)) * slotBytes }

func (t *nameTable) hash(typ TypeID, name []byte) fingerprint {
	salt := hashtable.Words(uint64(typ))
	return fingerprint{(maphash.Bytes(t.seeds[0], name) + salt) | 1, maphash.Bytes(t.seeds[1], name) + salt}
}

func (t *nameTable) first(f fingerprint) int {
	at, _ := bits.Mul64(f.low<<32, uint64(len(t.slots)))
	return int(at)
}

func (t *nameTable) after(at int) int {
	if at+1 == len(t.slots) {
		return 0
	}
	return at + 1
}

func (t *nameTable) find(f fingerprint) (NodeID, bool) {
	for at := t.first(f); ; at = t.after(at) {
		switch slot := &t.slots[at]; slot.high.Load() {
		case 0:
			return 0, false
		case f.high:
			if low := slot.low.Load(); low&^lowerHalf == f.low&^lowerHalf {
				return NodeID(low), true
			}
		}
	}
}

func (t *nameTable) add(f fingerprint, n NodeID) {
	at := t.first(f)
	for t.slots[at].high.Load() != 0 {
		at = t.after(at)
	}
	t.slots[at].low.Store(f.low&^lowerHalf | uint64(n))
	t.slots[at].high.Store(f.high)
}

// namesPerStep is how many nodes one lookup adds, which takes tens of microseconds.
const namesPerStep = 512

// step adds the next nodes below bound, but for those with long names.
func (t *nameTable) step(texts textReader, bound NodeID) {
	const ahead = 8
	var prints [namesPerStep]fingerprint
	var nodes [namesPerStep]NodeID
	count := 0
	end := t.next + min(namesPerStep, min(bound, t.limit)-t.next)
	if halt.Guard(func() error {
		texts.sweep(t.next, end, func(node Node) {
			prints[count] = t.hash(node.Type, node.Name)
			nodes[count] = node.ID
			count++
		})
		return nil
	}) != nil {
		count = 0 // The damage is left for whoever needs those texts.
	}
	for i := range count {
		prefetch.Value(&t.slots[t.first(prints[min(i+ahead, count-1)])])
		t.add(prints[i], nodes[i])
	}
	t.next = end
}

// nameTable returns the table of s's generation, or nil.
func (c *nodeCache) nameTable(s *session) *nameTable {
	if cached := c.find(s); cached != nil {
		return cached.names.Load()
	}
	return nil
}

// noteSearch follows a search of the tree that has found n. Once there have been
// enough to pay for a table, each adds some nodes to it.
func (c *nodeCache) noteSearch(d *dictionary, n NodeID) {
	const fewSearches, nodesPerSearch = 256, 64
	bound := d.s.base.nodes.bound
	if n >= bound {
		return
	}
	cached := c.open(d.s)
	if cached == nil || !cached.growing.TryLock() {
		return
	}
	defer cached.growing.Unlock()
	t := cached.names.Load()
	switch {
	case t != nil && t.next < min(bound, t.limit):
		t.step(d.texts(), bound)
	case t == nil || n >= t.limit:
		if cached.searches++; cached.searches >= fewSearches+int(bound/nodesPerSearch) {
			cached.searches = 0
			c.makeNameTable(cached, bound+min(bound/4, noNode-bound))
		}
	}
}

// makeNameTable starts an empty table, if that leaves half of the share to the texts.
func (c *nodeCache) makeNameTable(cached *cachedNodes, limit NodeID) {
	bytes := int64(slotsFor(limit)) * slotBytes
	growth := bytes
	if old := cached.names.Load(); old != nil {
		growth -= old.bytes()
	}
	if c.share.Allows(2*bytes) && c.admit(cached, int(growth)) {
		seeds := [2]maphash.Seed{maphash.MakeSeed(), maphash.MakeSeed()}
		cached.names.Store(&nameTable{slots: make([]nameSlot, slotsFor(limit)), seeds: seeds, limit: limit})
	}
}
