package models

import "slices"

// Numbering translates ids: each slice is indexed by the old id and holds the
// new one. An id that it lacks becomes NoNode, NoRelation or Untyped. A nil
// Numbering leaves ids as they are.
//
// Stored ids depend on the order of loading. Methods train on a copy of the
// graph numbered by name, so the same data gives the same model, and the
// model's ids are translated back as it is encoded.
type Numbering struct {
	Nodes     []Node
	Relations []Relation
	Types     []Type
}

// Node translates a node.
func (m *Numbering) Node(n Node) Node {
	if m == nil {
		return n
	}
	return translate(m.Nodes, n, NoNode)
}

// Relation translates a relation.
func (m *Numbering) Relation(r Relation) Relation {
	if m == nil || r == NameRelation {
		return r
	}
	return translate(m.Relations, r, NoRelation)
}

// Step translates a step.
func (m *Numbering) Step(s Step) Step { return m.Relation(s.Relation()).Forward() | s&1 }

// Type translates a type.
func (m *Numbering) Type(t Type) Type {
	if m == nil || t == AnyType {
		return t
	}
	return translate(m.Types, t, Untyped)
}

// Inverse returns the numbering that undoes m.
func (m *Numbering) Inverse() *Numbering {
	return &Numbering{invert(m.Nodes, NoNode), invert(m.Relations, NoRelation), invert(m.Types, Untyped)}
}

func translate[ID ~uint32](table []ID, id, none ID) ID {
	if uint64(id) < uint64(len(table)) {
		return table[id]
	}
	return none
}

func invert[ID ~uint32](table []ID, none ID) []ID {
	size := 0
	for _, id := range table {
		if id != none {
			size = max(size, int(id)+1)
		}
	}
	inverse := slices.Repeat([]ID{none}, size)
	for old, id := range table {
		if id != none {
			inverse[id] = ID(old)
		}
	}
	return inverse
}

// Renumber returns what Read needs to read a graph under new ids, which must be
// dense and cover every node and relation that has an edge.
func Renumber(old Schema, source Source, m *Numbering) (Schema, Source) {
	back := m.Inverse()
	schema := Schema{Nodes: len(back.Nodes), Types: max(1, len(back.Types))}
	for _, r := range back.Relations {
		schema.Relations = append(schema.Relations, old.Relations[r])
	}
	return schema, &renumbered{source: source, forth: m, back: back}
}

type renumbered struct {
	source      Source
	forth, back *Numbering
	scratch     RowWriter
	arcs        []arc
}

func (r *renumbered) ReadRow(n Node, w *RowWriter) {
	r.arcs = r.arcs[:0]
	row := r.scratch.readOne(r.source.ReadRow, r.back.Nodes[n])
	for _, run := range row.Runs {
		step := r.forth.Step(run.Step)
		weights := row.Weights(run)
		for i, to := range row.Nodes(run) {
			r.arcs = append(r.arcs, arc{step, r.forth.Nodes[to], WeightAt(weights, i)})
		}
	}
	w.addSorted(r.arcs)
}

func (r *renumbered) Type(n Node) Type { return r.forth.Type(r.source.Type(r.back.Nodes[n])) }
