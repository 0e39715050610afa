package formats

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
)

// The fields that have a meaning unless options give it to others.
const (
	defaultID   = "id"
	defaultText = "text"
)

// field is what becomes of one field of the records.
type field struct {
	// relation is nil if the field gives no edges.
	relation          []byte
	isID, list, prose bool
}

func (o *Records) idName() string {
	if o.ID == "" {
		return defaultID
	}
	return o.ID
}

// named lists the fields that the options name, which the file must have.
func (o *Records) named() []string {
	names := slices.Concat(o.Lists, o.Text)
	for _, f := range o.Fields {
		names = append(names, f.Name)
	}
	if o.ID != "" {
		names = append(names, o.ID)
	}
	return names
}

// plan decides what becomes of a field, and marks the options' names for it as
// met. A relation is spelt as in the options if they name it, else as in the file.
func (o *Records) plan(name string, met map[string]bool) field {
	name = norm.NFC.String(name)
	relation, wanted := name, o.Fields == nil
	chosen := slices.IndexFunc(o.Fields, func(f Field) bool { return strings.EqualFold(f.Name, name) })
	if chosen >= 0 {
		relation, wanted, met[strings.ToLower(name)] = o.Fields[chosen].Relation, true, true
	}
	among := func(names []string) bool {
		at := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) || strings.EqualFold(n, relation) })
		if at >= 0 && chosen < 0 {
			relation = names[at]
		}
		if at >= 0 {
			met[strings.ToLower(names[at])] = true
		}
		return at >= 0
	}
	f := field{list: among(o.Lists), prose: among(o.Text), isID: strings.EqualFold(name, o.idName())}
	if f.isID {
		met[strings.ToLower(name)], wanted = true, chosen >= 0 && !strings.EqualFold(relation, defaultID) && !strings.EqualFold(relation, name)
	}
	wanted = wanted || f.list || f.prose
	if o.Text == nil && strings.EqualFold(relation, defaultText) {
		f.prose, relation = true, defaultText
	}
	if wanted && relation != "" {
		f.relation = []byte(relation)
	}
	return f
}

// unmet returns a field that the options name and no record had, or "".
func (o *Records) unmet(met map[string]bool) string {
	for _, name := range o.named() {
		if !met[strings.ToLower(name)] {
			return name
		}
	}
	return ""
}

// checkFieldsMet catches a misspelt field, which JSON cannot show until its end.
func (r *Reader) checkFieldsMet(found findings) error {
	if r.options.Records == nil || r.options.Format != JSONL || found.rows == found.bad {
		return nil
	}
	if name := r.options.Records.unmet(found.metFields); name != "" {
		err := r.invalid("no record has the field %s", Show(name)).WithHint("check its spelling in the options")
		err.Kind = value.ErrNotFound
		return err
	}
	return nil
}

// record gathers the edges of one record after another.
type record struct {
	options *Records
	file    string
	id      []byte
	hasID   bool
	bag     wordBag
}

func newRecord(r *Reader) record {
	return record{options: r.options.Records, file: r.base, bag: newWordBag(r.options.Records.Words)}
}

func (c *record) start() {
	c.id, c.hasID = nil, false
	c.bag.start()
}

// add takes a clean value of a field.
func (c *record) add(r *row, f field, text []byte) {
	if text = bytes.TrimSpace(text); f.isID {
		c.id, c.hasID = text, true
	}
	switch {
	case f.relation == nil:
	case f.list:
		for item := range bytes.SplitSeq(text, []byte{';'}) {
			c.addEdge(r, f, bytes.TrimSpace(item))
		}
	default:
		c.addEdge(r, f, text)
	}
}

func (c *record) addEdge(r *row, f field, text []byte) {
	if len(text) == 0 || len(r.edges) > maxRowEdges {
		return
	}
	r.edges = append(r.edges, Edge{Relation: f.relation, Target: text, Weight: 1, Prose: f.prose})
	if f.prose {
		c.bag.add(r, text)
	}
}

// finish gives the edges their source.
func (c *record) finish(r *row) *Fault {
	switch {
	case len(r.edges) > maxRowEdges:
		return Faultf(nil, "the record has more than the limit of %s", phrase.Count(maxRowEdges, "value")).WithHint("spread them over several records")
	case len(c.id) > 0:
	case c.hasID || c.options.ID != "":
		return Faultf(nil, "the record has no value for its id, %s", Show(c.options.idName())).WithHint("WITH (id = ...) names another field")
	default:
		start := len(r.scratch)
		r.scratch = appendLineID(r.scratch, c.file, r.line)
		if c.id = r.scratch[start:]; r.found.firstUnnamed == 0 {
			r.found.firstUnnamed = r.line
		}
	}
	for i := range r.edges {
		r.edges[i].Source = c.id
	}
	return nil
}

func appendLineID(dst []byte, file string, line int) []byte {
	return strconv.AppendInt(append(append(dst, file...), ':'), int64(line), 10)
}

// lineParser takes each line as the text of a record.
type lineParser struct {
	record
	text field
}

func newLineParser(r *Reader) parser {
	return &lineParser{newRecord(r), field{relation: []byte(defaultText), prose: true}}
}

func (p *lineParser) parse(r *row) *Fault {
	text, fault := clean(r.text)
	if fault != nil {
		return fault
	}
	p.start()
	p.add(r, p.text, text)
	return p.finish(r)
}
