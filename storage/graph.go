package storage

import (
	"fmt"
	"math"

	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage/internal/triples"
)

// Ids are dense and never reused.
type (
	// NodeID identifies a node.
	NodeID = ids.Node
	// RelationID identifies a relation.
	RelationID = ids.Relation
	// TypeID identifies a node type.
	TypeID = ids.Type
)

// noNode is above every node id.
const noNode NodeID = math.MaxUint32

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

func directionOf(s ids.Step) Direction { return Direction(s & 1) }

// Edge is a weighted edge.
type Edge struct {
	Source   NodeID
	Relation RelationID
	Target   NodeID
	Weight   float64
}

// triple returns e as its relation lists it.
func (e Edge) triple() triples.Triple { return triples.New(e.Relation, e.Source, e.Target, e.Weight) }

func edgeOf(t triples.Triple) Edge {
	return Edge{NodeID(t.Second()), RelationID(t.First()), NodeID(t.Last), t.Weight}
}

func (e Edge) reversed() Edge { return Edge{e.Target, e.Relation, e.Source, e.Weight} }

// pair is a number that two edges share if they join the same nodes, either way round.
func (e Edge) pair() uint64 {
	return uint64(min(e.Source, e.Target))<<32 | uint64(max(e.Source, e.Target))
}

func checkWeight(weight float64) error {
	if weight > 0 && weight <= math.MaxFloat64 {
		return nil
	}
	return fmt.Errorf("%w: the weight %v is not a finite number above 0", ErrInvalid, weight)
}

// Arc is an edge as one of its ends sees it.
type Arc struct {
	Relation  RelationID
	Direction Direction
	Neighbour NodeID
	Weight    float64
}

// Node is a node met in a scan. Name is valid until the scan goes on.
type Node struct {
	ID   NodeID
	Type TypeID
	Name []byte
}
