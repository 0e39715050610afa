package rows

import (
	"io"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Format is a format of tables whose code the engine does not import, so that
// only the programs that ask for it link it.
type Format struct {
	// Name is the word after FORMAT, and the extension of its files.
	Name string
	Open func(File) (*Table, error)
	// Create is nil if the format cannot be written.
	Create func(w io.Writer, columns []value.Column) (Encoder, error)
}

// File is a whole file to be opened as a table.
type File struct {
	*io.SectionReader
	// Sheet chooses among several tables. It may be empty.
	Sheet string
	// Reserve claims memory from the statement's budget.
	Reserve func(bytes int64) error
}

// UnnamedRelation is that of the edges of a graph format that names none.
const UnnamedRelation = "edge"

// Table is the rows of a Decoder, and what its file says about them.
type Table struct {
	Decoder
	// Names are those of the columns. If nil, a header may be among the rows.
	Names []string
	// Lists are the columns whose cells are JSON arrays.
	Lists []string
	// Relation is that of the edges if neither a column nor INTO names one.
	Relation string
	// Keep, if set, lets the decoder leave the other columns' cells empty from here on.
	Keep    func(columns []int)
	Notices []string
}

// Encoder writes a table.
type Encoder interface {
	Write(row []value.Value) error
	// Close finishes the table, but leaves its writer open.
	Close() error
}
