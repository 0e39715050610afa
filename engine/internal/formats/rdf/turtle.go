package rdf

import (
	"bytes"
	"io"
	"strconv"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// maxNesting bounds the brackets around a term, since each takes stack.
const maxNesting = 1000

// Turtle decodes a file by recursive descent; its methods are named after the
// productions of the grammar (RDF 1.1 Turtle, section 6.5). Each row is a triple
// that Unpack reads.
//
// The text comes in chunks of whole lines, so only space and long strings can
// run past a chunk's end. Terms are built in the scratch space, which is used as
// a stack: an object is dropped once its triple is out.
type Turtle struct {
	// Prefixes maps those that the file has declared so far to their IRIs.
	Prefixes map[string]string

	s      Scanner
	source rows.Source
	// line is that of s.line[counted].
	line, counted int
	// ended is why the source gave no more: io.EOF or a failure.
	ended     error
	out       *rows.Packer
	anonymous int
	nesting   int
}

type term struct {
	text    []byte
	isBlank bool
}

var (
	typeOf    = []byte(syntaxNamespace + "type")
	listFirst = []byte(syntaxNamespace + "first")
	listRest  = []byte(syntaxNamespace + "rest")
	emptyList = term{text: []byte(syntaxNamespace + "nil")}
)

// NewTurtle returns a decoder that resolves relative IRIs against base.
func NewTurtle(lines rows.Source, base string) *Turtle {
	return &Turtle{Prefixes: map[string]string{}, s: Scanner{Base: []byte(base)}, source: lines, line: 1}
}

// Unpack returns the triple in the cells of a decoded row. A fourth cell, if
// there is one, says which ends are blank nodes.
func Unpack(cells [][]byte) Statement {
	statement := Statement{Subject: cells[0], Predicate: cells[1], Object: cells[2]}
	if len(cells) > 3 {
		statement.Blank = [2]bool{cells[3][0] == '_', cells[3][1] == '_'}
	}
	return statement
}

// Decode implements rows.Decoder for one statement.
func (t *Turtle) Decode(out *rows.Packer) error {
	t.out = out
	t.s.scratch = t.s.scratch[:0]
	if t.peek(); t.s.at < len(t.s.line) {
		t.statement()
	} else if t.s.err == nil {
		return t.ended
	}
	switch {
	case t.ended != nil && t.ended != io.EOF: //nolint:errorlint // Only a clean end will do.
		return t.ended
	case t.s.err == nil:
		return nil
	}
	text, at := t.s.line, t.s.err.Offset
	start := bytes.LastIndexByte(text[:at], '\n') + 1
	line, _, _ := bytes.Cut(text[start:], []byte("\n"))
	err := rows.BadInput(t.lineAt(at), "%s, in the line %s", t.s.err.Message, rows.ShowUpTo(bytes.TrimSpace(line), 100))
	err.Input.Column = 1 + utf8.RuneCount(text[start:at])
	return err
}

func (t *Turtle) lineAt(offset int) int {
	if offset > t.counted {
		t.line += bytes.Count(t.s.line[t.counted:offset], []byte("\n"))
		t.counted = offset
	}
	return t.line
}

// refill moves on to the next chunk, if there is one.
func (t *Turtle) refill() bool {
	if t.ended != nil || t.s.err != nil {
		return false
	}
	// A new buffer each time leaves the last line there for a message.
	chunk, err := t.source.Next(nil)
	if t.ended = err; err != nil {
		return false
	}
	t.s.line = chunk.Text
	t.s.at = 0
	t.line = chunk.Line
	t.counted = 0
	if fault := rows.CheckUTF8(chunk.Text); fault != nil {
		failure := rows.BadInput(0, "%s", fault.Message).WithHint("name the file's encoding, as in WITH (encoding = 'windows-1252')")
		failure.Input = fault.In(chunk).Place("")
		t.stop(failure)
	}
	return t.s.err == nil
}

// stop ends the decoding with an error that is not one of syntax.
func (t *Turtle) stop(err error) {
	t.ended = err
	t.s.fail(err.Error(), "")
}

// peek passes over space and comments, and returns the next byte. It is 0 at the
// end and after a fault, so that every loop stops.
func (t *Turtle) peek() byte {
	s := &t.s
	for s.err == nil && (s.at < len(s.line) || t.refill()) {
		switch b := s.line[s.at]; {
		case b == ' ' || b == '\n' || b == '\t' || b == '\r':
			s.at++
		case b == '#':
			for s.at < len(s.line) && s.line[s.at] != '\n' && s.line[s.at] != '\r' {
				s.at++
			}
		case b == rows.ByteOrderMark[0] && bytes.HasPrefix(s.line[s.at:], []byte(rows.ByteOrderMark)):
			s.at += len(rows.ByteOrderMark)
		default:
			return b
		}
	}
	return 0
}

func (t *Turtle) accept(b byte) bool {
	if t.peek() != b {
		return false
	}
	t.s.at++
	return true
}

func (t *Turtle) expect(b byte, what string) {
	if !t.accept(b) {
		t.expected(what)
	}
}

func (t *Turtle) expected(what string) {
	if t.s.at < len(t.s.line) {
		t.s.expected(what)
		return
	}
	t.s.at = len(bytes.TrimRight(t.s.line, "\r\n"))
	t.s.fail("expected "+what+", found the end of the file", "")
}

// word returns the name that comes next, which may be empty, and whether a colon follows it.
func (t *Turtle) word() (word []byte, isPrefix bool) {
	rest := t.s.line[t.s.at:]
	length := prefixLength(rest)
	return rest[:length], length < len(rest) && rest[length] == ':'
}

func (t *Turtle) statement() {
	hasAt := t.s.line[t.s.at] == '@'
	if hasAt {
		t.s.at++
	}
	word, isPrefix := t.word()
	if hasAt { // The keyword ends at the first byte that is no letter.
		word = word[:max(languageLength(t.s.line[t.s.at-1:])-1, 0)]
	}
	is := func(keyword string) bool {
		return hasAt && string(word) == keyword || !hasAt && !isPrefix && bytes.EqualFold(word, []byte(keyword))
	}
	switch {
	case is("prefix"):
		t.s.at += len(word)
		t.prefixID()
	case is("base"):
		t.s.at += len(word)
		if base := t.iriRef(); t.s.err == nil {
			t.s.Base = bytes.Clone(base)
		}
	case hasAt:
		t.expected("prefix or base")
	default:
		t.triples()
		t.expect('.', "a full stop")
	}
	if hasAt {
		t.expect('.', "a full stop")
	}
}

func (t *Turtle) prefixID() {
	t.peek()
	word, isPrefix := t.word()
	if t.s.at += len(word); !isPrefix {
		t.expected("a prefix and a colon")
		return
	}
	t.s.at++
	name := string(word)
	t.Prefixes[name] = string(t.iriRef())
	if len(t.Prefixes) > rows.MaxColumns {
		t.stop(rows.OverLimit(t.lineAt(t.s.at), "the file declares more than the limit of %d prefixes", rows.MaxColumns))
	}
}

func (t *Turtle) triples() {
	var subject term
	switch t.peek() {
	case '[':
		var hasProperties bool
		if subject, hasProperties = t.blankNodePropertyList(); hasProperties && t.peek() == '.' {
			return
		}
	case '(':
		subject = t.collection()
	default:
		subject = t.resource("a subject")
	}
	t.predicateObjectList(subject)
}

func (t *Turtle) predicateObjectList(subject term) {
	for more := true; more; {
		beforeVerb := len(t.s.scratch)
		predicate := t.verb()
		beforeObject := len(t.s.scratch)
		for another := true; another; another = t.accept(',') {
			t.emit(subject, predicate, t.object())
			t.s.scratch = t.s.scratch[:beforeObject]
		}
		t.s.scratch = t.s.scratch[:beforeVerb]
		more = false
		for t.accept(';') {
			more = t.peek() != '.' && t.peek() != ']'
		}
	}
}

func (t *Turtle) verb() []byte {
	if t.peek() == 'a' {
		if word, isPrefix := t.word(); len(word) == 1 && !isPrefix {
			t.s.at++
			return typeOf
		}
	}
	return decodeName(t.iri("a predicate"))
}

func (t *Turtle) object() term {
	switch b := t.peek(); {
	case b == '[':
		node, _ := t.blankNodePropertyList()
		return node
	case b == '(':
		return t.collection()
	case b == '"' || b == '\'':
		return term{text: t.rdfLiteral()}
	case isDigit(b) || b == '+' || b == '-' || b == '.':
		if length, datatype := numberLength(t.s.line[t.s.at:]); length > 0 {
			return t.bareLiteral(length, datatype)
		}
	case b == 't' || b == 'f':
		if word, isPrefix := t.word(); !isPrefix && (string(word) == "true" || string(word) == "false") {
			return t.bareLiteral(len(word), "boolean")
		}
	}
	return t.resource("an object")
}

func (t *Turtle) emit(subject term, predicate []byte, object term) {
	if t.s.err != nil {
		return
	}
	var err error
	if subject.isBlank || object.isBlank {
		blanks := [2]byte{' ', ' '}
		for end, isBlank := range [...]bool{subject.isBlank, object.isBlank} {
			if isBlank {
				blanks[end] = '_'
			}
		}
		err = t.out.Add(t.lineAt(t.s.at), subject.text, predicate, object.text, blanks[:])
	} else {
		err = t.out.Add(t.lineAt(t.s.at), subject.text, predicate, object.text)
	}
	if err != nil {
		t.stop(err)
	}
}

// open passes an opening bracket. The caller lowers nesting after the closing one.
func (t *Turtle) open() {
	t.s.at++
	if t.nesting++; t.nesting > maxNesting {
		t.stop(rows.OverLimit(t.lineAt(t.s.at), "brackets are nested deeper than the limit of %d", maxNesting))
	}
}

// newBlank returns a node that no label can name: resource doubles a label's leading _.
func (t *Turtle) newBlank() term {
	t.anonymous++
	return term{strconv.AppendInt([]byte("_:_"), int64(t.anonymous), 10), true}
}

func (t *Turtle) blankNodePropertyList() (node term, hasProperties bool) {
	t.open()
	node = t.newBlank()
	if hasProperties = !t.accept(']'); hasProperties && t.s.err == nil {
		t.predicateObjectList(node)
		t.expect(']', "a closing ]")
	}
	t.nesting--
	return node, hasProperties
}

func (t *Turtle) collection() term {
	t.open()
	head := emptyList
	var last term
	for start := len(t.s.scratch); !t.accept(')') && t.s.err == nil; t.s.scratch = t.s.scratch[:start] {
		cell := t.newBlank()
		if last.isBlank {
			t.emit(last, listRest, cell)
		} else {
			head = cell
		}
		t.emit(cell, listFirst, t.object())
		last = cell
	}
	if last.isBlank {
		t.emit(last, listRest, emptyList)
	}
	t.nesting--
	return head
}

// resource reads an IRI or a labelled blank node.
func (t *Turtle) resource(what string) term {
	if t.peek() != '_' {
		return term{text: decodeName(t.iri(what))}
	}
	label, _ := t.s.resource(what)
	if bytes.HasPrefix(label, []byte("_:_")) {
		return term{t.keep("_:_", label[len("_:"):]), true}
	}
	return term{t.keep("", label), true}
}

// keep joins two texts in the scratch space.
func (t *Turtle) keep(prefix string, text []byte) []byte {
	start := len(t.s.scratch)
	t.s.scratch = append(append(t.s.scratch, prefix...), text...)
	return t.s.scratch[start:]
}

func (t *Turtle) iriRef() []byte {
	if t.peek() != '<' {
		t.expected("an IRI in angle brackets")
		return nil
	}
	return t.s.iri("")
}

// iri reads an IRI in angle brackets, or a prefixed name.
func (t *Turtle) iri(what string) []byte {
	s := &t.s
	if t.peek() == '<' {
		return t.iriRef()
	}
	prefix, isPrefix := t.word()
	namespace, declared := t.Prefixes[string(prefix)]
	switch {
	case !isPrefix:
		t.expected(what)
		return nil
	case !declared:
		s.fail("the prefix "+rows.Show(prefix)+" is not declared", "")
		return nil
	}
	s.at += len(prefix) + 1
	local := s.line[s.at : s.at+localLength(s.line[s.at:])]
	s.at += len(local)
	if bytes.IndexByte(local, '\\') >= 0 {
		local = bytes.ReplaceAll(local, []byte(`\`), nil)
	}
	return t.keep(namespace, local)
}

func (t *Turtle) bareLiteral(length int, datatype string) term {
	s := &t.s
	start := len(s.scratch)
	s.scratch = append(append(s.scratch, '"'), s.line[s.at:s.at+length]...)
	s.scratch = append(append(append(s.scratch, `"^^<`+xsdNamespace...), datatype...), '>')
	s.at += length
	return term{text: s.scratch[start:]}
}

func (t *Turtle) rdfLiteral() []byte {
	s := &t.s
	start := len(s.scratch)
	s.scratch = append(s.scratch, '"')
	t.string()
	s.scratch = append(s.scratch, '"')
	switch t.peek() {
	case '@':
		s.language()
	case '^':
		s.carets()
		end := len(s.scratch)
		s.addDatatype(end, t.iri("a datatype"))
	}
	return s.scratch[start:]
}

// string appends the text of a string in any of the four kinds of quotes.
func (t *Turtle) string() {
	s := &t.s
	mark := s.line[s.at]
	quote := s.line[s.at : s.at+1]
	if rest := s.line[s.at:]; len(rest) >= 3 && rest[1] == mark && rest[2] == mark {
		quote = rest[:3]
	}
	isLong := len(quote) > 1
	opened := t.lineAt(s.at)
	start := len(s.scratch)
	for s.at += len(quote); s.err == nil; {
		from := s.at
		for s.at < len(s.line) && !mayEndString[s.line[s.at]] {
			s.at++
		}
		s.scratch = append(s.scratch, s.line[from:s.at]...)
		switch {
		case len(s.scratch)-start > rows.MaxBytes:
			t.stop(rows.ErrTooLong)
		case s.at == len(s.line):
			if !t.refill() {
				t.expected("the closing quote of the string from line " + strconv.Itoa(opened))
			}
		case bytes.HasPrefix(s.line[s.at:], quote):
			s.at += len(quote)
			return
		case s.line[s.at] == '\\':
			s.unescape(`tbnrf"'\`)
		case !isLong && (s.line[s.at] == '\n' || s.line[s.at] == '\r'):
			s.fail("the string is not closed at the end of its line", "")
		default:
			s.scratch = append(s.scratch, s.line[s.at])
			s.at++
		}
	}
}

var mayEndString = [256]bool{'"': true, '\'': true, '\\': true, '\n': true, '\r': true}
