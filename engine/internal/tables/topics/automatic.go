package topics

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// shape is a relation with the types at its ends, commonest first.
type shape struct {
	id               models.Relation
	sources, targets []storage.TypeID
}

func (s shape) within(t storage.TypeID) bool { return s.sources[0] == t && s.targets[0] == t }

// schema is the relations that a model may read.
type schema struct {
	shapes []shape
	// worded lists the types whose nodes have words.
	worded []storage.TypeID
}

func schemaOf(tx *storage.Tx) schema {
	var s schema
	word, hasWords := tx.TypeNamed(words.Type)
	for r := range tx.Relations() {
		if r.Edges == 0 || !graphs.Readable(tx, r) {
			continue
		}
		next := shape{r.ID, endTypes(tx, r, storage.Forward), endTypes(tx, r, storage.Backward)}
		s.shapes = append(s.shapes, next)
		if hasWords && next.targets[0] == word && !next.within(word) {
			s.worded = union(s.worded, next.sources...)
		}
	}
	return s
}

func endTypes(tx *storage.Tx, r *storage.Relation, end storage.Direction) (ids []storage.TypeID) {
	types := slices.SortedFunc(slices.Values(tx.EndTypes(r.ID, end)), func(a, b storage.Type) int {
		return cmp.Or(cmp.Compare(b.Nodes, a.Nodes), cmp.Compare(a.Name, b.Name))
	})
	for _, t := range types {
		ids = append(ids, t.ID)
	}
	return ids
}

// typesAt returns the set of the types at some ends of the relations.
func typesAt(tx *storage.Tx, relations []models.Relation, ends ...storage.Direction) (types []storage.TypeID) {
	for _, id := range relations {
		if r := tx.Relation(id); r != nil {
			for _, end := range ends {
				types = union(types, endTypes(tx, r, end)...)
			}
		}
	}
	return types
}

// forType chooses what the automatic view for the nodes of one type learns:
// the relations within the type as links, and its documents' relations as bags.
func (s schema) forType(t storage.TypeID) (in views.Inputs) {
	documents := s.documentsOf(t)
	isDocument := func(source storage.TypeID) bool { return slices.Contains(documents, source) }
	for _, r := range s.shapes {
		if r.within(t) {
			in.For = append(in.For, r.id)
		} else if slices.ContainsFunc(r.sources, isDocument) {
			in.From = append(in.From, r.id)
		}
	}
	return in
}

// forSubject is forType, but a type without links of its own, such as a word or
// an author, shares the obvious view if that reads all its bags. Its topics are
// then the same, by number too, as those of the linked nodes.
func (s schema) forSubject(t storage.TypeID) views.Inputs {
	own := s.forType(t)
	if len(own.For) > 0 || len(own.From) == 0 {
		return own
	}
	if shared, ok := s.obvious(); ok && isSubset(own.From, slices.Concat(shared.For, shared.From)) {
		return shared
	}
	return own
}

// documentsOf returns the other types with edges into t, or t itself if it has
// words or there are none.
func (s schema) documentsOf(t storage.TypeID) []storage.TypeID {
	var documents []storage.TypeID
	for _, r := range s.shapes {
		if !r.within(t) && slices.Contains(r.targets, t) {
			documents = union(documents, r.sources...)
		}
	}
	documents = slices.DeleteFunc(documents, func(source storage.TypeID) bool { return source == t })
	if len(documents) == 0 || slices.Contains(s.worded, t) {
		return []storage.TypeID{t}
	}
	return documents
}

// obvious returns what to learn when no node is named, if the data leave no doubt:
// one type with links within it, or else one set of bags with words.
func (s schema) obvious() (views.Inputs, bool) {
	var linked, worded []views.Inputs
	var seen []storage.TypeID
	for _, r := range s.shapes {
		if t := r.sources[0]; r.within(t) && !slices.Contains(seen, t) {
			linked = append(linked, s.forType(t))
			seen = append(seen, t)
		}
	}
	for _, t := range s.worded {
		worded = append(worded, s.forType(t))
	}
	if len(worded) > 0 {
		linked = slices.DeleteFunc(linked, func(in views.Inputs) bool {
			return !slices.ContainsFunc(worded, func(text views.Inputs) bool { return isSubset(text.From, in.From) })
		})
	}
	if len(linked) > 0 {
		return only(linked)
	}
	return only(worded)
}

// union adds types to a set of them in ascending order.
func union(set []storage.TypeID, types ...storage.TypeID) []storage.TypeID {
	for _, t := range types {
		if at, found := slices.BinarySearch(set, t); !found {
			set = slices.Insert(set, at, t)
		}
	}
	return set
}

func isSubset(part, whole []models.Relation) bool {
	whole = slices.Sorted(slices.Values(whole))
	return !slices.ContainsFunc(part, func(r models.Relation) bool {
		_, found := slices.BinarySearch(whole, r)
		return !found
	})
}

// only returns the inputs that all the candidates have, if there are some and they agree.
func only(candidates []views.Inputs) (views.Inputs, bool) {
	candidates = slices.CompactFunc(candidates, func(a, b views.Inputs) bool {
		return slices.Equal(a.For, b.For) && slices.Equal(a.From, b.From)
	})
	if len(candidates) != 1 {
		return views.Inputs{}, false
	}
	return candidates[0], true
}

// ForRelation chooses what the automatic view for questions about r learns. It
// is the view for the type of r's sources with r as its only links. Any other
// links become bags, since one block matrix cannot tell relations apart.
func ForRelation(tx *storage.Tx, method models.Method, r models.Relation) views.Inputs {
	in := views.Inputs{For: []models.Relation{r}}
	s := schemaOf(tx)
	if at := slices.IndexFunc(s.shapes, func(other shape) bool { return other.id == r }); at >= 0 {
		around := s.forType(s.shapes[at].sources[0])
		in.From = slices.DeleteFunc(slices.Concat(around.For, around.From), func(other models.Relation) bool { return other == r })
	}
	return readableBy(method, in)
}

// readableBy leaves out the bags for a method that does not read them.
func readableBy(method models.Method, in views.Inputs) views.Inputs {
	read := method.Reads(models.Task{For: in.For, From: in.From})
	in.From = slices.DeleteFunc(slices.Clone(in.From), func(r models.Relation) bool { return read != nil && !slices.Contains(read, r) })
	return in
}
