package storage

import (
	"encoding/binary"
	"fmt"
	"iter"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/kv"
)

// The first byte of a key in the catalog's keyspace. An id follows.
const (
	endRecord      = 'e' // step, type -> nodes
	relationRecord = 'r' // empty once dropped
	typeRecord     = 't' // absent once reclaimed
)

const recordKeySize = 5

func recordKey[ID ~uint32](kind byte, id ID) []byte {
	return binary.BigEndian.AppendUint32([]byte{kind}, uint32(id))
}

// catalogState is the decoded types and relations of a snapshot. Snapshots share
// its parts, which a writer copies before it changes them.
type catalogState struct {
	types       typeList
	typeIDs     map[string]TypeID
	liveNodes   int
	relations   []*Relation // nil where dropped
	relationIDs map[string]RelationID
}

func newCatalogState() catalogState {
	return catalogState{typeIDs: map[string]TypeID{}, relationIDs: map[string]RelationID{}}
}

func readCatalog(tree kv.Tree) catalogState {
	const reader = math.MaxUint64 // no writer has this stamp
	c := newCatalogState()
	for id, record := range catalogRecords(tree, typeRecord) {
		nodes := int(record.Number())
		t := Type{ID: TypeID(id), Name: string(record), Nodes: nodes}
		c.types.set(t, reader)
		c.typeIDs[t.Name] = t.ID
		c.liveNodes += t.Nodes
	}
	c.types.checked(uint64(Untyped))
	for _, record := range catalogRecords(tree, relationRecord) {
		var r *Relation
		if len(record) > 0 {
			r = decodeRelation(RelationID(len(c.relations)), record, &c.types)
			c.relationIDs[r.Name] = r.ID
		}
		c.relations = append(c.relations, r)
	}
	return c
}

// catalogRecords yields the records of one kind, in order of id.
func catalogRecords(tree kv.Tree, kind byte) iter.Seq2[uint32, codec.Decoder] {
	return func(yield func(uint32, codec.Decoder) bool) {
		for key, first := range tree.Entries([]byte{kind}) {
			if len(key) == recordKeySize && !yield(binary.BigEndian.Uint32(key[1:]), tree.Complete(key, first)) {
				return
			}
		}
	}
}

func (c *catalogState) relation(r RelationID) *Relation {
	if int(r) >= len(c.relations) {
		return nil
	}
	return c.relations[r]
}

// catalog is the part of a transaction that knows types and relations. A writer
// changes them in memory, and stores them when it commits.
type catalog struct {
	s     *session
	edits *catalogEdits // nil in a reader
}

// catalogEdits is what a writer has done to the catalog and not yet stored.
type catalogEdits struct {
	relations       []RelationID
	ends            endCounts
	ownsTypeIDs     bool
	ownsRelationIDs bool
}

func (c *catalog) state() *catalogState { return &c.s.now.catalog }

// store writes the writer's edits to the keyspace.
func (c *catalog) store() {
	tree := c.s.tree(catalogSpace)
	c.storeEndCounts()
	slices.Sort(c.edits.relations)
	for _, id := range c.edits.relations {
		var record []byte
		if r := c.Relation(id); r != nil {
			record = r.encode()
		}
		tree.ReplaceLong(recordKey(relationRecord, id), record)
	}
	c.state().types.takeEdits(c.s.stamp, func(t Type) {
		if key := recordKey(typeRecord, t.ID); t.isReclaimed() {
			tree.DeleteLong(key)
		} else {
			tree.ReplaceLong(key, append(codec.AppendNumbers(nil, uint64(t.Nodes)), t.Name...))
		}
	})
}

// Type returns the type with that id. One that has been reclaimed has no name and no nodes.
func (c *catalog) Type(id TypeID) Type { return c.state().types.at(id) }

// TypeBound is above every type id.
func (c *catalog) TypeBound() int { return c.state().types.count }

// Types lists every type ever used, indexed by id. Do not modify it. The first
// call after a write costs a step for each, which Type does not.
func (c *catalog) Types() []Type { return c.state().types.slice() }

// TypeNamed returns the type of that name, which may have no live nodes.
func (c *catalog) TypeNamed(name string) (TypeID, bool) {
	id, ok := c.state().typeIDs[name]
	return id, ok
}

// InternType returns the type of that name, making it if need be.
func (c *catalog) InternType(name string) (TypeID, error) {
	if id, ok := c.TypeNamed(name); ok {
		return id, nil
	}
	if err := CheckName("type", name); err != nil {
		return 0, err
	}
	if !IsIdentifier(name) {
		return 0, fmt.Errorf("%w: the type %q is not an identifier", ErrInvalid, name)
	}
	c.s.changeUnlogged()
	c.s.now.nodes.debt += uint64(typeOverhead + len(name))
	return c.addType(strings.Clone(name)), nil
}

func (c *catalog) addType(name string) TypeID {
	id := TypeID(c.TypeBound())
	c.state().types.set(Type{ID: id, Name: name}, c.s.stamp)
	c.ownTypeIDs()[name] = id
	return id
}

func (c *catalog) ownTypeIDs() map[string]TypeID {
	if !c.edits.ownsTypeIDs {
		c.state().typeIDs = maps.Clone(c.state().typeIDs)
		c.edits.ownsTypeIDs = true
	}
	return c.state().typeIDs
}

// reclaimTypes drops the types that no live node has and no relation declares.
// A few do no harm and stay, so that a model still knows one that comes back.
// The last stays too, since its record tells which ids have been given out.
func (c *catalog) reclaimTypes() {
	const harmless = 64
	declared := map[TypeID]bool{Untyped: true, TypeID(c.TypeBound() - 1): true}
	for r := range c.Relations() {
		declared[r.Declared[Forward]] = true
		declared[r.Declared[Backward]] = true
	}
	kept := map[string]TypeID{}
	var unused []TypeID
	for name, id := range c.state().typeIDs {
		if declared[id] || c.Type(id).Nodes > 0 {
			kept[name] = id
		} else {
			unused = append(unused, id)
		}
	}
	if len(unused) <= harmless {
		return
	}
	c.s.changeAside()
	c.state().typeIDs = kept
	c.edits.ownsTypeIDs = true
	for _, id := range unused {
		c.state().types.set(Type{ID: id}, c.s.stamp)
	}
}

// NodeCount is the number of live nodes.
func (c *catalog) NodeCount() int { return c.state().liveNodes }

// countNode records that a node of some type has come to life or died.
func (c *catalog) countNode(id TypeID, delta int) {
	t := c.Type(id)
	t.Nodes += delta
	c.state().types.set(t, c.s.stamp)
	c.state().liveNodes += delta
}

// Relation returns the relation with that id, or nil if it was dropped or never made.
func (c *catalog) Relation(r RelationID) *Relation { return c.state().relation(r) }

func (c *catalog) existing(id RelationID) *Relation {
	r := c.Relation(id)
	if r == nil {
		halt.With(fmt.Errorf("%w: no relation has the id %d", ErrInvalid, id))
	}
	return r
}

// RelationNamed returns the relation of that name, or nil.
func (c *catalog) RelationNamed(name string) *Relation {
	if id, ok := c.state().relationIDs[name]; ok {
		return c.Relation(id)
	}
	return nil
}

// Relations yields the relations in order of id.
func (c *catalog) Relations() iter.Seq[*Relation] {
	return func(yield func(*Relation) bool) {
		for _, r := range c.state().relations {
			if r != nil && !yield(r) {
				return
			}
		}
	}
}

// RelationBound is above every relation id.
func (c *catalog) RelationBound() int { return len(c.state().relations) }

// InternRelation returns the relation of that name, making it if need be.
func (c *catalog) InternRelation(name string) (RelationID, error) {
	if r := c.RelationNamed(name); r != nil {
		return r.ID, nil
	}
	if err := CheckName("relation", name); err != nil {
		return 0, err
	}
	c.s.changeUnlogged()
	r := &Relation{ID: RelationID(c.RelationBound()), Name: strings.Clone(name), owner: c.s.stamp}
	c.noteRelationEdit(r.ID)
	c.state().relations = append(c.state().relations, r)
	c.ownRelationIDs()[r.Name] = r.ID
	return r.ID, nil
}

// RenameRelation gives r another name. Its id and edges stay. A name that another
// relation has is ErrInvalid.
func (c *catalog) RenameRelation(r RelationID, name string) (err error) {
	defer halt.Catch(&err)
	old := c.existing(r).Name
	if name == old {
		return nil
	}
	if err := CheckName("relation", name); err != nil {
		return err
	}
	if c.RelationNamed(name) != nil {
		return fmt.Errorf("%w: the name %q is taken", ErrInvalid, name)
	}
	c.s.changeUnlogged()
	name = strings.Clone(name)
	c.own(r).Name = name
	delete(c.ownRelationIDs(), old)
	c.ownRelationIDs()[name] = r
	return nil
}

// drop forgets a relation that has no edges.
func (c *catalog) drop(r RelationID) {
	c.s.changeUnlogged()
	delete(c.ownRelationIDs(), c.own(r).Name)
	c.state().relations[r] = nil
}

func (c *catalog) ownRelationIDs() map[string]RelationID {
	if !c.edits.ownsRelationIDs {
		c.state().relationIDs = maps.Clone(c.state().relationIDs)
		c.edits.ownsRelationIDs = true
	}
	return c.state().relationIDs
}

func (c *catalog) noteRelationEdit(id RelationID) {
	if len(c.edits.relations) == 0 {
		c.state().relations = slices.Clone(c.state().relations)
	}
	c.edits.relations = append(c.edits.relations, id)
}

// own returns a relation that is about to change.
func (c *catalog) own(id RelationID) *Relation {
	c.s.changeGraph()
	r := c.state().relations[id]
	if r.owner != c.s.stamp {
		c.noteRelationEdit(id)
		r = new(*r)
		r.owner = c.s.stamp
		r.properties = slices.Clone(r.properties)
		c.state().relations[id] = r
	}
	return r
}

// endHasType reports, to a writer, whether some node of that type has that step.
func (c *catalog) endHasType(s ids.Step, typ TypeID) bool {
	return *c.edits.ends.find(c.s.tree(catalogSpace), s, typ) > 0
}

// countEnd records that a node of some type has joined or left one end of a relation.
func (c *catalog) countEnd(s ids.Step, typ TypeID, delta int) {
	r := c.own(s.Relation())
	count := c.edits.ends.find(c.s.tree(catalogSpace), s, typ)
	end := &r.Ends[directionOf(s)]
	end.Nodes += delta
	if *count == 0 || *count+delta == 0 {
		end.types += delta
		end.mix ^= typ
	}
	*count += delta
	if r.Symmetric {
		r.Ends[Backward] = *end
	}
}

func (c *catalog) storeEndCounts() {
	if c.edits != nil {
		c.edits.ends.store(c.s.tree(catalogSpace))
	}
}

// EndTypes lists the types of r's sources (Forward) or targets (Backward) in
// order of id, with Nodes counting the distinct nodes there.
func (c *catalog) EndTypes(r RelationID, end Direction) (types []Type) {
	relation := c.Relation(r)
	if relation == nil {
		return nil
	}
	c.s.flushBuffer()
	c.storeEndCounts()
	for key, value := range c.s.tree(catalogSpace).Entries(recordKey(endRecord, relation.step(end))) {
		id := codec.Decoder(key[recordKeySize:])
		t := c.Type(c.state().types.checked(uint64(id.Uint32())))
		t.Nodes = int(decodeNumber(value))
		types = append(types, t)
	}
	return types
}

// decodeNumber reads a value that is one number.
func decodeNumber(value codec.Decoder) uint64 { return value.Number() }
