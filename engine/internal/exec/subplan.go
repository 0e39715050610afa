package exec

import "github.com/kgdb/kgdb/engine/internal/bind"

// Question is what a Subplan finds out about its conditions.
type Question uint8

// The questions. The last two are a semi-join and an anti-join.
const (
	CountMatches Question = iota
	Exists
	NotExists
)

// Subplan answers for conditions whose variables nothing else needs. Counts of
// independent parts multiply, so the paths a(x, y), b(y, z) are counted from
// two lengths at each y. With the memo, any pattern without cycles is counted
// in linear time (Yannakakis 1981).
type Subplan struct {
	Stage
	// MemoKey is the one variable that the answer depends on, if answers are
	// worth keeping, or NoSlot.
	MemoKey bind.Slot

	question Question
	// branches has more than one pipeline for OR.
	branches []*Pipeline
	// lists holds, for each branch that only counts one list of neighbours, its operator.
	lists   []*Extend
	matches uint64
	// failure is the error that a match carried.
	failure error

	asked   tupleTable
	answers []uint64
}

// NewSubplan returns a subplan that matches where any of its branches does.
func NewSubplan(q Question, branches ...[]Operator) *Subplan {
	s := &Subplan{question: q, MemoKey: bind.NoSlot}
	for _, operators := range branches {
		s.branches = append(s.branches, NewPipeline(operators, (*tally)(s)))
		s.lists = append(s.lists, countedList(operators))
	}
	return s
}

func countedList(operators []Operator) *Extend {
	e, ok := operators[0].(*Extend)
	if !ok || !e.Counted || len(operators) > 1 || len(e.Cursors) > 1 || e.Cursors[0].List != nil || e.Cursors[0].From == bind.NoSlot {
		return nil
	}
	return e
}

// tally ends the pipelines of a subplan.
type tally Subplan

func (t *tally) push(m *Machine, ways uint64) bool {
	t.matches = plus(t.matches, ways)
	if m.pending != nil {
		t.failure = m.pending
	}
	return t.question == CountMatches
}

func (s *Subplan) reset(e extent) {
	s.asked.reset()
	s.answers = s.answers[:0]
	for _, branch := range s.branches {
		branch.reset(e)
	}
}

func (s *Subplan) push(m *Machine, ways uint64) bool {
	matches := s.remembered(m)
	switch {
	case matches == failed:
		return s.passFailed(m, ways, s.failure)
	case s.question == NotExists:
		return matches > 0 || s.pass(m, ways)
	case s.question == Exists:
		return matches == 0 || s.pass(m, ways)
	}
	return matches == 0 || s.pass(m, times(ways, matches))
}

func (s *Subplan) remembered(m *Machine) uint64 {
	if s.MemoKey == bind.NoSlot {
		return s.count(m)
	}
	number, isNew := s.asked.add(m, m.words[s.MemoKey])
	if isNew {
		s.answers = add(m, s.answers, failed)
	}
	if s.answers[number] == failed {
		s.answers[number] = s.count(m)
	}
	return s.answers[number]
}

// count returns the number of matches, or failed if one of them has an error.
func (s *Subplan) count(m *Machine) uint64 {
	outer := m.pending
	m.pending = nil
	s.matches = 0
	s.failure = nil
	for i := 0; i < len(s.branches) && s.matches == 0; i++ {
		if !s.countDegree(m, s.lists[i]) {
			s.branches[i].push(m, 1)
		}
	}
	m.pending = outer
	if s.failure != nil {
		return failed
	}
	return s.matches
}

// countDegree answers for a branch from a node's degree, if its arrays are at hand.
func (s *Subplan) countDegree(m *Machine, list *Extend) bool {
	if list == nil {
		return false
	}
	c := &list.Cursors[0]
	if c.arrays == nil || c.id != m.Relation(c.Relation) {
		return false
	}
	if s.question == CountMatches {
		start, end := c.arrays.Span(m.Node(c.From))
		s.matches = uint64(end - start)
	} else if c.arrays.Has(m.Node(c.From)) {
		s.matches = 1
	}
	list.rows += s.matches
	return true
}

// Union binds some variables to each distinct match of any of its branches.
type Union struct {
	Stage
	branches []*Pipeline
	seen     bindingTable
	ways     uint64
}

// NewUnion returns the operator for an OR that binds those variables.
func NewUnion(binds bind.VarSet, branches [][]Operator) *Union {
	u := &Union{seen: bindingTable{Key: Key{Rest: binds.Slots()}}}
	for _, operators := range branches {
		u.branches = append(u.branches, NewPipeline(operators, consumerFunc(u.match)))
	}
	return u
}

func (u *Union) reset(e extent) {
	for _, branch := range u.branches {
		branch.reset(e)
	}
}

func (u *Union) push(m *Machine, ways uint64) bool {
	u.ways = ways
	u.seen.reset()
	for _, branch := range u.branches {
		if !branch.push(m, 1) {
			return false
		}
	}
	return true
}

func (u *Union) match(m *Machine, _ uint64) bool {
	if m.pending == nil {
		if _, isNew := u.seen.addBinding(m); !isNew {
			return true
		}
	}
	return u.pass(m, u.ways)
}

// Optional is a left outer join: it passes on each match of its pipeline, or
// else the binding with the pipeline's variables null.
type Optional struct {
	Stage
	inner        *Pipeline
	own, counted []bind.Slot
	matched      bool
}

// NewOptional returns the operator for an OPTIONAL with those variables of its
// own. Of those in counted, it only says whether they are null.
func NewOptional(own, counted bind.VarSet, operators []Operator) *Optional {
	o := &Optional{own: (own | counted).Slots(), counted: counted.Slots()}
	o.inner = NewPipeline(operators, consumerFunc(o.match))
	return o
}

func (o *Optional) reset(e extent) { o.inner.reset(e) }

func (o *Optional) push(m *Machine, ways uint64) bool {
	o.matched = false
	if more := o.inner.push(m, ways); o.matched {
		return more
	}
	for _, s := range o.own {
		m.words[s] = null
	}
	return o.pass(m, ways)
}

func (o *Optional) match(m *Machine, ways uint64) bool {
	o.matched = true
	for _, s := range o.counted {
		m.words[s] = 0
	}
	return o.pass(m, ways)
}
