package value

// Type is what the cells of a column hold, unless they are null.
type Type uint8

// The types of column.
const (
	// AnyType is that of a column whose cells differ in kind.
	AnyType Type = iota
	NodeType
	// RelationType is that of the names of relations, as text.
	RelationType
	TextType
	IntType
	FloatType
	BoolType
)

// Column describes one column of a table. Every column may hold nulls.
type Column struct {
	Name string
	Type Type
}

// NodeColumn returns a column of nodes, whose cells come from Node.
func NodeColumn(name string) Column { return Column{name, NodeType} }

// RelationColumn returns a column of the names of relations.
func RelationColumn(name string) Column { return Column{name, RelationType} }

// TextColumn returns a column of text.
func TextColumn(name string) Column { return Column{name, TextType} }

// IntColumn returns a column of whole numbers.
func IntColumn(name string) Column { return Column{name, IntType} }

// FloatColumn returns a column of numbers.
func FloatColumn(name string) Column { return Column{name, FloatType} }

// BoolColumn returns a column of truth values.
func BoolColumn(name string) Column { return Column{name, BoolType} }

// Names returns the names of columns, or nil if there are none.
func Names(columns []Column) (names []string) {
	for _, c := range columns {
		names = append(names, c.Name)
	}
	return names
}
