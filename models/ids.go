// Package models holds the read-only graph that learning methods see, and the
// contract that they fulfil. It works on integer ids and slices and knows
// nothing of files or syntax, so it and its subpackages are a library by
// themselves.
//
// # The graph
//
// A [Graph] is in compressed sparse row (CSR) form with two levels. A node's
// [Row] is a list of runs, one for each [Step] that leaves it, and a [Run] is a
// sorted range of one shared array of neighbours. Every edge is in two rows, so
// it can be walked either way. Training gets a complete graph, numbered by name
// so that the order of loading cannot change a model. A point query gets a lazy
// one, which reads each row when it is first needed.
//
// # The contract
//
// A [Method] trains a [Model] for a [Task], and decodes a stored one. What they
// can do besides is told by further interfaces, and never by a name:
//
//	Ranker       a Model that scores the answers to step(source, ?)
//	Explainer    a Scorer that splits a score into its terms
//	RuleLister   a Model that reads as a list of rules
//	TopicModel   a Model that describes nodes as mixtures of topics
//	Profiler     a Method that describes a source by some of its relations
//	NameReader   a Model whose questions need the graph's Names
//	Portable     a Method whose models can answer on another graph
//	TopicMethod  a Method whose models are TopicModels
//
// A ranker gives raw scores only. Calibration (package calibrate), top-k queries
// (ranking), classification (classify) and evaluation (evaluate) are written
// once for all of them. The example of engine.Options adds a method.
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

// NameStep leads from a node to its namesakes in Graph.Names. Its edges are not stored, and
// it is the same in every numbering. It counts as its own reverse, although the likeness
// of two names may be enough for only one of them.
const (
	NameRelation Relation = NoRelation - 1
	NameStep              = Step(NameRelation) << 1
)

// AnyType stands, in an imported model, for a type that has no counterpart in the
// graph. It matches every node.
const AnyType Type = math.MaxUint32

// Path is a sequence of steps.
type Path []Step

// Edge is one weighted edge, in its stored direction.
type Edge struct {
	Source   Node
	Relation Relation
	Target   Node
	Weight   float32
}
