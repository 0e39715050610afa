package formats

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// jsonRow reads the values of one line. jsontext checks the syntax strictly and
// leaves numbers as their digits.
type jsonRow struct {
	*row
	buffer  bytes.Buffer
	decoder jsontext.Decoder
	err     error
}

func newJSONParser(r *Reader) parser {
	if r.options.Records != nil {
		return &jsonRecordParser{record: newRecord(r), fields: map[string]field{}}
	}
	return &jsonTripleParser{layout: r.positional(dialect{})}
}

func (j *jsonRow) open(r *row) {
	j.row, j.buffer, j.err = r, *bytes.NewBuffer(r.text), nil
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
	text = j.text[end-len(raw) : end]
	switch text[0] {
	case '{', '[':
		return text, false
	case 'n':
		return nil, true
	case '"':
		return normalise(j.unquote(text)), true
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
		if rest := bytes.TrimSpace(j.text[j.decoder.InputOffset():]); len(rest) > 0 {
			return Faultf(rest, "the line goes on after its JSON value").WithHint(hint)
		}
		return nil
	}
	if _, fault := clean(j.text); fault != nil {
		return fault
	}
	syntax, located := errors.AsType[*jsontext.SyntacticError](j.err)
	if !located || errors.Is(j.err, io.ErrUnexpectedEOF) {
		return Faultf(nil, "the JSON is not complete at the end of the line").WithHint(hint)
	}
	return Faultf(j.text[min(int(syntax.ByteOffset), len(j.text)):], "bad JSON: %v", syntax.Err)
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
	return j.refuse(Faultf(text, "the line is not a JSON object").
		WithHint("JSON Lines has one object on each line; jq -c '.[]' makes that of an array"))
}

// jsonTripleParser reads an edge or a declaration from each line.
type jsonTripleParser struct {
	jsonRow
	layout     tableLayout
	properties []Property
}

func (p *jsonTripleParser) parse(r *row) *Fault {
	var t triple
	var fault *Fault
	p.properties = p.properties[:0]
	switch p.open(r); p.decoder.PeekKind() {
	case '{':
		fault = p.readObject(&t)
	case '[':
		fault = p.readArray(&t)
	default:
		return p.notAnObject()
	}
	if fault != nil || r.ignored {
		return fault
	}
	if fault := p.close(); fault != nil {
		return fault
	}
	if p.layout.into != nil {
		if t[relationRole] != nil {
			return Faultf(t[relationRole], "the file names its own relations").WithHint("leave out INTO")
		}
		t[relationRole] = p.layout.into
	}
	for part := range weightRole {
		if t[part] == nil {
			return Faultf(nil, "the line has no %s", part).
				WithHint("an edge has the keys source, relation and target; AS and a type reads records, and INTO pairs")
		}
	}
	weight, fault := parseWeight(bytes.TrimSpace(t[weightRole]), false, p.layout.minWeight)
	if fault != nil {
		return fault
	}
	if fault := t.addTo(r, weight); fault != nil {
		return fault
	}
	r.edges[len(r.edges)-1].Properties = p.properties
	return nil
}

// readProperties reads an object of properties. A list or an object in it is kept as its JSON.
func (p *jsonTripleParser) readProperties() {
	for p.enter(); p.more(); {
		name, _ := p.next()
		text, isSimple := p.next()
		if !isSimple {
			text = normalise(text)
		}
		if text != nil {
			p.properties = append(p.properties, Property{name, text})
		}
	}
}

func (p *jsonTripleParser) readObject(t *triple) *Fault {
	var keys triple
	var ranks [roles]int
	for p.enter(); p.more(); {
		key, _ := p.next()
		if string(key) == "properties" && p.decoder.PeekKind() == '{' {
			p.readProperties()
			continue
		}
		text, isSimple := p.next()
		part, rank, known := roleOf(bytes.TrimSpace(key))
		switch {
		case string(key) == "declare":
			return p.readDeclaration()
		case !known || keys[part] != nil && rank >= ranks[part]:
			p.found.ignore(key)
			continue
		case !isSimple:
			return Faultf(text, "the %s is a list or an object", part).WithHint("give each edge its own line, or read records with AS")
		case keys[part] != nil:
			p.found.ignore(keys[part])
		}
		t[part], keys[part], ranks[part] = text, key, rank
	}
	return nil
}

func (p *jsonTripleParser) readArray(t *triple) *Fault {
	p.enter()
	for part, column := range p.layout.column {
		if column < 0 {
			continue
		}
		if !p.more() {
			return nil
		}
		var isSimple bool
		if t[part], isSimple = p.next(); !isSimple {
			p.open(p.row)
			return p.notAnObject()
		}
	}
	if p.more() {
		text, _ := p.next()
		return p.refuse(Faultf(text, "the array has more than %d values", p.layout.width))
	}
	return nil
}

func (p *jsonTripleParser) readDeclaration() *Fault {
	d := Declaration{Line: p.line}
	if err := json.Unmarshal(p.text, &d, json.RejectUnknownMembers(true)); err != nil || d.Relation == "" {
		return Faultf(nil, "the declaration is not well formed").
			WithHint("it has the strings declare, source_type, target_type and prose, and the truth values symmetric, label and guess")
	}
	for _, name := range []*string{&d.Relation, &d.SourceType, &d.TargetType} {
		*name = string(normalise([]byte(*name)))
	}
	p.found.declarations, p.ignored = append(p.found.declarations, d), true
	return nil
}

// jsonRecordParser reads a record from each line.
type jsonRecordParser struct {
	jsonRow
	record
	fields map[string]field
}

func (p *jsonRecordParser) parse(r *row) *Fault {
	if p.open(r); p.decoder.PeekKind() != '{' {
		return p.notAnObject()
	}
	p.start()
	for p.enter(); p.more(); {
		key, _ := p.next()
		if fault := p.readField(key, p.field(key)); fault != nil {
			return p.refuse(fault)
		}
	}
	if fault := p.close(); fault != nil {
		return fault
	}
	return p.finish(r)
}

func (p *jsonRecordParser) field(key []byte) field {
	f, planned := p.fields[string(key)]
	if !planned {
		if f = p.options.plan(string(bytes.TrimSpace(key)), p.found.metFields); len(p.fields) < maxColumns {
			p.fields[string(key)] = f
		}
	}
	return f
}

func (p *jsonRecordParser) readField(key []byte, f field) *Fault {
	if f.isID || p.decoder.PeekKind() != '[' {
		return p.readValue(key, f)
	}
	for p.enter(); p.more(); {
		if fault := p.readValue(key, f); fault != nil {
			return fault
		}
	}
	return nil
}

func (p *jsonRecordParser) readValue(key []byte, f field) *Fault {
	text, isSimple := p.next()
	if !isSimple && (f.isID || f.relation != nil) {
		return Faultf(text, "the field %s holds an object or a list where a single value is needed", Show(key)).
			WithHint("flatten it, or choose the other fields with WITH (fields = (...))")
	}
	p.add(p.row, f, text)
	return nil
}
