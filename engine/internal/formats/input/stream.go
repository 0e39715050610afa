package input

import (
	"bufio"
	"bytes"
	"compress/bzip2"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/interrupt"
)

const (
	readBytes = 64 << 10
	// maxWindow is the most that the zstd program itself accepts unasked. It bounds an xz dictionary too.
	maxWindow = 128 << 20
	// A file may unpack to freeUnpacked bytes, or to mostRatio times its size if that is more.
	freeUnpacked = 256 << 20
	mostRatio    = 500
)

// ErrUnpacksTooFar says that a file unpacks to more than MostUnpacked.
var ErrUnpacksTooFar = errors.New("the file unpacks too far")

// MostUnpacked is the limit on what a file of that size may unpack to.
func MostUnpacked(size int64) int64 { return max(freeUnpacked, mostRatio*size) }

// File is one open file. Reading it gives its bytes decompressed.
type File struct {
	*bufio.Reader
	// Name is for messages.
	Name string
	// Archive is the name of the zip file that holds it, or "".
	Archive string
	// Base is the name without its folder and the extension of its compression,
	// and Local its path from the folder or archive that the statement named.
	Base, Local string
	// Extension is that of the format, in lower case and without its dot.
	Extension string
	// Size is the length as stored, or 0 for a stream.
	Size       int64
	Compressed bool

	in           *files.Input
	stored       meter
	decompressor io.Closer
	reserve      func(int64) error
	whole        *io.SectionReader
}

// SplitName returns a file's base name without the extension of its compression,
// and in lower case, without dots, the extensions of its format and compression.
func SplitName(path string) (base, format, compression string) {
	extension := func() string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(base), ".")) }
	base = filepath.Base(path)
	if slices.Contains([]string{"gz", "zst", "bz2", "xz", "zip"}, extension()) {
		compression = extension()
		base = strings.TrimSuffix(base, filepath.Ext(base))
	}
	return base, extension(), compression
}

func newFile(ctx context.Context, in *files.Input, local string, reserve func(int64) error) (*File, error) {
	base, extension, compression := SplitName(in.Name)
	f := &File{
		Name: in.Name, Base: norm.NFC.String(base), Extension: extension, Size: in.Size,
		in: in, stored: meter{Reader: in}, reserve: reserve,
	}
	if in.Name == files.StandardInput {
		f.Name = "stdin"
		f.Base = "stdin"
	}
	folder, _ := filepath.Split(local)
	f.Local = norm.NFC.String(filepath.ToSlash(folder)) + f.Base
	if in.Size == 0 { // a pipe or connection, which may fall silent
		f.stored.Reader = interrupt.Reader(ctx, in)
	}
	if err := f.decompress(compression != ""); err != nil {
		f.Close()
		return nil, Describe(ctx, f.Name, 1, err)
	}
	return f, nil
}

func (f *File) decompress(expected bool) (err error) {
	f.Reader = bufio.NewReaderSize(&f.stored, readBytes)
	magic, err := f.Peek(10)
	var plain io.Reader
	switch {
	case err != nil && err != io.EOF: //nolint:errorlint // Readers return io.EOF itself.
		return err
	case len(magic) < 2 && expected:
		return io.ErrUnexpectedEOF
	case bytes.HasPrefix(magic, []byte("\x1f\x8b")):
		plain, err = gzip.NewReader(f.Reader)
	case bytes.HasPrefix(magic, []byte("\xfd7zXZ\x00")):
		plain, err = xz.ReaderConfig{DictCap: maxWindow}.NewReader(f.Reader)
	case isBzip2(magic):
		plain, err = bzip2.NewReader(f.Reader), nil
	case len(magic) >= 4 && new(zstd.Header).Decode(magic[:4]) != zstd.ErrMagicMismatch: //nolint:errorlint // It is never wrapped.
		var decoder *zstd.Decoder
		if decoder, err = zstd.NewReader(f.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow)); err == nil {
			plain = decoder
			f.decompressor = decoder.IOReadCloser()
		}
	default:
		return nil
	}
	f.Compressed = true
	f.Reader = bufio.NewReader(&limited{meter: meter{Reader: plain}, stored: &f.stored})
	if err == nil {
		_, err = f.Peek(1) // Peek forgets the error, and a decompressor need not repeat it.
	}
	if err == io.EOF { //nolint:errorlint // Only a clean end will do.
		return nil
	}
	return err
}

// isBzip2 also wants the mark of a block or of the end, since text can start with BZh.
func isBzip2(magic []byte) bool {
	return len(magic) == 10 && string(magic[:3]) == "BZh" && (string(magic[4:]) == "1AY&SY" || string(magic[4:]) == "\x17rE8P\x90")
}

// StartsWith reports whether the unread bytes start so.
func (f *File) StartsWith(magic string) bool {
	start, _ := f.Peek(len(magic)) // Reading meets the error again.
	return string(start) == magic
}

// Done is the number of stored bytes that have been read.
func (f *File) Done() int64 { return f.stored.bytes }

// Text returns the contents as UTF-8 without a byte order mark. from is nil for
// UTF-8. Text that starts in ASCII has no mark, and is spared the transformer's copying.
func (f *File) Text(from encoding.Encoding) io.Reader {
	if from != nil {
		return transform.NewReader(f, unicode.BOMOverride(from.NewDecoder()))
	}
	if first, _ := f.Peek(1); len(first) == 0 || first[0] < 0x80 {
		return f
	}
	return transform.NewReader(f, unicode.BOMOverride(transform.Nop))
}

// Whole returns the contents for reading at any place. It holds them in memory,
// unless they are a plain file.
func (f *File) Whole() (*io.SectionReader, error) {
	if plain, ok := f.in.ReadCloser.(io.ReaderAt); ok && f.Size > 0 && !f.Compressed {
		return io.NewSectionReader(plain, 0, f.Size), nil
	}
	var contents []byte
	for f.whole == nil {
		more := max(len(contents)/2, readBytes)
		if err := f.reserve(int64(more)); err != nil {
			return nil, err
		}
		buffer := bytes.NewBuffer(slices.Grow(contents, more+bytes.MinRead))
		n, err := buffer.ReadFrom(io.LimitReader(f, int64(more)))
		if err != nil {
			return nil, err
		}
		if contents = buffer.Bytes(); n < int64(more) {
			f.whole = io.NewSectionReader(bytes.NewReader(contents), 0, int64(len(contents)))
		}
	}
	return f.whole, nil
}

// Close closes the file.
func (f *File) Close() {
	if f.decompressor != nil {
		_ = f.decompressor.Close()
	}
	_ = f.in.Close()
}

// meter counts the bytes read. Its error sticks.
type meter struct {
	io.Reader
	bytes int64
	err   error
}

func (m *meter) Read(p []byte) (n int, _ error) {
	if m.err == nil {
		n, m.err = m.Reader.Read(p)
		m.bytes += int64(n)
	}
	return n, m.err
}

// limited holds a decompressor to MostUnpacked of what it has consumed.
type limited struct {
	meter
	stored *meter
}

func (l *limited) Read(p []byte) (int, error) {
	if l.bytes > MostUnpacked(l.stored.bytes) {
		return 0, ErrUnpacksTooFar
	}
	return l.meter.Read(p)
}

// Describe words a failure to read a file, which no option can skip: there is
// no telling how much was lost.
func Describe(ctx context.Context, file string, line int, cause error) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	err, isWorded := errors.AsType[*value.Error](cause)
	switch {
	case isWorded:
	case errors.Is(cause, rows.ErrTooLong):
		err = rows.OverLimit(line, "the row is longer than the limit of %d MiB", rows.MaxBytes>>20).
			WithHint("check that the file has a row on each line, and no quote left open")
	case errors.Is(cause, ErrUnpacksTooFar):
		err = rows.OverLimit(0, "the file unpacks to more than the limit: %d MiB, or %d times its size", freeUnpacked>>20, mostRatio).
			WithHint("if you trust it, unpack it first")
	case errors.Is(cause, io.ErrUnexpectedEOF):
		err = rows.BadInput(line, "the file is cut off here").WithHint("copy or download it again")
	default:
		err = rows.BadInput(line, "the file cannot be read from here on: %v", cause).WithHint("if it is damaged, copy or download it again")
		err.Kind = fmt.Errorf("%w: %w", value.ErrBadInput, cause)
	}
	if err.Input.File == "" {
		err.Input.File = file
	}
	return err
}
