package storage

import (
	"encoding/binary"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The first byte of a key in the catalog table. An id follows.
const (
	endRecord      = 'e' // step, type -> nodes
	relationRecord = 'r'
	typeRecord     = 't'
)

const recordKeySize = 5

func recordKey(kind byte, id uint32) []byte { return binary.BigEndian.AppendUint32([]byte{kind}, id) }

// catalog is the decoded list of types and relations. Snapshots share its
// parts, which a writer copies before it changes them.
type catalog struct {
	types       []Type
	liveNodes   int
	typeIDs     map[string]TypeID
	relations   []*Relation // nil where dropped
	relationIDs map[string]RelationID
}

// catalogEdits is what a writer has done to the catalog and not yet stored.
type catalogEdits struct {
	types                      []TypeID
	typeEdited                 []bool
	relations                  []RelationID
	ownTypeIDs, ownRelationIDs bool
	endCounts                  endCounts
}

// Type describes a node type.
type Type struct {
	ID   TypeID
	Name string
	// Nodes counts the live nodes.
	Nodes int
}

// Types lists every type ever used, indexed by id. Do not modify it.
func (tx *Tx) Types() []Type { return tx.types }

// TypeNamed returns the type of that name, which may have no live nodes.
func (tx *Tx) TypeNamed(name string) (TypeID, bool) {
	typ, ok := tx.typeIDs[name]
	return typ, ok
}

// InternType returns the type of that name, making it if need be.
func (tx *Tx) InternType(name string) (TypeID, error) {
	if typ, ok := tx.typeIDs[name]; ok {
		return typ, nil
	}
	if err := CheckName("type", name); err != nil {
		return 0, err
	}
	if !IsIdentifier(name) {
		return 0, fmt.Errorf("%w: the type %q is not an identifier", ErrInvalid, name)
	}
	w := tx.changeUnlogged()
	if !w.ownTypeIDs {
		tx.typeIDs, w.ownTypeIDs = maps.Clone(tx.typeIDs), true
	}
	typ := Type{ID: TypeID(len(tx.types)), Name: strings.Clone(name)}
	tx.ownType(Untyped) // makes the list this writer's own
	tx.types, w.typeEdited = append(tx.types, typ), append(w.typeEdited, false)
	tx.typeIDs[typ.Name] = tx.ownType(typ.ID).ID
	return typ.ID, nil
}

func (tx *Tx) ownType(typ TypeID) *Type {
	w := tx.writer
	if w.typeEdited == nil {
		tx.types, w.typeEdited = slices.Clone(tx.types), make([]bool, len(tx.types))
	}
	if !w.typeEdited[typ] {
		w.typeEdited[typ], w.types = true, append(w.types, typ)
	}
	return &tx.types[typ]
}

func (c *catalog) checkedType(id uint64) TypeID {
	if id >= uint64(len(c.types)) {
		malformed()
	}
	return TypeID(id)
}

// storeCatalog writes the writer's edits to the catalog table.
func (tx *Tx) storeCatalog() {
	w := tx.writer
	tx.storeEndCounts()
	slices.Sort(w.relations)
	for _, id := range w.relations {
		var record []byte
		if r := tx.relations[id]; r != nil {
			record = r.append(nil)
		}
		tx.replaceRecord(recordKey(relationRecord, uint32(id)), record)
	}
	slices.Sort(w.types)
	for _, id := range w.types {
		typ := tx.types[id]
		tx.replaceRecord(recordKey(typeRecord, uint32(id)), append(appendNumbers(nil, uint64(typ.Nodes)), typ.Name...))
	}
}

func (tx *Tx) replaceRecord(key, record []byte) {
	tx.removeLong(catalogTable, key)
	tx.putLong(catalogTable, key, record)
}

// readRecords calls read for the records of one kind, whose ids count up from 0.
func (tx *Tx) readRecords(kind byte, read func(record decoder)) {
	for key, first := range tx.entries(catalogTable, []byte{kind}) {
		if len(key) == recordKeySize {
			read(tx.complete(catalogTable, key, first))
		}
	}
}

func (tx *Tx) readCatalog() (c catalog) {
	tx.readRecords(typeRecord, func(d decoder) {
		nodes := d.number()
		c.types = append(c.types, Type{TypeID(len(c.types)), string(d), int(nodes)})
	})
	c.checkedType(uint64(Untyped))
	tx.readRecords(relationRecord, func(d decoder) { c.relations = append(c.relations, c.decodeRelation(d)) })
	c.index()
	return c
}

// index derives the rest of a catalog from its types and relations.
func (c *catalog) index() {
	c.typeIDs, c.relationIDs = make(map[string]TypeID, len(c.types)), make(map[string]RelationID, len(c.relations))
	for _, typ := range c.types {
		c.typeIDs[typ.Name] = typ.ID
		c.liveNodes += typ.Nodes
	}
	for _, r := range c.relations {
		if r != nil {
			c.relationIDs[r.Name] = r.ID
		}
	}
}
