package bind

import (
	"math/bits"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// Slot is an index into a binding. Variables come first. Constants and the
// results of aggregates follow from MaxVariables on.
type Slot int

const (
	// NoSlot stands for an operand that is absent.
	NoSlot Slot = -1
	// MaxVariables lets a set of variables fit a word.
	MaxVariables = 64
)

// IsConstant reports whether s keeps its value throughout a run.
func (s Slot) IsConstant() bool { return s >= MaxVariables }

// Set returns the set of s alone, which is empty unless s is a variable.
func (s Slot) Set() VarSet { return 1 << uint(s) }

// VarSet is a set of variables.
type VarSet uint64

// SetOf returns the variables among some slots.
func SetOf(slots ...Slot) (set VarSet) {
	for _, s := range slots {
		set |= s.Set()
	}
	return set
}

// Has reports whether s is a member.
func (v VarSet) Has(s Slot) bool { return v&s.Set() != 0 }

// Covers reports whether every member of other is one of v.
func (v VarSet) Covers(other VarSet) bool { return other&^v == 0 }

// Len returns the number of members.
func (v VarSet) Len() int { return bits.OnesCount64(uint64(v)) }

// Slots returns the members in ascending order.
func (v VarSet) Slots() (slots []Slot) {
	for s := range members(uint64(v)) {
		slots = append(slots, Slot(s))
	}
	return slots
}

// Kind is what a slot holds.
type Kind uint8

// The kinds of slot. Any of them may hold null.
const (
	NodeKind Kind = iota
	RelationKind
	WeightKind
	// ValueKind is that of computed values, properties and the cells of subqueries.
	ValueKind
	// TypeKind is that of the constants after IS.
	TypeKind
)

// String returns the kind with its article.
func (k Kind) String() string {
	return [...]string{"a node", "a relation", "a weight", "a value", "a type"}[k]
}

// class is a kind, with what is known of a value's type.
type class struct {
	kind Kind
	typ  value.Type
}

func classOf(kind Kind) class {
	return class{kind, [...]value.Type{value.NodeType, value.RelationType, value.FloatType, value.AnyType, value.AnyType}[kind]}
}

// columnClass returns the class of a variable that takes a column of that type.
func columnClass(typ value.Type) class {
	switch typ {
	case value.NodeType:
		return classOf(NodeKind)
	case value.RelationType:
		return classOf(RelationKind)
	}
	return class{ValueKind, typ}
}

// Variable describes a slot below MaxVariables.
type Variable struct {
	// Label is the variable as EXPLAIN prints it.
	Label string
	Kind  Kind
	Type  value.Type
	// Nullable is false if every binding gives it a value.
	Nullable bool
}
