package models

import (
	"iter"

	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/models/lexicon"
)

// RelationInfo describes one relation of a graph.
type RelationInfo struct {
	// Edges counts stored edges: a symmetric pair counts once. It is 0 for a
	// relation that was dropped or that models may not read.
	Edges int
	// Symmetric relations have all their edges, both ways, under Forward.
	Symmetric bool
	// Runs counts the rows that have a run of the relation, in each direction.
	Runs int
}

// Schema is what a graph knows without reading any row.
type Schema struct {
	// Nodes and Types bound the ids. A node id below the bound may have no edges.
	Nodes, Types int
	// Relations is indexed by Relation.
	Relations []RelationInfo
	// Names indexes the nodes' names, or is nil. See WithNames.
	Names *lexicon.Lexicon
}

// EdgeCount is the number of edges in all relations.
func (s Schema) EdgeCount() int {
	edges, _ := s.size()
	return edges
}

// Graph is an immutable graph, stored as compressed rows by node.
//
// Training and whole-graph statements get a complete graph, which any number
// of goroutines may read. A point query gets a lazy one (see Lazy), which
// serves one goroutine and where a pass over all nodes is slow.
type Graph struct {
	Schema
	first  []uint32 // node n's runs are arrays.runs[first[n]:first[n+1]]
	arrays *arrays
	types  []Type
	lazy   *lazyRows
}

// Row returns n's edges. n must be below g.Nodes.
func (g *Graph) Row(n Node) Row {
	if g.lazy != nil {
		return g.lazy.row(n)
	}
	return Row{Runs: g.arrays.runs[g.first[n]:g.first[n+1]], arrays: g.arrays}
}

// Prefetch brings the start of some rows into the processor's cache. Finding a
// row's runs takes two reads, of which the second waits for the first. Here the
// reads of all the rows wait together.
func (g *Graph) Prefetch(nodes []Node) {
	const mostRuns = 16
	if g.lazy != nil {
		return
	}
	for _, n := range nodes {
		prefetch.Value(&g.first[n])
	}
	for _, n := range nodes {
		if runs := g.arrays.runs[g.first[n]:g.first[n+1]]; len(runs) > 0 {
			prefetch.From(&runs[0], runBytes*uintptr(min(len(runs), mostRuns)))
		}
	}
}

// PrefetchEdges is Prefetch for the rows' first edges too.
func (g *Graph) PrefetchEdges(nodes []Node) {
	if g.lazy != nil {
		return
	}
	g.Prefetch(nodes)
	for _, n := range nodes {
		if runs := g.arrays.runs[g.first[n]:g.first[n+1]]; len(runs) > 0 {
			prefetch.Value(&g.arrays.edges.Neighbours[runs[0].start])
		}
	}
}

// Type returns n's type.
func (g *Graph) Type(n Node) Type {
	if g.lazy != nil {
		return g.lazy.typeOf(n)
	}
	return g.types[n]
}

// WithNames returns g with an index of its names. Training needs one for the option
// Names, and questions do if their model is a NameReader.
func (g *Graph) WithNames(names *lexicon.Lexicon) *Graph {
	if names == g.Names {
		return g
	}
	named := *g
	named.Names = names
	return &named
}

// Steps bounds the graph's steps.
func (g *Graph) Steps() int { return 2 * len(g.Relations) }

// Reverse returns the step that undoes s, which is s itself for a symmetric
// relation.
func (g *Graph) Reverse(s Step) Step {
	if s == NameStep || g.Relations[s.Relation()].Symmetric {
		return s
	}
	return s ^ 1
}

// Edges yields the edges of r by source, then target. A symmetric pair comes
// once, with the smaller id as its source. It visits every node.
func (g *Graph) Edges(r Relation) iter.Seq[Edge] {
	return func(yield func(Edge) bool) {
		symmetric := g.Relations[r].Symmetric
		for source := range Node(g.Nodes) {
			row := g.Row(source)
			run, ok := row.Find(r.Forward())
			if !ok {
				continue
			}
			weights := row.Weights(run)
			for i, target := range row.Nodes(run) {
				if symmetric && target < source {
					continue
				}
				if !yield(Edge{source, r, target, WeightAt(weights, i)}) {
					return
				}
			}
		}
	}
}

// EdgeOf returns the stored form of the edge that leads from one node to
// another by step.
func (g *Graph) EdgeOf(from Node, step Step, to Node, weight float32) Edge {
	r := step.Relation()
	if step.IsBackward() || g.Relations[r].Symmetric && to < from {
		from, to = to, from
	}
	return Edge{from, r, to, weight}
}

// HasReverse reports whether e's relation also leads from its target to its source.
func (g *Graph) HasReverse(e Edge) bool {
	return g.Row(e.Target).Weight(e.Relation.Forward(), e.Source) > 0
}

// IsMirrored reports whether r is an undirected relation that was not declared
// symmetric: nearly all its pairs are listed both ways. The reverse of an edge
// is then the same fact again, and no evidence for it. It may visit every node.
func (g *Graph) IsMirrored(r Relation) bool {
	// A symmetric relation that has merely lost edges at random has more than this.
	const mostOneWay = 0.02
	info := g.Relations[r]
	if info.Symmetric {
		return false
	}
	var oneWay, twoWay int
	for e := range g.Edges(r) {
		if !g.HasReverse(e) {
			oneWay++
		} else if e.Source != e.Target {
			twoWay++
		}
		if float64(oneWay) > mostOneWay*float64(info.Edges) {
			return false
		}
	}
	return twoWay > 0
}

const runBytes = 16

// LikelyBytes is about the memory that a complete graph of this size takes.
func (s Schema) LikelyBytes() int64 {
	edges, runs := s.size()
	return 8*int64(s.Nodes) + 2*4*int64(edges) + runBytes*int64(runs)
}

// Bytes is the memory that a complete graph holds.
func (g *Graph) Bytes() int64 {
	return int64(4*(len(g.first)+len(g.types))) + g.arrays.bytes()
}

// Sources lists the nodes that have an edge along each of the steps, in one pass
// over a complete graph. The result is indexed by step.
func (g *Graph) Sources(steps []Step) [][]Node {
	wanted := make([]bool, g.Steps())
	for _, step := range steps {
		wanted[step] = true
	}
	sources := make([][]Node, g.Steps())
	for n := range Node(g.Nodes) {
		for _, run := range g.Row(n).Runs {
			if wanted[run.Step] {
				sources[run.Step] = append(sources[run.Step], n)
			}
		}
	}
	return sources
}

// InUse lists the relations that have edges, in ascending order.
func (s Schema) InUse() (relations []Relation) {
	for r, info := range s.Relations {
		if info.Edges > 0 {
			relations = append(relations, Relation(r))
		}
	}
	return relations
}
