package storage

import (
	"context"
	"fmt"
	"iter"
	"maps"
	"slices"
	"strings"
)

// Relation describes a relation. Do not modify it, and look it up again after a write.
type Relation struct {
	ID   RelationID
	Name string
	Declaration
	// Edges counts stored edges: a symmetric pair counts once.
	Edges int
	// Changes counts the edges ever added, deleted or given another weight.
	Changes uint64
	// Ends describes the sources, at index Forward, and the targets, at
	// Backward. They are equal in a symmetric relation.
	Ends [2]End

	edits *edit
	owner uint64 // the writer that may change it in place
}

// Declaration is what a user says about a relation. Storage does not enforce the types.
type Declaration struct {
	// Declared holds the types of sources and targets, or Untyped for none.
	Declared  [2]TypeID
	Symmetric bool
	// Guess marks a relation made by INSERT PREDICT.
	Guess bool
}

const (
	symmetricFlag = 1 << iota
	guessFlag
)

func (r *Relation) append(dst []byte) []byte {
	var flags uint64
	if r.Symmetric {
		flags |= symmetricFlag
	}
	if r.Guess {
		flags |= guessFlag
	}
	dst = appendNumbers(dst, flags, uint64(r.Edges), r.Changes)
	for d, end := range r.Ends {
		dst = appendNumbers(dst, uint64(r.Declared[d]), uint64(end.Nodes), uint64(end.types), uint64(end.mix))
	}
	return append(dst, r.Name...)
}

// decodeRelation reads the relation that comes next in c. A dropped one has left an empty record.
func (c *catalog) decodeRelation(record decoder) *Relation {
	if len(record) == 0 {
		return nil
	}
	flags := record.number()
	r := &Relation{ID: RelationID(len(c.relations)), Edges: int(record.number()), Changes: record.number()}
	r.Symmetric, r.Guess = flags&symmetricFlag != 0, flags&guessFlag != 0
	for d := range r.Ends {
		r.Declared[d] = c.checkedType(record.number())
		r.Ends[d] = End{int(record.number()), int(record.number()), TypeID(record.number())}
	}
	r.Name = string(record)
	return r
}

// Relation returns the relation with that id, or nil if it was dropped or never made.
func (tx *Tx) Relation(r RelationID) *Relation { return tx.relation(r) }

func (c *catalog) relation(r RelationID) *Relation {
	if int(r) >= len(c.relations) {
		return nil
	}
	return c.relations[r]
}

func (tx *Tx) existing(id RelationID) *Relation {
	r := tx.Relation(id)
	if r == nil {
		fail(fmt.Errorf("%w: no relation has the id %d", ErrInvalid, id))
	}
	return r
}

// RelationNamed returns the relation of that name, or nil.
func (tx *Tx) RelationNamed(name string) *Relation {
	if id, ok := tx.relationIDs[name]; ok {
		return tx.relations[id]
	}
	return nil
}

// Relations yields the relations in order of id.
func (tx *Tx) Relations() iter.Seq[*Relation] {
	return func(yield func(*Relation) bool) {
		for _, r := range tx.relations {
			if r != nil && !yield(r) {
				return
			}
		}
	}
}

// RelationBound is above every relation id.
func (tx *Tx) RelationBound() int { return len(tx.relations) }

// InternRelation returns the relation of that name, making it if need be.
func (tx *Tx) InternRelation(name string) (RelationID, error) {
	if id, ok := tx.relationIDs[name]; ok {
		return id, nil
	}
	if err := CheckName("relation", name); err != nil {
		return 0, err
	}
	r := &Relation{ID: RelationID(len(tx.relations)), Name: strings.Clone(name), owner: tx.changeUnlogged().stamp}
	tx.noteRelationEdit(r.ID)
	tx.relations = append(tx.relations, r)
	tx.ownRelationIDs()[r.Name] = r.ID
	return r.ID, nil
}

func (tx *Tx) ownRelationIDs() map[string]RelationID {
	if w := tx.writer; !w.ownRelationIDs {
		tx.relationIDs, w.ownRelationIDs = maps.Clone(tx.relationIDs), true
	}
	return tx.relationIDs
}

func (tx *Tx) noteRelationEdit(id RelationID) {
	w := tx.writer
	if len(w.relations) == 0 {
		tx.relations = slices.Clone(tx.relations)
	}
	w.relations = append(w.relations, id)
}

// ownRelation returns a relation that is about to change.
func (tx *Tx) ownRelation(id RelationID) *Relation {
	w, r := tx.changeGraph(), tx.relations[id]
	if r.owner != w.stamp {
		tx.noteRelationEdit(id)
		r = new(*r)
		r.owner, tx.relations[id] = w.stamp, r
	}
	return r
}

// Declare replaces r's declaration. If r becomes symmetric, edges stored both
// ways become one, with the higher weight. It cannot cease to be symmetric.
func (tx *Tx) Declare(ctx context.Context, r RelationID, d Declaration, limits Limits) error {
	old := *tx.existing(r)
	if old.Declaration == d {
		return nil
	}
	if old.Symmetric && !d.Symmetric {
		return fmt.Errorf("%w: the relation %q is symmetric", ErrInvalid, old.Name)
	}
	tx.changeUnlogged()
	if old.Symmetric == d.Symmetric {
		tx.ownRelation(r).Declaration = d
		return nil
	}
	work := job{ctx, limits}
	edges := tx.collect(work, r)
	tx.clearRelation(work, r)
	tx.ownRelation(r).Declaration = d
	tx.merge(work, edges, highestGiven)
	tx.ownRelation(r).Changes = old.Changes + uint64(old.Edges)
	return nil
}

// DropRelation deletes r and its edges.
func (tx *Tx) DropRelation(ctx context.Context, r RelationID, limits Limits) error {
	name := tx.existing(r).Name
	tx.changeUnlogged()
	tx.clearRelation(job{ctx, limits}, r)
	tx.ownRelation(r)
	tx.relations[r] = nil
	delete(tx.ownRelationIDs(), name)
	return nil
}

func (tx *Tx) clearRelation(work job, r RelationID) {
	edges := tx.collect(work, r)
	edges.weights = []float64{0}
	for i := range edges.records {
		edges.records[i][weightField] = 0
	}
	tx.merge(work, edges, lastGiven)
}
