package rows

import (
	"bytes"
	"context"
	"io"
	"slices"
)

// ChunkBytes is the usual size of a chunk.
const ChunkBytes = 1 << 20

// Chunker is the Source of a file of text.
type Chunker struct {
	// Dialect says where rows end. It may change after Head.
	Dialect Dialect
	// Size is the least that Next reads.
	Size int

	ctx     context.Context
	in      io.Reader
	rest    []byte // read, but not yet in a chunk
	line    int    // of rest
	err     error  // why in gave no more
	started bool
	bareCR  bool // lines end as on classic Mac OS
}

// NewChunker returns a Chunker of UTF-8 text with a row on each line.
func NewChunker(ctx context.Context, in io.Reader) *Chunker {
	return &Chunker{Size: ChunkBytes, ctx: ctx, in: in, line: 1}
}

// Next implements Source.
func (c *Chunker) Next(buffer []byte) (Chunk, error) {
	buffer = append(buffer[:0], c.rest...)
	for size := c.Size; c.ctx.Err() == nil; size *= 2 {
		buffer = c.fill(buffer, size)
		end := len(buffer)
		if c.err != io.EOF { //nolint:errorlint // Readers return io.EOF itself.
			end = c.Dialect.wholeRows(buffer)
		}
		switch {
		case end > 0:
			next := Chunk{buffer[:end], c.line}
			c.rest = append(c.rest[:0], buffer[end:]...)
			c.line += bytes.Count(next.Text, newline)
			return next, nil
		case c.err != nil:
			return Chunk{}, c.err
		case len(buffer) >= MaxBytes:
			return Chunk{}, ErrTooLong
		}
	}
	return Chunk{}, c.ctx.Err()
}

func (c *Chunker) fill(buffer []byte, size int) []byte {
	start := len(buffer)
	for len(buffer) < size && c.err == nil {
		if len(buffer) == cap(buffer) { // in steps, so that a small file costs little
			buffer = slices.Grow(buffer, min(size-len(buffer), 4096+3*len(buffer)))
		}
		var n int
		n, c.err = c.in.Read(buffer[len(buffer):min(size, cap(buffer))])
		buffer = buffer[:len(buffer)+n]
	}
	if !c.started {
		c.started = true
		c.bareCR = endsLinesWithCR(buffer)
	}
	if c.bareCR {
		copy(buffer[start:], bytes.ReplaceAll(buffer[start:], []byte{'\r'}, newline))
	}
	return buffer
}

// endsLinesWithCR allows for the line feed that git or an editor may have put at the end.
func endsLinesWithCR(start []byte) bool {
	inner := bytes.TrimRight(start, "\r\n")
	returns := bytes.Count(inner, []byte{'\r'})
	return !bytes.Contains(inner, newline) && (returns > 1 || returns == 1 && !bytes.Contains(start, newline))
}

// Unread implements Source.
func (c *Chunker) Unread(left Chunk) {
	c.rest = slices.Concat(left.Text, c.rest)
	c.line = left.Line
}

// Line implements Source.
func (c *Chunker) Line() int { return c.line }

// Exhausted implements Source.
func (c *Chunker) Exhausted() bool { return c.err != nil }

// Head returns the first chunk, after skip lines and any blank ones.
func (c *Chunker) Head(skip int) (Chunk, error) {
	var buffer []byte
	for {
		head, err := c.Next(buffer)
		if err != nil {
			return Chunk{Line: c.line}, err
		}
		buffer = head.Text
		for len(head.Text) > 0 {
			end, _ := lineEnd(head.Text, 0)
			if head.Line > skip && len(bytes.TrimSpace(head.Text[:end])) > 0 {
				// Read again from here, for a full chunk to look at.
				c.Unread(head)
				return c.Next(buffer)
			}
			head.cut(end)
		}
	}
}
