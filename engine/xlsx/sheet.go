package xlsx

import (
	"bytes"
	"encoding/xml"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// sheet decodes the rows of one worksheet. A row's number stands for its line.
type sheet struct {
	*workbook
	xml   *xml.Decoder
	row   int
	cells [][]byte
	// column is that of the next cell, unless it gives its own.
	column int
	size   int
}

// Decode implements rows.Decoder for one token.
func (s *sheet) Decode(out *rows.Packer) error {
	token, err := s.xml.Token()
	switch token := token.(type) {
	case xml.StartElement:
		switch token.Name.Local {
		case "row":
			number, _ := strconv.Atoi(attribute(token, "r")) // It may be left out.
			s.row = max(number, s.row+1)
			s.cells = s.cells[:0]
			s.column = 0
			s.size = 0
		case "c":
			return s.readCell(token)
		}
	case xml.EndElement:
		if token.Name.Local == "row" && len(s.cells) > 0 {
			return out.Add(s.row, s.cells...)
		}
	}
	return err
}

func (s *sheet) readCell(start xml.StartElement) error {
	if letters := strings.TrimRight(attribute(start, "r"), "0123456789"); letters != "" {
		s.column = -1
		for _, letter := range strings.ToUpper(letters) { // A is 0, Z is 25 and AA is 26.
			s.column = min(26*(s.column+1)+max(int(letter-'A'), 0), math.MaxInt16)
		}
	}
	column := s.column
	s.column++
	text, err := appendText(nil, s.xml)
	if err != nil || len(text) == 0 {
		return err
	}
	switch attribute(start, "t") {
	case "s":
		var exists bool
		if text, exists = s.sharedString(text); !exists {
			return rows.BadInput(s.row, "a cell refers to a string that the workbook lacks")
		}
	case "b":
		text = strconv.AppendBool(nil, string(text) == "1")
	case "", "n":
		var format numberFormat
		if style, err := strconv.Atoi(attribute(start, "s")); err == nil && style >= 0 && style < len(s.styles) {
			format = s.styles[style]
		}
		text = format.apply(text, s.from1904)
	}
	if column >= rows.MaxColumns {
		return rows.OverLimit(s.row, "the sheet has more than the limit of %d columns", rows.MaxColumns)
	}
	if s.size += len(text); s.size > rows.MaxBytes {
		return rows.ErrTooLong
	}
	for len(s.cells) <= column {
		s.cells = append(s.cells, nil)
	}
	s.cells[column] = bytes.TrimSpace(text)
	return nil
}

// appendText reads the rest of a cell or a string, and appends what its elements
// v and t hold. Formulas and phonetic guides are left out.
func appendText(dst []byte, tokens *xml.Decoder) ([]byte, error) {
	start := len(dst)
	inValue := false
	for depth := 1; depth > 0; {
		token, err := tokens.Token()
		switch token := token.(type) {
		case xml.StartElement:
			if token.Name.Local == "rPh" {
				err = tokens.Skip()
				break
			}
			depth++
			inValue = token.Name.Local == "v" || token.Name.Local == "t"
		case xml.EndElement:
			depth--
			inValue = false
		case xml.CharData:
			if inValue {
				dst = appendUnescaped(dst, token)
			}
		}
		if len(dst)-start > rows.MaxBytes {
			err = rows.ErrTooLong
		}
		if err != nil {
			return nil, err
		}
	}
	return dst, nil
}

// appendUnescaped reads _x000D_, which stands for a character that XML cannot hold.
func appendUnescaped(dst, text []byte) []byte {
	for {
		before, after, found := bytes.Cut(text, []byte("_x"))
		if dst = append(dst, before...); !found {
			return dst
		}
		text = after
		if code, err := strconv.ParseUint(string(after[:min(len(after), 4)]), 16, 16); err == nil && len(after) > 4 && after[4] == '_' {
			dst = utf8.AppendRune(dst, rune(code))
			text = after[5:]
		} else {
			dst = append(dst, "_x"...)
		}
	}
}

func attribute(e xml.StartElement, name string) string {
	if at := slices.IndexFunc(e.Attr, func(a xml.Attr) bool { return a.Name.Local == name }); at >= 0 {
		return e.Attr[at].Value
	}
	return ""
}

// numberFormat is the part of a cell's look that says what its number means.
type numberFormat struct {
	isDate, isTime bool
	// digits is the least that a whole number has, as in the code 00000 for postal codes.
	digits int
}

// builtInFormat knows the formats of section 18.8.30, East Asian dates included.
func builtInFormat(id int) numberFormat {
	within := func(first, last int) bool { return id >= first && id <= last }
	return numberFormat{
		isDate: within(14, 17) || id == 22 || within(27, 31) || id == 36 || within(50, 58),
		isTime: within(18, 22) || within(32, 35) || id == 45 || id == 47,
	}
}

func formatOfCode(code string) numberFormat {
	if len(code) <= 32 && strings.Trim(code, "0") == "" {
		return numberFormat{digits: len(code)}
	}
	code = strings.ToLower(code)
	if strings.Contains(code, "[h") { // a length of time, which may pass a day
		return numberFormat{}
	}
	var letters []byte
	for at := 0; at < len(code); at++ {
		switch code[at] { // Colours, locales and literal text hold letters too.
		case '\\', '_', '*':
			at++
		case '"':
			at += 1 + strings.IndexByte(code[at+1:], '"')
		case '[':
			at += 1 + strings.IndexByte(code[at+1:], ']')
		default:
			letters = append(letters, code[at])
		}
	}
	isTime := bytes.ContainsAny(letters, "hs")
	return numberFormat{isDate: bytes.ContainsAny(letters, "yd") || !isTime && bytes.ContainsRune(letters, 'm'), isTime: isTime}
}

// apply returns a stored number as text. Workbooks store 1.1 as 1.1000000000000001.
func (f numberFormat) apply(stored []byte, from1904 bool) []byte {
	const lastDay = 2958465 // 9999-12-31
	number, isNumber := rows.ParseDecimal(stored)
	isWhole := !bytes.ContainsAny(stored, ".eE-")
	switch {
	case !isNumber:
		return stored
	case (f.isDate || f.isTime) && number >= 0 && number <= lastDay:
		return f.date(number, from1904)
	case isWhole:
		return fmt.Appendf(nil, "%0*s", f.digits, stored)
	case number != 0 && (math.Abs(number) < 1e-6 || math.Abs(number) >= 1e21):
		return strconv.AppendFloat(nil, number, 'e', -1, 64)
	}
	return strconv.AppendFloat(nil, number, 'f', -1, 64)
}

// date reads a count of days. That from 1900 takes it for a leap year, as Lotus 1-2-3 did.
func (f numberFormat) date(days float64, from1904 bool) []byte {
	const millisecondsPerDay = 24 * 60 * 60 * 1000
	epoch := time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)
	switch {
	case from1904:
		epoch = time.Date(1904, 1, 1, 0, 0, 0, 0, time.UTC)
	case days < 61:
		epoch = epoch.AddDate(0, 0, 1)
	}
	t := time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*millisecondsPerDay))).UTC()
	switch {
	case !f.isDate && days < 1:
		return t.AppendFormat(nil, "15:04:05.999")
	case !f.isTime && days == math.Trunc(days):
		return t.AppendFormat(nil, time.DateOnly)
	}
	return t.AppendFormat(nil, "2006-01-02T15:04:05.999")
}
