package storage

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"unicode"
	"unicode/utf8"
)

// Limits, in bytes. Passing one is ErrLimit.
const (
	// MaxTextBytes bounds the text of a node, and the value of a property.
	MaxTextBytes = 16 << 20
	// MaxNameBytes bounds the name of a relation, type or property.
	MaxNameBytes = 4 << 10
)

// CheckText refuses what cannot be the text of a node, with ErrInvalid or ErrLimit.
func CheckText[T string | []byte](text T) error {
	switch {
	case len(text) == 0:
		return fmt.Errorf("%w: a node needs a name", ErrInvalid)
	case len(text) > MaxTextBytes:
		return fmt.Errorf("%w: a node's text has %d bytes, and at most %d are allowed", ErrLimit, len(text), MaxTextBytes)
	case len(text) > MaxNameBytes:
		if typ, _ := Split(text); len(typ) > 0 {
			return CheckName("type", typ)
		}
	}
	return nil
}

// CheckName refuses what cannot name a relation, a type or a property, whichever kind says.
func CheckName[T string | []byte](kind string, name T) error {
	switch {
	case len(name) == 0:
		return fmt.Errorf("%w: a %s needs a name", ErrInvalid, kind)
	case len(name) > MaxNameBytes:
		return fmt.Errorf("%w: a %s's name has %d bytes, and at most %d are allowed", ErrLimit, kind, len(name), MaxNameBytes)
	}
	return nil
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
		r := rune(text[at])
		size := 1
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

const (
	// maxKeyText is how much of a name its key spells out.
	maxKeyText = 128
	digestSize = 16
	digestMark = 0xFF
	// maxTruncatedKey bounds what appendTruncatedKey appends.
	maxTruncatedKey = maxKeyText + 2 + digestSize
)

// appendTruncatedKey appends a short key that stands for name and sorts much as
// it does: the name and a zero byte. A name that is too long for that, or holds a
// zero byte, is cut there and followed by a mark and its digest.
func appendTruncatedKey(dst, name []byte) []byte {
	spelled := keyText(name)
	dst = append(append(dst, spelled...), 0)
	if len(spelled) < len(name) {
		dst = appendDigest(append(dst, digestMark), name)
	}
	return dst
}

// keyText returns the start of name that its truncated key spells out.
func keyText(name []byte) []byte {
	text, _, _ := bytes.Cut(name[:min(len(name), maxKeyText)], []byte{0})
	return text
}

func appendDigest(dst, name []byte) []byte {
	digest := sha256.Sum256(name)
	return append(dst, digest[:digestSize]...)
}
