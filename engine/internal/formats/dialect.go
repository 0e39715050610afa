package formats

import "bytes"

// dialect says where rows and cells end. The zero value has a row on each line.
//
// encoding/csv cannot say where a chunk may be cut, allocates for each row, and
// refuses a space after a closing quote; hence this splitter.
type dialect struct {
	delimiter byte
	// quoted allows cells in double quotes, as in RFC 4180. A quote that does not
	// start a cell is an ordinary character.
	quoted bool
}

// wholeRows returns the length of the complete rows at the start of text.
func (d dialect) wholeRows(text []byte) int {
	if !d.quoted || bytes.IndexByte(text, '"') < 0 {
		return bytes.LastIndexByte(text, '\n') + 1
	}
	for at := 0; ; {
		end, complete := d.rowEnd(text[at:], false)
		if !complete {
			return at
		}
		at += end
	}
}

// rowEnd returns the length of the first row, its newline included. Unless text
// is final, more may follow. A badly quoted cell ends its row with its line, so
// that skipping it loses no other rows.
func (d dialect) rowEnd(text []byte, final bool) (end int, complete bool) {
	end, complete = lineEnd(text, 0)
	for at := 0; d.quoted; {
		quote := bytes.IndexByte(text[at:end], '"')
		if quote < 0 {
			break
		}
		at += quote + 1
		if before := d.skipSpacesBack(text[:at-1]); len(before) > 0 && before[len(before)-1] != d.delimiter {
			continue
		}
		length, closed := quotedLength(text[at:])
		if !closed {
			return end, final
		}
		if at += length + 1; !d.endsCell(text[at:]) {
			break
		}
		if at >= end {
			end, complete = lineEnd(text, at)
		}
	}
	return end, complete || final
}

func lineEnd(text []byte, from int) (end int, complete bool) {
	if at := bytes.IndexByte(text[from:], '\n'); at >= 0 {
		return from + at + 1, true
	}
	return len(text), false
}

// quotedLength returns the length of the text before the closing quote.
func quotedLength(text []byte) (length int, closed bool) {
	for {
		quote := bytes.IndexByte(text[length:], '"')
		if quote < 0 {
			return 0, false
		}
		if length += quote; length+1 == len(text) || text[length+1] != '"' {
			return length, true
		}
		length += 2
	}
}

func (d dialect) endsCell(text []byte) bool {
	text = d.skipSpaces(text)
	return len(text) == 0 || text[0] == d.delimiter || text[0] == '\n'
}

func (d dialect) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] != d.delimiter && (text[0] == ' ' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}

func (d dialect) skipSpacesBack(text []byte) []byte {
	for len(text) > 0 && d.delimiter != ' ' && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// split appends the row's first cells, at most limit and without the spaces
// around them, and returns the text after them.
func (d dialect) split(cells [][]byte, text []byte, limit int) (_ [][]byte, rest []byte, fault *Fault) {
	for more := true; more && len(cells) < limit; {
		var cell []byte
		if d.quoted {
			if cell, text, fault = d.unquote(text); fault != nil {
				return cells, nil, fault
			}
		}
		end := bytes.IndexByte(text, d.delimiter)
		if more = end >= 0; !more {
			end = len(text)
		}
		if cell == nil {
			cell = text[:end]
		}
		cells, text = append(cells, bytes.TrimSpace(cell)), text[min(end+1, len(text)):]
	}
	return cells, text, nil
}

// unquote cuts a quoted cell from the start of text. If there is none, cell is nil.
func (d dialect) unquote(text []byte) (cell, rest []byte, fault *Fault) {
	start := d.skipSpaces(text)
	if len(start) == 0 || start[0] != '"' {
		return nil, text, nil
	}
	length, closed := quotedLength(start[1:])
	if !closed || !d.endsCell(start[length+2:]) {
		return nil, nil, Faultf(start, "the quote that opens this cell is not closed at the cell's end").
			WithHint(`double each quote inside a quoted cell; if no cell is quoted, use FORMAT tsv WITH (delimiter = '%c')`, d.delimiter)
	}
	cell = start[1 : length+1]
	if bytes.IndexByte(cell, '"') >= 0 || bytes.IndexByte(cell, '\r') >= 0 {
		cell = bytes.ReplaceAll(bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`)), []byte("\r\n"), newline)
	}
	return cell, start[length+2:], nil
}

// isEmpty reports whether text holds only empty cells.
func (d dialect) isEmpty(text []byte) bool {
	for _, b := range text {
		if b != d.delimiter && b > ' ' && (b != '"' || !d.quoted) {
			return false
		}
	}
	return true
}
