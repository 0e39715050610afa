package storage

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/codec"
)

// Relation describes a relation. Do not modify it, and look it up again after a write.
type Relation struct {
	ID   RelationID
	Name string
	Declaration
	// Edges counts stored edges: a symmetric pair counts once.
	Edges int
	// Changes counts the edges ever added, deleted or given another weight, and
	// those of nodes that were given another type.
	Changes uint64
	// PropertyChanges counts the properties ever set to another value or removed.
	PropertyChanges uint64
	// Ends describes the sources, at index Forward, and the targets, at
	// Backward. They are equal in a symmetric relation.
	Ends [2]End
	// SourcesIndexed says that IndexSources has been called.
	SourcesIndexed bool

	properties []propertyName // by number
	recent     *edit
	owner      uint64 // the writer that may change it in place
}

// Declaration is what a user says about a relation. Storage acts only on Symmetric.
type Declaration struct {
	// Declared holds the types of sources and targets, or Untyped for none.
	Declared  [2]TypeID
	Symmetric bool
	// Guess marks a relation made by INSERT PREDICT.
	Guess bool
	// Label marks a relation whose targets are the display names of its sources.
	Label bool
	// Prose says how the targets were cut into words, in a form that is the caller's.
	Prose string
}

// End describes the nodes at one end of a relation.
type End struct {
	// Nodes counts the distinct nodes.
	Nodes int

	types int    // how many types they have
	mix   TypeID // the exclusive or of those types: the type itself if there is one
}

// SharedType returns the type of the end's nodes, if there are some and all have the same.
func (e End) SharedType() (TypeID, bool) {
	if e.types != 1 {
		return Untyped, false
	}
	return e.mix, true
}

// step returns the step under which rows hold r in that direction.
func (r *Relation) step(d Direction) ids.Step {
	if d == Backward && !r.Symmetric {
		return r.ID.Backward()
	}
	return r.ID.Forward()
}

// ordered returns an edge of r as it is stored: a symmetric pair starts at the smaller id.
func (r *Relation) ordered(e Edge) Edge {
	if r.Symmetric && e.Target < e.Source {
		return e.reversed()
	}
	return e
}

// propertyName is one of the names that a relation's properties have. Its number
// is free for another name while no edge has it.
type propertyName struct {
	name  string
	edges int
}

// PropertyNames lists, in order, the names that some edge of r has a property of.
func (r *Relation) PropertyNames() (names []string) {
	for _, p := range r.properties {
		if p.edges > 0 {
			names = append(names, p.name)
		}
	}
	slices.Sort(names)
	return names
}

// EdgesWith counts the edges that have a property of that name.
func (r *Relation) EdgesWith(property string) int {
	if number := r.propertyNumber(property); number >= 0 {
		return r.properties[number].edges
	}
	return 0
}

// propertyNumber returns -1 for a name that no edge has.
func (r *Relation) propertyNumber(name string) int {
	return slices.IndexFunc(r.properties, func(p propertyName) bool { return p.edges > 0 && p.name == name })
}

// The flags of a relation's record. Those of prose and properties announce further fields.
const (
	symmetricFlag = 1 << iota
	guessFlag
	labelFlag
	proseFlag
	propertiesFlag
	sourcesIndexedFlag
)

func flagIf(set bool, flag uint64) uint64 {
	if set {
		return flag
	}
	return 0
}

func (r *Relation) encode() []byte {
	flags := flagIf(r.Symmetric, symmetricFlag) | flagIf(r.Guess, guessFlag) | flagIf(r.Label, labelFlag) |
		flagIf(r.Prose != "", proseFlag) | flagIf(r.PropertyChanges > 0, propertiesFlag) | flagIf(r.SourcesIndexed, sourcesIndexedFlag)
	record := codec.AppendNumbers(make([]byte, 0, 64), flags, uint64(r.Edges), r.Changes)
	for d, end := range r.Ends {
		record = codec.AppendNumbers(record, uint64(r.Declared[d]), uint64(end.Nodes), uint64(end.types), uint64(end.mix))
	}
	if flags&proseFlag != 0 {
		record = codec.AppendText(record, r.Prose)
	}
	if flags&propertiesFlag != 0 {
		record = codec.AppendNumbers(record, r.PropertyChanges, uint64(len(r.properties)))
		for _, p := range r.properties {
			record = codec.AppendText(codec.AppendNumbers(record, uint64(p.edges)), p.name)
		}
	}
	return append(record, r.Name...)
}

func decodeRelation(id RelationID, record codec.Decoder, types *typeList) *Relation {
	flags := record.Number()
	r := &Relation{ID: id, Edges: int(record.Number()), Changes: record.Number()}
	r.Symmetric = flags&symmetricFlag != 0
	r.Guess = flags&guessFlag != 0
	r.Label = flags&labelFlag != 0
	r.SourcesIndexed = flags&sourcesIndexedFlag != 0
	for d := range r.Ends {
		r.Declared[d] = types.checked(record.Number())
		r.Ends[d] = End{int(record.Number()), int(record.Number()), TypeID(record.Number())}
	}
	if flags&proseFlag != 0 {
		r.Prose = string(record.Text())
	}
	if flags&propertiesFlag != 0 {
		r.PropertyChanges = record.Number()
		for range record.Number() {
			r.properties = append(r.properties, propertyName{edges: int(record.Number()), name: string(record.Text())})
		}
	}
	r.Name = string(record)
	return r
}

// edit is the change of a single edge. A relation remembers its latest, in memory, so
// that cached arrays can be brought up to date by copying instead of rebuilding.
type edit struct {
	Edge
	previous *edit
	length   int // of the list that starts here
}

const maxEdits = 256

// remember counts a change and adds it to the recent ones.
func (r *Relation) remember(e Edge) {
	r.Changes++
	if r.recent == nil || r.recent.length == maxEdits {
		r.recent = &edit{e, nil, 1}
	} else {
		r.recent = &edit{e, r.recent, r.recent.length + 1}
	}
}

// editsSince returns the edits that followed an earlier count of changes, as
// one direction sees them: in order, and only the last of each edge.
func (r *Relation) editsSince(changes uint64, d Direction) (edges []Edge, known bool) {
	if r.recent == nil || changes >= r.Changes || r.Changes-changes > uint64(r.recent.length) {
		return nil, false
	}
	e := r.recent
	for range r.Changes - changes {
		if d == Forward || r.Symmetric {
			edges = append(edges, e.Edge)
		}
		if d == Backward || r.Symmetric {
			edges = append(edges, e.reversed())
		}
		e = e.previous
	}
	order := func(a, b Edge) int { return cmp.Or(cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target)) }
	slices.SortStableFunc(edges, order)
	return slices.CompactFunc(edges, func(a, b Edge) bool { return order(a, b) == 0 }), true
}

// TouchedSince lists the ends of the edges that have changed since r.Changes was
// changes. It reports false if they are too many, or too old, to be remembered.
func (r *Relation) TouchedSince(changes uint64) (nodes []NodeID, known bool) {
	edges, known := r.editsSince(changes, Forward)
	for _, e := range edges {
		nodes = append(nodes, e.Source, e.Target)
	}
	return nodes, known
}
