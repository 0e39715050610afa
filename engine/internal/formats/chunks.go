package formats

import (
	"bytes"
	"context"
	"errors"
	"io"
	"slices"
)

const chunkBytes = 1 << 20

var (
	newline       = []byte{'\n'}
	errRowTooLong = errors.New("the row is too long")
)

// chunk is a run of whole rows.
type chunk struct {
	text []byte
	line int // of the first row
}

// cut removes the first n bytes and returns them.
func (c *chunk) cut(n int) []byte {
	front := c.text[:n]
	c.text, c.line = c.text[n:], c.line+bytes.Count(front, newline)
	return front
}

// chunker cuts a stream into chunks.
type chunker struct {
	ctx     context.Context
	in      io.Reader
	size    int
	dialect dialect
	rest    []byte // read, but not yet in a chunk
	line    int    // of rest
	err     error  // why in gave no more
	started bool
	bareCR  bool // lines end as on classic Mac OS
}

// next returns a chunk in the space of buffer, or io.EOF. A failure to read
// comes after the whole rows before it.
func (c *chunker) next(buffer []byte) (chunk, error) {
	buffer = append(buffer[:0], c.rest...)
	for size := c.size; c.ctx.Err() == nil; size *= 2 {
		buffer = c.fill(buffer, size)
		end := len(buffer)
		if c.err != io.EOF { //nolint:errorlint // Readers return io.EOF itself.
			end = c.dialect.wholeRows(buffer)
		}
		switch {
		case end > 0:
			next := chunk{buffer[:end], c.line}
			c.rest = append(c.rest[:0], buffer[end:]...)
			c.line += bytes.Count(next.text, newline)
			return next, nil
		case c.err != nil:
			return chunk{}, c.err
		case len(buffer) >= MaxRowBytes:
			return chunk{}, errRowTooLong
		}
	}
	return chunk{}, c.ctx.Err()
}

func (c *chunker) fill(buffer []byte, size int) []byte {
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
		c.bareCR = !bytes.Contains(buffer, newline) && bytes.Contains(bytes.TrimRight(buffer, "\r"), []byte{'\r'})
	}
	if c.bareCR {
		copy(buffer[start:], bytes.ReplaceAll(buffer[start:], []byte{'\r'}, newline))
	}
	return buffer
}

// unread puts back what is left of the latest chunk.
func (c *chunker) unread(left chunk) {
	c.rest, c.line = slices.Concat(left.text, c.rest), left.line
}

// head returns the first chunk, after skip lines and any blank ones.
func (c *chunker) head(skip int) (chunk, error) {
	var buffer []byte
	for {
		head, err := c.next(buffer)
		if err != nil {
			return chunk{line: c.line}, err
		}
		for buffer = head.text; len(head.text) > 0; {
			end, _ := c.dialect.rowEnd(head.text, true)
			if head.line > skip && len(bytes.TrimSpace(head.text[:end])) > 0 {
				// Read again from here, for a full chunk to look at.
				c.unread(head)
				return c.next(buffer)
			}
			head.cut(end)
		}
	}
}
