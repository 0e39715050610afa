package components

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/internal/ids"
	"github.com/kgdb/kgdb/storage"
)

// Path is a path expression with the edges of its steps.
type Path struct {
	*bind.Automaton
	// Along holds each step's edges in its own direction, and Against in the other.
	Along, Against []*storage.Adjacency
}

// Bytes is the most memory that JoinMatches takes.
func (p Path) Bytes(nodeBound int) (bytes int64) {
	const perID, perState = 5, 2 * 8 // a stack may be half empty
	for _, edges := range p.Along {
		bytes += perID*int64(nodeBound) + perState*int64(len(edges.Nodes))
	}
	return bytes
}

// JoinMatches joins the ends of every match of one edge or more.
//
// The matches may be quadratic in number, as those of author/^author are, so it
// lists none. It works on states, each a node and the step to take from it. The
// matches through one state pair all their starts with all their ends, so these lie
// in one component, for which any one end can stand. A backward search gives each
// state such a witness, if it has one. A forward search from the starts then joins
// the witnesses of adjacent states. Each crosses an edge once for each step.
func (f Forest) JoinMatches(ctx context.Context, p Path) error {
	s := pathSearch{Path: p, forest: f}
	for range p.Steps {
		s.witnesses = append(s.witnesses, slices.Repeat([]ids.Node{noWitness}, len(f.parents)))
		s.visited = append(s.visited, make([]bool, len(f.parents)))
	}
	if err := s.findWitnesses(ctx); err != nil {
		return err
	}
	return s.joinWitnesses(ctx)
}

const noWitness = ids.Node(None)

type state struct {
	node ids.Node
	step uint8
}

type pathSearch struct {
	Path
	forest Forest
	// witnesses and visited are indexed by step, and then by node.
	witnesses [][]ids.Node
	visited   [][]bool
	stack     []state
}

func (s *pathSearch) findWitnesses(ctx context.Context) error {
	found := func(n ids.Node, step int, witness ids.Node) {
		if s.witnesses[step][n] == noWitness {
			s.witnesses[step][n] = witness
			s.stack = append(s.stack, state{n, uint8(step)})
		}
	}
	reversed := s.Reversed()
	for step := range reversed.First.Steps() {
		edges := s.Along[step]
		for i, n := range edges.Nodes {
			found(n, step, edges.Neighbours[edges.Offsets[i]])
		}
	}
	return s.drain(ctx, func(at state) {
		for before := range reversed.Follow[at.step].Steps() {
			for _, n := range s.Against[before].Of(at.node) {
				found(n, before, s.witnesses[at.step][at.node])
			}
		}
	})
}

func (s *pathSearch) joinWitnesses(ctx context.Context) error {
	arrive := func(n ids.Node, step int, member ids.Node) {
		if s.witnesses[step][n] == noWitness {
			return
		}
		s.forest.Join(member, s.witnesses[step][n])
		if !s.visited[step][n] {
			s.visited[step][n] = true
			s.stack = append(s.stack, state{n, uint8(step)})
		}
	}
	for step := range s.First.Steps() {
		for _, n := range s.Along[step].Nodes {
			arrive(n, step, n)
		}
	}
	return s.drain(ctx, func(at state) {
		witness := s.witnesses[at.step][at.node]
		follow := s.Follow[at.step]
		for _, n := range s.Along[at.step].Of(at.node) {
			if follow&bind.Accept != 0 {
				s.forest.Join(witness, n)
			}
			for next := range follow.Steps() {
				arrive(n, next, witness)
			}
		}
	})
}

// drain visits the states on the stack, and those that the visits add.
func (s *pathSearch) drain(ctx context.Context, visit func(state)) error {
	const statesPerCheck = 1 << 10
	for i := 0; len(s.stack) > 0; i++ {
		if i%statesPerCheck == 0 && ctx.Err() != nil {
			return ctx.Err()
		}
		last := len(s.stack) - 1
		at := s.stack[last]
		s.stack = s.stack[:last]
		visit(at)
	}
	return nil
}
