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

// Without returns a cache for a later graph, with node ids below nodes, in which
// only the touched rows differ. The two go on sharing the pages that have none.
func (c *RowCache) Without(touched []Node, nodes int) *RowCache {
	next := NewRowCache(nodes)
	next.bytes.Store(c.Bytes())
	for i := range min(len(c.pages), len(next.pages)) {
		next.pages[i].Store(c.pages[i].Load())
	}
	for _, n := range touched {
		if shared := next.pages[n/rowsPerPage].Load(); shared != nil {
			own := new(rowPage)
			for i := range own {
				own[i].Store(shared[i].Load())
			}
			next.bytes.Add(-own[n%rowsPerPage].Swap(nil).bytes())
			next.pages[n/rowsPerPage].Store(own)
		}
	}
	return next
}

func (a *arrays) bytes() int64 {
	if a == nil {
		return 0
	}
	return int64(80 + runBytes*cap(a.runs) + 4*(cap(a.edges.Neighbours)+cap(a.edges.Weights)))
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
		l.cache.bytes.Add(a.bytes())
	}
	return Row{a.runs, a}
}

// read grows the scratch arrays, so that what the cache keeps is of exact size.
func (l *lazyRows) read(n Node) *arrays {
	row := l.scratch.readOne(l.source, n).arrays
	kept := &arrays{runs: slices.Clone(row.runs)}
	kept.edges.Neighbours = slices.Clone(row.edges.Neighbours)
	if slices.ContainsFunc(row.edges.Weights, func(w float32) bool { return w != 1 }) {
		kept.edges.Weights = slices.Clone(row.edges.Weights)
	}
	return kept
}
