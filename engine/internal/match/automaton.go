package match

import (
	"iter"
	"math/bits"

	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// maxPathSteps bounds the relation names in one path, so that a set of them fits a word.
const maxPathSteps = 63

// positions is a set of a path's steps, by their order in its text.
type positions uint64

// finish is the member of a set that says that the path may end here.
const finish positions = 1 << maxPathSteps

// steps yields the members of p other than finish.
func (p positions) steps() iter.Seq[int] { return members(uint64(p &^ finish)) }

func members(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := set; rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
		}
	}
}

// pathStep is a relation name in a path, with the way in which it is read.
// With noSlot it is any relation, either way.
type pathStep struct {
	relation  slot
	direction storage.Direction
}

// automaton is the position automaton of a path (Glushkov 1961). It has no
// empty moves, so a search is a plain breadth-first search.
type automaton struct {
	steps []pathStep
	first positions
	// follow holds, for each step, what may come after it.
	follow []positions
}

// anyEdges matches one or more edges of any relation, read either way.
func anyEdges() *automaton {
	return &automaton{steps: []pathStep{{relation: noSlot}}, first: 1, follow: []positions{1 | finish}}
}

// newAutomaton compiles a path of at most maxPathSteps steps. relation gives
// the slot that will hold a step's relation.
func newAutomaton(path *query.Path, relation func(*query.Path) slot) *automaton {
	a := new(automaton)
	first, last := a.add(path, storage.Forward, relation)
	a.first = first
	a.link(last, finish)
	return a
}

// add adds a part of a path, and returns the steps that may start it, with
// finish if it may be empty, and those that may end it.
func (a *automaton) add(path *query.Path, d storage.Direction, relation func(*query.Path) slot) (first, last positions) {
	switch path.Op {
	case query.Step:
		first = 1 << len(a.steps)
		a.steps = append(a.steps, pathStep{relation(path), d})
		a.follow = append(a.follow, 0)
		return first, first
	case query.Inverse:
		return a.add(path.Parts[0], d.Reverse(), relation)
	case query.Alternative:
		for _, part := range path.Parts {
			partFirst, partLast := a.add(part, d, relation)
			first, last = first|partFirst, last|partLast
		}
	case query.Sequence:
		return a.addSequence(path.Parts, d, relation)
	case query.OneOrMore, query.ZeroOrMore:
		first, last = a.add(path.Parts[0], d, relation)
		a.link(last, first&^finish)
		if path.Op == query.ZeroOrMore {
			first |= finish
		}
	}
	return first, last
}

func (a *automaton) addSequence(parts []*query.Path, d storage.Direction, relation func(*query.Path) slot) (first, last positions) {
	first = finish
	for i, part := range parts {
		if d == storage.Backward {
			part = parts[len(parts)-1-i]
		}
		partFirst, partLast := a.add(part, d, relation)
		a.link(last, partFirst&^finish)
		if first&finish != 0 {
			first = first&^finish | partFirst
		}
		if partFirst&finish == 0 {
			last = 0
		}
		last |= partLast
	}
	return first, last
}

func (a *automaton) link(from, to positions) {
	for step := range from.steps() {
		a.follow[step] |= to
	}
}

// reversed matches the same paths from their other end. Steps keep their positions.
func (a *automaton) reversed() *automaton {
	r := &automaton{first: a.first & finish, follow: make([]positions, len(a.steps))}
	for i, step := range a.steps {
		r.steps = append(r.steps, pathStep{step.relation, step.direction.Reverse()})
		r.link(a.follow[i], 1<<i)
		if a.follow[i]&finish != 0 {
			r.first |= 1 << i
		}
	}
	r.link(a.first, finish)
	return r
}

// repeats reports whether the path may be of any length.
func (a *automaton) repeats() bool {
	for i, follow := range a.follow {
		if follow&(2<<i-1) != 0 {
			return true
		}
	}
	return false
}

func countSteps(path *query.Path) int {
	if path.Op == query.Step {
		return 1
	}
	total := 0
	for _, part := range path.Parts {
		total += countSteps(part)
	}
	return total
}

// withoutInverses strips the ^ signs from a path, and returns the direction that they give.
func withoutInverses(path *query.Path) (*query.Path, storage.Direction) {
	d := storage.Forward
	for path.Op == query.Inverse {
		path, d = path.Parts[0], d.Reverse()
	}
	return path, d
}

func isSingleStep(path *query.Path) bool {
	inner, _ := withoutInverses(path)
	return inner.Op == query.Step
}
