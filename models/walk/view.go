package walk

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Hiding says what the questions along one step must not see.
type Hiding struct {
	Step models.Step
	// Pair hides every edge between the source and a hidden answer, and not
	// only the one along Step.
	Pair bool
	// Profile, if set, lists the only relations that leave the source. No edge
	// leads back to it, as if it were not stored.
	Profile []models.Relation
}

// View is a graph as one question sees it: without its hidden edges and the
// nodes that do not exist yet. Its zero value is ready for Look.
type View struct {
	Graph *models.Graph
	// Source is the question's, and Start is its edges in ascending order of step.
	Source models.Node
	Start  []Fan

	hiding Hiding
	// visible and unanswered are the question's, and timed says that it has either.
	visible, unanswered func(models.Node) bool
	timed               bool

	cut      []models.Node // the nodes that have lost an edge to the source
	isCut    []uint64      // the same, as a set of bits
	filtered map[fanKey]Fan
}

type fanKey struct {
	node models.Node
	step models.Step
}

// Look makes v show g to q.
func (v *View) Look(g *models.Graph, q models.Question, hiding Hiding) {
	for _, n := range v.cut {
		v.isCut[n/64] = 0
	}
	if words := g.Nodes/64 + 1; len(v.isCut) < words {
		v.isCut = make([]uint64, words+words/8)
	}
	if v.filtered == nil {
		v.filtered = map[fanKey]Fan{}
	}
	clear(v.filtered)
	v.Graph, v.Source, v.hiding = g, q.Source, hiding
	v.visible, v.unanswered, v.timed = q.Visible, q.Unanswered, q.Visible != nil || q.Unanswered != nil
	v.Start, v.cut = v.Start[:0], v.cut[:0]
	if q.Source == models.NoNode {
		v.leaveBy(q.Neighbours)
	} else {
		v.leave(g.Row(q.Source), q.Hidden)
	}
	for _, n := range v.cut {
		v.isCut[n/64] |= 1 << (n % 64)
	}
}

// leave sets out from a stored source.
func (v *View) leave(row models.Row, hidden []models.Node) {
	v.cut = append(v.cut, hidden...)
	for _, run := range row.Runs {
		fan := fanOf(row, run)
		if len(v.hiding.Profile) > 0 {
			v.cut = append(v.cut, fan.nodes...)
			if run.Step.IsBackward() || !slices.Contains(v.hiding.Profile, run.Step.Relation()) {
				continue
			}
		}
		if v.hiding.Pair || run.Step == v.hiding.Step {
			fan = fan.without(hidden...)
		} else if run.Step == v.Graph.Reverse(v.hiding.Step) && models.Among(hidden, v.Source) {
			fan = fan.without(v.Source) // a loop is in its node's row twice
		}
		v.addStart(fan)
	}
}

// leaveBy sets out from a node that is not stored.
func (v *View) leaveBy(neighbours []models.Neighbour) {
	sorted := slices.SortedFunc(slices.Values(neighbours), func(a, b models.Neighbour) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Node, b.Node))
	})
	var fan Fan
	for i, edge := range sorted {
		if last, weight := len(fan.nodes)-1, cmp.Or(edge.Weight, 1); last >= 0 && fan.nodes[last] == edge.Node {
			fan.weights[last], fan.Total = fan.weights[last]+weight, fan.Total+weight
		} else {
			fan.add(edge.Node, weight)
		}
		if i+1 == len(sorted) || sorted[i+1].Step != edge.Step {
			fan.Step = edge.Step
			v.addStart(fan)
			fan = Fan{}
		}
	}
}

func (v *View) addStart(fan Fan) {
	if fan = v.inTime(v.Source, fan); fan.Len() > 0 {
		v.Start = append(v.Start, fan)
	}
}

// Leaving returns the source's edges by step, which may be none.
func (v *View) Leaving(step models.Step) Fan {
	at, ok := slices.BinarySearchFunc(v.Start, step, func(f Fan, s models.Step) int { return cmp.Compare(f.Step, s) })
	if !ok {
		return Fan{Step: step}
	}
	return v.Start[at]
}

// Exists reports whether the question can see n at all.
func (v *View) Exists(n models.Node) bool {
	return int(n) < v.Graph.Nodes && (v.visible == nil || v.visible(n))
}

// Intact reports whether n is sure to have all its stored edges.
func (v *View) Intact(n models.Node) bool {
	return !v.timed && !v.lostEdge(n) && n != v.Source
}

func (v *View) lostEdge(n models.Node) bool { return v.isCut[n/64]&(1<<(n%64)) != 0 }

// Fan returns what is left of a run in n's row, which may be nothing.
func (v *View) Fan(n models.Node, row models.Row, run models.Run) Fan {
	if v.Intact(n) {
		return fanOf(row, run)
	}
	return v.remainder(n, fanOf(row, run))
}

// appendFan appends Fan to fans. The common case is built in place, since
// copying a Fan costs more than crossing a short one.
func (v *View) appendFan(fans []Fan, n models.Node, row models.Row, run models.Run) []Fan {
	if !v.Intact(n) {
		return append(fans, v.remainder(n, fanOf(row, run)))
	}
	fans = append(fans, Fan{})
	fan := &fans[len(fans)-1]
	fan.Step, fan.Total, fan.nodes, fan.weights = run.Step, run.Total, row.Nodes(run), row.Weights(run)
	return fans
}

// Degree is the length of Fan, without the cost of making it. How many of a
// hub's edges exist yet is judged from a sample.
func (v *View) Degree(n models.Node, row models.Row, run models.Run) int {
	const sampleOfRow, leastSample = 256, 4
	if v.visible == nil || v.lostEdge(n) || n == v.Source {
		fan := v.Fan(n, row, run)
		return fan.Len()
	}
	if v.withheld(n, run.Step) {
		return 0
	}
	answers := v.unanswered != nil && run.Step == v.Graph.Reverse(v.hiding.Step)
	nodes, existing, sampled := row.Nodes(run), 0, 0
	stride := max(1, min(row.Degree()/sampleOfRow, len(nodes)/leastSample))
	for i := stride / 2; i < len(nodes); i += stride {
		if sampled++; v.visible(nodes[i]) && (!answers || v.answered(nodes[i])) {
			existing++
		}
	}
	return int(float64(existing) * float64(len(nodes)) / float64(sampled))
}

func (v *View) remainder(n models.Node, fan Fan) Fan {
	const worthKeeping = 32 // a shorter fan is filtered faster than it is looked up
	if n == v.Source {
		return v.Leaving(fan.Step)
	}
	if !v.timed || fan.Len() < worthKeeping {
		return v.strip(n, fan)
	}
	key := fanKey{n, fan.Step}
	kept, ok := v.filtered[key]
	if !ok {
		kept = v.strip(n, fan)
		v.filtered[key] = kept
	}
	return kept
}

func (v *View) strip(n models.Node, fan Fan) Fan {
	if v.lostEdge(n) && (v.hiding.Pair || len(v.hiding.Profile) > 0 || fan.Step == v.Graph.Reverse(v.hiding.Step)) {
		fan = fan.without(v.Source)
	}
	return v.inTime(n, fan)
}

// inTime returns those edges of n's fan that exist yet.
func (v *View) inTime(n models.Node, fan Fan) Fan {
	if v.withheld(n, fan.Step) {
		return Fan{Step: fan.Step}
	}
	if v.unanswered != nil && fan.Step == v.Graph.Reverse(v.hiding.Step) {
		fan = fan.filter(v.answered)
	}
	if v.visible != nil {
		fan = fan.filter(v.visible)
	}
	return fan
}

// withheld reports whether n's edges by step are answers that are not known yet.
func (v *View) withheld(n models.Node, step models.Step) bool {
	return v.unanswered != nil && step == v.hiding.Step && !v.answered(n)
}

func (v *View) answered(n models.Node) bool { return n == v.Source || !v.unanswered(n) }
