package models

import (
	"encoding/binary"
	"maps"
	"slices"
)

// Portable is a Method whose models can answer on a graph other than the one that
// they were trained on. Each item of a list that such a model encodes must stand
// alone, since EncodePruned leaves out those that the other graph cannot use.
// A type that it writes with Encoder.Type may come back as AnyType.
type Portable interface {
	Method
	// IsPortable only marks the method.
	IsPortable()
}

// EncodePruned is Encode for the model of a Portable method, where ids may lack
// some of its nodes and relations. Whatever names one of those is left out: the
// innermost item of a list that holds it.
func EncodePruned(m Model, ids *Numbering) []byte {
	return (&Encoder{ids: ids, prunes: true}).encode(m)
}

// prunedList writes those of count items that lack nothing, after their number.
func (e *Encoder) prunedList(count int, write func(i int)) {
	outerLacks := e.lacks
	start := len(e.data)
	kept := 0
	for i := range count {
		dataEnd := len(e.data)
		bulkEnd := len(e.bulk)
		e.lacks = false
		write(i)
		if e.lacks {
			e.data = e.data[:dataEnd]
			e.bulk = e.bulk[:bulkEnd]
		} else {
			kept++
		}
	}
	e.data = slices.Insert(e.data, start, binary.AppendUvarint(nil, uint64(kept))...)
	e.lacks = outerLacks
}

// Mentions lists the ids that a model holds, in ascending order, less NoNode,
// NoRelation, NameRelation, Untyped and AnyType.
type Mentions struct {
	Nodes     []Node
	Relations []Relation
	Types     []Type
}

// MentionsOf finds a model's ids by encoding it.
func MentionsOf(m Model) Mentions {
	r := recorder{idSet[Node]{}, idSet[Relation]{}, idSet[Type]{}}
	(&Encoder{ids: r}).encode(m)
	return Mentions{r.nodes.sorted(NoNode), r.relations.sorted(NoRelation, NameRelation), r.types.sorted(Untyped, AnyType)}
}

// recorder is a translator that only notes the ids that it is given.
type recorder struct {
	nodes     idSet[Node]
	relations idSet[Relation]
	types     idSet[Type]
}

func (r recorder) Node(n Node) Node              { return r.nodes.add(n) }
func (r recorder) Relation(id Relation) Relation { return r.relations.add(id) }
func (r recorder) Type(t Type) Type              { return r.types.add(t) }

type idSet[ID ~uint32] map[ID]struct{}

func (s idSet[ID]) add(id ID) ID {
	s[id] = struct{}{}
	return id
}

func (s idSet[ID]) sorted(except ...ID) []ID {
	for _, id := range except {
		delete(s, id)
	}
	return slices.Sorted(maps.Keys(s))
}
