package storage

import (
	"bytes"

	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// liveSet is a bitmap of the nodes that have an edge. Reading that from the rows
// would cost a scan of names a search for each.
type liveSet struct{ tree kv.Tree }

// liveGroup is how many nodes share an entry, which has a block to itself.
const liveGroup = 7680

func livePlace(n NodeID) (key nodeKey, at int, bit byte) {
	return keyOfNode(n - n%liveGroup), int(n % liveGroup / 8), 1 << (n % 8)
}

func (l liveSet) has(n NodeID) bool {
	key, at, bit := livePlace(n)
	flags, _ := l.tree.Get(key[:])
	return at < len(flags) && flags[at]&bit != 0
}

// flip records that n has got its first edge, or lost its last.
func (l liveSet) flip(n NodeID) {
	key, at, bit := livePlace(n)
	flags := l.tree.Modify(key[:])
	if at >= len(flags) {
		flags = make([]byte, liveGroup/8)
		flags[at] = bit
		l.tree.Put(key[:], flags)
		return
	}
	flags[at] ^= bit
	if flags[at] == 0 && bytes.Count(flags, []byte{0}) == len(flags) {
		l.tree.Delete(key[:])
	}
}

// verify is kv's Verify for the live nodes.
func (l liveSet) verify(work task.Task, visit func(NodeID)) {
	l.tree.Verify(work, func(key, flags []byte) {
		d := codec.Decoder(key)
		first := NodeID(d.Uint32())
		for i := range 8 * len(flags) {
			if flags[i/8]>>(i%8)&1 != 0 {
				visit(first + NodeID(i))
			}
		}
	})
}
