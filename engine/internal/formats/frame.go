package formats

import (
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// frame decodes a table that a program sends, so that nothing about its cells is
// guessed. Its first line is {"kgdb_frame":NAMES}, with a JSON array of the
// columns' names or null. Each further line is an array of cells, where an array is a list.
type frame struct {
	jsonDocument
	table rows.Table
	cells [][]byte
}

// frameMark starts a frame, so that it needs no FORMAT.
const frameMark = `{"kgdb_frame":`

func (f *file) openFrame(text io.Reader) error {
	d := &frame{jsonDocument: newJSONDocument(text)}
	d.table.Decoder = d
	var header struct {
		Names []string `json:"kgdb_frame"`
	}
	if err := json.UnmarshalDecode(d.decoder, &header, json.RejectUnknownMembers(true)); err != nil && !errors.Is(err, io.EOF) {
		return f.unreadable(rows.BadInput(1, "a frame starts with %sNAMES}, where NAMES is an array of its columns' names, or null", frameMark))
	}
	d.table.Names = header.Names
	f.options.Header = layout.Off
	if f.options.Columns != nil {
		d.table.Names = f.options.Columns
	}
	return f.openDecoded(&d.table)
}

// Decode implements rows.Decoder.
func (d *frame) Decode(out *rows.Packer) error {
	open, err := d.decoder.ReadToken()
	line := d.lines.at(d.decoder.InputOffset())
	if err == nil && open.Kind() != '[' {
		return rows.BadInput(line, "a row of a frame must be a JSON array")
	}
	for d.cells = d.cells[:0]; err == nil && d.decoder.PeekKind() != ']'; {
		var cell jsontext.Value
		cell, err = d.decoder.ReadValue()
		var text []byte
		switch column := len(d.cells); {
		case column == rows.MaxColumns:
			return rows.OverLimit(line, "the row has more than the limit of %d cells", rows.MaxColumns)
		case err != nil || cell.Kind() == 'n':
		case cell.Kind() == '"':
			text, err = jsontext.AppendUnquote(nil, cell)
		default:
			text = cell.Clone()
			if names := d.table.Names; cell.Kind() == '[' && column < len(names) && !slices.Contains(d.table.Lists, names[column]) {
				d.table.Lists = append(d.table.Lists, names[column])
			}
		}
		d.cells = append(d.cells, text)
	}
	if err == nil {
		_, err = d.decoder.ReadToken()
	}
	if err != nil {
		return d.describe(err)
	}
	return out.Add(line, d.cells...)
}
