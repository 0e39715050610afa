package formats

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"time"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	readBytes = 64 << 10
	// maxWindow is the most that the zstd program itself accepts unasked.
	maxWindow = 128 << 20
)

// decompress goes by the first bytes, since standard input has no extension.
func decompress(in io.Reader) (io.ReadCloser, error) {
	buffered := bufio.NewReaderSize(in, readBytes)
	magic, err := buffered.Peek(4)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		return gzip.NewReader(buffered)
	case new(zstd.Header).Decode(magic) != zstd.ErrMagicMismatch && len(magic) == 4: //nolint:errorlint // It is never wrapped.
		decoder, err := zstd.NewReader(buffered, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
		if err != nil {
			return nil, err
		}
		return decoder.IOReadCloser(), nil
	}
	return io.NopCloser(buffered), nil
}

// decode gives UTF-8 without a byte order mark. Text that starts in ASCII has no
// mark, and is spared the transformer's copying.
func decode(in io.Reader, from encoding.Encoding) (io.Reader, error) {
	buffered := bufio.NewReader(in)
	first, err := buffered.Peek(1)
	switch {
	case err != nil && err != io.EOF:
		return nil, err
	case from != nil:
		return transform.NewReader(buffered, unicode.BOMOverride(from.NewDecoder())), nil
	case len(first) == 0 || first[0] < 0x80:
		return buffered, nil
	}
	return transform.NewReader(buffered, unicode.BOMOverride(transform.Nop)), nil
}

// meter counts the bytes read, for progress.
type meter struct {
	io.Reader
	bytes int64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.Reader.Read(p)
	m.bytes += int64(n)
	return n, err
}

// interruptible lets a load be cancelled while a pipe or connection is silent.
type interruptible struct {
	ctx    context.Context
	in     io.Reader
	buffer [readBytes]byte
}

// Read leaves a stalled read behind after a short grace. That read has only the
// buffer to write to.
func (r *interruptible) Read(p []byte) (int, error) {
	const grace = 20 * time.Millisecond
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	var n int
	var err error
	done, size := make(chan struct{}), min(len(p), readBytes)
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
