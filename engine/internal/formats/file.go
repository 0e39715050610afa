package formats

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/graphml"
	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// startBytes is how much of a file's text can tell its format.
const startBytes = 4096

// file is one file whose layout is known, and whose rows are yet to be read.
type file struct {
	*input.File
	ctx context.Context
	// options has the format and the purpose that the file turned out to have.
	options Options
	reserve func(int64) error

	source rows.Source
	syntax rows.Syntax
	// newParser makes a worker's parser.
	newParser func() parser
	// columns names those of a table.
	columns []string
	kinds   [2]string
	isEmpty bool
	// found has what was found before the rows, or by a decoder.
	found findings
}

// open settles how the rows are read.
func (f *file) open(isOneOfSeveral bool) (err error) {
	o := &f.options
	f.syntax = rows.Dialect{}
	text := bufio.NewReaderSize(f.Text(o.Encoding), startBytes)
	isNamed := o.Format != ""
	isBinary := f.StartsWith("PAR1") && o.Encoding == nil && slices.Contains([]Format{"", Parquet}, o.Format) && f.startsBinary()
	var start []byte
	switch format := cmp.Or(o.Format, formatOf(f.Extension)); {
	case isBinary:
		o.Format = Parquet
	case format == Parquet || format == XLSX:
		o.Format = format
		start, _ = f.Peek(startBytes)
	default:
		start, _ = text.Peek(startBytes) // Reading meets the error again.
	}
	if err := f.checkDownload(start); err != nil {
		return err
	}
	if o.Format == "" {
		if o.Format, err = f.detect(start, isOneOfSeveral); err != nil {
			return err
		}
	}
	if o.Format == JSON || o.Format == JSONL {
		o.Format = jsonFormat(start, o.Format, o.Sheet)
	}
	if err := f.checkOptions(); err != nil {
		return err
	}
	if o.Format.isProse() && o.Purpose == layout.AsEdges {
		o.Purpose = layout.AsRecords
	}
	switch o.Format {
	case Parquet, XLSX:
		return f.openAdded()
	case GraphML:
		table, err := graphml.Open(text, o.Purpose == layout.AsRecords)
		if err != nil {
			return f.unreadable(err)
		}
		return f.openDecoded(table)
	case JSON:
		return f.openJSONDocument(text, start)
	case Frame:
		return f.openFrame(text)
	case Text:
		f.openText(text)
		return nil
	}
	return f.openLines(text, isNamed)
}

// startsBinary tells Parquet from a table whose first name starts as Parquet does.
func (f *file) startsBinary() bool {
	start, _ := f.Peek(len("PAR1") + 1)
	return len(start) > len("PAR1") && start[len("PAR1")] < ' ' && !strings.ContainsRune("\t\r\n", rune(start[len("PAR1")]))
}

// openLines opens a format that is cut at the ends of lines.
func (f *file) openLines(text io.Reader, isNamed bool) error {
	o := &f.options
	chunker := rows.NewChunker(f.ctx, text)
	f.source = chunker
	head, err := f.head(chunker.Head(o.Skip))
	if err != nil {
		return err
	}
	f.found.passedOver = min(o.Skip, head.Line-1)
	switch o.Format {
	case JSONL:
		f.openJSON(head, false)
	case Lines:
		f.openProseLines()
	case SIF, AdjList:
		f.openAdjacency(head)
		return nil
	case NTriples, NQuads, Turtle:
		f.openRDF()
	default:
		return f.openDelimited(chunker, head, isNamed)
	}
	chunker.Unread(head)
	return nil
}

// head passes on a file's first chunk, which may be empty.
func (f *file) head(first rows.Chunk, err error) (rows.Chunk, error) {
	if f.isEmpty = err == io.EOF; err != nil && !f.isEmpty { //nolint:errorlint // Only a clean end will do.
		return first, f.unreadable(err)
	}
	return first, nil
}

func (f *file) openDelimited(chunker *rows.Chunker, head rows.Chunk, isNamed bool) error {
	o := &f.options
	if !isNamed && o.Into == "" && o.Purpose != layout.AsRecords && layout.LooksLikeNELL(head) {
		o.Format = NELL
	}
	about := layout.File{Named: isNamed, Stem: f.stem()}
	switch {
	case o.Format == NELL:
		about.Kind = layout.NELL
	case o.Format == CSV:
		about.Kind = layout.Commas
	case isNamed || formatOf(f.Extension) == TSV:
		about.Kind = layout.Tabs
	}
	table, fault := layout.OfText(head, about, o.Options)
	f.syntax = table.Syntax
	chunker.Dialect = table.Syntax.(rows.Dialect)
	if table.Edges.NELL {
		o.Format = NELL
	}
	return f.openTable(table, fault)
}

func (f *file) openAdded() error {
	format, err := Added(f.options.Added, f.options.Format)
	if err != nil {
		return f.unreadable(err)
	}
	whole, err := f.Whole()
	if err != nil {
		return f.unreadable(err)
	}
	table, err := format.Open(rows.File{SectionReader: whole, Sheet: f.options.Sheet, Reserve: f.reserve})
	if err != nil {
		return f.unreadable(err)
	}
	return f.openDecoded(table)
}

// Added finds a format among those that the program has added.
func Added(added []rows.Format, name Format) (rows.Format, error) {
	at := slices.IndexFunc(added, func(format rows.Format) bool { return format.Name == string(name) })
	if at < 0 {
		err := &value.Error{Kind: value.ErrInvalid, Message: fmt.Sprintf("this program was built without the format %s", name)}
		return rows.Format{}, err.WithHint("add %s.Format(), from the package engine/%s, to the Formats in its options", name, name)
	}
	return added[at], nil
}

func (f *file) openDecoded(decoded *rows.Table) error {
	head, err := f.decode(decoded)
	if err != nil {
		return err
	}
	for rest := head; len(rest.Text) > 0 && f.syntax.Cut(&rest).Line <= f.options.Skip; head = rest {
		f.found.passedOver++
	}
	table, fault := layout.OfDecoded(head, decoded, layout.File{Stem: f.stem()}, f.options.Options)
	if fault != nil {
		advice := decoded.Notices // The table may be on another sheet.
		if decoded.Names != nil { // No row shows them.
			advice = []string{"the columns are " + input.ShowSome(table.Names)}
		}
		fault.Hint = strings.TrimSuffix(strings.Join(append(advice, fault.Hint), "; "), "; ")
	}
	if fault == nil && decoded.Keep != nil && f.options.Purpose == layout.AsEdges {
		used := append(slices.Clone(table.Edges.Column[:]), table.Edges.PropertyObject)
		for _, p := range table.Edges.Properties {
			used = append(used, p.Column)
		}
		decoded.Keep(used)
	}
	return f.openTable(table, fault)
}

// decode makes a decoder the file's source, and returns its first chunk.
func (f *file) decode(decoder rows.Decoder) (rows.Chunk, error) {
	f.source = rows.NewDecoded(f.ctx, decoder)
	f.syntax = rows.Packed{}
	return f.head(f.source.Next(nil))
}

// stem returns a name for the file's relation or records.
func (f *file) stem() string {
	parts := strings.Split(f.Base, ".")
	if f.Extension == "txt" || f.Extension == "edgelist" || formatOf(f.Extension) != "" {
		parts = parts[:max(len(parts)-1, 1)]
	}
	stem := slices.MaxFunc(parts, func(a, b string) int { return cmp.Compare(len(a), len(b)) })
	if stem = Identifier(stem); f.Name == "stdin" || strings.HasPrefix(stem, "_") {
		return "link"
	}
	return stem
}

// Identifier makes a type's name of any text: "first author" gives first_author.
func Identifier(text string) string {
	name := strings.Map(func(r rune) rune {
		if !storage.IsIdentifier("_" + string(r)) {
			return '_'
		}
		return r
	}, text)
	if !storage.IsIdentifier(name) {
		return "_" + name
	}
	return name
}

func (f *file) invalid(format string, args ...any) *value.Error {
	return &value.Error{Kind: value.ErrInvalid, Input: value.InputPlace{File: f.Name}, Message: fmt.Sprintf(format, args...)}
}

func (f *file) unreadable(cause error) error {
	line := 0
	if f.source != nil {
		line = f.source.Line()
	}
	return input.Describe(f.ctx, f.Name, line, cause)
}

// describe words a fault with its place, its row, and the statement that would go on.
func (f *file) describe(fault *Fault) *value.Error {
	err := &value.Error{Kind: value.ErrBadInput, Input: fault.Place(f.Name), Message: fault.Message, Hint: f.hint(fault.Hint, fault.When, fault.Fix)}
	if f.syntax == (rows.Packed{}) {
		err.Input = value.InputPlace{File: f.Name, Line: fault.Row.Line}
	}
	if len(fault.Row.Text) > 0 {
		text := f.syntax.Text(fault.Row.Text)
		if f.options.Format == JSON { // which is often indented
			text = bytes.Join(bytes.Fields(text[:min(len(text), startBytes)]), []byte(" "))
		}
		err.Message += ", in the row " + rows.ShowUpTo(text, 100)
	}
	return err
}

// hint ends some advice with the statement that a fix makes.
func (f *file) hint(advice, when string, fix []rows.Clause) string {
	if fix == nil || f.options.Restate == nil {
		return advice
	}
	statement := f.options.Restate(fix)
	switch {
	case statement == "" || statement == f.options.Restate(nil):
		return advice
	case advice == "":
		return when + ": " + statement
	}
	return advice + "; " + when + ": " + statement
}
