package names

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/storage"
)

// Place is where a value stands in a statement, which decides the node that it
// means. It lasts until its transaction writes.
type Place struct {
	// typ is the type that the place has, or Untyped if it has none.
	typ storage.TypeID
	// The place is any of these ends. The first is kept apart so that the usual
	// place, a single end, allocates nothing.
	first relationEnd
	rest  []relationEnd
	// orAnywhere says that a name with no node here is looked for among all types.
	orAnywhere bool
}

// relationEnd is the sources (Forward) or the targets (Backward) of a relation.
type relationEnd struct {
	relation *storage.Relation
	end      storage.Direction
}

// Anywhere is the place of a value that stands at no end of a relation.
var Anywhere = Place{orAnywhere: true}

// At returns one end of r: Forward for its sources, and Backward for its
// targets. r is nil for a relation that is yet to be made.
func At(r *storage.Relation, end storage.Direction) Place {
	return Place{typ: EndType(r, end), first: relationEnd{r, end}}
}

// OfType returns the place of a value that must be of that type.
func OfType(t storage.TypeID) Place { return Place{typ: t} }

// AnyOf returns the place of a value that may stand at any of several, as at
// the start of a|b. It has a type if they all have the same.
func AnyOf(places []Place) Place {
	if len(places) == 0 {
		return Anywhere
	}
	union := places[0]
	for _, p := range places[1:] {
		if p.typ != union.typ {
			union.typ = storage.Untyped
		}
		union.rest = slices.Concat(union.rest, []relationEnd{p.first}, p.rest)
		union.orAnywhere = union.orAnywhere || p.orAnywhere
	}
	return union
}

// AllOf returns the place of a value that is compared with a variable, given
// the places where the variable stands. One with a type settles it.
func AllOf(places []Place) Place {
	if i := slices.IndexFunc(places, func(p Place) bool { return p.typ != storage.Untyped && !p.orAnywhere }); i >= 0 {
		return places[i]
	}
	union := AnyOf(places)
	union.orAnywhere = !slices.ContainsFunc(places, func(p Place) bool { return !p.orAnywhere })
	return union
}

// OrAnywhere returns a place that prefers the nodes of p, but takes any.
func (p Place) OrAnywhere() Place {
	p.orAnywhere = true
	return p
}

func (p Place) anyEnd(holds func(relationEnd) bool) bool {
	if p.first.relation != nil && holds(p.first) {
		return true
	}
	return slices.ContainsFunc(p.rest, func(e relationEnd) bool { return e.relation != nil && holds(e) })
}

// isMixed reports whether the place has no type, although some of its nodes do.
func (p Place) isMixed() bool {
	return p.typ == storage.Untyped && p.anyEnd(func(e relationEnd) bool {
		shared, ok := e.relation.Ends[e.end].SharedType()
		return e.relation.Edges > 0 && (!ok || shared != storage.Untyped)
	})
}

// holds reports whether n has an edge at the place.
func (p Place) holds(tx *storage.Tx, n storage.NodeID) bool {
	return p.anyEnd(func(e relationEnd) bool {
		var one [1]storage.NodeID
		return len(tx.AppendNeighbours(one[:0], n, e.relation.ID, e.end, 0, 1)) > 0
	})
}

// admits reports whether n's type is one that the place has nodes of.
func (p Place) admits(tx *storage.Tx, n storage.NodeID) bool {
	typ := tx.TypeOf(n)
	if p.typ != storage.Untyped {
		return typ == p.typ
	}
	return p.anyEnd(func(e relationEnd) bool { return EndHasType(tx, e.relation, e.end, typ) })
}

// EndHasType reports whether some node of that type stands at one end of r.
func EndHasType(tx *storage.Tx, r *storage.Relation, end storage.Direction, typ storage.TypeID) bool {
	if shared, ok := r.Ends[end].SharedType(); ok {
		return shared == typ
	}
	return slices.ContainsFunc(tx.EndTypes(r.ID, end), func(t storage.Type) bool { return t.ID == typ })
}

// EndType returns r's type at one end (Forward for its sources): the declared
// one, or the one that all its nodes there share. It is Untyped if there is
// neither, or if r is nil.
func EndType(r *storage.Relation, end storage.Direction) storage.TypeID {
	if r == nil {
		return storage.Untyped
	}
	if r.Declared[end] != storage.Untyped {
		return r.Declared[end]
	}
	shared, _ := r.Ends[end].SharedType()
	return shared
}

func typeName(tx *storage.Tx, t storage.TypeID) string { return tx.Type(t).Name }

// IsProse reports whether n is a node of the type text.
func IsProse(tx *storage.Tx, n storage.NodeID) bool {
	return typeName(tx, tx.TypeOf(n)) == graphs.ProseType
}

// filter returns the nodes that pass a test, and leaves its argument as it is.
func filter(nodes []storage.NodeID, keep func(storage.NodeID) bool) (kept []storage.NodeID) {
	for _, n := range nodes {
		if keep(n) {
			kept = append(kept, n)
		}
	}
	return kept
}
