package rows

import "bytes"

// Dialect is the Syntax of delimited text. The zero value has a row on each line.
//
// encoding/csv cannot say where a chunk may be cut, allocates for each row, and
// refuses a space after a closing quote; hence this splitter.
type Dialect struct {
	// Delimiter parts the cells. A space stands for any run of spaces and tabs.
	Delimiter byte
	// Doubled says that it takes two of them, as in a::b. Such a dialect has no quotes.
	Doubled bool
	// Quoted allows cells in double quotes, as in RFC 4180. A quote that does not
	// start a cell is an ordinary character.
	Quoted bool
}

// Cut implements Syntax.
func (d Dialect) Cut(c *Chunk) (row Chunk) {
	end, _ := d.rowEnd(c.Text, true)
	if d.Quoted {
		row = c.cut(end)
	} else {
		row = Chunk{c.Text[:end], c.Line}
		c.Text = c.Text[end:]
		c.Line++
	}
	row.Text = bytes.TrimPrefix(row.Text, []byte(ByteOrderMark))
	return row
}

// Text implements Syntax.
func (Dialect) Text(row []byte) []byte { return bytes.TrimRight(row, "\r\n") }

// wholeRows returns the length of the complete rows at the start of text.
func (d Dialect) wholeRows(text []byte) int {
	if !d.Quoted || bytes.IndexByte(text, '"') < 0 {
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
func (d Dialect) rowEnd(text []byte, final bool) (end int, complete bool) {
	end, complete = lineEnd(text, 0)
	for at := 0; d.Quoted; {
		quote := bytes.IndexByte(text[at:end], '"')
		if quote < 0 {
			break
		}
		at += quote + 1
		if before := d.skipSpacesBack(text[:at-1]); len(before) > 0 && before[len(before)-1] != d.Delimiter {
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

func (d Dialect) endsCell(text []byte) bool {
	text = d.skipSpaces(text)
	return len(text) == 0 || text[0] == d.Delimiter || text[0] == '\n'
}

func (d Dialect) skipSpaces(text []byte) []byte {
	for len(text) > 0 && text[0] != d.Delimiter && (text[0] == ' ' || text[0] == '\r') {
		text = text[1:]
	}
	return text
}

func (d Dialect) skipSpacesBack(text []byte) []byte {
	for len(text) > 0 && d.Delimiter != ' ' && text[len(text)-1] == ' ' {
		text = text[:len(text)-1]
	}
	return text
}

// Split implements Syntax. The cells have no spaces around them.
func (d Dialect) Split(cells [][]byte, text []byte, limit int) (_ [][]byte, rest []byte, fault *Fault) {
	if d.Delimiter == ' ' {
		return d.splitAtSpaces(cells, text, limit)
	}
	if d.Doubled {
		return d.splitAtPairs(cells, text, limit)
	}
	for more := true; more && len(cells) < limit; {
		var cell []byte
		if d.Quoted {
			if cell, text, fault = d.unquote(text); fault != nil {
				return cells, nil, fault
			}
		}
		end := bytes.IndexByte(text, d.Delimiter)
		if more = end >= 0; !more {
			end = len(text)
		}
		if cell == nil {
			cell = text[:end]
		}
		cells = append(cells, bytes.TrimSpace(cell))
		text = text[min(end+1, len(text)):]
	}
	return cells, text, nil
}

func (d Dialect) splitAtPairs(cells [][]byte, text []byte, limit int) (_ [][]byte, rest []byte, _ *Fault) {
	for more := true; more && len(cells) < limit; {
		var cell []byte
		cell, text, more = bytes.Cut(text, []byte{d.Delimiter, d.Delimiter})
		cells = append(cells, bytes.TrimSpace(cell))
	}
	return cells, text, nil
}

// splitAtSpaces keeps a last cell in braces whole, since networkx writes an
// edge's attributes as a Python dict.
func (d Dialect) splitAtSpaces(cells [][]byte, text []byte, limit int) (_ [][]byte, rest []byte, fault *Fault) {
	for text = bytes.TrimSpace(text); len(text) > 0 && len(cells) < limit; {
		var cell []byte
		switch {
		case text[0] == '{' && text[len(text)-1] == '}':
			return append(cells, text), nil, nil
		case text[0] == '"' && d.Quoted:
			if cell, text, fault = d.unquote(text); fault != nil {
				return cells, nil, fault
			}
			cell = bytes.TrimSpace(cell)
		default:
			end := 0
			for end < len(text) && !isBlank(text[end]) {
				end++
			}
			cell, text = text[:end], text[end:]
		}
		cells = append(cells, cell)
		for len(text) > 0 && isBlank(text[0]) {
			text = text[1:]
		}
	}
	return cells, text, nil
}

func isBlank(b byte) bool { return b == ' ' || b == '\t' }

// unquote cuts a quoted cell from the start of text. If there is none, cell is nil.
func (d Dialect) unquote(text []byte) (cell, rest []byte, fault *Fault) {
	start := d.skipSpaces(text)
	if len(start) == 0 || start[0] != '"' {
		return nil, text, nil
	}
	length, closed := quotedLength(start[1:])
	if !closed || !d.endsCell(start[length+2:]) {
		return nil, nil, Faultf(start, "the quote that opens this cell is not closed at the cell's end").
			WithHint("double each quote inside a quoted cell").WithFix("if no cell is quoted", Clause{"quoted", "false"})
	}
	cell = start[1 : length+1]
	if bytes.IndexByte(cell, '"') >= 0 || bytes.IndexByte(cell, '\r') >= 0 {
		cell = bytes.ReplaceAll(bytes.ReplaceAll(cell, []byte(`""`), []byte(`"`)), []byte("\r\n"), newline)
	}
	return cell, start[length+2:], nil
}

// IsEmpty implements Syntax.
func (d Dialect) IsEmpty(text []byte) bool {
	for _, b := range text {
		if b != d.Delimiter && b > ' ' && (b != '"' || !d.Quoted) {
			return false
		}
	}
	return true
}
