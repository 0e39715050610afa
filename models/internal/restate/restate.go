// Package restate finds the paths that only restate a relation.
//
// Methods learn by hiding a stored edge and asking for it. That goes wrong where
// the graph says the same fact twice, by a copy of the edge or by reification:
//
//	cites(a, b)   and   citedBy(b, a)
//	cites(a, b)   and   from(c, a), to(c, b)
//
// The second statement gives the hidden edge away, so its path would take all the
// weight, although it leads to no answer that is not stored. The remedy is to hide
// an edge's restatements with it, in training, calibration and evaluation alike.
//
// A path restates a relation if it has one of those two shapes and almost every
// walk along it ends at a stored answer. The shape matters: playsFor/teamIn may
// reach only stored leagues too, but its edges are facts in their own right.
package restate

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

const (
	// A path is checked if it joins the ends of at least one in minShareOneIn of a
	// sample of the relation's edges.
	sampleSize, minShareOneIn = 64, 4
	// It must join minPairs pairs, and at most one walk in strayOneIn may end at no
	// stored answer. A path that predicts more than that is evidence like any other.
	minPairs, strayOneIn = 20, 50
	// Many middle nodes for a pair are things and not statements, as are the
	// players who join a team to its league.
	maxWalksPerPair = 2
	// maxDegree bounds the rows in which statement nodes are sought, and
	// maxStatementDegree their own rows.
	maxDegree, maxStatementDegree = 1000, 100
)

// shape is a path of one or two steps that can be a map's key.
type shape struct {
	steps  [2]models.Step
	length int
}

func (s shape) path() models.Path { return s.steps[:s.length] }

func (s shape) reversed(g *models.Graph) shape {
	for i := range s.length {
		s.steps[i] = g.Reverse(s.steps[i])
	}
	slices.Reverse(s.steps[:s.length])
	return s
}

// Find returns the paths that restate each of the relations, for both its steps.
// g must be complete.
func Find(g *models.Graph, relations []models.Relation) map[models.Step][]models.Path {
	var forward, first []models.Step
	for _, r := range relations {
		forward = append(forward, r.Forward())
	}
	sources := g.Sources(forward)
	candidates := map[models.Step][]shape{}
	for _, step := range forward {
		candidates[step] = commonShapes(g, step, sources[step])
		for _, s := range candidates[step] {
			first = append(first, s.steps[0])
		}
	}
	if len(first) == 0 {
		return nil
	}
	sources = g.Sources(first)
	found := map[models.Step][]models.Path{}
	for step, shapes := range candidates {
		for _, s := range shapes {
			if !restates(g, s.path(), step, sources[s.steps[0]]) {
				continue
			}
			found[step] = append(found[step], s.path())
			if back := g.Reverse(step); back != step {
				found[back] = append(found[back], s.reversed(g).path())
			}
		}
	}
	return found
}

// commonShapes returns the paths that run beside many of the edges along step.
func commonShapes(g *models.Graph, step models.Step, sources []models.Node) []shape {
	if len(sources) == 0 || 2*g.Relations[step.Relation()].Edges < minPairs {
		return nil
	}
	counts := map[shape]int{}
	for i := range sampleSize {
		source := sources[i*len(sources)/sampleSize]
		answers := g.Row(source).Neighbours(step)
		for s := range shapesBetween(g, source, answers[i%len(answers)]) {
			counts[s]++
		}
	}
	isTarget := func(s models.Step) bool { return s.Relation() == step.Relation() }
	maps.DeleteFunc(counts, func(s shape, count int) bool {
		// The relation can restate itself only by listing its pairs both ways.
		isCircular := slices.ContainsFunc(s.path(), isTarget) && (s.length == 2 || s.steps[0] == step)
		return isCircular || count*minShareOneIn < sampleSize
	})
	return slices.SortedFunc(maps.Keys(counts), func(a, b shape) int { return slices.Compare(a.path(), b.path()) })
}

// shapesBetween returns the edges and statement nodes that join two nodes, as paths.
func shapesBetween(g *models.Graph, from, to models.Node) map[shape]bool {
	shapes := map[shape]bool{}
	if from == to {
		return shapes
	}
	row := g.Row(from)
	if g.Row(to).Degree() < row.Degree() {
		for s := range shapesBetween(g, to, from) {
			shapes[s.reversed(g)] = true
		}
		return shapes
	}
	for _, first := range row.Runs {
		if models.Among(row.Nodes(first), to) {
			shapes[shape{[2]models.Step{first.Step}, 1}] = true
		}
		if row.Degree() > maxDegree {
			continue
		}
		for _, middle := range row.Nodes(first) {
			middleRow := g.Row(middle)
			if middle == from || middle == to || middleRow.Degree() > maxStatementDegree || len(middleRow.Neighbours(g.Reverse(first.Step))) > 2 {
				continue
			}
			for _, second := range middleRow.Runs {
				s := shape{[2]models.Step{first.Step, second.Step}, 2}
				if second.Len() <= 2 && slices.Contains(middleRow.Nodes(second), to) && objectOf(g, from, middle, s.path()) == to {
					shapes[s] = true
				}
			}
		}
	}
	return shapes
}

// objectOf returns the one node that a path of two steps reaches from source by
// way of middle. It returns NoNode unless middle is a statement node, which
// joins that pair by the path and no other.
func objectOf(g *models.Graph, source, middle models.Node, path models.Path) models.Node {
	row := g.Row(middle)
	objects := row.Neighbours(path[1])
	back := g.Reverse(path[0])
	switch {
	case back == path[1] && len(objects) == 2: // both ends have the same role
		if objects[0] == source {
			return objects[1]
		}
		return objects[0]
	case back != path[1] && len(objects) == 1 && len(row.Neighbours(back)) == 1:
		return objects[0]
	}
	return models.NoNode
}

// restates reports whether the walks along path from the sources end at stored
// answers along step.
func restates(g *models.Graph, path models.Path, step models.Step, sources []models.Node) bool {
	edges := g.Relations[step.Relation()].Edges
	var walks, strays, pairs int
	var ends []models.Node
	for _, source := range sources {
		ends = ends[:0]
		row := g.Row(source)
		answers := row.Neighbours(step)
		for _, end := range row.Neighbours(path[0]) {
			if len(path) == 2 {
				if g.Row(end).Neighbours(path[1]) == nil {
					continue
				}
				end = objectOf(g, source, end, path)
			}
			ends = append(ends, end)
			if !models.Among(answers, end) {
				strays++
			}
		}
		walks += len(ends)
		slices.Sort(ends)
		pairs += len(slices.Compact(ends))
		if strays*strayOneIn > 2*edges { // a symmetric relation has two answers for an edge
			return false
		}
	}
	return pairs >= minPairs && strays*strayOneIn <= walks && walks <= maxWalksPerPair*pairs
}

// Hops returns the edges by which the paths restate that source has the answer.
// The paths may have steps that g lacks.
func Hops(g *models.Graph, paths []models.Path, source, answer models.Node) (hops []models.Hop) {
	for _, path := range paths {
		if int(slices.Max(path)) >= g.Steps() {
			continue
		}
		next := g.Row(source).Neighbours(path[0])
		if len(path) == 1 {
			if models.Among(next, answer) {
				hops = append(hops, models.Hop{From: source, Step: path[0], To: answer})
			}
			continue
		}
		previous := g.Row(answer).Neighbours(g.Reverse(path[1]))
		if len(previous) < len(next) { // either end may be a hub
			next, previous = previous, next
		}
		for _, middle := range next {
			if models.Among(previous, middle) && objectOf(g, source, middle, path) == answer {
				hops = append(hops, models.Hop{From: source, Step: path[0], To: middle}, models.Hop{From: middle, Step: path[1], To: answer})
			}
		}
	}
	return hops
}

// Select is g.Select, except that an edge of one of the relations takes its
// restatements with it when it is dropped.
func Select(g *models.Graph, relations []models.Relation, keep func(models.Edge) bool) *models.Graph {
	dropped := map[models.Edge]bool{}
	for step, paths := range Find(g, relations) {
		if step.IsBackward() {
			continue
		}
		for e := range g.Edges(step.Relation()) {
			if keep(e) {
				continue
			}
			hops := Hops(g, paths, e.Source, e.Target)
			if g.Reverse(step) == step {
				hops = append(hops, Hops(g, paths, e.Target, e.Source)...)
			}
			for _, hop := range hops {
				dropped[g.EdgeOf(hop.From, hop.Step, hop.To, 0)] = true
			}
		}
	}
	return g.Select(func(e models.Edge) bool {
		return !dropped[models.Edge{Source: e.Source, Relation: e.Relation, Target: e.Target}] && keep(e)
	})
}
