package formats

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
)

const (
	// defaultText is the field of prose unless options name others.
	defaultText = "text"
	// maxRowEdges keeps a small compressed file from exhausting memory.
	maxRowEdges = 1 << 20
)

var wordRelation = []byte(words.Type)

// field is what becomes of one field of the records.
type field struct {
	// relation is nil if the field gives no edges.
	relation          []byte
	isID, list, prose bool
}

func (o *Options) idName() string { return cmp.Or(o.ID, layout.DefaultID) }

// namedFields lists the fields of records that the options name, which the file must have.
func (o *Options) namedFields() []string {
	names := slices.Concat(o.Records.Lists, o.Records.Text)
	for _, f := range o.Records.Fields {
		names = append(names, f.Name)
	}
	if o.ID != "" {
		names = append(names, o.ID)
	}
	return names
}

// plan decides what becomes of a field, and marks the options' names for it as
// met. A relation is spelt as in the options if they name it, else as in the file.
func (o *Options) plan(name string, met *set) field {
	records := &o.Records
	name = norm.NFC.String(name)
	relation := name
	chosen := slices.IndexFunc(records.Fields, func(f layout.Field) bool { return strings.EqualFold(f.Name, name) })
	if chosen >= 0 {
		relation = records.Fields[chosen].As
		met.add(strings.ToLower(name))
	}
	among := func(names []string) bool {
		at := slices.IndexFunc(names, func(n string) bool { return strings.EqualFold(n, name) || strings.EqualFold(n, relation) })
		if at >= 0 && chosen < 0 {
			relation = names[at]
		}
		if at >= 0 {
			met.add(strings.ToLower(names[at]))
		}
		return at >= 0
	}
	f := field{list: among(records.Lists), prose: among(records.Text), isID: strings.EqualFold(name, o.idName())}
	wanted := records.Fields == nil || chosen >= 0
	if f.isID {
		met.add(strings.ToLower(name))
		wanted = chosen >= 0 && !strings.EqualFold(relation, layout.DefaultID) && !strings.EqualFold(relation, name)
	}
	wanted = wanted || f.list || f.prose
	if records.Text == nil && strings.EqualFold(relation, defaultText) {
		f.prose = true
		relation = defaultText
	}
	if wanted && relation != "" {
		f.relation = []byte(relation)
	}
	return f
}

// record gathers the edges of one record after another.
type record struct {
	options *Options
	// file starts the ids of records that have none.
	file      string
	separator []byte
	cutter    *words.Cutter
	words     bag
	// items holds the values of the current field, and position counts them.
	items    bag
	position int
	hasID    bool
	// overflows says that a list has more items than the limit.
	overflows bool
}

func newRecord(f *file) *record {
	records := &f.options.Records
	return &record{
		options: &f.options, file: f.Local, separator: []byte(cmp.Or(records.ListSeparator, ";")),
		cutter: records.Words.NewCutter(), words: newBag(), items: newBag(),
	}
}

// builder returns the function that makes a record of a table's row. Missing cells at its end are empty.
func (c *record) builder(fields []field) func(*row, [][]byte) *Fault {
	return func(r *row, cells [][]byte) *Fault {
		c.start()
		for i, f := range fields {
			if !f.isID && f.relation == nil {
				continue
			}
			var cell []byte
			if i < len(cells) {
				cell = cells[i]
			}
			text, fault := c.options.value(cell)
			if fault != nil {
				return fault
			}
			c.enter(r, f)
			c.add(r, f, text)
		}
		return c.finish(r)
	}
}

func (c *record) start() {
	c.hasID = false
	c.overflows = false
	c.words.empty()
}

// enter starts a field, which add then gives any number of values.
func (c *record) enter(r *row, f field) {
	c.items.empty()
	c.position = 0
	if f.relation != nil {
		r.Fields = append(r.Fields, f.relation)
	}
}

// add takes a clean value of a field.
func (c *record) add(r *row, f field, text []byte) {
	if text = bytes.TrimSpace(text); f.isID {
		r.ID = text
		c.hasID = true
	}
	switch {
	case f.relation == nil || len(text) == 0:
	case !f.list:
		if len(r.Edges) <= maxRowEdges {
			r.Edges = append(r.Edges, Edge{Relation: f.relation, Target: text, Weight: 1, Prose: f.prose})
			c.addWords(r, f, text)
		}
	default:
		items, isBracketed := bracketedItems(text)
		if !isBracketed {
			items = bytes.SplitN(text, c.separator, maxRowEdges+2)
		}
		c.overflows = c.overflows || len(items) > maxRowEdges
		for _, item := range items {
			c.addItem(r, f, item)
		}
	}
}

// addItem takes an item of a list. One that comes again adds to its edge's weight.
func (c *record) addItem(r *row, f field, text []byte) {
	if text = bytes.TrimSpace(text); len(text) == 0 || len(r.Edges) > maxRowEdges || c.options.isNull(text) {
		return
	}
	c.position++
	if slot := c.items.repeat(r, text); slot != nil {
		e := Edge{Relation: f.relation, Target: text, Weight: 1, Prose: f.prose}
		if name := c.options.Records.Position; name != "" {
			start := len(r.scratch)
			r.scratch = strconv.AppendInt(r.scratch, int64(c.position), 10)
			r.properties = append(r.properties, Property{name, r.scratch[start:]})
			e.Properties = r.properties[len(r.properties)-1:]
		}
		c.items.put(r, slot, e)
	}
	c.addWords(r, f, text)
}

func (c *record) addWords(r *row, f field, text []byte) {
	if !f.prose {
		return
	}
	c.cutter.Cut(text, func(word []byte) {
		if slot := c.words.repeat(r, word); slot != nil && len(r.Edges) <= maxRowEdges && !c.options.Records.Words.Stop.Has(word) {
			c.words.put(r, slot, Edge{Relation: wordRelation, Target: r.join(nil, word), Weight: 1})
		}
	})
}

// finish gives the record its id.
func (c *record) finish(r *row) *Fault {
	switch r.Unnamed = false; {
	case len(r.Edges) > maxRowEdges || c.overflows:
		return tooManyValues()
	case len(r.ID) > 0:
	case c.hasID || c.options.ID != "":
		return rows.Faultf(nil, "the record has no value for its id, %s", rows.Show(c.options.idName())).WithHint("the option id names another field")
	default:
		start := len(r.scratch)
		r.scratch = strconv.AppendInt(append(append(r.scratch, c.file...), ':'), int64(r.Line), 10)
		r.ID = r.scratch[start:]
		r.Unnamed = true
	}
	return nil
}

func tooManyValues() *Fault {
	return rows.Faultf(nil, "there are more than the limit of %s", phrase.Count(maxRowEdges, "value")).WithHint("spread them over several rows")
}

// bracketedItems reads a list of strings or numbers as JSON or Python writes it.
func bracketedItems(text []byte) (items [][]byte, ok bool) {
	if text[0] != '[' || text[len(text)-1] != ']' {
		return nil, false
	}
	rest := bytes.TrimSpace(text[1 : len(text)-1])
	for len(rest) > 0 && len(items) <= maxRowEdges {
		item, length := cutItem(rest)
		if length == 0 {
			return nil, false
		}
		items = append(items, rows.Normalise(item))
		rest = bytes.TrimSpace(bytes.TrimPrefix(bytes.TrimSpace(rest[length:]), []byte(",")))
	}
	return items, true
}

// cutItem returns the string or number at the start of text, and its length there, which is 0 if there is none.
func cutItem(text []byte) (item []byte, length int) {
	quote := text[0]
	if quote != '"' && quote != '\'' {
		item, _, _ = bytes.Cut(text, []byte(","))
		if _, isNumber := rows.ParseDecimal(bytes.TrimSpace(item)); !isNumber {
			return nil, 0
		}
		return item, len(item)
	}
	asJSON := []byte{'"'}
	for at := 1; at < len(text); at++ {
		switch b := text[at]; {
		case b == quote:
			item, err := jsontext.AppendUnquote(nil, append(asJSON, '"'))
			if err != nil {
				return nil, 0
			}
			return item, at + 1
		case b == '\\' && at+1 < len(text):
			if at++; text[at] != '\'' {
				asJSON = append(asJSON, '\\')
			}
			asJSON = append(asJSON, text[at])
		case b == '"':
			asJSON = append(asJSON, '\\', b)
		default:
			asJSON = append(asJSON, b)
		}
	}
	return nil, 0
}
