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
	size := int64(112+runBytes*cap(a.runs)) + edgeBytes(&a.edges)
	for _, run := range a.deferred {
		size += run.bytes()
	}
	return size
}

// Bytes is about the memory that the cache holds.
func (c *RowCache) Bytes() int64 { return c.bytes.Load() }

// Lazy returns a graph that reads each row on first use, so that a query
// costs what it touches and not the size of the graph.
func Lazy(schema Schema, source SegmentSource, cache *RowCache) *Graph {
	return &Graph{Schema: schema, lazy: &lazyRows{source: source, cache: cache}}
}

type lazyRows struct {
	source  SegmentSource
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
	if a.deferred == nil {
		return Row{Runs: a.runs, arrays: a}
	}
	return Row{a.runs, a, l}
}

// typeOf spares a lookup if n's row is at hand and tells its type.
func (l *lazyRows) typeOf(n Node) Type {
	if page := l.cache.pages[n/rowsPerPage].Load(); page != nil {
		if a := page[n%rowsPerPage].Load(); a != nil && len(a.runs) > 0 {
			if t, shared := l.source.TypeWith(a.runs[0].Step); shared {
				return t
			}
		}
	}
	return l.source.Type(n)
}

// read grows the scratch arrays, so that what the cache keeps is of exact size.
func (l *lazyRows) read(n Node) *arrays {
	row := l.scratch.readOne(l.source.ReadShortRuns, n).arrays
	kept := &arrays{runs: slices.Clone(row.runs), deferred: row.deferred, degree: len(row.edges.Neighbours)}
	for _, run := range kept.deferred {
		run.node = n
		kept.degree += run.length
	}
	kept.edges.Neighbours = slices.Clone(row.edges.Neighbours)
	if slices.ContainsFunc(row.edges.Weights, func(w float32) bool { return w != 1 }) {
		kept.edges.Weights = slices.Clone(row.edges.Weights)
	}
	return kept
}
