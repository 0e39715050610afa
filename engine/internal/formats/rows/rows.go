// Package rows cuts a file into chunks, chunks into rows, and rows into cells.
//
// A [Chunk] is a run of whole rows, so workers can parse chunks side by side.
// A [Source] gives the chunks of one file in order, and a [Syntax] says how the
// rows lie in them. There are two of each:
//
//   - Text is cut by a [Chunker], and its syntax is a [Dialect].
//   - A format that has no row on each line, such as Parquet or Turtle, has a
//     [Decoder]. [Decoded] packs its cells into chunks, whose syntax is [Packed].
//
// Everything above this package is the same for both.
package rows

import (
	"bytes"
	"errors"
)

// Limits on one row, so that a small compressed file cannot exhaust memory.
const (
	// MaxBytes bounds a row after decompression.
	MaxBytes = 64 << 20
	// MaxColumns bounds the cells of a row.
	MaxColumns = 10_000
)

// ByteOrderMark is ignored at the start of any line, where joining files leaves it.
const ByteOrderMark = "\ufeff"

// ErrTooLong says that a row has more than MaxBytes.
var ErrTooLong = errors.New("the row is too long")

var newline = []byte{'\n'}

// Chunk is a run of whole rows, or a single one.
type Chunk struct {
	Text []byte
	// Line is that of the first row. A format without lines counts its rows.
	Line int
}

// cut removes the first n bytes of some lines and returns them.
func (c *Chunk) cut(n int) Chunk {
	front := Chunk{c.Text[:n], c.Line}
	c.Text = c.Text[n:]
	c.Line += bytes.Count(front.Text, newline)
	return front
}

// Source gives the chunks of a file in order.
type Source interface {
	// Next returns a chunk in the space of buffer, or io.EOF. A failure to read
	// comes after the whole rows before it.
	Next(buffer []byte) (Chunk, error)
	// Unread puts back what is left of the latest chunk.
	Unread(left Chunk)
	// Line is that of the first row that Next has yet to give.
	Line() int
	// Exhausted reports whether the file has been read to its end.
	Exhausted() bool
}

// Syntax says where the rows of a chunk end, and their cells.
type Syntax interface {
	// Cut removes the first row from c and returns it.
	Cut(c *Chunk) Chunk
	// Split appends a row's first cells, at most limit, and returns the rest of the row.
	Split(cells [][]byte, row []byte, limit int) (_ [][]byte, rest []byte, _ *Fault)
	// IsEmpty reports whether a row, or the rest of one, holds only empty cells.
	IsEmpty(row []byte) bool
	// Text returns a row as people would write it.
	Text(row []byte) []byte
}
