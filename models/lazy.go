package models

import (
	"slices"
	"sync/atomic"
)

const rowsPerPage = 256

// RowCache keeps the rows that lazy graphs have read from one unchanging
// graph. It is safe for concurrent use.
type RowCache struct {
	pages []atomic.Pointer[rowPage]
	bytes atomic.Int64
}

type rowPage [rowsPerPage]atomic.Pointer[arrays]

// NewRowCache returns an empty cache for node ids below nodes.
func NewRowCache(nodes int) *RowCache {
	return &RowCache{pages: make([]atomic.Pointer[rowPage], nodes/rowsPerPage+1)}
}

// Bytes is about the memory that the cache holds.
func (c *RowCache) Bytes() int64 { return c.bytes.Load() }

// Lazy returns a graph that reads each row on first use, so that a query
// costs what it touches and not the size of the graph.
func Lazy(schema Schema, source Source, cache *RowCache) *Graph {
	return &Graph{Schema: schema, lazy: &lazyRows{source: source, cache: cache}}
}

type lazyRows struct {
	source  Source
	cache   *RowCache
	scratch RowWriter
}

func (l *lazyRows) row(n Node) Row {
	page := &l.cache.pages[n/rowsPerPage]
	if page.Load() == nil && page.CompareAndSwap(nil, new(rowPage)) {
		l.cache.bytes.Add(8 * rowsPerPage)
	}
	slot := &page.Load()[n%rowsPerPage]
	a := slot.Load()
	if a == nil {
		a = l.read(n)
		slot.Store(a)
		l.cache.bytes.Add(int64(80 + runBytes*cap(a.runs) + 4*(cap(a.nodes)+cap(a.weights))))
	}
	return Row{a.runs, a}
}

// read grows the scratch arrays, so that what the cache keeps is of exact size.
func (l *lazyRows) read(n Node) *arrays {
	row := l.scratch.readOne(l.source, n).arrays
	kept := &arrays{runs: slices.Clone(row.runs), nodes: slices.Clone(row.nodes)}
	if slices.ContainsFunc(row.weights, func(w float32) bool { return w != 1 }) {
		kept.weights = slices.Clone(row.weights)
	}
	return kept
}
