package formats

import (
	"bufio"
	"bytes"
	"io"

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
