// Package render writes results in the formats that other programs read. Stored
// text stays text in each of them.
package render

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/interrupt"
)

// Format is a way of writing a result.
type Format string

// The formats.
const (
	CSV      Format = "csv"
	TSV      Format = "tsv"
	JSON     Format = "json"
	JSONL    Format = "jsonl"
	Markdown Format = "markdown"
)

// Rows passes rows to yield until that returns false. It returns the error that cut them short.
type Rows func(yield func(row []value.Value) bool) error

// table is what is written.
type table struct {
	columns []string
	rows    Rows
}

// each passes the rows to write, up to the first error of either.
func (t table) each(write func(row []value.Value) error) (err error) {
	failed := t.rows(func(row []value.Value) bool {
		err = write(row)
		return err == nil
	})
	return cmp.Or(err, failed)
}

// Write writes rows as they come, or nothing if there are no columns.
func Write(ctx context.Context, w io.Writer, format Format, columns []string, rows Rows) error {
	if columns == nil {
		return nil
	}
	result := table{columns, rows}
	out := bufio.NewWriterSize(interrupt.Writer(ctx, w), 32<<10)
	var err error
	switch format {
	case CSV:
		err = writeCSV(out, result)
	case TSV:
		err = writeTSV(out, result)
	case JSON:
		err = writeObjects(out, result, "[", ",", "", "]\n")
	case JSONL:
		err = writeObjects(out, result, "", "", "\n", "")
	case Markdown:
		err = writeMarkdown(out, result)
	default:
		return &value.Error{
			Kind: value.ErrInvalid, Message: fmt.Sprintf("unknown format %q", format),
			Hint: "use csv, tsv, json, jsonl or markdown",
		}
	}
	if err != nil {
		return err
	}
	return out.Flush()
}

// eachRow passes the header and then each row to write, with text made safe by
// escape. The slice is reused.
func eachRow(result table, escape func(string) string, write func(cells []string) error) error {
	cells := make([]string, len(result.columns))
	for i, column := range result.columns {
		cells[i] = escape(column)
	}
	if err := write(cells); err != nil {
		return err
	}
	return result.each(func(row []value.Value) error {
		for i, cell := range row {
			if cells[i] = cell.String(); cell.Kind() == value.TextKind {
				cells[i] = escape(cells[i])
			}
		}
		return write(cells)
	})
}

func writeTSV(out *bufio.Writer, result table) error {
	return eachRow(result, EscapeControls, func(cells []string) error {
		line := out.AvailableBuffer()
		for _, cell := range cells {
			line = append(append(line, cell...), '\t')
		}
		_, err := out.Write(append(bytes.TrimSuffix(line, []byte{'\t'}), '\n'))
		return err
	})
}
