package bind

import (
	"iter"
	"math/bits"

	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// MaxPathSteps bounds the relation names in one path, so that a set of them fits a word.
const MaxPathSteps = 63

// Positions is a set of a path's steps, by their order in its text.
type Positions uint64

// Accept is the member of a set that says that the path may end here.
const Accept Positions = 1 << MaxPathSteps

// Steps yields the members of p other than Accept.
func (p Positions) Steps() iter.Seq[int] { return members(uint64(p &^ Accept)) }

// All yields the members of p, Accept included.
func (p Positions) All() iter.Seq[int] { return members(uint64(p)) }

func members(set uint64) iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := set; rest != 0 && yield(bits.TrailingZeros64(rest)); rest &= rest - 1 {
		}
	}
}

// Step is a relation name in a path, with the way in which it is read.
// With NoSlot it is any relation, either way.
type Step struct {
	Relation  Slot
	Direction storage.Direction
}

// Automaton is the position automaton of a path (Glushkov 1961). It has no
// empty moves, so a search is a plain breadth-first search.
type Automaton struct {
	Steps []Step
	First Positions
	// Follow holds, for each step, what may come after it.
	Follow []Positions
}

// AnyEdges matches one or more edges of any relation, read either way.
func AnyEdges() *Automaton {
	return &Automaton{Steps: []Step{{Relation: NoSlot}}, First: 1, Follow: []Positions{1 | Accept}}
}

// newAutomaton compiles a path of at most MaxPathSteps steps. relation gives
// the slot that will hold a step's relation.
func newAutomaton(path *query.Path, relation func(*query.Path) Slot) *Automaton {
	a := new(Automaton)
	first, last := a.add(path, storage.Forward, relation)
	a.First = first
	a.link(last, Accept)
	return a
}

// add adds a part of a path, and returns the steps that may start it, with
// Accept if it may be empty, and those that may end it.
func (a *Automaton) add(path *query.Path, d storage.Direction, relation func(*query.Path) Slot) (first, last Positions) {
	switch path.Op {
	case query.Step:
		first = 1 << len(a.Steps)
		a.Steps = append(a.Steps, Step{relation(path), d})
		a.Follow = append(a.Follow, 0)
		return first, first
	case query.Inverse:
		return a.add(path.Parts[0], d.Reverse(), relation)
	case query.Alternative:
		for _, part := range path.Parts {
			partFirst, partLast := a.add(part, d, relation)
			first |= partFirst
			last |= partLast
		}
	case query.Sequence:
		return a.addSequence(path.Parts, d, relation)
	case query.OneOrMore, query.ZeroOrMore:
		first, last = a.add(path.Parts[0], d, relation)
		a.link(last, first&^Accept)
		if path.Op == query.ZeroOrMore {
			first |= Accept
		}
	}
	return first, last
}

func (a *Automaton) addSequence(parts []*query.Path, d storage.Direction, relation func(*query.Path) Slot) (first, last Positions) {
	first = Accept
	for i, part := range parts {
		if d == storage.Backward {
			part = parts[len(parts)-1-i]
		}
		partFirst, partLast := a.add(part, d, relation)
		a.link(last, partFirst&^Accept)
		if first&Accept != 0 {
			first = first&^Accept | partFirst
		}
		if partFirst&Accept == 0 {
			last = 0
		}
		last |= partLast
	}
	return first, last
}

func (a *Automaton) link(from, to Positions) {
	for step := range from.Steps() {
		a.Follow[step] |= to
	}
}

// Reversed matches the same paths from their other end. Steps keep their positions.
func (a *Automaton) Reversed() *Automaton {
	r := &Automaton{First: a.First & Accept, Follow: make([]Positions, len(a.Steps))}
	for i, step := range a.Steps {
		r.Steps = append(r.Steps, Step{step.Relation, step.Direction.Reverse()})
		r.link(a.Follow[i], 1<<i)
		if a.Follow[i]&Accept != 0 {
			r.First |= 1 << i
		}
	}
	r.link(a.First, Accept)
	return r
}

// Repeats reports whether the path may be of any length.
func (a *Automaton) Repeats() bool {
	for i, follow := range a.Follow {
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
		path = path.Parts[0]
		d = d.Reverse()
	}
	return path, d
}

func isSingleStep(path *query.Path) bool {
	inner, _ := withoutInverses(path)
	return inner.Op == query.Step
}
