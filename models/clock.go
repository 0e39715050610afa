package models

import "math"

// Time is the option that names the relation which dates nodes.
var Time = Option{
	Name: "time", Kind: RelationOption,
	Help: "a relation to numbers, such as year: a question sees no node newer than its source",
}

// Clock dates nodes by the number that one relation leads to. A nil Clock
// dates none.
type Clock struct {
	graph  *Graph
	step   Step
	number func(Node) (float64, bool)
	times  []float64
}

// NewClock returns a clock that reads each date when it is asked for.
func NewClock(g *Graph, r Relation, number func(Node) (float64, bool)) *Clock {
	return &Clock{graph: g, step: r.Forward(), number: number}
}

// Clock returns the clock that the Time option asks for, or nil.
func (t Task) Clock(g *Graph) *Clock {
	dating := t.Settings.Relations(Time)
	if len(dating) == 0 {
		return nil
	}
	return NewClock(g, dating[0], t.Number).Filled()
}

// Filled returns a clock that has read every date, and so is fast and safe for
// concurrent use.
func (c *Clock) Filled() *Clock {
	if c == nil {
		return nil
	}
	filled := *c
	filled.times = make([]float64, c.graph.Nodes)
	for n := range filled.times {
		filled.times[n] = c.Time(Node(n))
	}
	return &filled
}

// Time returns n's earliest date, or NaN if it has none.
func (c *Clock) Time(n Node) float64 {
	switch {
	case c == nil:
		return math.NaN()
	case c.times != nil:
		return c.times[n]
	}
	return c.earliest(c.graph.Row(n).Neighbours(c.step))
}

func (c *Clock) earliest(dates []Node) float64 {
	earliest := math.NaN()
	for _, date := range dates {
		if t, ok := c.number(date); ok && !(t >= earliest) {
			earliest = t
		}
	}
	return earliest
}

// Visible returns the test for q.Visible: it accepts the nodes that are
// undated or no newer than q's source. It is nil if the source is undated.
func (c *Clock) Visible(q Question) func(Node) bool {
	if c == nil {
		return nil
	}
	now := c.sourceTime(q)
	if math.IsNaN(now) {
		return nil
	}
	return func(n Node) bool { return !(c.Time(n) > now) }
}

func (c *Clock) sourceTime(q Question) float64 {
	if q.Source != NoNode {
		return c.Time(q.Source)
	}
	var dates []Node
	for _, neighbour := range q.Neighbours {
		if neighbour.Step == c.step {
			dates = append(dates, neighbour.Node)
		}
	}
	return c.earliest(dates)
}

// Since returns the test for a question's Unanswered: it accepts the nodes that
// are no older than start. It is nil if start is NaN.
func (c *Clock) Since(start float64) func(Node) bool {
	if math.IsNaN(start) {
		return nil
	}
	return func(n Node) bool { return c.Time(n) >= start }
}
