package storage

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage/internal/bulk"
	"github.com/kgdb/kgdb/storage/internal/codec"
	"github.com/kgdb/kgdb/storage/internal/task"
)

// Property is a named text that an edge carries.
type Property struct{ Name, Value string }

// MaxPropertyNames bounds the distinct names that the properties of one relation have.
const MaxPropertyNames = 1000

// checkProperty refuses what cannot be a property, with ErrInvalid or ErrLimit.
func checkProperty(name string, valueBytes int) error {
	if valueBytes > MaxTextBytes {
		return fmt.Errorf("%w: a property has %d bytes, and at most %d are allowed", ErrLimit, valueBytes, MaxTextBytes)
	}
	return CheckName("property", name)
}

// propertyStore is the part of a transaction that knows the properties of edges.
//
// An edge that has some has one long value under its key, with a number and a
// text for each. The relation has the names that the numbers stand for. Other
// edges have no entry, and a relation without names is never looked up.
type propertyStore struct {
	s       *session
	catalog *catalog
}

// field is a property as a record holds it.
type field struct {
	number int
	value  []byte
}

// appendFields decodes a record. The values are still part of it.
func appendFields(dst []field, r *Relation, record codec.Decoder) []field {
	for len(record) > 0 {
		number := record.Number()
		if number >= uint64(len(r.properties)) {
			codec.Malformed()
		}
		dst = append(dst, field{int(number), record.Text()})
	}
	return dst
}

func indexOfField(fields []field, number int) int {
	return slices.IndexFunc(fields, func(f field) bool { return f.number == number })
}

// fewFields is how many properties of an edge are handled without an allocation.
const fewFields = 8

// read appends the properties of an edge of r. They are valid until the next write.
func (p *propertyStore) read(dst []field, r *Relation, e Edge) []field {
	if len(r.properties) == 0 {
		return dst
	}
	key := r.ordered(e).triple().Key()
	record, _ := p.s.tree(propertySpace).GetLong(key[:])
	return appendFields(dst, r, record)
}

func (p *propertyStore) write(r *Relation, e Edge, fields []field) {
	key := r.ordered(e).triple().Key()
	if len(fields) == 0 {
		p.s.tree(propertySpace).DeleteLong(key[:])
		return
	}
	var buffer [128]byte
	record := buffer[:0]
	for _, f := range fields {
		record = codec.AppendText(codec.AppendNumbers(record, uint64(f.number)), f.value)
	}
	p.s.tree(propertySpace).ReplaceLong(key[:], record)
}

// Property returns one property of an edge.
func (p *propertyStore) Property(source NodeID, r RelationID, target NodeID, name string) (string, bool) {
	relation := p.catalog.Relation(r)
	if relation == nil {
		return "", false
	}
	number := relation.propertyNumber(name)
	if number < 0 {
		return "", false
	}
	var buffer [fewFields]field
	fields := p.read(buffer[:0], relation, Edge{source, r, target, 0})
	if at := indexOfField(fields, number); at >= 0 {
		return string(fields[at].value), true
	}
	return "", false
}

// Properties returns the properties of an edge, in order of name.
func (p *propertyStore) Properties(source NodeID, r RelationID, target NodeID) (properties []Property) {
	relation := p.catalog.Relation(r)
	if relation == nil {
		return nil
	}
	var buffer [fewFields]field
	for _, f := range p.read(buffer[:0], relation, Edge{source, r, target, 0}) {
		properties = append(properties, Property{relation.properties[f.number].name, string(f.value)})
	}
	slices.SortFunc(properties, func(a, b Property) int { return cmp.Compare(a.Name, b.Name) })
	return properties
}

// assignment sets one property.
type assignment struct {
	name  string
	value []byte
}

// assign sets properties of a stored edge, and returns how many have changed. Of
// those with one name, the last counts.
func (p *propertyStore) assign(e Edge, assignments ...assignment) (changed int) {
	r := p.catalog.existing(e.Relation)
	var buffer, oldBuffer [fewFields]field
	old := p.read(oldBuffer[:0], r, e)
	fields := append(buffer[:0], old...)
	for _, a := range assignments {
		number := r.propertyNumber(a.name)
		if at := indexOfField(fields, number); at >= 0 {
			fields[at].value = a.value
			continue
		}
		if number < 0 {
			number = p.addName(e.Relation, a.name)
		}
		r = p.catalog.own(e.Relation)
		r.properties[number].edges++
		fields = append(fields, field{number, a.value})
	}
	for i, f := range fields {
		if i >= len(old) || !bytes.Equal(f.value, old[i].value) {
			changed++
		}
	}
	if changed > 0 {
		p.catalog.own(e.Relation).PropertyChanges += uint64(changed)
		p.write(r, e, fields)
	}
	return changed
}

// addName gives a name the first number that is free.
func (p *propertyStore) addName(id RelationID, name string) (number int) {
	names := p.catalog.Relation(id).properties
	number = slices.IndexFunc(names, func(n propertyName) bool { return n.edges == 0 })
	if number < 0 && len(names) == MaxPropertyNames {
		halt.With(fmt.Errorf("%w: the properties of the relation %q have %d names, and no more are allowed",
			ErrLimit, p.catalog.Relation(id).Name, MaxPropertyNames))
	}
	r := p.catalog.own(id)
	if number < 0 {
		number = len(r.properties)
		r.properties = append(r.properties, propertyName{})
	}
	r.properties[number].name = strings.Clone(name)
	return number
}

// uncount records that an edge has lost a property.
func (p *propertyStore) uncount(id RelationID, f field) {
	r := p.catalog.own(id)
	r.PropertyChanges++
	name := &r.properties[f.number]
	name.edges--
	if name.edges == 0 {
		name.name = ""
	}
	for len(r.properties) > 0 && r.properties[len(r.properties)-1].edges == 0 {
		r.properties = r.properties[:len(r.properties)-1]
	}
}

// DeleteProperty removes a property of an edge and reports whether it had one.
func (p *propertyStore) DeleteProperty(source NodeID, r RelationID, target NodeID, name string) bool {
	p.s.mustWrite()
	relation := p.catalog.Relation(r)
	if relation == nil {
		return false
	}
	e := Edge{source, r, target, 0}
	var buffer [fewFields]field
	fields := p.read(buffer[:0], relation, e)
	at := indexOfField(fields, relation.propertyNumber(name))
	if at < 0 {
		return false
	}
	p.uncount(r, fields[at])
	p.write(relation, e, slices.Delete(fields, at, at+1))
	p.s.journal.logNoProperty(e, name)
	return true
}

// deleteAll removes the properties of an edge of r that is being deleted.
func (p *propertyStore) deleteAll(r *Relation, e Edge) {
	var buffer [fewFields]field
	fields := p.read(buffer[:0], r, e)
	for _, f := range fields {
		p.uncount(r.ID, f)
	}
	if len(fields) > 0 {
		p.write(r, e, nil)
	}
}

// edgeProperties is an edge with a copy of its properties.
type edgeProperties struct {
	Edge
	assignments []assignment
}

// copyOf returns the properties of those among some edges of r that have any.
func (p *propertyStore) copyOf(work task.Task, r *Relation, edges *bulk.EdgeList) (copies []edgeProperties) {
	const overhead = 64
	var fields []field
	for i := 0; i < edges.Len() && len(r.properties) > 0; i++ {
		work.Poll(i)
		copied := edgeProperties{Edge: edgeOf(edges.At(i))}
		fields = p.read(fields[:0], r, copied.Edge)
		for _, f := range fields {
			work.Need(2*overhead + len(f.value))
			copied.assignments = append(copied.assignments, assignment{r.properties[f.number].name, bytes.Clone(f.value)})
		}
		if len(fields) > 0 {
			copies = append(copies, copied)
		}
	}
	return copies
}
