package storage

// Ids are dense and never reused.
type (
	// NodeID identifies a node.
	NodeID uint32
	// RelationID identifies a relation.
	RelationID uint32
	// TypeID identifies a node type.
	TypeID uint32
)

// Untyped is the type of a node that is a name alone. Its own name is "".
const Untyped TypeID = 0

// Direction is the way in which a relation is read.
type Direction uint8

// Forward leads from source to target, and Backward from target to source. A
// symmetric relation gives the same answers in both.
const (
	Forward Direction = iota
	Backward
)

// Reverse returns the other direction.
func (d Direction) Reverse() Direction { return d ^ 1 }

// Edge is a weighted edge.
type Edge struct {
	Source   NodeID
	Relation RelationID
	Target   NodeID
	Weight   float64
}

// Arc is an edge as one of its ends sees it.
type Arc struct {
	Relation  RelationID
	Direction Direction
	Neighbour NodeID
	Weight    float64
}
