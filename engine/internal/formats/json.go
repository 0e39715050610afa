package formats

import (
	"bytes"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rdf"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// openJSON prepares to read rows that are each one JSON value.
func (f *file) openJSON(head rows.Chunk, undirected bool) {
	o := &f.options
	switch o.Purpose {
	case layout.AsRecords:
		f.newParser = func() parser {
			return &jsonRecordParser{jsonRow: jsonRow{file: f}, record: newRecord(f), fields: map[string]field{}}
		}
	case layout.AsEdges:
		f.newParser = func() parser {
			return &jsonEdgeParser{jsonRow: jsonRow{file: f}, undirected: undirected, plans: map[string]*jsonPlan{}}
		}
	default:
		f.columns = f.sampleKeys(head)
		f.newParser = func() parser {
			return &jsonCellParser{jsonRow: jsonRow{file: f}, builder: cellBuilder{options: o, width: len(f.columns)}}
		}
	}
}

// jsonRow reads the value in one row. jsontext checks the syntax strictly and
// leaves numbers as their digits.
type jsonRow struct {
	*row
	file    *file
	json    []byte
	index   []byte // of the row in its array, if that may name it
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	err     error
	// The members of the row, after readMembers. An array has no keys.
	keys, values [][]byte
	isNested     []bool
}

func (j *jsonRow) open(r *row) {
	text := r.text
	if j.file.options.Format == JSON {
		j.values, _, _ = rows.Packed{}.Split(j.values[:0], text, 2)
		text = j.values[0]
		j.index = cellAt(j.values, 1)
	}
	j.start(r, text)
}

func (j *jsonRow) start(r *row, text []byte) {
	j.row = r
	j.json = text
	j.err = nil
	j.buffer = *bytes.NewBuffer(j.json)
	j.decoder.Reset(&j.buffer) // which reads a Buffer in place
}

// enter moves into the object or array that comes next.
func (j *jsonRow) enter() {
	if j.err == nil {
		_, j.err = j.decoder.ReadToken()
	}
}

// more reports whether the object or array goes on, and moves out of it if not.
func (j *jsonRow) more() bool {
	if kind := j.decoder.PeekKind(); j.err != nil || kind == '}' || kind == ']' {
		j.enter()
		return false
	}
	return true
}

// next returns the text of the next value in NFC: a string without its quotes, a
// number or truth value as written, and nothing for null. For an object or array,
// it returns the JSON and false.
func (j *jsonRow) next() (text []byte, isSimple bool) {
	if j.err != nil {
		return nil, true
	}
	raw, err := j.decoder.ReadValue()
	if j.err = err; err != nil {
		return nil, true
	}
	// The decoder's own slice is good only until its next call.
	end := int(j.decoder.InputOffset())
	text = j.json[end-len(raw) : end]
	switch text[0] {
	case '{', '[':
		return text, false
	case 'n':
		return nil, true
	case '"':
		return rows.Normalise(j.unquote(text)), true
	}
	return text, true
}

func (j *jsonRow) unquote(text []byte) []byte {
	if bytes.IndexByte(text, '\\') < 0 {
		return text[1 : len(text)-1]
	}
	start := len(j.scratch)
	j.scratch, j.err = jsontext.AppendUnquote(j.scratch, text)
	return j.scratch[start:]
}

// close returns the line's fault of syntax, if it has one.
func (j *jsonRow) close() *Fault {
	const hint = "JSON Lines has one whole object on each line"
	if j.err == nil {
		if rest := bytes.TrimSpace(j.json[j.decoder.InputOffset():]); len(rest) > 0 {
			return rows.Faultf(rest, "more follows the JSON value").WithHint(hint)
		}
		return nil
	}
	if _, fault := rows.Clean(j.json); fault != nil {
		return fault
	}
	syntax, located := errors.AsType[*jsontext.SyntacticError](j.err)
	if !located || errors.Is(j.err, io.ErrUnexpectedEOF) {
		return rows.Faultf(nil, "the JSON is not complete at the end of the line").WithHint(hint)
	}
	return rows.Faultf(j.json[min(int(syntax.ByteOffset), len(j.json)):], "bad JSON: %v", syntax.Err)
}

// refuse returns fault, unless the syntax is at fault first.
func (j *jsonRow) refuse(fault *Fault) *Fault {
	if j.err != nil {
		return j.close()
	}
	return fault
}

func (j *jsonRow) notAnObject() *Fault {
	text, _ := j.next()
	return j.refuse(rows.Faultf(text, "this is not a JSON object"))
}

// readMembers reads a whole row, which is an object or an array.
func (j *jsonRow) readMembers(r *row) (isObject bool, _ *Fault) {
	j.open(r)
	kind := j.decoder.PeekKind()
	if kind != '{' && kind != '[' {
		return false, j.notAnObject()
	}
	j.keys = j.keys[:0]
	j.values = j.values[:0]
	j.isNested = j.isNested[:0]
	for j.enter(); j.more(); {
		if len(j.values) == rows.MaxColumns {
			return false, rows.Faultf(nil, "there are more than the limit of %d values", rows.MaxColumns)
		}
		if kind == '{' {
			key, _ := j.next()
			j.keys = append(j.keys, bytes.TrimSpace(key))
		}
		text, isSimple := j.next()
		j.values = append(j.values, text)
		j.isNested = append(j.isNested, !isSimple)
	}
	return kind == '{', j.close()
}

// jsonEdgeParser reads an edge or a declaration from each row.
type jsonEdgeParser struct {
	jsonRow
	undirected bool
	// plans has one for each list of keys, joined. That of arrays is under "[".
	plans     map[string]*jsonPlan
	signature []byte
}

// jsonPlan says how the objects with some keys, in one order, give their edges.
type jsonPlan struct {
	*edgeBuilder
	fault *Fault
}

func (p *jsonEdgeParser) parse(r *row) *Fault {
	isObject, fault := p.readMembers(r)
	if fault != nil {
		return fault
	}
	p.signature = p.signature[:0]
	for _, key := range p.keys {
		switch string(key) {
		case "declare":
			return p.readDeclaration()
		case "declare_prefix":
			return p.readPrefix()
		}
		p.signature = append(append(p.signature, key...), 0)
	}
	if !isObject {
		p.signature = append(p.signature, '[')
	}
	plan := p.plans[string(p.signature)]
	if plan == nil {
		if plan = p.plan(isObject); len(p.plans) < rows.MaxColumns {
			p.plans[string(p.signature)] = plan
		}
	}
	switch {
	case isObject && p.isWholeTable(plan):
		return rows.Faultf(nil, "this object is no edge, and holds other objects").AsFatal().
			WithHint("the option sheet chooses an array in it by its key, and jq -c can pick the rows out of a deeper document; pandas writes rows with orient='records'")
	case plan.fault != nil:
		return plan.fault
	case !isObject && !plan.Open && len(p.values) > plan.Most:
		return rows.Faultf(p.values[plan.Most], "the array has more than %d values", plan.Most)
	}
	for role, column := range &plan.Column {
		if column >= 0 && column < len(p.values) && p.isNested[column] {
			return rows.Faultf(p.values[column], "the %s is a list or an object", layout.Role(role)).WithHint("give each edge its own row, or read records with AS")
		}
	}
	return plan.build(r, p.values)
}

// isWholeTable reports whether an object holds many edges in place of one: as
// rows under some key, or as an object for each column.
func (p *jsonEdgeParser) isWholeTable(plan *jsonPlan) bool {
	source := plan.Column[layout.Source]
	target := plan.Column[layout.Target]
	if source < 0 {
		return plan.fault != nil && slices.ContainsFunc(p.values, holdsRows)
	}
	isObject := func(column int) bool {
		return bytes.HasPrefix(cellAt(p.values, column), []byte("{")) && p.isNested[column]
	}
	return isObject(source) && isObject(target)
}

// holdsRows reports whether some JSON is an object, or a list of objects or lists.
func holdsRows(text []byte) bool {
	items, isList := bytes.CutPrefix(text, []byte("["))
	items = bytes.TrimSpace(items)
	return bytes.HasPrefix(items, []byte("{")) || isList && bytes.HasPrefix(items, []byte("["))
}

func (p *jsonEdgeParser) plan(isObject bool) *jsonPlan {
	o := p.file.options.Options
	keys := make([]string, len(p.keys))
	for i, key := range p.keys {
		keys[i] = string(key)
		p.found.met.add(strings.ToLower(keys[i]))
	}
	plan := new(jsonPlan)
	var edges layout.Edges
	if isObject {
		edges, plan.fault = layout.OfKeys(keys, layout.File{Stem: p.file.stem()}, o)
	} else {
		edges, plan.fault = layout.OfArrays(o)
		for _, name := range o.Columns {
			p.found.met.add(strings.ToLower(name))
		}
	}
	edges.Undirected = p.undirected
	plan.edgeBuilder = newEdgeBuilder(p.file, edges)
	for _, key := range edges.Ignored {
		if plan.fault == nil {
			p.found.ignored.add(key)
		}
	}
	return plan
}

// readProperties adds those in a JSON object to the row. A list or an object in it is kept as its JSON.
func (j *jsonRow) readProperties(r *row, object []byte) *Fault {
	j.start(r, object)
	for j.enter(); j.more(); {
		name, _ := j.next()
		if text, _ := j.next(); text != nil {
			r.properties = append(r.properties, Property{string(name), rows.Normalise(text)})
		}
	}
	return j.close()
}

func (p *jsonEdgeParser) readDeclaration() *Fault {
	d := Declaration{File: p.file.Name, Line: p.Line}
	if err := json.Unmarshal(p.json, &d, json.RejectUnknownMembers(true)); err != nil || d.Relation == "" {
		return rows.Faultf(nil, "the declaration is not well formed").
			WithHint("it has the strings declare, source_type, target_type and prose, and the truth values symmetric, label and guess")
	}
	for _, name := range []*string{&d.Relation, &d.SourceType, &d.TargetType} {
		*name = string(rows.Normalise([]byte(*name)))
	}
	p.found.declarations = append(p.found.declarations, d)
	p.ignored = true
	return nil
}

func (p *jsonEdgeParser) readPrefix() *Fault {
	var prefix Prefix
	if err := json.Unmarshal(p.json, &prefix, json.RejectUnknownMembers(true)); err != nil || !rdf.IsPrefix(prefix.Name, prefix.IRI) {
		return rows.Faultf(nil, "the prefix is not well formed").WithHint("it has the strings declare_prefix and iri")
	}
	p.found.addPrefix(prefix.Name, prefix.IRI)
	p.ignored = true
	return nil
}

// jsonCellParser reads each row as cells. A list or an object is a cell of JSON.
type jsonCellParser struct {
	jsonRow
	builder cellBuilder
	cells   [][]byte
}

// sampleKeys returns those of the first rows, or an empty name for each place in their arrays.
func (f *file) sampleKeys(head rows.Chunk) (names []string) {
	j := jsonRow{file: f}
	var r row
	var seen set
	for range layout.SampleRows {
		if len(head.Text) == 0 {
			break
		}
		r.reset(f.syntax.Cut(&head))
		isObject, fault := j.readMembers(&r)
		for i := 0; i < len(j.values) && fault == nil && len(names) < rows.MaxColumns; i++ {
			switch {
			case isObject && !seen[string(j.keys[i])]:
				seen.add(string(j.keys[i]))
				names = append(names, string(j.keys[i]))
			case !isObject && i == len(names):
				names = append(names, "")
			}
		}
	}
	if f.options.Columns != nil {
		return f.options.Columns
	}
	return names
}

func (p *jsonCellParser) parse(r *row) *Fault {
	isObject, fault := p.readMembers(r)
	width := p.builder.width
	switch {
	case fault != nil:
		return fault
	case !isObject && len(p.values) > width:
		return rows.Faultf(p.values[width], "the array has more than %d values", width)
	case !isObject:
		return p.builder.build(r, p.values)
	}
	p.cells = append(p.cells[:0], make([][]byte, width)...)
	for i, key := range p.keys {
		at := slices.IndexFunc(p.file.columns, func(name string) bool { return name == string(key) })
		switch {
		case at >= 0:
			p.cells[at] = p.values[i]
		case p.file.options.Columns == nil:
			return rows.Faultf(key, "the key %s is not among those of the first rows", rows.Show(key)).WithHint("the option columns lists the keys to read")
		}
	}
	return p.builder.build(r, p.cells)
}

// jsonRecordParser reads a record from each row.
type jsonRecordParser struct {
	jsonRow
	record *record
	fields map[string]field
}

func (p *jsonRecordParser) parse(r *row) *Fault {
	if p.open(r); p.decoder.PeekKind() != '{' {
		return p.notAnObject()
	}
	p.record.start()
	for p.enter(); p.more(); {
		key, _ := p.next()
		if fault := p.readField(key, p.field(key)); fault != nil {
			return p.refuse(fault)
		}
	}
	if fault := p.close(); fault != nil {
		return fault
	}
	if !p.record.hasID && p.file.options.ID == "" {
		r.ID = p.index
	}
	return p.record.finish(r)
}

func (p *jsonRecordParser) field(key []byte) field {
	f, planned := p.fields[string(key)]
	if !planned {
		if f = p.file.options.plan(string(bytes.TrimSpace(key)), &p.found.met); len(p.fields) < rows.MaxColumns {
			p.fields[string(key)] = f
		}
	}
	return f
}

func (p *jsonRecordParser) readField(key []byte, f field) *Fault {
	p.record.enter(p.row, f)
	if f.isID || p.decoder.PeekKind() != '[' {
		return p.readValue(key, f, false)
	}
	for p.enter(); p.more(); {
		if fault := p.readValue(key, f, true); fault != nil {
			return fault
		}
	}
	return nil
}

func (p *jsonRecordParser) readValue(key []byte, f field, isItem bool) *Fault {
	text, isSimple := p.next()
	switch {
	case !isSimple && (f.isID || f.relation != nil):
		fault := rows.Faultf(text, "the field %s holds an object or a list where a single value is needed", rows.Show(key)).
			WithHint("flatten it, or choose the other fields with the option fields")
		if others := p.flatFields(); others != nil && !f.isID && p.file.options.Records.Fields == nil && !p.file.options.SkipErrors {
			fault = fault.WithFix("for those of this row", rows.Clause{Name: "fields", Value: "(" + strings.Join(others, ", ") + ")"})
		}
		return fault
	case p.file.options.isNull(text):
		p.record.add(p.row, f, nil)
	case isItem && !f.list && f.relation != nil:
		p.record.addItem(p.row, f, text)
	default:
		p.record.add(p.row, f, text)
	}
	return nil
}

// flatFields lists the row's keys that hold no objects, as a statement writes them.
func (p *jsonRecordParser) flatFields() (names []string) {
	whole := jsonRow{file: p.file}
	if _, fault := whole.readMembers(p.row); fault != nil {
		return nil
	}
	for i, key := range whole.keys {
		if !whole.isNested[i] || !holdsRows(whole.values[i]) {
			names = append(names, layout.Literal(string(key)))
		}
	}
	return names
}
