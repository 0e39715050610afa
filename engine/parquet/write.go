package parquet

import (
	"io"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// groupBytes bounds the text in a row group, which the writer holds in memory.
const groupBytes = 32 << 20

type encoder struct {
	writer  *parquet.GenericWriter[any]
	columns []value.Column
	// values holds the rows that the writer has yet to get, end to end.
	values    []parquet.Value
	groupSize int
}

// orderedGroup keeps its fields in their order, where a Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g orderedGroup) Fields() []parquet.Field { return g.fields }

func create(w io.Writer, columns []value.Column) (rows.Encoder, error) {
	root := orderedGroup{Group: parquet.Group{}}
	for _, c := range columns {
		name := c.Name
		for root.Group[name] != nil {
			name += "_"
		}
		root.Group[name] = parquet.Optional(nodeOf(c.Type))
		root.fields = append(root.fields, parquet.Group{name: root.Group[name]}.Fields()...)
	}
	writer := parquet.NewGenericWriter[any](w, parquet.NewSchema("kgdb", root), parquet.Compression(&parquet.Snappy), parquet.DictionaryMaxBytes(1<<20))
	return &encoder{writer: writer, columns: columns}, nil
}

func nodeOf(t value.Type) parquet.Node {
	switch t {
	case value.IntType:
		return parquet.Int(64)
	case value.FloatType:
		return parquet.Leaf(parquet.DoubleType)
	case value.BoolType:
		return parquet.Leaf(parquet.BooleanType)
	default:
		return parquet.Encoded(parquet.String(), &parquet.RLEDictionary)
	}
}

func (e *encoder) Write(row []value.Value) error {
	for i, cell := range row {
		var v parquet.Value
		switch t := e.columns[i].Type; {
		case cell.Kind() == value.NullKind:
			e.values = append(e.values, v.Level(0, 0, i))
			continue
		case t == value.IntType:
			v = parquet.Int64Value(cell.Int())
		case t == value.FloatType:
			v = parquet.DoubleValue(cell.Float())
		case t == value.BoolType:
			v = parquet.BooleanValue(cell.Bool())
		default:
			v = parquet.ByteArrayValue([]byte(cell.String()))
			e.groupSize += len(v.ByteArray())
		}
		e.values = append(e.values, v.Level(0, 1, i))
	}
	if e.groupSize += 8 * len(row); len(e.values) < rowsPerCall*len(row) && e.groupSize < groupBytes {
		return nil
	}
	if err := e.pass(); err != nil || e.groupSize < groupBytes {
		return err
	}
	e.groupSize = 0
	return e.writer.Flush()
}

// pass hands the waiting rows to the writer.
func (e *encoder) pass() error {
	_, err := e.writer.WriteRows(slices.Collect(slices.Chunk(parquet.Row(e.values), len(e.columns))))
	e.values = e.values[:0]
	return err
}

func (e *encoder) Close() error {
	if err := e.pass(); err != nil {
		return err
	}
	return e.writer.Close()
}
