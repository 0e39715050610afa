package rdf

import (
	"bytes"
	"net/url"
	"slices"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/render"
)

// namePrefix starts the IRI of a text that is not an RDF term.
const namePrefix = "urn:kgdb:"

const (
	syntaxNamespace = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
	xsdNamespace    = "http://www.w3.org/2001/XMLSchema#"
	xsdString       = xsdNamespace + "string"
)

// AppendPredicate appends a relation's name as an IRI.
func AppendPredicate(dst, text []byte) []byte {
	dst = append(dst, '<')
	if isIRI(text) {
		dst = append(dst, text...)
	} else {
		dst = append(append(dst, namePrefix...), url.PathEscape(string(text))...)
	}
	return append(dst, '>')
}

// AppendPrefix appends a line of Turtle that declares a prefix.
func AppendPrefix(dst []byte, name, iri string) []byte {
	return append(dst, "@prefix "+name+": <"+iri+"> .\n"...)
}

// IsPrefix reports whether Turtle could declare this prefix.
func IsPrefix(name, iri string) bool {
	return prefixLength([]byte(name)) == len(name) && IsAbsolute(iri)
}

// AppendSubject appends a node as a blank node or an IRI.
func AppendSubject(dst, text []byte) []byte {
	if blankLength(text) == len(text) {
		return append(dst, text...)
	}
	return AppendPredicate(dst, text)
}

// AppendObject appends a node as a literal, a blank node or an IRI.
func AppendObject(dst, text []byte) []byte {
	end := bytes.LastIndexByte(text, '"')
	if end < 1 || text[0] != '"' || !isSuffix(text[end+1:]) {
		return AppendSubject(dst, text)
	}
	return append(render.AppendQuoted(dst, text[1:end]), text[end+1:]...)
}

// isSuffix reports whether text, after a literal's closing quote, would read back as itself.
func isSuffix(text []byte) bool {
	datatype, isTyped := bytes.CutPrefix(text, []byte("^^<"))
	datatype, isClosed := bytes.CutSuffix(datatype, []byte(">"))
	if isTyped {
		return isClosed && isIRI(datatype) && string(datatype) != xsdString
	}
	return languageLength(text) == len(text) && bytes.Equal(text, bytes.ToLower(text))
}

// isIRI reports whether text, written as an IRI, would read back as itself.
func isIRI(text []byte) bool {
	return iriLength(text) == len(text) && hasScheme(text) && !bytes.HasPrefix(text, []byte(namePrefix))
}

// decodeName undoes AppendPredicate.
func decodeName(iri []byte) []byte {
	if escaped, isName := bytes.CutPrefix(iri, []byte(namePrefix)); isName {
		if name, err := url.PathUnescape(string(escaped)); err == nil && name != "" && utf8.ValidString(name) {
			return []byte(name)
		}
	}
	return iri
}

// IsAbsolute reports whether text is an IRI that can be a base.
func IsAbsolute(text string) bool {
	return iriLength([]byte(text)) == len(text) && hasScheme([]byte(text))
}

func hasScheme(text []byte) bool {
	for at, b := range text {
		if !isLetter(b) && (at == 0 || !isDigit(b) && b != '+' && b != '-' && b != '.') {
			return at > 0 && b == ':'
		}
	}
	return false
}

// resolve returns a relative reference as an IRI (RFC 3986, section 5.2). net/url
// would escape the characters that an IRI holds beyond ASCII.
func resolve(base, reference []byte) []byte {
	before := func(text []byte, delimiters string) []byte {
		if at := bytes.IndexAny(text, delimiters); at >= 0 {
			return text[:at]
		}
		return text
	}
	// cutAuthority parts //host from the path after it.
	cutAuthority := func(text []byte) (authority, path []byte) {
		if !bytes.HasPrefix(text, []byte("//")) {
			return nil, text
		}
		end := 2 + len(before(text[2:], "/"))
		return text[:end], text[end:]
	}
	if len(reference) == 0 || reference[0] == '#' {
		return slices.Concat(before(base, "#"), reference)
	}
	base = before(base, "?#")
	if reference[0] == '?' {
		return slices.Concat(base, reference)
	}
	scheme := base[:bytes.IndexByte(base, ':')+1]
	authority, basePath := cutAuthority(base[len(scheme):])
	path := before(reference, "?#")
	queryAndFragment := reference[len(path):]
	switch {
	case bytes.HasPrefix(path, []byte("//")):
		authority, path = cutAuthority(path)
	case path[0] == '/':
	case authority != nil && len(basePath) == 0:
		path = slices.Concat([]byte("/"), path)
	default:
		path = slices.Concat(basePath[:bytes.LastIndexByte(basePath, '/')+1], path)
	}
	return slices.Concat(scheme, authority, removeDotSegments(path), queryAndFragment)
}

func removeDotSegments(path []byte) []byte {
	segments := bytes.Split(path, []byte("/"))
	root := 0 // the number of segments that .. cannot remove
	if len(segments[0]) == 0 {
		root = 1
	}
	var kept [][]byte
	for i, segment := range segments {
		switch string(segment) {
		case "..":
			kept = kept[:max(len(kept)-1, root)]
		case ".":
		default:
			kept = append(kept, segment)
			continue
		}
		if i == len(segments)-1 {
			kept = append(kept, nil) // The path still ends with a slash.
		}
	}
	return bytes.Join(kept, []byte("/"))
}
