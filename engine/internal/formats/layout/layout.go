// Package layout is all the guessing about a table: its comments, its dialect,
// its header, and which column is which part of an edge. It looks only at a
// sample of the first rows, and what the statement says is never guessed.
//
// A guess is made only where the evidence is plain. Anything else is a doubt,
// which refuses the file. After a doubt the work goes on as if the statement had
// said what is likeliest, so the refusal can offer one statement that settles
// every doubt at once.
package layout

import (
	"bytes"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

const (
	// SampleRows is the number of rows that guesses rest on.
	SampleRows = 1000
	// headerRows is the number of them among which a header is looked for.
	headerRows = 20
	// manyRows is a sample in which a pattern is no accident.
	manyRows = 20
)

// Purpose is what a table is read as.
type Purpose uint8

// The purposes.
const (
	AsEdges Purpose = iota
	AsRecords
	AsCells
)

// Switch is a truth value that is guessed unless it is given.
type Switch uint8

// The values of Switch.
const (
	Detect Switch = iota
	On
	Off
)

// None is the chosen column that says that no column has that role.
const None = "none"

// Options are what the statement says about a table.
type Options struct {
	Purpose Purpose
	// Into, if set, is the relation of every edge.
	Into string
	// IntoTypes are those that INTO declares for its ends. They may name their columns too.
	IntoTypes      [2]string
	Header, Quoted Switch
	// Delimiter is 0 unless it is given. Doubled says that it comes twice.
	Delimiter byte
	Doubled   bool
	// Comment starts a line that is no row. It is nil unless it is given, and empty for none.
	Comment *string
	// Columns, if set, names the columns.
	Columns []string
	// Chosen has the name or the number of the column of each role, or "".
	Chosen     [Direction]string
	Properties []Field
	// ID is the field that names a record, or "".
	ID string
	// SkipErrors passes over bad rows, and reports them.
	SkipErrors bool
}

// Field is a column, and the name under which it is stored.
type Field struct{ Name, As string }

// Kind is what a file's name or FORMAT says about its dialect.
type Kind uint8

// The kinds of text.
const (
	// AnyText is a file whose name says nothing.
	AnyText Kind = iota
	Tabs
	Commas
	// NELL is a table of NELL's beliefs.
	NELL
)

// File is what is known of a file besides its rows.
type File struct {
	Kind Kind
	// Named says that FORMAT gave the kind.
	Named bool
	// Stem is a name for its relation or its records, should a hint need one.
	Stem string
}

// Table is the layout of a table.
type Table struct {
	rows.Syntax
	// Names are those of the columns, or nil. An index column has an empty one.
	Names []string
	// Lists are the columns that the file marks as lists.
	Lists []string
	// Header is the row that gave the names, if one did.
	Header rows.Chunk
	// Body is the head of the file from its first row of data.
	Body rows.Chunk
	// PassedOver counts the comments and titles above the data.
	PassedOver int
	// Width is the number of columns.
	Width int
	// Edges is set if the table is read as edges.
	Edges   Edges
	Notices []string

	// comment starts the lines that may be comments, and hasComments says that some are.
	comment     []byte
	hasComments bool
	options     Options
	watchQuotes bool
	sample      sample
}

// guess is a Table that is being worked out.
type guess struct {
	Table
	file File
	// preamble has the comments at the start.
	preamble []sampleRow
	// headerGuessed says that neither known names nor the statement showed the header.
	headerGuessed bool
	// unordered says that the names are the keys of an object, whose order means nothing.
	unordered bool
	// countsFirst says that a line with only a number came before the rows.
	countsFirst bool
	// isOblong says that the file is a matrix that is not square, so its rows and columns are different things.
	isOblong bool
	refusal  *rows.Fault
}

// OfText lays out delimited text, given its first chunk.
func OfText(head rows.Chunk, file File, options Options) (*Table, *rows.Fault) {
	g := &guess{file: file, Table: Table{options: options, Body: head}}
	g.chooseCommentMarker(head)
	g.chooseDialect(head)
	g.sample = sampleOf(g.Syntax, head, SampleRows, g.comment)
	g.passComments()
	if len(g.sample) == 0 && len(head.Text) > rows.ChunkBytes/2 { // More may follow.
		g.doubt(rows.Faultf(nil, "the file starts with too many comments to show its layout").In(rows.Chunk{Line: g.Body.Line}).
			WithHint("the option skip passes over them"))
	}
	g.findHeader()
	return g.finish()
}

// OfDecoded lays out a decoded table, given its first chunk.
func OfDecoded(head rows.Chunk, table *rows.Table, file File, options Options) (*Table, *rows.Fault) {
	g := &guess{file: file, Table: Table{options: options, Body: head, Syntax: rows.Packed{}, Lists: table.Lists, Notices: table.Notices}}
	g.sample = sampleOf(g.Syntax, head, SampleRows, nil)
	g.Edges.Relation = table.Relation
	switch {
	case table.Names == nil:
		g.findHeader()
	case options.Columns != nil:
		g.Names = options.Columns
	default:
		g.setNames(table.Names)
		g.headerGuessed = true
	}
	return g.finish()
}

func (g *guess) finish() (*Table, *rows.Fault) {
	if g.Width = len(g.Names); g.Names == nil {
		g.Width = g.sample.widest()
	}
	if g.options.Purpose == AsEdges {
		g.findEdges()
	}
	return &g.Table, g.refusal
}

// doubt refuses the file. Its fix joins those of earlier doubts. One without a
// fix takes their place, since no statement can be promised then, and so does one
// whose fix is another format.
func (g *guess) doubt(fault *rows.Fault) {
	first := g.refusal
	switch {
	case first == nil, first.Fix != nil && (fault.Fix == nil || fault.Fix[0].Name == "FORMAT"):
		g.refusal = fault
	case first.Fix != nil:
		first.Fix = append(first.Fix, fault.Fix...)
		first.When += " and " + strings.TrimPrefix(fault.When, "if ")
	}
}

// drop removes the first n rows from the sample and the body.
func (g *guess) drop(n int) {
	if n > 0 {
		g.Body = g.sample[n-1].after
		g.sample = g.sample[n:]
	}
}

// Sample returns the cells of the first rows in one column, without the empty ones.
func (t *Table) Sample(column int) []string { return t.sample.column(column) }

type sampleRow struct {
	rows.Chunk
	// cells has no empty cells at its end.
	cells []string
	fault *rows.Fault
	// after is the rest of the head.
	after rows.Chunk
}

func (r sampleRow) filled() int {
	return count(r.cells, func(cell string) bool { return cell != "" })
}

type sample []sampleRow

// sampleOf returns the first rows that are not empty. A line that starts with
// comment does not count towards most, and a quote in it opens nothing.
func sampleOf(syntax rows.Syntax, head rows.Chunk, most int, comment []byte) (s sample) {
	var cells [][]byte
	for len(head.Text) > 0 && len(s) < most {
		var row sampleRow
		if len(comment) > 0 && bytes.HasPrefix(head.Text, comment) {
			row.Chunk = rows.Dialect{}.Cut(&head)
			most++
		} else {
			row.Chunk = syntax.Cut(&head)
		}
		if syntax.IsEmpty(row.Text) {
			continue
		}
		cells, _, row.fault = syntax.Split(cells[:0], row.Text, rows.MaxColumns)
		for len(cells) > 0 && len(cells[len(cells)-1]) == 0 {
			cells = cells[:len(cells)-1]
		}
		row.cells = make([]string, len(cells))
		for i, cell := range cells {
			row.cells[i] = string(cell)
		}
		row.after = head
		s = append(s, row)
	}
	return s
}

func (s sample) column(i int) (cells []string) {
	for _, row := range s {
		if i >= 0 && i < len(row.cells) && row.cells[i] != "" {
			cells = append(cells, row.cells[i])
		}
	}
	return cells
}

func (s sample) widest() (width int) {
	for _, row := range s {
		width = max(width, len(row.cells))
	}
	return width
}

// usualWidth returns the commonest width above 1, and how many rows have it. In
// a tie the earlier wins, unless it is as narrow as a title.
func (s sample) usualWidth() (width, agreeing int) {
	rowsOf := map[int]int{}
	for _, row := range s {
		if w := len(row.cells); w > 1 && row.fault == nil {
			if rowsOf[w]++; rowsOf[w] > agreeing || rowsOf[w] == agreeing && width == 2 {
				width, agreeing = w, rowsOf[w]
			}
		}
	}
	return max(width, 1), agreeing
}

func count[T any](items []T, holds func(T) bool) (n int) {
	for _, item := range items {
		if holds(item) {
			n++
		}
	}
	return n
}

// all reports whether there are cells, and all pass a test.
func all(cells []string, holds func(string) bool) bool {
	return len(cells) > 0 && !slices.ContainsFunc(cells, func(cell string) bool { return !holds(cell) })
}

func distinct(cells []string) map[string]bool {
	set := map[string]bool{}
	for _, cell := range cells {
		set[cell] = true
	}
	return set
}

func isNumber(cell string) bool {
	_, ok := rows.ParseDecimal([]byte(strings.Replace(cell, ",", ".", 1)))
	return ok
}

// ReadsAsTriples reports whether some lines with tabs are read as triples from the first on.
func ReadsAsTriples(lines []byte) bool {
	t, refusal := OfText(rows.Chunk{Text: lines, Line: 1}, File{Kind: Tabs, Named: true}, Options{})
	return refusal == nil && t.Names == nil && t.PassedOver == 0
}

// MayMislead reports whether a row with tabs could be taken for a comment, or for one with quoted cells.
func MayMislead(source, relation, target []byte) bool {
	isQuoted := func(cell []byte) bool { return cell[0] == '"' && hasDoubledQuotes(string(cell)) }
	return bytes.HasPrefix(source, []byte("# ")) || bytes.HasPrefix(source, []byte("##")) || isQuoted(source) || isQuoted(relation) || isQuoted(target)
}
