package load

import (
	"bytes"
	"cmp"
	"errors"
	"strings"
	"sync"

	"golang.org/x/sys/cpu"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// schema is what the database and the statement say about types. Workers share it.
type schema struct {
	// ends holds the relations that do not take every value as it is written.
	ends   map[string]*[2]names.WriteEnd
	writer *names.Writer
	// record is the type of the records, or "" if the file holds edges. id is
	// the end that their ids stand at, if some relation declares such sources.
	record string
	id     *names.WriteEnd
	// labels holds the relations that give labels.
	labels           map[string]bool
	typesByLowerCase map[string]string
	// declared holds the types that some relation declares.
	declared map[storage.TypeID]bool
	// prose holds, as keys, the names of the relations that workers have found prose for.
	prose sync.Map
}

// readSchema reads the ends of tx's relations, with into, which may be nil, as
// if it were declared. With declaredOnly, a type that the nodes at an end merely
// share does not count.
func readSchema(tx *storage.Tx, into *query.Declaration, record string, declaredOnly bool) *schema {
	s := &schema{
		ends: map[string]*[2]names.WriteEnd{}, record: record,
		labels: map[string]bool{}, typesByLowerCase: map[string]string{}, declared: map[storage.TypeID]bool{},
	}
	for _, typ := range tx.Types() {
		s.typesByLowerCase[strings.ToLower(typ.Name)] = typ.Name
	}
	for r := range tx.Relations() {
		for _, typ := range r.Declared {
			s.declared[typ] = typ != storage.Untyped
		}
		if r.Label {
			s.labels[r.Name] = true
		}
		var ends [2]names.WriteEnd
		for end := range ends {
			if e := names.WriteEndOf(tx, r, storage.Direction(end)); e.Declared || !declaredOnly {
				ends[end] = e
			}
		}
		if !ends[0].IsPlain() || !ends[1].IsPlain() {
			s.ends[r.Name] = &ends
		}
		if ends[0].Declared && ends[0].Type == record {
			s.id = &names.WriteEnd{Relation: "id", Type: record, Declared: true}
		}
	}
	if into == nil {
		s.writer = names.NewWriter(tx)
		return s
	}
	if into.Label {
		s.labels[into.Name.Text] = true
	}
	s.writer = names.NewWriter(tx, into.Source.Text, into.Target.Text)
	for end, typ := range [...]query.Name{into.Source, into.Target} {
		if !typ.Given() {
			continue
		}
		if s.ends[into.Name.Text] == nil {
			s.ends[into.Name.Text] = new([2]names.WriteEnd)
		}
		s.ends[into.Name.Text][end] = names.WriteEnd{Relation: into.Name.Text, Type: typ.Text, Declared: true}
	}
	return s
}

// typer turns the values in a file into the texts of nodes, for one worker.
type typer struct {
	*schema
	writer *names.Writer
	// joiner is nil if there is nothing to join.
	joiner  *joiner
	scratch []byte
	// failure is an error that is not the row's fault, and so cannot be skipped.
	failure error
	// relation is that of the latest field, which the rest describe.
	relation   []byte
	fieldEnds  [2]names.WriteEnd
	fieldType  string
	fieldTypes map[string]string
	notedProse map[string]bool
	_          cpu.CacheLinePad // keeps two workers' typers off one cache line
}

func newTyper(s *schema) *typer {
	return &typer{schema: s, writer: s.writer.Fork(), fieldTypes: map[string]string{}, notedProse: map[string]bool{}}
}

// typed is what apply found besides the edges' texts.
type typed struct {
	record       []byte
	endsAreAlike bool
}

// apply gives a row's edges their types, and checks that they can be stored.
// The error for a bad row is a *formats.Fault.
func (t *typer) apply(row *formats.Row) (result typed, _ error) {
	var fault *formats.Fault
	t.scratch = t.scratch[:0]
	if t.record != "" {
		result.record, fault = t.typeRecord(row.ID, row.Edges)
	}
	for i := 0; i < len(row.Edges) && fault == nil; i++ {
		if t.record == "" {
			result.endsAreAlike, fault = t.typeEdge(&row.Edges[i], row.Types)
		}
		if fault == nil {
			fault = checkLengths(&row.Edges[i])
		}
	}
	if t.failure != nil || fault == nil {
		return result, t.failure
	}
	return result, fault
}

// checkLengths finds what storage would refuse, while the row can still be skipped whole.
func checkLengths(e *formats.Edge) *formats.Fault {
	for _, p := range e.Properties {
		if err := storage.CheckName("property", p.Name); err != nil {
			return rows.Faultf(nil, "%v", err)
		}
		if len(p.Value) > storage.MaxTextBytes {
			return rows.Faultf(p.Value, "a property has %d bytes, and at most %d are allowed", len(p.Value), storage.MaxTextBytes)
		}
	}
	if max(len(e.Source), len(e.Relation), len(e.Target)) <= storage.MaxNameBytes {
		return nil
	}
	if err := storage.CheckName("relation", e.Relation); err != nil {
		return rows.Faultf(e.Relation, "%v", err)
	}
	for _, text := range [][]byte{e.Source, e.Target} {
		if err := storage.CheckText(text); err != nil {
			return rows.Faultf(text, "%v", err)
		}
	}
	return nil
}

// typeEdge reports whether the two ends are of one type, or of none, so that they could change places.
func (t *typer) typeEdge(e *formats.Edge, fileTypes *[2]string) (areAlike bool, fault *formats.Fault) {
	ends := t.ends[string(e.Relation)]
	if ends == nil && fileTypes == nil && t.joiner == nil {
		return true, nil
	}
	if ends == nil {
		ends = &plainEnds
	}
	var types [2]string
	for i, text := range [...]*[]byte{&e.Source, &e.Target} {
		end, written := &ends[i], *text
		if types[i] = end.Type; fileTypes != nil && fileTypes[i] != "" && !end.Declared {
			types[i] = t.typeCalled(fileTypes[i])
			*text = t.as(types[i], written)
			continue
		}
		*text, fault = t.nodeOrRecord(end, written, i == 0 && t.labels[string(e.Relation)])
		if fault != nil {
			return false, fault
		}
	}
	return types[0] == types[1], nil
}

// nodeOrRecord is nodeAt, except that an id which no type claims finds its record.
// One relation gives labels to nodes of many types, so there only a declared type claims it.
func (t *typer) nodeOrRecord(end *names.WriteEnd, id []byte, getsLabel bool) (node []byte, fault *formats.Fault) {
	if t.joiner != nil && getsLabel && !end.Declared {
		if node, fault = t.joiner.join(id, true); fault != nil || !bytes.Equal(node, id) {
			return node, fault
		}
	}
	if node, fault = t.nodeAt(end, id); fault == nil && t.joiner != nil && end.Type == "" && !getsLabel && bytes.Equal(node, id) {
		return t.joiner.join(id, false)
	}
	return node, fault
}

var plainEnds [2]names.WriteEnd

// typeCalled returns the type that a file means by a name: a stored one that is spelt so in any case, or a new one.
func (t *typer) typeCalled(name string) string {
	if t.fieldTypes[name] == "" {
		t.fieldTypes[name] = formats.Identifier(name)
		if stored, exists := t.typesByLowerCase[strings.ToLower(name)]; exists {
			t.fieldTypes[name] = stored
		}
	}
	return t.fieldTypes[name]
}

// nodeAt returns the text of the node that a value means at an end.
func (t *typer) nodeAt(end *names.WriteEnd, text []byte) ([]byte, *formats.Fault) {
	start := len(t.scratch)
	var err error
	if t.scratch, err = t.writer.Append(t.scratch, end, text); err == nil {
		return t.scratch[start:], nil
	}
	refusal, isRefusal := errors.AsType[*value.Error](err)
	if !isRefusal {
		t.failure = err
		return nil, rows.Faultf(text, "%v", err)
	}
	fault := rows.Faultf(text, "%s", refusal.Message)
	if errors.Is(err, value.ErrAmbiguous) {
		fault = fault.WithHint("write the type in the file, or declare it, as in INTO r(a, b)")
	}
	return nil, fault
}

// typeRecord returns the record's node, and makes it the source of its edges.
func (t *typer) typeRecord(id []byte, edges []formats.Edge) (source []byte, fault *formats.Fault) {
	source = t.as(t.record, id)
	if t.id != nil {
		source, fault = t.nodeAt(t.id, id)
	}
	for i := 0; i < len(edges) && fault == nil; i++ {
		e := &edges[i]
		if !bytes.Equal(e.Relation, t.relation) {
			t.enterField(e.Relation)
		}
		e.Source = source
		switch sources, targets := &t.fieldEnds[0], &t.fieldEnds[1]; {
		case sources.Declared && sources.Type != t.record:
			fault = t.wrongType("sources", sources.Type, t.record)
		case e.Prose && targets.Declared && targets.Type != graphs.ProseType:
			fault = t.wrongType("targets", targets.Type, graphs.ProseType)
		case e.Prose:
			e.Target = t.prefix(graphs.ProseType, e.Target)
			t.noteProse(e.Relation)
		case sources.Declared && targets.Declared:
			e.Target, fault = t.nodeAt(targets, e.Target)
		default:
			// A value is all name here, so that a second load reads it as the first did.
			e.Target = t.as(cmp.Or(targets.Type, t.fieldType), e.Target)
		}
	}
	return source, fault
}

func (t *typer) noteProse(relation []byte) {
	if !t.notedProse[string(relation)] {
		t.notedProse[string(relation)] = true
		t.prose.Store(string(relation), nil)
	}
}

func (t *typer) enterField(relation []byte) {
	t.relation = append(t.relation[:0], relation...)
	t.fieldEnds = [2]names.WriteEnd{}
	if ends := t.ends[string(relation)]; ends != nil {
		t.fieldEnds = *ends
	}
	if t.fieldType = t.fieldTypes[string(relation)]; t.fieldType == "" {
		t.fieldType = formats.Identifier(string(relation))
		t.fieldTypes[string(relation)] = t.fieldType
	}
}

func (t *typer) wrongType(end, declared, found string) *formats.Fault {
	name := query.QuoteName(string(t.relation))
	return rows.Faultf(nil, "the %s of %s are declared as %s, not %s", end, name, declared, found).
		WithHint("give the field another relation, as in WITH (fields = (%s AS other))", name)
}

// as gives text a type, unless it starts with it.
func (t *typer) as(typ string, text []byte) []byte {
	if len(text) > len(typ) && text[len(typ)] == ':' {
		if own, _ := storage.Split(text); string(own) == typ {
			return text
		}
	}
	return t.prefix(typ, text)
}

// prefix puts a type before a name.
func (t *typer) prefix(typ string, name []byte) []byte {
	start := len(t.scratch)
	t.scratch = names.AppendTyped(t.scratch, typ, name)
	return t.scratch[start:]
}
