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
		if n >= tx.base.nodeBound && n < tx.nodeBound {
			return w.newTypes[n-tx.base.nodeBound]
		}
		if met := w.met[int(n)%len(w.met)]; met.above == n+1 {
			return met.typ
		}
	}
	if known := tx.store.nodeTypes.known.Load(); known != nil && n < min(tx.base.nodeBound, NodeID(len(*known))) {
		return (*known)[n]
	}
	typ := tx.node(n, withoutLongNames).Type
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
	committed := tx.committedTypes()
	if tx.nodeBound == tx.base.nodeBound {
		return committed
	}
	w := tx.writer
	if w.allTypes == nil {
		w.allTypes = committed
	}
	w.allTypes = append(w.allTypes, w.newTypes[len(w.allTypes)-len(committed):]...)
	return slices.Clip(w.allTypes)
}

func (tx *Tx) committedTypes() []TypeID {
	cache, bound := &tx.store.nodeTypes, tx.base.nodeBound
	cache.growing.Lock()
	defer cache.growing.Unlock()
	var types []TypeID
	if known := cache.known.Load(); known != nil {
		types = *known
	}
	if from := NodeID(len(types)); from < bound {
		types = append(types, make([]TypeID, bound-from)...)
		tx.eachNode(from, bound, withoutLongNames, func(node Node) bool { types[node.ID] = node.Type; return true })
		cache.known.Store(new(types))
	}
	return types[:bound:bound]
}
