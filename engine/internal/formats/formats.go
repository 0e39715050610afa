// Package formats reads data files as edges of text. It is the one pipeline
// behind LOAD, EVALUATE ... ON and the Go API, and knows nothing of storage.
//
// Bytes are decompressed, decoded and cut into chunks of whole rows. The head of
// the first chunk settles the layout, and workers then parse chunks in parallel.
package formats

import (
	"path/filepath"
	"strings"

	"golang.org/x/text/encoding"

	"github.com/kgdb/kgdb/engine/internal/words"
)

// Format is a kind of data file.
type Format string

// The formats.
const (
	TSV      Format = "tsv"
	CSV      Format = "csv"
	JSONL    Format = "jsonl"
	NTriples Format = "nt"
	NQuads   Format = "nq"
	NELL     Format = "nell"
	Lines    Format = "lines"
)

// Limits on one row, so that a small compressed file cannot exhaust memory.
const (
	// MaxRowBytes bounds a row after decompression.
	MaxRowBytes = 64 << 20
	maxRowEdges = 1 << 20
	maxColumns  = 10_000
)

// ByteOrderMark is ignored at the start of any row, where joining files leaves it.
const ByteOrderMark = "\ufeff"

// Header says whether a table's first row names its columns.
type Header uint8

// The choices of Header.
const (
	DetectHeader Header = iota
	WithHeader
	WithoutHeader
)

// Options say how to read a file. The zero value reads triples in the format
// that the file's name gives.
type Options struct {
	Format Format
	Header Header
	// Skip is the number of lines to pass over at the start.
	Skip int
	// Delimiter parts a table's cells. With 0 it is detected.
	Delimiter byte
	// Encoding is nil for UTF-8. A byte order mark overrides it.
	Encoding encoding.Encoding
	// MinWeight leaves out lighter edges.
	MinWeight float64
	// SkipErrors passes over bad rows, and reports them.
	SkipErrors bool
	// Into, if set, is the relation of every edge, and rows are pairs.
	Into string
	// Records, if set, makes each row a record.
	Records *Records
}

// Records say how a record's fields become edges. Names of fields match in any case.
type Records struct {
	// ID is the field that names the record. If empty, "id" does where there is one.
	ID string
	// Fields are those to read. If nil, all are.
	Fields []Field
	// Lists are the fields whose values are cut at semicolons.
	Lists []string
	// Text are the fields that hold prose. If nil, "text" does where there is one.
	Text []string
	// Words says how prose is cut into words.
	Words words.Rules
}

// Field is a field of a record and the relation that it becomes.
type Field struct{ Name, Relation string }

// Edge is an edge as a file gives it, in NFC. For a record, Source is its id and
// Target a field's value, neither with a type yet.
type Edge struct {
	Source, Relation, Target []byte
	Weight                   float64
	// Prose says that Target is the whole of a text field.
	Prose      bool
	Properties []Property
}

// Property is a property of an edge.
type Property struct{ Name, Value []byte }

// Sink takes the rows of one chunk of a file.
type Sink interface {
	// Add takes one row's edges, which it may alter but not keep. It returns a
	// *Fault, having taken none, if the row is bad. Other errors end the reading.
	Add(line int, edges []Edge) error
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
	Line  int    `json:"-"`
}

// SplitName returns a file's base name without the extension of its compression,
// and in lower case, without dots, the extensions of its format and compression.
func SplitName(path string) (base, format, compression string) {
	extension := func() string { return strings.ToLower(strings.TrimPrefix(filepath.Ext(base), ".")) }
	base = filepath.Base(path)
	if last := extension(); last == "gz" || last == "zst" {
		base, compression = strings.TrimSuffix(base, filepath.Ext(base)), last
	}
	return base, extension(), compression
}

// formatOf returns the format that an extension stands for, or "".
func formatOf(extension string) Format {
	switch extension {
	case "", "txt", "tab", "tsv":
		return TSV
	case "json", "ndjson", "jsonl":
		return JSONL
	case "csv", "nt", "nq":
		return Format(extension)
	}
	return ""
}
