// Package models holds the read-only graph that learning methods see and the
// contract that they fulfil. It works on integer ids and slices and knows
// nothing of files or syntax, so it and its subpackages are a library by
// themselves.
package models

import "math"

// Node, Relation and Type are small dense ids that may index a slice.
type (
	// Node identifies a node.
	Node uint32
	// Relation identifies a relation.
	Relation uint32
	// Type identifies a node type.
	Type uint32
)

// Ids that stand for "none".
const (
	NoNode     Node     = math.MaxUint32
	NoRelation Relation = math.MaxUint32 >> 1
	Untyped    Type     = 0
)

// Step is a relation read in one direction. Steps are dense too: there are
// two for each relation.
type Step uint32

// Forward reads r from source to target.
func (r Relation) Forward() Step { return Step(r << 1) }

// Backward reads r from target to source. A symmetric relation has no edges
// under this step: use Graph.Reverse where r may be symmetric.
func (r Relation) Backward() Step { return Step(r<<1 | 1) }

// Relation is the relation that s reads.
func (s Step) Relation() Relation { return Relation(s >> 1) }

// IsBackward reports whether s reads its relation from target to source.
func (s Step) IsBackward() bool { return s&1 == 1 }

// Path is a sequence of steps.
type Path []Step

// Edge is one weighted edge, in its stored direction.
type Edge struct {
	Source   Node
	Relation Relation
	Target   Node
	Weight   float32
}
