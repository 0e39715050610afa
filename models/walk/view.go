package walk

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/internal/prefetch"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/restate"
)

// Mask says what the queries along one step must not see.
type Mask struct {
	// Step is the relation and direction that the queries ask for.
	Step models.Step
	// Pair hides every edge between the source and a hidden answer, and not
	// only the one along Step.
	Pair bool
	// Profile, if set, lists the only relations that leave the source. No edge
	// leads back to it, as if it were not stored.
	Profile []models.Relation
	// Restatements lists paths of one or two steps that say what an edge along Step
	// says. Their edges are hidden with it.
	Restatements []models.Path
}

// DecodeRestatements reads a list of paths for a Mask's Restatements.
func DecodeRestatements(d *models.Decoder) []models.Path {
	paths := models.DecodeList(d, d.Path)
	d.Require(!slices.ContainsFunc(paths, func(path models.Path) bool { return len(path) != 1 && len(path) != 2 }))
	return paths
}

// View is a graph as one query sees it: without the edges to its hidden answers
// and, under the time option, without the nodes and answers of the future. This
// is what makes leave-one-out training cheap. The zero value is ready for Reset.
type View struct {
	Graph  *models.Graph
	Source models.Node
	// SourceEdges are the source's visible edges, in ascending order of step.
	SourceEdges []Adjacency

	mask   Mask
	hidden []models.Node
	name   string // of a source that is not stored
	// visible and unanswered are the query's, and timed says that it has either.
	visible, unanswered func(models.Node) bool
	timed               bool

	masked   []models.Node // the nodes that have a hidden edge
	isMasked []uint64      // the same, as a bit set
	// restated holds the ends of the edges that restate a hidden one, in any order.
	restated map[adjacencyKey][]models.Node
	// filtered caches the long lists that time has filtered.
	filtered map[adjacencyKey]Adjacency
}

type adjacencyKey struct {
	node models.Node
	step models.Step
}

// Reset makes v show g as q sees it.
func (v *View) Reset(g *models.Graph, q models.Question, mask Mask) {
	v.clear(g.Nodes)
	v.Graph = g
	v.Source = q.Source
	v.mask = mask
	v.hidden = q.Hidden
	v.name = q.Name
	v.visible = q.Visible
	v.unanswered = q.Unanswered
	v.timed = q.Visible != nil || q.Unanswered != nil
	if q.Source == models.NoNode {
		v.describeSource(q.Neighbours)
	} else {
		v.readSource(q.Hidden)
	}
	for _, n := range v.masked {
		v.isMasked[n/64] |= 1 << (n % 64)
	}
}

// clear forgets the last query and makes room for so many nodes.
func (v *View) clear(nodes int) {
	for _, n := range v.masked {
		v.isMasked[n/64] = 0
	}
	if words := nodes/64 + 1; len(v.isMasked) < words {
		v.isMasked = make([]uint64, words+words/8)
	}
	if v.filtered == nil {
		v.filtered = map[adjacencyKey]Adjacency{}
		v.restated = map[adjacencyKey][]models.Node{}
	}
	clear(v.restated)
	clear(v.filtered)
	v.SourceEdges = v.SourceEdges[:0]
	v.masked = v.masked[:0]
}

// readSource fills SourceEdges for a stored source.
func (v *View) readSource(hidden []models.Node) {
	v.masked = append(v.masked, hidden...)
	for _, answer := range hidden {
		for _, hop := range restate.Hops(v.Graph, v.mask.Restatements, v.Source, answer) {
			v.hideRestatement(hop.From, hop.Step, hop.To)
			v.hideRestatement(hop.To, v.Graph.Reverse(hop.Step), hop.From)
		}
	}
	row := v.Graph.Row(v.Source)
	if v.ShowsAll() && len(v.mask.Profile) == 0 {
		for i, run := range row.Runs {
			v.SourceEdges = append(v.SourceEdges, Adjacency{})
			v.SourceEdges[i].set(row, run)
		}
		return
	}
	for _, run := range row.Runs {
		edges := adjacencyOf(row, run)
		if len(v.mask.Profile) > 0 {
			v.masked = append(v.masked, row.Nodes(run)...)
			if run.Step.IsBackward() || !slices.Contains(v.mask.Profile, run.Step.Relation()) {
				continue
			}
		}
		switch {
		case v.mask.Pair || run.Step == v.mask.Step:
			edges = v.without(v.Source, edges, hidden...)
		case run.Step == v.Graph.Reverse(v.mask.Step) && models.Among(hidden, v.Source):
			edges = v.without(v.Source, edges, v.Source) // a loop is in its node's row twice
		default:
			edges = v.without(v.Source, edges)
		}
		v.addSourceEdges(edges)
	}
}

func (v *View) hideRestatement(from models.Node, step models.Step, to models.Node) {
	key := adjacencyKey{from, step}
	v.restated[key] = append(v.restated[key], to)
	v.masked = append(v.masked, from)
}

// without returns n's edges less those to the given nodes, which are in ascending
// order, and less those that restate a hidden edge.
func (v *View) without(n models.Node, edges Adjacency, nodes ...models.Node) Adjacency {
	if restated := v.restated[adjacencyKey{n, edges.Step}]; restated != nil {
		nodes = slices.Concat(nodes, restated)
		slices.Sort(nodes)
		nodes = slices.Compact(nodes)
	}
	return edges.without(nodes...)
}

// describeSource fills SourceEdges for a source that is not stored. The weights
// of repeated neighbours add up.
func (v *View) describeSource(neighbours []models.Neighbour) {
	sorted := slices.SortedFunc(slices.Values(neighbours), func(a, b models.Neighbour) int {
		return cmp.Or(cmp.Compare(a.Step, b.Step), cmp.Compare(a.Node, b.Node))
	})
	var edges Adjacency
	for i, edge := range sorted {
		weight := cmp.Or(edge.Weight, 1)
		if last := len(edges.nodes) - 1; last >= 0 && edges.nodes[last] == edge.Node {
			edges.weights[last] += weight
			edges.Total += weight
		} else {
			edges.add(edge.Node, weight)
		}
		if i+1 == len(sorted) || sorted[i+1].Step != edge.Step {
			edges.Step = edge.Step
			v.addSourceEdges(edges)
			edges = Adjacency{}
		}
	}
}

func (v *View) addSourceEdges(edges Adjacency) {
	if edges = v.withoutFuture(v.Source, edges); edges.Len() > 0 {
		v.SourceEdges = append(v.SourceEdges, edges)
	}
}

// FromSource returns the source's visible edges by step, which may be none.
func (v *View) FromSource(step models.Step) Adjacency {
	if step == models.NameStep {
		return v.Namesakes(v.Source)
	}
	for i := range v.SourceEdges {
		if v.SourceEdges[i].Step == step {
			return v.SourceEdges[i]
		}
	}
	return Adjacency{Step: step}
}

// Namesakes returns n's visible edges by models.NameStep. n may be a source that is not stored.
func (v *View) Namesakes(n models.Node) Adjacency {
	found := v.Graph.Names.Of(n)
	if n == models.NoNode {
		found = v.Graph.Names.OfName(v.name)
	}
	edges := v.withoutFuture(n, Adjacency{Step: models.NameStep, nodes: found.Nodes, weights: found.Weights})
	edges.Total = found.Total
	return edges
}

// Exists reports whether the query can see n at all.
func (v *View) Exists(n models.Node) bool {
	return int(n) < v.Graph.Nodes && (v.visible == nil || v.visible(n))
}

// Intact reports whether the query is sure to see all of n's stored edges.
func (v *View) Intact(n models.Node) bool {
	return !v.timed && (len(v.masked) == 0 || !v.hasHiddenEdge(n)) && n != v.Source
}

// ShowsAll reports whether the query sees the whole of the stored graph.
func (v *View) ShowsAll() bool { return !v.timed && len(v.masked) == 0 }

func (v *View) hasHiddenEdge(n models.Node) bool { return v.isMasked[n/64]&(1<<(n%64)) != 0 }

// Adjacency returns the visible edges of a run in n's row, which may be none.
func (v *View) Adjacency(n models.Node, row models.Row, run models.Run) Adjacency {
	if v.Intact(n) {
		return adjacencyOf(row, run)
	}
	return v.visiblePart(n, adjacencyOf(row, run))
}

// Neighbours returns n's visible edges by a step that n has edges for.
func (v *View) Neighbours(n models.Node, step models.Step) Adjacency {
	if step == models.NameStep {
		return v.Namesakes(n)
	}
	row := v.Graph.Row(n)
	run, _ := row.Find(step)
	return v.Adjacency(n, row, run)
}

// appendAdjacency appends what Adjacency returns. The common case is built in
// place, since copying the struct costs more than following a few edges.
func (v *View) appendAdjacency(lists []Adjacency, n models.Node, row models.Row, run models.Run) []Adjacency {
	if !v.Intact(n) {
		return append(lists, v.visiblePart(n, adjacencyOf(row, run)))
	}
	lists = append(lists, Adjacency{})
	edges := &lists[len(lists)-1]
	if edges.set(row, run); edges.long == nil {
		prefetch.Value(&edges.nodes[0])
	}
	return lists
}

// Degree is the length of what Adjacency returns, without the cost of building
// it. Under the time option a hub's degree is estimated from a sample.
func (v *View) Degree(n models.Node, row models.Row, run models.Run) int {
	const samplePerRow, minSample = 256, 4
	if v.visible == nil || v.hasHiddenEdge(n) || n == v.Source {
		edges := v.Adjacency(n, row, run)
		return edges.Len()
	}
	if v.isFutureAnswer(n, run.Step) {
		return 0
	}
	mustBeAnswered := v.unanswered != nil && run.Step == v.Graph.Reverse(v.mask.Step)
	nodes := row.Nodes(run)
	stride := max(1, min(row.Degree()/samplePerRow, len(nodes)/minSample))
	var existing, sampled int
	for i := stride / 2; i < len(nodes); i += stride {
		sampled++
		if v.visible(nodes[i]) && (!mustBeAnswered || v.answered(nodes[i])) {
			existing++
		}
	}
	return int(float64(existing) * float64(len(nodes)) / float64(sampled))
}

// visiblePart returns those of n's edges that the query sees.
func (v *View) visiblePart(n models.Node, edges Adjacency) Adjacency {
	const minCached = 32 // a shorter list is filtered faster than it is looked up
	if n == v.Source {
		return v.FromSource(edges.Step)
	}
	if !v.timed || edges.Len() < minCached {
		return v.withoutFuture(n, v.withoutHidden(n, edges))
	}
	key := adjacencyKey{n, edges.Step}
	kept, ok := v.filtered[key]
	if !ok {
		kept = v.withoutFuture(n, v.withoutHidden(n, edges))
		v.filtered[key] = kept
	}
	return kept
}

// withoutHidden removes the hidden edges of a node other than the source.
func (v *View) withoutHidden(n models.Node, edges Adjacency) Adjacency {
	if !v.hasHiddenEdge(n) {
		return edges
	}
	hidesEdgeToSource := v.mask.Pair || edges.Step == v.Graph.Reverse(v.mask.Step)
	if len(v.mask.Profile) > 0 || hidesEdgeToSource && models.Among(v.hidden, n) {
		return v.without(n, edges, v.Source)
	}
	return v.without(n, edges)
}

// withoutFuture returns those of n's edges that exist at the query's time.
func (v *View) withoutFuture(n models.Node, edges Adjacency) Adjacency {
	if v.isFutureAnswer(n, edges.Step) {
		return Adjacency{Step: edges.Step}
	}
	if v.unanswered != nil && edges.Step == v.Graph.Reverse(v.mask.Step) {
		edges = edges.filter(v.answered)
	}
	if v.visible != nil {
		edges = edges.filter(v.visible)
	}
	return edges
}

// isFutureAnswer reports whether n's edges by step are answers that are not known yet.
func (v *View) isFutureAnswer(n models.Node, step models.Step) bool {
	return v.unanswered != nil && step == v.mask.Step && !v.answered(n)
}

func (v *View) answered(n models.Node) bool { return n == v.Source || !v.unanswered(n) }
