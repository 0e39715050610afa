package storage

import (
	"unicode"
	"unicode/utf8"
)

// Ids are dense and never reused.
type (
	// NodeID identifies a node.
	NodeID uint32
	// RelationID identifies a relation.
	RelationID uint32
	// TypeID identifies a node type.
	TypeID uint32
)

// Untyped is the type of a node that is a name alone. Its own name is "".
const Untyped TypeID = 0

// Limits, in bytes. Passing one is ErrLimit.
const (
	// MaxTextBytes bounds the text of a node.
	MaxTextBytes = 16 << 20
	// MaxNameBytes bounds the name of a relation or type.
	MaxNameBytes = 4 << 10
)

// Direction is the way in which a relation is read.
type Direction uint8

// Forward leads from source to target, and Backward from target to source. A
// symmetric relation gives the same answers in both.
const (
	Forward Direction = iota
	Backward
)

// Reverse returns the other direction.
func (d Direction) Reverse() Direction { return d ^ 1 }

// Edge is a weighted edge.
type Edge struct {
	Source   NodeID
	Relation RelationID
	Target   NodeID
	Weight   float64
}

// Arc is an edge as one of its ends sees it.
type Arc struct {
	Relation  RelationID
	Direction Direction
	Neighbour NodeID
	Weight    float64
}

// Split cuts a node's text into type and name. It cuts at the first colon if
// the left part is an identifier, and the right part is not empty and starts
// with neither "//" nor a space. Otherwise the type is empty.
func Split[T string | []byte](text T) (typ, name T) {
	for at := range len(text) {
		if text[at] != ':' {
			continue
		}
		rest := text[at+1:]
		isURL := len(rest) > 1 && rest[0] == '/' && rest[1] == '/'
		if len(rest) > 0 && rest[0] != ' ' && !isURL && IsIdentifier(text[:at]) {
			return text[:at], rest
		}
		break
	}
	return text[:0], text
}

// IsIdentifier reports whether text can name a type: a letter or underscore,
// then letters, marks, digits and underscores.
func IsIdentifier[T string | []byte](text T) bool {
	for at := 0; at < len(text); {
		r, size := rune(text[at]), 1
		if 'a' <= r|0x20 && r|0x20 <= 'z' { // an ASCII letter
			at++
			continue
		}
		if r >= utf8.RuneSelf {
			r, size = utf8.DecodeRuneInString(string(text[at:min(len(text), at+utf8.UTFMax)]))
		}
		if r != '_' && !unicode.IsLetter(r) && (at == 0 || !unicode.IsDigit(r) && !unicode.IsMark(r)) {
			return false
		}
		at += size
	}
	return len(text) > 0
}
