package plan

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

const (
	// guessedSelectivity is the share of rows taken to pass a test.
	guessedSelectivity = 0.5
	// guessedDepth is how many times a closure is taken to repeat.
	guessedDepth = 3
	// mostMeasured is where counting a constant's neighbours stops.
	mostMeasured = 2048
	// sharePerLetter is the share of names taken to go on with a given letter.
	// Names often share a long start, so a range is taken to hold fewestNamesInRange.
	sharePerLetter     = 0.125
	fewestNamesInRange = 100
)

// estimator estimates cardinalities from the stored counts, for one round of
// planning. Every estimate is above 0.
type estimator struct {
	m       *exec.Machine
	anchors []anchor
	whole   totals
	// reaches and unions remember estimates that are asked for at every move.
	reaches map[*bind.Automaton]float64
	unions  map[unionKey]unionEstimate
	// plansTried counts the first moves that have been planned to the end.
	plansTried int
}

type totals struct{ relations, edges, nodes float64 }

type unionKey struct {
	or    *bind.Condition
	bound bind.VarSet
}

type unionEstimate struct {
	work  float64
	scans bool
}

func newEstimator(m *exec.Machine, anchors []anchor) *estimator {
	return &estimator{m: m, anchors: anchors, reaches: map[*bind.Automaton]float64{}, unions: map[unionKey]unionEstimate{}}
}

func (s *estimator) totals() totals {
	if s.whole.nodes == 0 {
		s.whole = totals{1, 1, float64(1 + s.m.Tx.NodeCount())}
		for r := range s.m.Tx.Relations() {
			s.whole.relations++
			s.whole.edges += float64(r.Edges)
		}
	}
	return s.whole
}

// edges counts the pairs that a relation matches. A variable's is the mean.
func (s *estimator) edges(relation bind.Slot) float64 {
	if !relation.IsConstant() {
		return s.totals().edges / s.totals().relations
	}
	r := s.m.Tx.Relation(s.m.Relation(relation))
	if r.Symmetric {
		return float64(max(1, 2*r.Edges))
	}
	return float64(max(1, r.Edges))
}

// endSize counts the nodes from which a relation leads that way.
func (s *estimator) endSize(relation bind.Slot, way storage.Direction) float64 {
	if !relation.IsConstant() {
		return min(s.edges(relation), s.totals().nodes)
	}
	return float64(max(1, s.m.Tx.Relation(s.m.Relation(relation)).Ends[way].Nodes))
}

func (s *estimator) meanDegree(relation bind.Slot, way storage.Direction) float64 {
	return s.edges(relation) / s.endSize(relation, way)
}

// degree estimates the edges of e that lead that way from a bound node.
func (d *partial) degree(e *bind.Edge, way storage.Direction) float64 {
	if !d.knows(e.Relation) {
		return d.totals().edges / d.totals().nodes
	}
	for _, a := range d.anchors {
		switch {
		case a.edge != e || a.way != way:
		case a.degree >= mostMeasured:
			return max(a.degree, d.meanDegree(e.Relation, way))
		default:
			return a.degree
		}
	}
	return d.meanDegree(e.Relation, way)
}

// selectivity estimates the chance that e joins two bound nodes.
func (d *partial) selectivity(e *bind.Edge, way storage.Direction) float64 {
	return min(1, d.degree(e, way)/d.endSize(e.Relation, way.Reverse()))
}

// reached estimates the nodes that a path leads to from one node.
func (s *estimator) reached(a *bind.Automaton) float64 {
	if s.reaches[a] == 0 {
		halt.On(s.m.Env.Ctx.Err())
		s.reaches[a] = s.walkMeans(a)
	}
	return s.reaches[a]
}

// walkMeans follows a path as if every node had the mean degree.
func (s *estimator) walkMeans(a *bind.Automaton) float64 {
	rounds := len(a.Steps)
	if a.Repeats() {
		rounds *= guessedDepth
	}
	total := 1.0
	taking := make([]float64, len(a.Steps)) // how many walks take each step next
	for i := range a.First.Steps() {
		taking[i] = 1
	}
	for range rounds {
		next := make([]float64, len(a.Steps))
		for i, step := range a.Steps {
			arrivals := min(taking[i]*s.meanDegree(step.Relation, step.Direction), s.endSize(step.Relation, step.Direction.Reverse()))
			total += arrivals
			for j := range a.Follow[i].Steps() {
				next[j] += arrivals
			}
		}
		taking = next
	}
	return min(total, s.totals().nodes)
}

func (s *estimator) nodesOf(types []bind.Slot) float64 {
	total := 1
	for _, t := range types {
		total += s.m.Tx.Type(s.m.Type(t)).Nodes
	}
	return float64(total)
}

// anchor is an edge from a constant node to a variable, with that node's degree.
type anchor struct {
	edge   *bind.Edge
	way    storage.Direction
	degree float64
}

// rivalAnchors returns the anchors if a plan could start at more than one
// variable. Only then are their true degrees worth the reading.
func rivalAnchors(q *bind.Query) (anchors []anchor) {
	starts := q.Given.Set()
	for _, c := range q.Conditions {
		if listsNodes(c) || usesNameIndex(c) {
			starts |= c.Vars
		}
		for _, way := range directions {
			if e := c.Edge; e != nil && e.Relation.IsConstant() && e.Ends[way].IsConstant() && !e.Ends[way.Reverse()].IsConstant() {
				anchors = append(anchors, anchor{edge: e, way: way})
				starts |= e.Ends[way.Reverse()].Set()
			}
		}
	}
	if starts.Len() < 2 {
		return nil
	}
	return anchors
}

// measure counts the anchor's edges, in buffer, which it returns.
func (a *anchor) measure(m *exec.Machine, buffer []storage.NodeID) []storage.NodeID {
	buffer = buffer[:0]
	if n := m.Node(a.edge.Ends[a.way]); n != exec.NoNode {
		buffer = m.Tx.AppendNeighbours(buffer, n, m.Relation(a.edge.Relation), a.way, 0, mostMeasured)
	}
	a.degree = float64(len(buffer)) + 0.5
	return buffer
}
