package rows

import (
	"bytes"
	"context"
	"encoding/binary"
	"slices"
)

// Packed is the Syntax of decoded rows. A row is its length in 4 bytes, its line
// in 8, and its cells. A cell is its length in 4 bytes, and its text.
type Packed struct{}

const (
	lengthBytes    = 4
	rowHeaderBytes = lengthBytes + 8
)

// Cut implements Syntax.
func (Packed) Cut(c *Chunk) Chunk {
	end := rowHeaderBytes + int(binary.LittleEndian.Uint32(c.Text))
	row := Chunk{c.Text[rowHeaderBytes:end], int(binary.LittleEndian.Uint64(c.Text[lengthBytes:]))}
	c.Text = c.Text[end:]
	return row
}

// Split implements Syntax. The cells keep their spaces.
func (Packed) Split(cells [][]byte, row []byte, limit int) (_ [][]byte, rest []byte, _ *Fault) {
	for len(row) > 0 && len(cells) < limit {
		end := lengthBytes + int(binary.LittleEndian.Uint32(row))
		cells = append(cells, row[lengthBytes:end])
		row = row[end:]
	}
	return cells, row, nil
}

// IsEmpty implements Syntax: empty cells are all zeros.
func (Packed) IsEmpty(row []byte) bool {
	return !slices.ContainsFunc(row, func(b byte) bool { return b != 0 })
}

// Text implements Syntax.
func (p Packed) Text(row []byte) []byte {
	cells, _, _ := p.Split(nil, row, MaxColumns)
	return bytes.Join(cells, []byte(", "))
}

// Packer collects the rows of a Decoder.
type Packer struct {
	text []byte
	line int
}

// Add appends a row, and does not keep its cells.
func (p *Packer) Add(line int, cells ...[]byte) error {
	length := lengthBytes * len(cells)
	for _, cell := range cells {
		length += len(cell)
	}
	p.line = line
	// A decoder adds only a few rows at a time, but one may repeat a long text in each.
	if length > MaxBytes || len(p.text) > 4*MaxBytes {
		return ErrTooLong
	}
	text := binary.LittleEndian.AppendUint32(p.text, uint32(length))
	text = binary.LittleEndian.AppendUint64(text, uint64(line))
	for _, cell := range cells {
		text = append(binary.LittleEndian.AppendUint32(text, uint32(len(cell))), cell...)
	}
	p.text = text
	return nil
}

// IsFull reports whether the rows so far make a chunk.
func (p *Packer) IsFull() bool { return len(p.text) >= ChunkBytes }

// Decoder reads a format whose rows are not lines of text.
type Decoder interface {
	// Decode adds the next few rows, if any. After the last it returns io.EOF.
	Decode(*Packer) error
}

// Decoded is the Source of a Decoder's rows.
type Decoded struct {
	ctx     context.Context
	decoder Decoder
	rest    []byte
	line    int
	err     error
}

// NewDecoded returns the Source of a Decoder's rows.
func NewDecoded(ctx context.Context, decoder Decoder) *Decoded {
	return &Decoded{ctx: ctx, decoder: decoder}
}

// Next implements Source.
func (d *Decoded) Next(buffer []byte) (Chunk, error) {
	packer := Packer{text: append(buffer[:0], d.rest...), line: d.line}
	d.rest = nil
	for !packer.IsFull() && d.err == nil {
		if d.err = d.ctx.Err(); d.err == nil {
			d.err = d.decoder.Decode(&packer)
		}
	}
	d.line = packer.line
	if len(packer.text) == 0 {
		return Chunk{}, d.err
	}
	return Chunk{Text: packer.text, Line: d.line}, nil
}

// Unread implements Source.
func (d *Decoded) Unread(left Chunk) { d.rest = left.Text }

// Line implements Source. It is that of the last row decoded.
func (d *Decoded) Line() int { return d.line }

// Exhausted implements Source.
func (d *Decoded) Exhausted() bool { return d.err != nil }
