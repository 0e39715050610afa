package formats

import (
	"context"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/files"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/interrupt"
)

// Reader is a file whose layout is known and whose rows are yet to be read.
type Reader struct {
	ctx     context.Context
	name    string // for messages
	base    string // for ids
	size    int64
	options Options
	guessed bool // whether the format is
	meter   *meter
	stream  io.Closer
	chunks  chunker
	notices []string
	// newParser makes a worker's parser.
	newParser func() parser
}

// Open reads the head of a file and settles its format and layout. The caller
// closes the Reader and then the input.
func Open(ctx context.Context, in *files.Input, options Options) (*Reader, error) {
	base, extension, _ := SplitName(in.Name)
	r := &Reader{ctx: ctx, name: in.Name, base: norm.NFC.String(base), size: in.Size, options: options, meter: &meter{Reader: in}}
	r.chunks = chunker{ctx: ctx, size: chunkBytes, line: 1}
	if in.Name == files.StandardInput {
		r.name, r.base = "stdin", "stdin"
	}
	if in.Size == 0 { // a pipe or connection, which may fall silent
		r.meter.Reader = interrupt.Reader(ctx, in)
	}
	stream, err := decompress(r.meter)
	if err != nil {
		return nil, r.unreadable(err)
	}
	r.stream = stream
	if err := r.start(stream, extension); err != nil {
		r.Close()
		return nil, err
	}
	return r, nil
}

// Close releases the decompressor.
func (r *Reader) Close() { _ = r.stream.Close() }

// Name is the file's name as messages give it.
func (r *Reader) Name() string { return r.name }

// Format is the format that the file is read in.
func (r *Reader) Format() Format { return r.options.Format }

func (r *Reader) start(stream io.Reader, extension string) (err error) {
	if r.chunks.in, err = decode(stream, r.options.Encoding); err != nil {
		return r.unreadable(err)
	}
	head, err := r.chunks.head(r.options.Skip)
	if err != nil && err != io.EOF { //nolint:errorlint // Only a clean end will do.
		return r.unreadable(err)
	}
	if err := r.chooseFormat(head, extension); err != nil {
		return err
	}
	if err := r.checkOptions(); err != nil {
		return err
	}
	switch r.options.Format {
	case JSONL:
		r.newParser = func() parser { return newJSONParser(r) }
	case NTriples, NQuads:
		r.newParser = func() parser { return &rdfParser{quads: r.options.Format == NQuads} }
	case Lines:
		r.newParser = func() parser { return newLineParser(r) }
	default:
		if head, err = r.layOutTable(head); err != nil {
			return err
		}
	}
	r.chunks.unread(head)
	return nil
}

func (r *Reader) chooseFormat(head chunk, extension string) error {
	options := &r.options
	if r.guessed = options.Format == ""; !r.guessed {
		return nil
	}
	options.Format = formatOf(extension)
	if options.Format == "" && options.Delimiter != 0 {
		options.Format = CSV
	}
	isTable := options.Format == "" || options.Format == TSV || options.Format == CSV
	if isTable && options.Into == "" && options.Records == nil && looksLikeNELL(head) {
		options.Format = NELL
	}
	if options.Format == "" {
		return r.invalid("the extension .%s names no format", extension).
			WithHint("add FORMAT tsv, csv, jsonl, nt, nq, nell or lines")
	}
	return nil
}

// checkOptions refuses options that the format would ignore.
func (r *Reader) checkOptions() error {
	options, format := r.options, r.options.Format
	isTable := format == TSV || format == CSV || format == NELL
	hasRelations := format == NTriples || format == NQuads || format == NELL
	switch {
	case !isTable && (options.Header != DetectHeader || options.Delimiter != 0):
		return r.invalid("header and delimiter do not apply to %s", format).WithHint("leave them out, or add FORMAT csv or tsv")
	case options.Into != "" && (hasRelations || format == Lines):
		return r.invalid("INTO needs pairs, which %s does not hold", format).WithHint("leave out INTO")
	case options.Records != nil && hasRelations:
		return r.invalid("AS needs records, which %s does not hold", format).WithHint("leave out AS")
	case options.Records != nil && options.Header == WithoutHeader:
		return r.invalid("records need a header to name their fields").WithHint("add one, or read pairs with INTO")
	}
	return nil
}

func (r *Reader) invalid(format string, args ...any) *value.Error {
	return &value.Error{Kind: value.ErrInvalid, Input: value.InputPlace{File: r.name}, Message: fmt.Sprintf(format, args...)}
}

// unreadable words a failure of the stream, which no option can skip: there is
// no telling how much was lost.
func (r *Reader) unreadable(cause error) error {
	if err := r.ctx.Err(); err != nil {
		return err
	}
	err := &value.Error{
		Kind:    fmt.Errorf("%w: %w", value.ErrBadInput, cause),
		Input:   value.InputPlace{File: r.name, Line: r.chunks.line},
		Message: fmt.Sprintf("the file cannot be read from here on: %v", cause),
		Hint:    "if it is damaged, copy or download it again",
	}
	switch {
	case errors.Is(cause, errRowTooLong):
		err.Kind = fmt.Errorf("%w: %w", value.ErrBadInput, value.ErrLimit)
		err.Message = fmt.Sprintf("the line is longer than the limit of %d MiB", MaxRowBytes>>20)
		err.Hint = "check that the file has a row on each line, and no quote left open"
	case errors.Is(cause, io.ErrUnexpectedEOF):
		err.Message, err.Hint = "the file is cut off here", "copy or download it again"
	}
	return err
}
