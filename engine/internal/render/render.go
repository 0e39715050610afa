// Package render writes results in the formats that other programs read. Stored
// text stays text in each of them.
package render

import (
	"bufio"
	"bytes"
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

// Write writes a result, or nothing if it has no columns.
func Write(ctx context.Context, w io.Writer, format Format, result value.Result) error {
	if result.Columns == nil {
		return nil
	}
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
func eachRow(result value.Result, escape func(string) string, write func(cells []string) error) error {
	cells := make([]string, len(result.Columns))
	for i, column := range result.Columns {
		cells[i] = escape(column)
	}
	err := write(cells)
	for row := 0; row < result.Len() && err == nil; row++ {
		for i, cell := range result.Row(row) {
			if cells[i] = cell.String(); cell.Kind() == value.TextKind {
				cells[i] = escape(cells[i])
			}
		}
		err = write(cells)
	}
	return err
}

func writeTSV(out *bufio.Writer, result value.Result) error {
	return eachRow(result, EscapeControls, func(cells []string) error {
		line := out.AvailableBuffer()
		for _, cell := range cells {
			line = append(append(line, cell...), '\t')
		}
		_, err := out.Write(append(bytes.TrimSuffix(line, []byte{'\t'}), '\n'))
		return err
	})
}
