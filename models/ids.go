// Package models holds the read-only graph that learning methods see and the
// contract that they fulfil. It works on integer ids and slices and knows
// nothing of files or syntax, so it and its subpackages are a library by
// themselves.
package models

import (
	"math"

	"github.com/kgdb/kgdb/internal/ids"
)

// Ids are small and dense, and may index a slice.
type (
	// Node identifies a node.
	Node = ids.Node
	// Relation identifies a relation. Its methods Forward and Backward return
	// its two steps. A symmetric relation has no edges under Backward: use
	// Graph.Reverse where a relation may be symmetric.
	Relation = ids.Relation
	// Type identifies a node type.
	Type = ids.Type
	// Step is a relation read in one direction. It has the methods Relation and
	// IsBackward.
	Step = ids.Step
)

// Ids that stand for "none".
const (
	NoNode     Node     = math.MaxUint32
	NoRelation Relation = math.MaxUint32 >> 1
	Untyped    Type     = 0
)

// Path is a sequence of steps.
type Path []Step

// Edge is one weighted edge, in its stored direction.
type Edge struct {
	Source   Node
	Relation Relation
	Target   Node
	Weight   float32
}
