package models

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/internal/csr"
)

// Source supplies a graph's rows.
type Source interface {
	// ReadRow adds n's edges to w.
	ReadRow(n Node, w *RowWriter)
	// Type returns n's type.
	Type(n Node) Type
}

// Read returns the complete graph of source, asking for rows in ascending
// order. The counts in schema are only a hint of its size.
func Read(schema Schema, source Source) *Graph {
	g := &Graph{Schema: schema, first: make([]uint32, schema.Nodes+1), types: make([]Type, schema.Nodes)}
	edges, runs := schema.size()
	w := RowWriter{arrays: arrays{runs: make([]Run, 0, runs)}}
	w.edges.Neighbours = make([]Node, 0, 2*edges)
	for n := range Node(schema.Nodes) {
		source.ReadRow(n, &w)
		g.first[n+1] = w.endRow()
		g.types[n] = source.Type(n)
	}
	g.arrays = &w.arrays
	g.countEdges()
	return g
}

func (s Schema) size() (edges, runs int) {
	for _, r := range s.Relations {
		edges += r.Edges
		runs += r.Runs
	}
	return edges, runs
}

func (g *Graph) countEdges() {
	g.Relations = slices.Clone(g.Relations)
	for r := range g.Relations {
		g.Relations[r].Edges = 0
		g.Relations[r].Runs = 0
	}
	for n := range Node(g.Nodes) {
		row := g.Row(n)
		for _, run := range row.Runs {
			info := &g.Relations[run.Step.Relation()]
			info.Runs++
			switch {
			case info.Symmetric:
				smaller, _ := slices.BinarySearch(row.Nodes(run), n)
				info.Edges += run.Len() - smaller
			case !run.Step.IsBackward():
				info.Edges += run.Len()
			}
		}
	}
}

// Select returns a complete copy of g with the same ids and only the edges
// that keep accepts. keep sees each edge twice, both times in its stored form.
func (g *Graph) Select(keep func(Edge) bool) *Graph {
	return Read(g.Schema, selection{g, keep})
}

// ReadRow makes a graph the Source of a copy.
func (g *Graph) ReadRow(n Node, w *RowWriter) {
	selection{g, func(Edge) bool { return true }}.ReadRow(n, w)
}

type selection struct {
	*Graph
	keep func(Edge) bool
}

func (s selection) ReadRow(n Node, w *RowWriter) {
	row := s.Row(n)
	for _, run := range row.Runs {
		weights := row.Weights(run)
		for i, to := range row.Nodes(run) {
			if weight := WeightAt(weights, i); s.keep(s.EdgeOf(n, run.Step, to, weight)) {
				w.Add(run.Step, to, weight)
			}
		}
	}
}

// FromEdges builds a complete graph from edges in any order. A weight of 0
// means 1, and one of an edge's repeats is kept. types may be nil, for an
// untyped graph; the bounds on ids follow from the arguments.
func FromEdges(edges []Edge, types []Type, symmetric ...Relation) *Graph {
	g := &Graph{Schema: schemaOf(edges, types, symmetric)}
	// Items 2i and 2i+1 are edge i as its source and its target see it.
	end := func(item int) (Node, arc) {
		e := edges[item/2]
		weight := cmp.Or(e.Weight, 1)
		if item%2 == 0 {
			return e.Source, arc{e.Relation.Forward(), e.Target, weight}
		}
		return e.Target, arc{g.Reverse(e.Relation.Forward()), e.Source, weight}
	}
	offsets, order := csr.Group(g.Nodes, 2*len(edges), func(item int) int {
		n, _ := end(item)
		return int(n)
	})
	rows := listedRows{offsets, make([]arc, len(order)), types}
	for i, item := range order {
		_, rows.arcs[i] = end(int(item))
	}
	return Read(g.Schema, rows)
}

func schemaOf(edges []Edge, types []Type, symmetric []Relation) Schema {
	schema := Schema{Nodes: len(types), Types: 1}
	relations := 0
	for _, e := range edges {
		schema.Nodes = max(schema.Nodes, int(e.Source)+1, int(e.Target)+1)
		relations = max(relations, int(e.Relation)+1)
	}
	for _, t := range types {
		schema.Types = max(schema.Types, int(t)+1)
	}
	for _, r := range symmetric {
		relations = max(relations, int(r)+1)
	}
	schema.Relations = make([]RelationInfo, relations)
	for _, r := range symmetric {
		schema.Relations[r].Symmetric = true
	}
	return schema
}

// arc is an edge as one of its ends sees it.
type arc struct {
	step   Step
	to     Node
	weight float32
}

func (a arc) key() uint64 { return uint64(a.step)<<32 | uint64(a.to) }

// addSorted adds arcs to the open row in order, less repeats.
func (w *RowWriter) addSorted(arcs []arc) {
	slices.SortFunc(arcs, func(a, b arc) int {
		if a.key() != b.key() {
			return cmp.Compare(a.key(), b.key())
		}
		return cmp.Compare(a.weight, b.weight)
	})
	for i, a := range arcs {
		if i == 0 || a.key() != arcs[i-1].key() {
			w.Add(a.step, a.to, a.weight)
		}
	}
}

type listedRows struct {
	offsets []uint32
	arcs    []arc
	types   []Type
}

func (l listedRows) ReadRow(n Node, w *RowWriter) { w.addSorted(l.arcs[l.offsets[n]:l.offsets[n+1]]) }

func (l listedRows) Type(n Node) Type {
	if int(n) < len(l.types) {
		return l.types[n]
	}
	return Untyped
}
