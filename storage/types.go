package storage

import (
	"slices"
	"sync"
	"sync/atomic"
)

// typedNode remembers the type of a node that a writer has just met, since it
// is about to need it for the counts.
type typedNode struct {
	above NodeID // the node's id + 1
	typ   TypeID
}

func (tx *Tx) noteType(n NodeID, typ TypeID) {
	if w := tx.writer; w != nil {
		w.met[int(n)%len(w.met)] = typedNode{n + 1, typ}
	}
}

// TypeOf returns a node's type.
func (tx *Tx) TypeOf(n NodeID) TypeID {
	if w := tx.writer; w != nil {
		if int(n) < len(w.nodeTypes) {
			return w.nodeTypes[n]
		}
		if met := w.met[int(n)%len(w.met)]; met.above == n+1 {
			return met.typ
		}
	}
	if known := tx.store.nodeTypes.known.Load(); known != nil && n < min(tx.base.nodeBound, NodeID(len(*known))) {
		return (*known)[n]
	}
	typ := tx.node(n).Type
	tx.noteType(n, typ)
	return typ
}

// typeCache holds the types of committed nodes. They never change, so every
// snapshot of a file shares one list, which only grows.
type typeCache struct {
	growing sync.Mutex
	known   atomic.Pointer[[]TypeID]
}

// NodeTypes returns the type of every id below NodeBound. Do not modify it.
func (tx *Tx) NodeTypes() []TypeID {
	cache, committed := &tx.store.nodeTypes, tx.base.nodeBound
	cache.growing.Lock()
	defer cache.growing.Unlock()
	var types []TypeID
	if known := cache.known.Load(); known != nil {
		types = *known
	}
	if len(types) < int(committed) {
		grown := tx.extendTypes(types, committed)
		cache.known.Store(&grown)
		types = grown
	}
	if tx.nodeBound == committed {
		return types[:committed:committed]
	}
	if tx.writer.nodeTypes == nil {
		tx.writer.nodeTypes = types[:committed:committed]
	}
	tx.writer.nodeTypes = tx.extendTypes(tx.writer.nodeTypes, tx.nodeBound)
	return slices.Clip(tx.writer.nodeTypes)
}

func (tx *Tx) extendTypes(types []TypeID, bound NodeID) []TypeID {
	from := NodeID(len(types))
	types = append(types, make([]TypeID, bound-from)...)
	for node := range tx.storedNodes(from) {
		if node.ID >= bound {
			break
		}
		types[node.ID] = node.Type
	}
	return types
}
