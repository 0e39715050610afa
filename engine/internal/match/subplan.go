package match

import "slices"

// goal is what a chain of steps must find out.
type goal uint8

const (
	// distinctRows wants each binding of some variables once.
	distinctRows goal = iota
	// allWays wants the number of ways to bind all variables too.
	allWays
	// anyWay and noWay want to know whether there is a binding.
	anyWay
	noWay
)

// chain joins steps, and returns the consumer that starts them.
func chain(steps []step, last consumer) consumer {
	for _, s := range slices.Backward(steps) {
		s.base().next, last = last, s
	}
	return last
}

// tally ends the chain of a subplan.
type tally struct {
	ways    uint64
	wantAll bool
}

func (t *tally) run(_ *machine, ways uint64) bool {
	t.ways = plus(t.ways, ways)
	return t.wantAll
}

// subplan answers for conditions whose variables nothing else needs. Counts of
// independent parts multiply, so the paths a(x, y), b(y, z) are counted from
// two lengths at each y. With the memo, any pattern without cycles is counted
// in linear time (Yannakakis 1981).
type subplan struct {
	stage
	goal  goal
	steps []step
	first consumer
	tally tally
	// memoKey is the one variable that the answer depends on, if answers are
	// worth keeping, or noSlot.
	memoKey slot
	asked   table
	answers []uint64
}

func newSubplan(g goal, steps []step) *subplan {
	s := &subplan{goal: g, steps: steps, tally: tally{wantAll: g == allWays}, memoKey: noSlot}
	s.first = chain(steps, &s.tally)
	return s
}

func (s *subplan) release() {
	s.asked.reset()
	s.answers = s.answers[:0]
	for _, inner := range s.steps {
		inner.release()
	}
}

func (s *subplan) run(m *machine, ways uint64) bool {
	count := s.remembered(m)
	switch s.goal {
	case noWay:
		return count > 0 || s.pass(m, ways)
	case anyWay:
		return count == 0 || s.pass(m, ways)
	}
	return count == 0 || s.pass(m, times(ways, count))
}

func (s *subplan) remembered(m *machine) uint64 {
	if s.memoKey == noSlot {
		return s.count(m)
	}
	number, isNew := s.asked.add(m, m.values[s.memoKey])
	if isNew {
		s.answers = push(m, s.answers, s.count(m))
	}
	return s.answers[number]
}

func (s *subplan) count(m *machine) uint64 {
	s.tally.ways = 0
	s.first.run(m, 1)
	return s.tally.ways
}
