package load

import (
	"bytes"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// schema is what the database and the statement say about types. Workers share it.
type schema struct {
	// ends holds the types of the relations that declare them.
	ends     map[string][2]string
	declared names.Declared
	// record is the type of the records, or "" if the file holds edges.
	record string
}

func readSchema(tx *storage.Tx) *schema {
	s, types := &schema{ends: map[string][2]string{}, declared: names.DeclaredTypes(tx)}, tx.Types()
	for r := range tx.Relations() {
		if r.Declared != [2]storage.TypeID{} {
			s.ends[r.Name] = [2]string{types[r.Declared[0]].Name, types[r.Declared[1]].Name}
		}
	}
	return s
}

func (s *schema) declare(d query.Declaration) {
	if d.Source.Given() {
		s.ends[d.Name.Text] = [2]string{d.Source.Text, d.Target.Text}
		s.declared[d.Source.Text], s.declared[d.Target.Text] = true, true
	}
}

// typer turns the values in a file into the texts of nodes, for one worker.
type typer struct {
	*schema
	scratch []byte
	// relation is that of the latest field, which the rest describe.
	relation   []byte
	fieldEnds  [2]string
	fieldType  string
	fieldTypes map[string]string
}

func newTyper(s *schema) *typer {
	return &typer{schema: s, fieldTypes: map[string]string{}}
}

// apply gives a row's edges their types, and checks that they can be stored.
func (t *typer) apply(edges []formats.Edge) (fault *formats.Fault) {
	t.scratch = t.scratch[:0]
	if t.record != "" {
		fault = t.typeRecord(edges)
	} else if len(t.ends) > 0 {
		fault = t.typeEdge(&edges[0])
	}
	for i := 0; i < len(edges) && fault == nil; i++ {
		fault = checkLengths(&edges[i])
	}
	return fault
}

// checkLengths finds what storage would refuse, while the row can still be skipped whole.
func checkLengths(e *formats.Edge) *formats.Fault {
	if max(len(e.Source), len(e.Relation), len(e.Target)) <= storage.MaxNameBytes {
		return nil
	}
	if err := storage.CheckName("relation", e.Relation); err != nil {
		return formats.Faultf(e.Relation, "%v", err)
	}
	for _, text := range [][]byte{e.Source, e.Target} {
		if err := storage.CheckText(text); err != nil {
			return formats.Faultf(text, "%v", err)
		}
	}
	return nil
}

func (t *typer) typeEdge(e *formats.Edge) (fault *formats.Fault) {
	ends, isDeclared := t.ends[string(e.Relation)]
	if !isDeclared {
		return nil
	}
	if e.Source, fault = t.asDeclared(e.Relation, ends[0], e.Source); fault == nil {
		e.Target, fault = t.asDeclared(e.Relation, ends[1], e.Target)
	}
	return fault
}

func (t *typer) asDeclared(relation []byte, typ string, text []byte) ([]byte, *formats.Fault) {
	if typ == "" {
		return text, nil
	}
	start := len(t.scratch)
	var err error
	if t.scratch, err = t.declared.AppendAs(t.scratch, typ, text); err != nil {
		return nil, formats.Faultf(text, "in %s, %v", query.QuoteName(string(relation)), err)
	}
	return t.scratch[start:], nil
}

func (t *typer) typeRecord(edges []formats.Edge) (fault *formats.Fault) {
	source := t.as(t.record, edges[0].Source)
	if t.declared[t.record] {
		source, fault = t.asDeclared([]byte("id"), t.record, edges[0].Source)
	}
	for i := 0; i < len(edges) && fault == nil; i++ {
		e := &edges[i]
		if !bytes.Equal(e.Relation, t.relation) {
			t.enterField(e.Relation)
		}
		switch e.Source = source; {
		case t.fieldEnds[0] != "" && t.fieldEnds[0] != t.record:
			fault = t.misfit("sources", t.fieldEnds[0], t.record)
		case e.Prose && t.fieldEnds[1] != "" && t.fieldEnds[1] != graphs.ProseType:
			fault = t.misfit("targets", t.fieldEnds[1], graphs.ProseType)
		case e.Prose:
			e.Target = t.prefix(graphs.ProseType, e.Target)
		case t.fieldEnds[1] != "":
			e.Target, fault = t.asDeclared(e.Relation, t.fieldEnds[1], e.Target)
		default:
			e.Target = t.as(t.fieldType, e.Target)
		}
	}
	return fault
}

func (t *typer) enterField(relation []byte) {
	t.relation, t.fieldEnds = append(t.relation[:0], relation...), t.ends[string(relation)]
	if t.fieldType = t.fieldTypes[string(relation)]; t.fieldType == "" {
		t.fieldType = typeFor(string(relation))
		t.fieldTypes[string(relation)] = t.fieldType
	}
}

func (t *typer) misfit(end, declared, found string) *formats.Fault {
	name := query.QuoteName(string(t.relation))
	return formats.Faultf(nil, "the %s of %s are declared as %s, not %s", end, name, declared, found).
		WithHint("give the field another relation, as in WITH (fields = (%s AS other))", name)
}

// as gives text a type that no relation declares, unless it starts with it.
func (t *typer) as(typ string, text []byte) []byte {
	if len(text) > len(typ) && text[len(typ)] == ':' {
		if own, _ := storage.Split(text); string(own) == typ {
			return text
		}
	}
	return t.prefix(typ, text)
}

// prefix puts a type before a name. "text://a" would be an address without a
// type, so an invisible word joiner goes before two slashes.
func (t *typer) prefix(typ string, name []byte) []byte {
	start := len(t.scratch)
	t.scratch = append(append(t.scratch, typ...), ':')
	if len(name) > 1 && name[0] == '/' && name[1] == '/' {
		t.scratch = append(t.scratch, "\u2060"...)
	}
	t.scratch = append(t.scratch, name...)
	return t.scratch[start:]
}

// typeFor makes a type's name of a field's: "first author" gives first_author.
func typeFor(field string) string {
	typ := strings.Map(func(r rune) rune {
		if !storage.IsIdentifier("_" + string(r)) {
			return '_'
		}
		return r
	}, field)
	if !storage.IsIdentifier(typ) {
		return "_" + typ
	}
	return typ
}
