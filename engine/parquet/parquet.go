// Package parquet lets kgdb read and write Apache Parquet. A program that wants
// that names it in its options, and only then links the code:
//
//	engine.Open(path, &engine.Options{Formats: []engine.FileFormat{parquet.Format()}})
//
// A file is read one page of each column at a time, and only in the columns that
// the statement uses. Values become text: numbers in their shortest form, dates
// and times in ISO 8601, and a list as a JSON array. A field of a struct is the
// column struct.field.
package parquet

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/render"
)

// Format returns the format parquet.
func Format() engine.FileFormat {
	return engine.FileFormat{Name: "parquet", Open: open, Create: create}
}

const (
	// rowsPerCall is the most that one call of Decode adds.
	rowsPerCall = 256
	// valuesPerRead is how many a column takes from its page at a time.
	valuesPerRead = 256
)

type decoder struct {
	// groups are the row groups after the current one, of which left rows remain.
	groups  []parquet.RowGroup
	left    int64
	columns []*column
	cells   [][]byte
	row     int
}

// asError turns a panic of the library, which some damaged files cause, into an error.
func asError(err *error) {
	if cause := recover(); cause != nil {
		*err = rows.BadInput(0, "the file is damaged: %v", cause).WithHint("copy or download it again")
	}
}

func open(file rows.File) (_ *rows.Table, err error) {
	defer asError(&err)
	f, err := parquet.OpenFile(file, file.Size(), parquet.SkipBloomFilters(true), parquet.SkipPageIndex(true), parquet.ReadBufferSize(64<<10))
	if err != nil {
		return nil, rows.BadInput(0, "this is not a whole Parquet file: %v", err).WithHint("copy or download it again")
	}
	room := input.MostUnpacked(file.Size())
	for _, group := range f.Metadata().RowGroups {
		for _, chunk := range group.Columns {
			if room -= max(chunk.MetaData.TotalUncompressedSize, 0); room < 0 {
				return nil, input.ErrUnpacksTooFar
			}
		}
	}
	paths := f.Schema().Columns()
	if len(paths) == 0 || len(paths) > rows.MaxColumns {
		return nil, rows.OverLimit(0, "the file must have from 1 to %d columns", rows.MaxColumns)
	}
	d := &decoder{groups: f.RowGroups(), cells: make([][]byte, len(paths))}
	table := &rows.Table{Decoder: d, Keep: d.keep}
	for i, path := range paths {
		leaf, _ := f.Schema().Lookup(path...)
		c := &column{index: i, isList: leaf.MaxRepetitionLevel > 0, format: formatterOf(leaf.Node.Type())}
		d.columns = append(d.columns, c)
		table.Names = append(table.Names, nameOf(path, c.isList))
		if c.isList {
			table.Lists = append(table.Lists, table.Names[i])
		}
	}
	return table, nil
}

// nameOf joins a column's path, without the levels that only wrap the items of a list or a map.
func nameOf(path []string, isList bool) string {
	isWrapper := func(name string) bool {
		return isList && slices.Contains([]string{"list", "element", "item", "array", "array_element", "bag", "key_value"}, name)
	}
	return strings.Join(append([]string{path[0]}, slices.DeleteFunc(slices.Clone(path[1:]), isWrapper)...), ".")
}

func (d *decoder) keep(wanted []int) {
	d.columns = slices.DeleteFunc(d.columns, func(c *column) bool {
		d.cells[c.index] = nil
		return !slices.Contains(wanted, c.index)
	})
}

// Decode implements rows.Decoder. A row's number stands for its line.
func (d *decoder) Decode(out *rows.Packer) (err error) {
	defer asError(&err)
	if d.left <= 0 {
		return d.nextGroup()
	}
	for range min(d.left, rowsPerCall) {
		for _, c := range d.columns {
			if d.cells[c.index], err = c.cell(); err != nil {
				return err
			}
		}
		d.left--
		d.row++
		if err := out.Add(d.row, d.cells...); err != nil || out.IsFull() {
			return err
		}
	}
	return nil
}

func (d *decoder) nextGroup() error {
	for _, c := range d.columns {
		c.close()
	}
	if len(d.groups) == 0 {
		return io.EOF
	}
	group := d.groups[0]
	d.groups = d.groups[1:]
	d.left = group.NumRows()
	chunks := group.ColumnChunks()
	for _, c := range d.columns {
		c.pages = chunks[c.index].Pages()
	}
	return nil
}

// column reads the values of one column in a row group.
type column struct {
	index  int
	isList bool
	format formatter

	pages  parquet.Pages
	page   parquet.Page
	reader parquet.ValueReader
	// values are the unused ones in buffer. They point into page.
	values, buffer []parquet.Value
	text, item     []byte
}

// cell returns the next row's text, which lasts until the next call.
func (c *column) cell() ([]byte, error) {
	if len(c.values) == 0 {
		if err := c.fill(); errors.Is(err, io.EOF) {
			return nil, io.ErrUnexpectedEOF
		} else if err != nil {
			return nil, err
		}
	}
	if c.isList {
		return c.list()
	}
	v := &c.values[0]
	c.values = c.values[1:]
	switch {
	case v.IsNull():
		return nil, nil
	case c.format == nil:
		return v.ByteArray(), nil
	}
	c.text = c.format(c.text[:0], *v)
	return c.text, nil
}

// list returns a row's values as a JSON array of strings. A value whose repetition level is 0 starts a row.
func (c *column) list() ([]byte, error) {
	c.text = c.text[:0]
	for first := true; len(c.values) > 0 && (first || c.values[0].RepetitionLevel() > 0); first = false {
		if v := c.values[0]; !v.IsNull() {
			if c.format == nil {
				c.item = append(c.item[:0], v.ByteArray()...)
			} else {
				c.item = c.format(c.item[:0], v)
			}
			if c.text = render.AppendQuoted(append(c.text, ','), c.item); len(c.text) > rows.MaxBytes {
				return nil, rows.ErrTooLong
			}
		}
		if c.values = c.values[1:]; len(c.values) == 0 {
			if err := c.fill(); err != nil && !errors.Is(err, io.EOF) {
				return nil, err
			}
		}
	}
	if len(c.text) > 0 {
		c.text[0] = '['
		c.text = append(c.text, ']')
	}
	return c.text, nil
}

// fill reads some more values, or returns io.EOF.
func (c *column) fill() (err error) {
	if c.buffer == nil {
		c.buffer = make([]parquet.Value, valuesPerRead)
	}
	for {
		if c.page != nil {
			n, err := c.reader.ReadValues(c.buffer)
			if err != nil && !errors.Is(err, io.EOF) {
				return err
			}
			if c.values = c.buffer[:n]; n > 0 {
				return nil
			}
			parquet.Release(c.page)
		}
		if c.page, err = c.pages.ReadPage(); err != nil {
			c.page = nil
			return err
		}
		c.reader = c.page.Values()
	}
}

// close gives the library its buffers back.
func (c *column) close() {
	if c.page != nil {
		parquet.Release(c.page)
	}
	if c.pages != nil {
		_ = c.pages.Close() // Nothing is written.
	}
	c.page = nil
	c.pages = nil
	c.values = nil
}
