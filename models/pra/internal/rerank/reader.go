package rerank

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// reader samples the edges that a question can see, whatever their relation. It passes
// over the relations that training did not see, which the model may have been told to ignore.
type reader struct {
	*walk.View
	// step is the one that the question asks for.
	step models.Step
	// trained is indexed by relation. It is nil if it would hold for every edge.
	trained []bool
}

// trainedRelations returns a reader's trained.
func trainedRelations(g *models.Graph, seen []models.Relation) []bool {
	trained := make([]bool, len(g.Relations))
	for _, r := range seen {
		if int(r) < len(trained) {
			trained[r] = true
		}
	}
	for r, info := range g.Relations {
		if info.Edges > 0 && !trained[r] {
			return trained
		}
	}
	return nil
}

func (r *reader) reads(step models.Step) bool { return r.trained == nil || r.trained[step.Relation()] }

// degree is the number of n's edges. n may be a source that is not stored.
func (r *reader) degree(n models.Node) (degree int) {
	if n == r.Source {
		for i := range r.SourceEdges {
			if edges := &r.SourceEdges[i]; r.reads(edges.Step) {
				degree += edges.Len()
			}
		}
		return degree
	}
	row := r.Graph.Row(n)
	if r.trained == nil && r.Intact(n) {
		return row.Degree()
	}
	for _, run := range row.Runs {
		if r.reads(run.Step) {
			degree += r.Degree(n, row, run)
		}
	}
	return degree
}

// count is the number of n's edges by one step.
func (r *reader) count(n models.Node, step models.Step) int {
	row := r.Graph.Row(n)
	run, ok := row.Find(step)
	if !ok || r.Intact(n) {
		return run.Len()
	}
	return r.Degree(n, row, run)
}

// visitor is given some ends of a node's edges by one step, each of which stands for so many.
type visitor func(step models.Step, ends []models.Node, standsFor float32)

// sample visits all of n's edges, or about limit of them and at least one by each step.
func (r *reader) sample(n models.Node, limit int, visit visitor) {
	degree := r.degree(n)
	some := func(edges *walk.Adjacency) {
		if count := edges.Len(); count > 0 && r.reads(edges.Step) {
			ends := edges.Ends(max(1, int(int64(count)*int64(limit)/int64(max(1, degree)))))
			visit(edges.Step, ends, float32(count)/float32(len(ends)))
		}
	}
	if n == r.Source {
		for i := range r.SourceEdges {
			some(&r.SourceEdges[i])
		}
		return
	}
	row := r.Graph.Row(n)
	whole := degree <= limit && r.trained == nil && r.Intact(n)
	for _, run := range row.Runs {
		if whole {
			visit(run.Step, row.Nodes(run), 1)
		} else {
			edges := r.Adjacency(n, row, run)
			some(&edges)
		}
	}
}

// scored is an index with a score, packed so that they sort as integers: the highest score
// first, and then the lowest index. A question sorts several lists of hundreds.
type scored uint64

func scoredAt(index int, score float32) scored {
	return scored(flipOrder(math.Float32bits(score)))<<32 | scored(index)
}

func (s scored) index() int     { return int(uint32(s)) }
func (s scored) score() float32 { return math.Float32frombits(flipOrder(uint32(s >> 32))) }

// flipOrder turns the bits of a float into a number that falls as the float grows, and back.
func flipOrder(bits uint32) uint32 {
	if bits>>31 == 0 {
		return bits ^ math.MaxInt32
	}
	return bits
}

// highest returns, best first, the accepted indexes of the k highest scores. It tests
// only those that could be among them.
func highest(scores []float32, k int, accept func(i int) bool) []scored {
	best := make([]scored, 0, min(2*k, len(scores)))
	threshold := float32(math.Inf(-1))
	for i, score := range scores {
		if score <= threshold || !accept(i) {
			continue
		}
		if best = append(best, scoredAt(i, score)); len(best) == 2*k {
			slices.Sort(best)
			best = best[:k]
			threshold = best[k-1].score()
		}
	}
	slices.Sort(best)
	return best[:min(len(best), k)]
}
