package rows

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"slices"
	"strconv"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Fault is what is wrong with one row, and how to go on.
type Fault struct {
	Message string
	// Hint is advice in words.
	Hint string
	// Fix lists the changes to the statement that would read the file, if When holds.
	Fix  []Clause
	When string
	// Fatal says that the fault is not the row's alone, so that it cannot be skipped.
	Fatal bool
	// Row is the row at fault, unless that is the one being parsed.
	Row Chunk

	at []byte
}

// Clause is a part of a statement, in the query language. Name is an option, or
// one of FORMAT, INTO and AS. An empty Value removes the clause.
type Clause struct{ Name, Value string }

// Faultf returns a fault. If at is part of the row's text, it gives the column.
func Faultf(at []byte, format string, args ...any) *Fault {
	return &Fault{at: at, Message: fmt.Sprintf(format, args...)}
}

// WithHint sets the advice and returns f.
func (f *Fault) WithHint(format string, args ...any) *Fault {
	f.Hint = fmt.Sprintf(format, args...)
	return f
}

// WithFix sets the changes to the statement and returns f.
func (f *Fault) WithFix(when string, fix ...Clause) *Fault {
	f.When = when
	f.Fix = fix
	return f
}

// AsFatal sets Fatal and returns f.
func (f *Fault) AsFatal() *Fault {
	f.Fatal = true
	return f
}

// In sets the row and returns f.
func (f *Fault) In(row Chunk) *Fault {
	f.Row = row
	return f
}

func (f *Fault) Error() string { return f.Message }

// Place returns the fault's line and column in a file of text.
func (f *Fault) Place(file string) value.InputPlace {
	row := f.Row
	place := value.InputPlace{File: file, Line: row.Line}
	if offset := cap(row.Text) - cap(f.at); len(f.at) > 0 && offset >= 0 && offset < len(row.Text) && &row.Text[offset] == &f.at[0] {
		before := row.cut(offset).Text
		place.Line = row.Line
		place.Column = 1 + utf8.RuneCount(before[bytes.LastIndexByte(before, '\n')+1:])
	}
	return place
}

// BadInput returns the error of a Decoder, which no option can skip. The line may be 0.
func BadInput(line int, format string, args ...any) *value.Error {
	return &value.Error{Kind: value.ErrBadInput, Input: value.InputPlace{Line: line}, Message: fmt.Sprintf(format, args...)}
}

// OverLimit is BadInput for input past a stated limit.
func OverLimit(line int, format string, args ...any) *value.Error {
	err := BadInput(line, format, args...)
	err.Kind = fmt.Errorf("%w: %w", value.ErrBadInput, value.ErrLimit)
	return err
}

// Show quotes the start of some text for a message.
func Show[T string | []byte](text T) string { return ShowUpTo(text, 60) }

// ShowUpTo is Show for at most that many bytes.
func ShowUpTo[T string | []byte](text T, most int) string {
	if len(text) <= most {
		return strconv.Quote(string(text))
	}
	end := most
	for end > most-utf8.UTFMax && !utf8.RuneStart(text[end]) {
		end--
	}
	return strconv.Quote(string(text[:end]) + "…")
}

// Clean returns a cell in NFC, if it is text.
func Clean(cell []byte) ([]byte, *Fault) {
	if isPlain(cell) {
		return cell, nil
	}
	if at := bytes.IndexByte(cell, 0); at >= 0 {
		fault := Faultf(cell[at:], "a zero byte shows that this is not UTF-8 text")
		if 4*bytes.Count(cell, []byte{0}) >= len(cell) {
			fault = fault.WithFix("if the file is UTF-16", Clause{"encoding", "'utf-16le'"})
		}
		return nil, fault
	}
	if fault := CheckUTF8(cell); fault != nil {
		return nil, fault
	}
	return norm.NFC.Bytes(cell), nil
}

// CleanDecoded is Clean for a format that knows its encoding, where a zero byte is a character.
func CleanDecoded(cell []byte) ([]byte, *Fault) {
	switch {
	case isPlain(cell):
		return cell, nil
	case !utf8.Valid(cell):
		return nil, Faultf(cell, "%s is not UTF-8 text", Show(cell))
	}
	return norm.NFC.Bytes(cell), nil
}

// Normalise returns valid UTF-8 in NFC.
func Normalise(text []byte) []byte {
	if isPlain(text) {
		return text
	}
	return norm.NFC.Bytes(text)
}

// CheckUTF8 returns a fault at the first byte that is not UTF-8.
func CheckUTF8(text []byte) *Fault {
	if utf8.Valid(text) {
		return nil
	}
	for {
		r, size := utf8.DecodeRune(text)
		if r == utf8.RuneError && size == 1 {
			return Faultf(text, "the byte 0x%02X is not UTF-8", text[0]).WithHint("name the file's encoding").
				WithFix("if it is Western European", Clause{"encoding", "'windows-1252'"})
		}
		text = text[size:]
	}
}

// isPlain reports whether text is ASCII with no zero byte. It looks at eight
// bytes at a time: taking 1 from a zero byte sets its top bit.
func isPlain(text []byte) bool {
	const ones = 0x0101010101010101
	const tops = 0x8080808080808080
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

// ParseDecimal reads a number. It refuses the other spellings that strconv
// knows: Inf, NaN, 0x1p3, 1_0.
func ParseDecimal(text []byte) (float64, bool) {
	if len(text) == 0 || slices.ContainsFunc(text, func(b byte) bool { return b > '9' && b|0x20 != 'e' }) {
		return 0, false
	}
	number, err := strconv.ParseFloat(string(text), 64)
	return number, err == nil && !math.IsInf(number, 0)
}
