package storage

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/kgdb/kgdb/internal/hashtable"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
)

// endCounts holds the counts of nodes, by step and type, that a writer has
// changed. A load updates one for most of its edges, and a map would be slower.
type endCounts struct {
	index  hashtable.Table
	counts []endCount
}

type endCount struct {
	stepAndType
	nodes int
}

type stepAndType struct {
	step ids.Step
	typ  TypeID
}

func (k stepAndType) number() uint64 { return uint64(k.step)<<32 | uint64(k.typ) }

func (k stepAndType) key() []byte {
	return binary.BigEndian.AppendUint64(append(make([]byte, 0, 9), endRecord), k.number())
}

// find returns a count that is about to change.
func (e *endCounts) find(tree kv.Tree, step ids.Step, typ TypeID) *int {
	key := stepAndType{step, typ}
	if !e.index.HasRoom(1) {
		e.index.Grow(max(1, 3*len(e.counts))) // a sparse table has few collisions
	}
	p := e.index.Probe(hashtable.Words(uint64(step), uint64(typ)))
	for p.Next() {
		if count := &e.counts[p.Value()]; count.stepAndType == key {
			return &count.nodes
		}
	}
	p.Insert(uint32(len(e.counts)))
	e.counts = append(e.counts, endCount{stepAndType: key})
	nodes := &e.counts[len(e.counts)-1].nodes
	if value, ok := tree.Get(key.key()); ok {
		*nodes = int(decodeNumber(value))
	}
	return nodes
}

// store writes the counts to the catalog's keyspace, and forgets them.
func (e *endCounts) store(tree kv.Tree) {
	slices.SortFunc(e.counts, func(a, b endCount) int { return cmp.Compare(a.number(), b.number()) })
	var buffer [binary.MaxVarintLen64]byte
	for _, count := range e.counts {
		if count.nodes == 0 {
			tree.Delete(count.key())
		} else {
			tree.Put(count.key(), codec.AppendNumbers(buffer[:0], uint64(count.nodes)))
		}
	}
	e.counts = e.counts[:0]
	e.index.Reset()
}
