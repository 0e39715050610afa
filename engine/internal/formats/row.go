package formats

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Fault is what is wrong with one row.
type Fault struct {
	at            []byte
	message, hint string
}

// Faultf returns a fault. If at is part of the row's text, it gives the column.
func Faultf(at []byte, format string, args ...any) *Fault {
	return &Fault{at: at, message: fmt.Sprintf(format, args...)}
}

// WithHint sets the way out and returns f.
func (f *Fault) WithHint(format string, args ...any) *Fault {
	f.hint = fmt.Sprintf(format, args...)
	return f
}

func (f *Fault) addHint(format string, args ...any) {
	if f.hint != "" {
		f.hint += "; "
	}
	f.hint += fmt.Sprintf(format, args...)
}

func (f *Fault) Error() string { return f.message }

// in places the fault in a row of a file.
func (f *Fault) in(file string, row chunk) *value.Error {
	place := value.InputPlace{File: file, Line: row.line}
	if offset := cap(row.text) - cap(f.at); len(f.at) > 0 && offset >= 0 && offset < len(row.text) && &row.text[offset] == &f.at[0] {
		before := row.cut(offset)
		place.Line = row.line
		place.Column = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	}
	return &value.Error{Kind: value.ErrBadInput, Input: place, Message: f.message, Hint: f.hint}
}

// Show quotes the start of some text for a message.
func Show[T string | []byte](text T) string {
	const most = 60
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end]) + "…")
}

// A parser turns rows into edges. Each worker has its own.
type parser interface {
	// parse adds r's edges to it. It sets r.ignored if r holds no data.
	parse(r *row) *Fault
}

// row is the row that a worker is at, and what the worker has found so far.
type row struct {
	chunk
	edges   []Edge
	ignored bool
	scratch []byte
	found   findings
}

func (r *row) reset(text []byte, line int) {
	r.text, r.line, r.edges, r.ignored, r.scratch = text, line, r.edges[:0], false, r.scratch[:0]
}

// join returns a text that lasts as long as the row.
func (r *row) join(prefix, text []byte) []byte {
	start := len(r.scratch)
	r.scratch = append(append(r.scratch, prefix...), text...)
	return r.scratch[start:]
}

// clean returns a cell in NFC, if it is text.
func clean(cell []byte) ([]byte, *Fault) {
	if isPlain(cell) {
		return cell, nil
	}
	if at := bytes.IndexByte(cell, 0); at >= 0 {
		return nil, Faultf(cell[at:], "a zero byte shows that this is not UTF-8 text").
			WithHint("if the file is UTF-16, add WITH (encoding = 'utf-16le')")
	}
	if fault := checkUTF8(cell); fault != nil {
		return nil, fault
	}
	return norm.NFC.Bytes(cell), nil
}

// normalise returns valid UTF-8 in NFC.
func normalise(text []byte) []byte {
	if isPlain(text) {
		return text
	}
	return norm.NFC.Bytes(text)
}

func checkUTF8(text []byte) *Fault {
	if utf8.Valid(text) {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			return Faultf(text, "the byte 0x%02X is not UTF-8", text[0]).
				WithHint("name the file's encoding, as in WITH (encoding = 'windows-1252')")
		}
		text = text[size:]
	}
}

// isPlain reports whether text is ASCII with no zero byte. It looks at eight
// bytes at a time: taking 1 from a zero byte sets its top bit.
func isPlain(text []byte) bool {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	if len(text) < 8 {
		for _, b := range text {
			if b == 0 || b >= utf8.RuneSelf {
				return false
			}
		}
		return true
	}
	word := binary.LittleEndian.Uint64(text[len(text)-8:])
	seen := word | (word - ones)
	for ; len(text) > 8; text = text[8:] {
		word = binary.LittleEndian.Uint64(text)
		seen |= word | (word - ones)
	}
	return seen&tops == 0
}
