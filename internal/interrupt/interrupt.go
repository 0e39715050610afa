// Package interrupt makes readers and writers stop when a context ends.
package interrupt

import (
	"context"
	"io"
	"time"
)

// Reader returns a reader that does not wait for r after ctx has ended.
func Reader(ctx context.Context, r io.Reader) io.Reader { return &reader{ctx: ctx, in: r} }

type reader struct {
	ctx    context.Context
	in     io.Reader
	buffer []byte
}

// Read leaves a stalled read behind after a short grace, since none can be
// called off. That read has only the buffer to write to.
func (r *reader) Read(p []byte) (int, error) {
	const grace = 20 * time.Millisecond
	const mostBytes = 64 << 10
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	size := min(len(p), mostBytes)
	if len(r.buffer) < size {
		r.buffer = make([]byte, size)
	}
	var n int
	var err error
	done := make(chan struct{})
	go func() {
		defer close(done)
		n, err = r.in.Read(r.buffer[:size])
	}()
	select {
	case <-done:
		return copy(p, r.buffer[:n]), err
	case <-r.ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(grace):
	}
	return 0, r.ctx.Err()
}

// Writer returns a writer that fails once ctx has ended, which stops whatever is writing.
func Writer(ctx context.Context, w io.Writer) io.Writer { return writer{ctx, w} }

type writer struct {
	ctx context.Context
	out io.Writer
}

func (w writer) Write(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, err
	}
	return w.out.Write(p)
}
