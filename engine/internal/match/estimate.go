package match

import (
	"math/bits"

	"github.com/kgdb/kgdb/storage"
)

const (
	// guessedSelectivity is the share of rows taken to pass a test.
	guessedSelectivity = 0.5
	// guessedDepth is how many times a closure is taken to repeat.
	guessedDepth = 3
	// mostMeasured is where counting a constant's neighbours stops.
	mostMeasured = 2048
)

// statistics estimates sizes from the stored counts. Every estimate is above 0.
type statistics struct {
	*pattern
	whole totals
	// reaches remembers the results of reached, which is asked at every move.
	reaches map[*automaton]float64
}

type totals struct{ relations, edges, nodes float64 }

func (s *statistics) totals() totals {
	if s.whole.nodes == 0 {
		s.whole = totals{1, 1, float64(1 + s.m.tx.NodeCount())}
		for r := range s.m.tx.Relations() {
			s.whole.relations++
			s.whole.edges += float64(r.Edges)
		}
	}
	return s.whole
}

// edges counts the pairs that a relation matches. A variable's is the mean.
func (s *statistics) edges(relation slot) float64 {
	if !relation.isConstant() {
		return s.totals().edges / s.totals().relations
	}
	r := s.m.tx.Relation(s.m.relation(relation))
	if r.Symmetric {
		return float64(max(1, 2*r.Edges))
	}
	return float64(max(1, r.Edges))
}

// endSize counts the nodes from which a relation leads that way.
func (s *statistics) endSize(relation slot, way storage.Direction) float64 {
	if !relation.isConstant() {
		return min(s.edges(relation), s.totals().nodes)
	}
	return float64(max(1, s.m.tx.Relation(s.m.relation(relation)).Ends[way].Nodes))
}

func (s *statistics) meanDegree(relation slot, way storage.Direction) float64 {
	return s.edges(relation) / s.endSize(relation, way)
}

// degree estimates the edges of c that lead that way from a bound node.
func (d *draft) degree(c *clause, way storage.Direction) float64 {
	switch l := c.link; {
	case !d.knows(l.relation):
		return d.totals().edges / d.totals().nodes
	case l.measured[way] >= mostMeasured:
		return max(l.measured[way], d.meanDegree(l.relation, way))
	case l.measured[way] > 0:
		return l.measured[way]
	default:
		return d.meanDegree(l.relation, way)
	}
}

// selectivity estimates the chance that c's edge joins two bound nodes.
func (d *draft) selectivity(c *clause, way storage.Direction) float64 {
	return min(1, d.degree(c, way)/d.endSize(c.link.relation, way.Reverse()))
}

// reached estimates the nodes that a path leads to from one node.
func (s *statistics) reached(a *automaton) float64 {
	if s.reaches[a] == 0 {
		s.m.checkContext()
		s.reaches[a] = s.walkMeans(a)
	}
	return s.reaches[a]
}

// walkMeans follows a path as if every node had the mean degree.
func (s *statistics) walkMeans(a *automaton) float64 {
	rounds := len(a.steps)
	if a.repeats() {
		rounds *= guessedDepth
	}
	total := 1.0
	taking := make([]float64, len(a.steps)) // how many walks take each step next
	for i := range a.first.steps() {
		taking[i] = 1
	}
	for range rounds {
		next := make([]float64, len(a.steps))
		for i, step := range a.steps {
			arrivals := min(taking[i]*s.meanDegree(step.relation, step.direction), s.endSize(step.relation, step.direction.Reverse()))
			total += arrivals
			for j := range a.follow[i].steps() {
				next[j] += arrivals
			}
		}
		taking = next
	}
	return min(total, s.totals().nodes)
}

func (s *statistics) nodesOf(types []slot) float64 {
	total := 1
	for _, t := range types {
		total += s.m.tx.Types()[s.m.values[t]].Nodes
	}
	return float64(total)
}

// anchor is a link from a constant node to a variable.
type anchor struct {
	*link
	way storage.Direction
}

// rivalAnchors returns the anchors if a plan could start at more than one
// variable. Only then are their true degrees worth the reading.
func (p *pattern) rivalAnchors() (anchors []anchor) {
	starts := p.given.bit()
	for _, c := range p.clauses {
		if c.test != nil && c.test.nodes != nil {
			starts |= c.vars
		}
		for _, way := range directions {
			if l := c.link; l != nil && l.relation.isConstant() && l.ends[way].isConstant() && !l.ends[way.Reverse()].isConstant() {
				anchors = append(anchors, anchor{l, way})
				starts |= l.ends[way.Reverse()].bit()
			}
		}
	}
	if bits.OnesCount64(uint64(starts)) < 2 {
		return nil
	}
	return anchors
}

// measure counts the anchor's edges, in buffer, which it returns.
func (a anchor) measure(m *machine, buffer []storage.NodeID) []storage.NodeID {
	if buffer = buffer[:0]; m.node(a.ends[a.way]) != noNode {
		buffer = m.tx.AppendNeighbours(buffer, m.node(a.ends[a.way]), m.relation(a.relation), a.way, 0, mostMeasured)
	}
	a.measured[a.way] = float64(len(buffer)) + 0.5
	return buffer
}
