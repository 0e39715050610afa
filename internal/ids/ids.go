// Package ids declares the identifiers that storage and models share, so that
// neither imports the other and nothing is converted between them. All are
// small and dense, and may index a slice.
package ids

type (
	// Node identifies a node.
	Node uint32
	// Relation identifies a relation.
	Relation uint32
	// Type identifies a node type.
	Type uint32
	// Step is a relation read in one direction. There are two for each relation.
	Step uint32
)

// Forward reads r from source to target.
func (r Relation) Forward() Step { return Step(r << 1) }

// Backward reads r from target to source.
func (r Relation) Backward() Step { return Step(r<<1 | 1) }

// Relation is the relation that s reads.
func (s Step) Relation() Relation { return Relation(s >> 1) }

// IsBackward reports whether s reads its relation from target to source.
func (s Step) IsBackward() bool { return s&1 == 1 }
