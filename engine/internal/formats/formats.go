// Package formats reads data files as rows of edges, records or cells. It is the
// one pipeline behind LOAD, READ and EVALUATE ... ON, and knows nothing of storage.
//
//	name --input--> bytes --rows--> chunks of rows --workers--> Rows --> Sink
//	                                   |
//	                       layout looks at the first chunk
//
// Package input finds the files and decompresses them. Package rows cuts text
// into chunks, or has a decoder fill them: Turtle, GraphML, a JSON document, or a
// format that the program has added, such as Parquet. Package layout settles the
// columns of a table. Workers then parse the chunks in parallel, each with a
// parser of its own, and pass every row to the consumer's sink for that chunk.
//
// The outcome does not depend on the number of workers: sinks know the order of
// their chunks, and of several faults the earliest is reported.
package formats

import (
	"golang.org/x/text/encoding"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/words"
)

// Options say how to read a file. The zero value reads triples in the format
// that the file's name gives.
type Options struct {
	layout.Options
	Format Format
	// Skip is the number of lines to pass over at the start.
	Skip int
	// Encoding is nil for UTF-8. A byte order mark overrides it.
	Encoding encoding.Encoding
	// Nulls are the cells that mean no value.
	Nulls []string
	// Sheet chooses a workbook's sheet, or an array in a JSON object.
	Sheet string
	// Base is the IRI against which relative ones are resolved.
	Base string
	// MinWeight leaves out lighter edges.
	MinWeight float64
	// Records applies if the rows are records, as those of prose always are.
	Records Records

	// Added lists the formats that the program has added.
	Added []rows.Format
	// Restate returns the statement with some clauses changed, for a hint, or "" if it cannot.
	Restate func([]rows.Clause) string
}

// Records say how a record's fields become edges. Names of fields match in any case.
type Records struct {
	// Fields are those to read. If nil, all are.
	Fields []layout.Field
	// Lists are the fields whose values are cut at ListSeparator, or else at semicolons.
	Lists         []string
	ListSeparator string
	// Position, if set, is the property that numbers the items of a list from 1.
	Position string
	// Text are the fields that hold prose. If nil, "text" does where there is one.
	Text []string
	// Words says how prose is cut into words.
	Words words.Rules
}

// Row is one row of data. Its texts are in NFC.
type Row struct {
	Line int
	// Edges of a record have no Source, and a field's value as their Target.
	Edges []Edge
	// Direction is what the file says of the edge.
	Direction Direction
	// Types are those that the file gives to the edge's ends, or nil.
	Types *[2]string

	// ID names a record. Unnamed says that it was made of the file's name and the line.
	ID      []byte
	Unnamed bool
	// Fields are the relations of the record's fields, empty ones included.
	Fields [][]byte

	// Cells has a cell for each column, if cells were asked for. It is nil for a
	// format that holds only edges. A null cell is empty.
	Cells [][]byte
}

// Direction says whether an edge holds both ways.
type Direction uint8

// The directions. Most files say nothing, and their edges are directed.
const (
	Unmarked Direction = iota
	Directed
	Undirected
)

// Edge is an edge as a file gives it. Its ends have no types yet.
type Edge struct {
	Source, Relation, Target []byte
	Weight                   float64
	// Prose says that Target is the whole of a text field.
	Prose      bool
	Properties []Property
}

// Property is a property of an edge.
type Property struct {
	Name  string
	Value []byte
}

// Fault is what is wrong with one row.
type Fault = rows.Fault

// Sink takes the rows of one chunk of a file.
type Sink interface {
	// Add takes a row, which it may alter but not keep. It returns a *Fault,
	// having taken nothing, if the row is bad. Other errors end the reading.
	Add(*Row) error
	Close() error
}

// Declaration is what a JSON Lines file says about a relation.
type Declaration struct {
	Relation   string `json:"declare"`
	SourceType string `json:"source_type,omitzero"`
	TargetType string `json:"target_type,omitzero"`
	Symmetric  bool   `json:"symmetric,omitzero"`
	Guess      bool   `json:"guess,omitzero"`
	Label      bool   `json:"label,omitzero"`
	// Prose is how the relation's texts were cut into words, as words.Rules writes it.
	Prose string `json:"prose,omitzero"`
	File  string `json:"-"`
	Line  int    `json:"-"`
}

// Prefix is a line of a JSON Lines file that gives a short form for some IRIs.
type Prefix struct {
	Name string `json:"declare_prefix"`
	IRI  string `json:"iri"`
}
