package formats

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// jsonFormat tells a JSON document from JSON Lines by the start of its text.
func jsonFormat(start []byte, named Format, sheet string) Format {
	text := bytes.TrimSpace(start)
	if len(text) == 0 {
		return JSONL
	}
	next := bytes.TrimSpace(text[1:])
	isArray := text[0] == '[' && len(next) > 0 && slices.Contains([]byte("{[]"), next[0])
	if isArray || sheet != "" || named == JSON && (len(firstLine(text)) == 1 || isNodeLink(text)) {
		return JSON
	}
	return JSONL
}

// isNodeLink recognises a graph as networkx and D3 write it: an object with an array of nodes and one of links.
func isNodeLink(text []byte) bool {
	decoder := jsontext.NewDecoder(bytes.NewReader(text))
	if open, err := decoder.ReadToken(); err != nil || open.Kind() != '{' {
		return false
	}
	for {
		key, err := decoder.ReadToken()
		if err != nil || key.Kind() != '"' {
			return false
		}
		if name := key.String(); (name == "nodes" || name == "links" || name == "edges") && decoder.PeekKind() == '[' {
			_, _ = decoder.ReadToken()
			return decoder.PeekKind() == '{'
		}
		if decoder.SkipValue() != nil {
			return false
		}
	}
}

// jsonDocument decodes the values of an array, or a series of values, as rows with one cell.
type jsonDocument struct {
	decoder *jsontext.Decoder
	lines   *lineCounter
	// depth is that of the rows in the document.
	depth      int
	undirected bool
	// numbered says that each row gets its index as a second cell. D3's links name nodes without ids by that.
	numbered bool
	count    int64
	// previous is the line of the last row.
	previous int
}

func newJSONDocument(text io.Reader) jsonDocument {
	lines := &lineCounter{Reader: text, line: 1}
	return jsonDocument{decoder: jsontext.NewDecoder(lines), lines: lines}
}

func (f *file) openJSONDocument(text io.Reader, start []byte) error {
	d := newJSONDocument(text)
	var members []string
	switch isGraph := isNodeLink(start); {
	case f.options.Sheet != "":
		members = []string{f.options.Sheet}
	case isGraph && f.options.Purpose == layout.AsRecords:
		members = []string{"nodes"}
		d.numbered = true
	case isGraph:
		members = []string{"links", "edges"}
	}
	if err := d.enter(members); err != nil {
		return f.unreadable(d.describe(err))
	}
	head, err := f.decode(&d)
	f.openJSON(head, d.undirected)
	f.source.Unread(head)
	return err
}

// enter moves to the first row. If members is not nil, the rows are in the array under one of those keys.
func (d *jsonDocument) enter(members []string) (err error) {
	if members != nil {
		err = d.findMember(members)
	}
	if err == nil && d.decoder.PeekKind() == '[' {
		_, err = d.decoder.ReadToken()
	}
	d.depth = d.decoder.StackDepth()
	return err
}

func (d *jsonDocument) findMember(members []string) error {
	var arrays []string
	open, err := d.decoder.ReadToken()
	for isObject := err == nil && open.Kind() == '{'; isObject && err == nil && d.decoder.PeekKind() != '}'; {
		var key jsontext.Token
		if key, err = d.decoder.ReadToken(); err != nil {
			break
		}
		switch name, kind := key.String(), d.decoder.PeekKind(); {
		case kind == '[' && slices.Contains(members, name):
			return nil
		case kind == '[':
			arrays = append(arrays, name)
		case kind == 'f' && name == "directed":
			d.undirected = true
		case kind == '{' && name == "options": // as graphology and Gephi write them
			var options map[string]jsontext.Value
			err = json.UnmarshalDecode(d.decoder, &options)
			d.undirected = string(options["type"]) == `"undirected"`
			continue
		}
		if _, err = d.decoder.ReadToken(); err == nil {
			err = d.leave(1)
		}
	}
	return cmp.Or[error](err, rows.BadInput(0, "the document has no array called %s", rows.Show(members[0])).
		WithHint("the option sheet chooses among its arrays: %s", cmp.Or(input.ShowSome(arrays), "it has none")))
}

// leave reads on until the decoder is back at that depth.
func (d *jsonDocument) leave(depth int) (err error) {
	for d.decoder.StackDepth() > depth && err == nil {
		_, err = d.decoder.ReadToken()
		d.lines.at(d.decoder.InputOffset())
	}
	return err
}

// Decode implements rows.Decoder.
func (d *jsonDocument) Decode(out *rows.Packer) error {
	if d.depth > 0 && d.decoder.PeekKind() == ']' {
		err := d.leave(0)
		if err == nil {
			if _, err = d.decoder.ReadToken(); err == nil {
				return rows.BadInput(d.lines.at(d.decoder.InputOffset()), "more follows the JSON document")
			}
		}
		return d.describe(err)
	}
	value, err := d.decoder.ReadValue()
	if err != nil {
		return d.describe(err)
	}
	// Records without ids are told apart by their lines, so rows that share one are counted instead.
	d.previous = max(d.lines.at(d.decoder.InputOffset()-int64(len(value))), d.previous+1)
	if d.count++; d.numbered {
		return out.Add(d.previous, value, strconv.AppendInt(nil, d.count-1, 10))
	}
	return out.Add(d.previous, value)
}

func (d *jsonDocument) describe(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok && !errors.Is(err, io.ErrUnexpectedEOF) {
		return rows.BadInput(d.lines.at(syntax.ByteOffset), "bad JSON: %v", syntax.Err)
	}
	return err
}

// lineCounter gives the lines of rising offsets in what has been read through it.
type lineCounter struct {
	io.Reader
	line int
	// pending is the text from offset on.
	offset  int64
	pending []byte
}

func (c *lineCounter) Read(p []byte) (int, error) {
	if len(c.pending) > 2*rows.MaxBytes { // The decoder reads ahead by as much as it holds.
		return 0, rows.ErrTooLong
	}
	n, err := c.Reader.Read(p)
	c.pending = append(c.pending, p[:n]...)
	return n, err
}

func (c *lineCounter) at(offset int64) int {
	passed := min(max(offset-c.offset, 0), int64(len(c.pending)))
	c.line += bytes.Count(c.pending[:passed], []byte("\n"))
	c.pending = c.pending[passed:]
	c.offset += passed
	return c.line
}
