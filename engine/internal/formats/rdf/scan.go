// Package rdf reads N-Triples, N-Quads and Turtle (W3C, RDF 1.1), and converts
// between their terms and the texts of nodes.
//
// An IRI is its text without the angle brackets, and a blank node is _:label. A
// literal keeps its quotes and its language or datatype, without escapes:
// "Brontë"@en, "7"^^<http://www.w3.org/2001/XMLSchema#integer>. Two spellings of
// one literal give one text: a language is in lower case, and xsd:string is left
// out (RDF 1.1 Concepts, section 3.3). Any other text is written as an IRI under
// urn:kgdb:, which reads back as that text.
//
// [Scanner] reads one line of N-Triples or N-Quads, so lines can be read in any
// order. [Turtle] builds on its terms, and reads a file from start to end.
package rdf

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// Statement is a triple. Its Predicate is nil if the line held only a comment.
type Statement struct {
	Subject, Predicate, Object []byte
	// Blank says whether the subject and the object are blank nodes.
	Blank [2]bool
	// Graph is the name of a quad's graph, or nil.
	Graph []byte
}

// SyntaxError is a fault at a byte of a line.
type SyntaxError struct {
	Offset  int
	Message string
	// Format is that in which the line might be right, or empty.
	Format string
	// NeedsBase says that the line has a relative IRI.
	NeedsBase bool
}

// Scanner parses lines. Its zero value is ready.
type Scanner struct {
	// Base, if set, is the IRI against which relative ones are resolved.
	Base []byte

	line    []byte
	at      int
	scratch []byte
	err     *SyntaxError
}

// Parse reads a line of valid UTF-8. The terms last until the next call.
func (s *Scanner) Parse(line []byte, quads bool) (statement Statement, _ *SyntaxError) {
	*s = Scanner{Base: s.Base, line: bytes.TrimRight(line, "\r\n"), scratch: s.scratch[:0]}
	if s.atEnd() {
		return statement, s.err
	}
	statement.Subject, statement.Blank[0] = s.resource("an IRI in angle brackets or a blank node")
	statement.Predicate = decodeName(s.iri("the predicate's IRI in angle brackets"))
	if s.peek() == '"' {
		statement.Object = s.literal()
	} else {
		statement.Object, statement.Blank[1] = s.resource("an IRI in angle brackets, a blank node or a quoted literal")
	}
	if next := s.peek(); next == '<' || next == '_' {
		if !quads {
			s.fail("the statement has a fourth term", "nq")
		}
		statement.Graph, _ = s.resource("the graph's name")
	}
	if !s.accept('.') {
		s.expected("a full stop")
	}
	if !s.atEnd() {
		s.expected("the end of the line")
	}
	return statement, s.err
}

// fail records the first fault, and the format that allows what was found, if any.
func (s *Scanner) fail(message, format string) {
	if s.err == nil {
		s.err = &SyntaxError{Offset: s.at, Message: message, Format: format}
	}
}

func (s *Scanner) expected(what string) {
	found := "the end of the line"
	var format string
	if s.at < len(s.line) {
		r, _ := utf8.DecodeRune(s.line[s.at:])
		if found = strconv.QuoteRune(r); strings.ContainsRune("@;,", r) {
			format = "ttl"
		}
	}
	s.fail(fmt.Sprintf("expected %s, found %s", what, found), format)
}

// peek returns the next byte that is not a space, or 0 at the end.
func (s *Scanner) peek() byte {
	for ; s.at < len(s.line); s.at++ {
		if b := s.line[s.at]; b != ' ' && b != '\t' {
			return b
		}
	}
	return 0
}

func (s *Scanner) accept(b byte) bool {
	if s.peek() != b {
		return false
	}
	s.at++
	return true
}

// atEnd reports whether only a comment is left. A bare carriage return would end
// the comment, and hide a statement behind it.
func (s *Scanner) atEnd() bool {
	if s.peek() == '#' && bytes.IndexByte(s.line[s.at:], '\r') >= 0 {
		s.fail("a line ends with a bare carriage return, unlike the others", "")
	}
	return s.peek() == '#' || s.at == len(s.line)
}

func (s *Scanner) resource(what string) (text []byte, isBlank bool) {
	if s.peek() != '_' {
		return decodeName(s.iri(what)), false
	}
	length := blankLength(s.line[s.at:])
	if length == 0 {
		s.fail("the blank node's label is not well formed", "")
	}
	s.at += length
	return s.line[s.at-length : s.at], true
}

func (s *Scanner) iri(what string) []byte {
	if !s.accept('<') {
		s.expected(what)
		return nil
	}
	start := s.at
	s.at += iriLength(s.line[start:])
	text := s.line[start:s.at]
	if s.at < len(s.line) && s.line[s.at] == '\\' {
		text = s.escapedIRI(text)
	}
	switch {
	case s.at == len(s.line) || s.line[s.at] != '>':
		s.expected("a character of an IRI or its closing >")
	case hasScheme(text):
		s.at++
	case s.Base != nil:
		s.at++
		return resolve(s.Base, text)
	case s.err == nil:
		s.err = &SyntaxError{Offset: start, Message: "the IRI is relative", NeedsBase: true}
	}
	return text
}

func (s *Scanner) escapedIRI(before []byte) []byte {
	start := len(s.scratch)
	s.scratch = append(s.scratch, before...)
	for s.err == nil && s.at < len(s.line) && s.line[s.at] == '\\' {
		s.unescape("")
		if last := len(s.scratch) - 1; s.err == nil && iriLength(s.scratch[last:]) == 0 {
			s.fail("the escape before this stands for a character that an IRI cannot hold", "")
		}
		length := iriLength(s.line[s.at:])
		s.scratch = append(s.scratch, s.line[s.at:s.at+length]...)
		s.at += length
	}
	return s.scratch[start:]
}

// unescape reads \uXXXX, \UXXXXXXXX, or a backslash and one of letters.
func (s *Scanner) unescape(letters string) {
	rest := s.line[s.at+1:]
	if len(rest) > 0 && strings.IndexByte(letters, rest[0]) >= 0 {
		s.scratch = append(s.scratch, "\t\b\n\r\f\"'\\"[strings.IndexByte(letters, rest[0])])
		s.at += 2
		return
	}
	digits := 4
	if len(rest) > 0 && rest[0] == 'U' {
		digits = 8
	}
	if len(rest) > digits && rest[0]|0x20 == 'u' {
		if code, err := strconv.ParseUint(string(rest[1:1+digits]), 16, 31); err == nil && utf8.ValidRune(rune(code)) {
			s.scratch = utf8.AppendRune(s.scratch, rune(code))
			s.at += 2 + digits
			return
		}
	}
	s.fail("the escape is not one that is allowed here", "")
}

func (s *Scanner) literal() []byte {
	start := len(s.scratch)
	s.scratch = append(s.scratch, '"')
	for s.at++; s.err == nil; {
		length := bytes.IndexAny(s.line[s.at:], "\"\\\r")
		if length < 0 || s.line[s.at+length] == '\r' {
			s.at = len(s.line)
			s.expected("the literal's closing quote")
			break
		}
		s.scratch = append(s.scratch, s.line[s.at:s.at+length]...)
		if s.at += length; s.line[s.at] == '"' {
			s.at++
			s.scratch = append(s.scratch, '"')
			s.suffix()
			break
		}
		s.unescape(`tbnrf"'\`)
	}
	return s.scratch[start:]
}

// suffix reads a literal's language or datatype.
func (s *Scanner) suffix() {
	switch s.peek() {
	case '@':
		s.language()
	case '^':
		s.carets()
		end := len(s.scratch)
		s.addDatatype(end, s.iri("the datatype's IRI in angle brackets"))
	}
}

func (s *Scanner) language() {
	length := languageLength(s.line[s.at:])
	if length == 0 {
		s.fail("the language tag is not well formed", "")
	}
	for _, b := range s.line[s.at : s.at+length] {
		if isLetter(b) {
			b |= 0x20
		}
		s.scratch = append(s.scratch, b)
	}
	s.at += length
}

func (s *Scanner) carets() {
	if s.at++; s.at == len(s.line) || s.line[s.at] != '^' {
		s.expected("a second ^")
		return
	}
	s.at++
}

// addDatatype ends the literal that fills the scratch space up to end. datatype may lie after that.
func (s *Scanner) addDatatype(end int, datatype []byte) {
	if string(datatype) == xsdString {
		s.scratch = s.scratch[:end]
		return
	}
	const opening = "^^<"
	s.scratch = slices.Insert(append(s.scratch[:end], datatype...), end, []byte(opening)...)
	s.scratch = append(s.scratch, '>')
}
