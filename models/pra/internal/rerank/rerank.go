// Package rerank is PRA's second stage. It reorders a question's leading candidates by
// evidence that would cost too much to gather for all of them:
//
//   - the votes of the sources that are most like this one, and of the traits that its
//     stored answers share, both weighted by ridge regression (similar.go);
//   - a walk that ignores relations (proximity.go).
//
// With x a leader's features, its raw score gains
//
//	w·x − c
//
// where c is the same for all leaders, and keeps their sum of exp(raw) as it was. So they
// only trade shares among themselves: what the first stage found of the question as a whole
// still holds, and bounds every score. Fit finds w from edges that the first stage was not
// fitted to.
//
// All evidence is read from the live graph through the question's view, so a hidden edge
// cannot leak, and a Stage holds no node.
package rerank

import (
	"math"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/sparse"
	"github.com/kgdb/kgdb/models/pra/internal/ridge"
	"github.com/kgdb/kgdb/models/walk"
)

// These bound the work of a question. Stored weights were fitted under them, so they are
// part of the file format.
const (
	// For each unit of breadth, a question has up to maxLeaders. A regression looks at
	// maxSearched edges to find maxSets sets, with about maxMembers in all.
	maxLeaders  = 40
	maxSearched = 4000
	maxSets     = 48
	maxMembers  = 5000
	maxBreadth  = 16
	// A larger set than maxSetSize says little of any member.
	maxSetSize  = 1000
	solverSteps = 5
	// The walk takes walkSteps, each along up to maxWalkEdges, and the last along
	// maxPulled of each leader's.
	walkSteps    = 6
	maxWalkEdges = 2000
	maxPulled    = 64
)

// The features of a leader. The first few need no new evidence.
const (
	gapToBest = iota
	minusLogRank
	shareOfLeaders
	logDegree
	logSources // that have it as an answer
	isNobodysAnswer

	fromSources // and voteFeatures - 1 more
	fromAnswers = fromSources + voteFeatures
	fromWalk    = fromAnswers + voteFeatures
	features    = fromWalk + walkFeatures

	voteFeatures = 5
	walkFeatures = 8
)

// Vector holds a number for each feature.
type Vector [features]float32

// dot returns the inner product over the features from one index up to another.
func (v *Vector) dot(other *Vector, from, to int) (sum float32) {
	for i := from; i < to; i++ {
		sum += v[i] * other[i]
	}
	return sum
}

// Stage is the second stage of one step.
type Stage struct {
	Weights Vector
	// Breadth is the least for any question. One whose source has many answers gets more.
	Breadth int
}

// BreadthOf returns a relation's Breadth. Where both its ends have many edges, as ratings
// do, hundreds of sources have something to say about each answer.
func BreadthOf(info models.RelationInfo) int {
	const edgesPerUnit = 4
	return min(max(1, 2*info.Edges/max(1, info.Runs)/edgesPerUnit), maxBreadth)
}

// Encode writes the stage.
func (s *Stage) Encode(e *models.Encoder) {
	e.Int(s.Breadth)
	for _, weight := range s.Weights {
		e.Float32(weight)
	}
}

// Decode reads what Encode wrote. The caller checks d.Err.
func Decode(d *models.Decoder) *Stage {
	const maxWeight = 1e6 // keeps scores finite
	s := &Stage{Breadth: d.Int()}
	d.Require(s.Breadth >= 1 && s.Breadth <= maxBreadth)
	for i := range s.Weights {
		s.Weights[i] = d.Float32()
		d.Require(max(s.Weights[i], -s.Weights[i]) <= maxWeight)
	}
	return s
}

// Reranker applies a stage to one question after another. The zero value is ready for
// Bind, and serves one goroutine.
type Reranker struct {
	reader reader
	stage  *Stage

	// leaders holds places in the first stage's scores, best first. index numbers their
	// nodes in that order, and inputs holds their features.
	leaders []scored
	index   sparse.Index
	inputs  []Vector
	breadth int
	// offset is c.
	offset float32

	sources   similarSources
	answers   similarAnswers
	proximity proximity
	totals    []ridge.Weights
}

// Bind readies r for the questions along step that view will show, on the graph g.
// trained lists the relations that training saw.
func (r *Reranker) Bind(g *models.Graph, view *walk.View, step models.Step, stage *Stage, trained []models.Relation) {
	r.reader = reader{view, step, trainedRelations(g, trained)}
	r.stage = stage
	r.leaders = nil
	r.sources.sizes.reset(g)
	r.inputs = r.inputs[:0]
}

// Choose starts on a question, whose first stage gave these scores. Its leaders are the best
// of its candidates that are not stored answers.
func (r *Reranker) Choose(scores models.Scores) {
	const answersPerUnit, mostByAnswers = 8, 8
	stored := r.reader.FromSource(r.reader.step)
	factor := min(max(1, stored.Len()/answersPerUnit), mostByAnswers)
	r.breadth = max(factor, r.stage.Breadth)
	r.inputs = r.inputs[:0]
	wanted := maxLeaders * min(r.breadth, mostByAnswers)
	r.leaders = highest(scores.Raw, wanted+1, func(i int) bool {
		return scores.Nodes[i] != r.reader.Source && stored.Probability(scores.Nodes[i]) == 0
	})
	if len(r.leaders) > wanted {
		// Those that tie for the last place all go, since only their ids could choose among them.
		for excluded := r.leaders[wanted].score(); len(r.leaders) > 0 && r.leaders[len(r.leaders)-1].score() == excluded; {
			r.leaders = r.leaders[:len(r.leaders)-1]
		}
	}
	r.index.Reset(r.reader.Graph.Nodes, len(r.leaders))
	for _, leader := range r.leaders {
		r.index.Enter(scores.Nodes[leader.index()])
	}
}

// Ceiling is the logarithm of the leaders' sum of exp(raw), which none of them can pass.
// It is -Inf if there are none.
func (r *Reranker) Ceiling() float64 {
	return logSumExp(len(r.leaders), func(i int) float32 { return r.leaders[i].score() })
}

func logSumExp(count int, term func(i int) float32) float64 {
	largest := math.Inf(-1)
	for i := range count {
		largest = max(largest, float64(term(i)))
	}
	sum := 0.0
	for i := range count {
		sum += math.Exp(float64(term(i)) - largest)
	}
	return largest + math.Log(sum)
}

// Apply changes the leaders' scores in place.
func (r *Reranker) Apply(scores models.Scores) {
	if len(r.leaders) < 2 {
		return
	}
	r.measure()
	for i, leader := range r.leaders {
		scores.Raw[leader.index()] += r.inputs[i].dot(&r.stage.Weights, 0, features)
	}
	r.offset = float32(logSumExp(len(r.leaders), func(i int) float32 { return scores.Raw[r.leaders[i].index()] }) - r.Ceiling())
	for _, leader := range r.leaders {
		scores.Raw[leader.index()] -= r.offset
	}
}

// measure fills inputs.
func (r *Reranker) measure() {
	r.inputs = sparse.Extend(r.inputs[:0], &r.index)
	r.measureStanding()
	r.answers.regress(&r.reader, r.breadth)
	r.measureVotes(&r.answers.votes, fromAnswers)
	if r.hasOnlyAnswers() {
		r.measureVotes(&r.answers.votes, fromSources)
	} else {
		r.sources.regress(&r.reader, r.breadth)
		r.measureVotes(&r.sources.votes, fromSources)
	}
	r.proximity.spread(&r.reader)
	for i, n := range r.index.Nodes() {
		*(*[walkFeatures]float32)(r.inputs[i][fromWalk:]) = r.proximity.features(&r.reader, n)
	}
}

// hasOnlyAnswers reports whether the source has no edges but its answers. To share one of
// those is to be a trait of it, so the regression of the answers serves for both.
func (r *Reranker) hasOnlyAnswers() bool {
	stored := r.reader.FromSource(r.reader.step)
	return stored.Len() == r.reader.degree(r.reader.Source)
}

func (r *Reranker) measureStanding() {
	ceiling := r.Ceiling()
	back := r.reader.Graph.Reverse(r.reader.step)
	rank := 0
	for i, n := range r.index.Nodes() {
		raw := r.leaders[i].score()
		if raw < r.leaders[rank].score() {
			rank = i
		}
		sources := r.reader.count(n, back)
		x := &r.inputs[i]
		x[gapToBest] = raw - r.leaders[0].score()
		x[minusLogRank] = -signedLog(float32(rank))
		x[shareOfLeaders] = float32(math.Exp(float64(raw) - ceiling))
		x[logDegree] = signedLog(float32(r.reader.degree(n)))
		x[logSources] = signedLog(float32(sources))
		x[isNobodysAnswer] = indicator(sources == 0)
	}
}

// measureVotes fills the voteFeatures from first on.
func (r *Reranker) measureVotes(v *votes, first int) {
	r.totals = v.count(r.totals, &r.index)
	var largest float32
	for _, total := range r.totals {
		largest = max(largest, total.Joint, -total.Joint)
	}
	for i, total := range r.totals {
		// The regression took the leader for a wrong answer, and so held its voters back.
		// EASE undoes that exactly by its zero diagonal, and this does so roughly.
		corrected := total.Joint * (1 + total.Leverage)
		*(*[voteFeatures]float32)(r.inputs[i][first:]) = [...]float32{
			signedLog(30 * total.Joint), corrected, signedLog(300 * corrected), signedLog(10 * total.Alone), total.Joint / (largest + 0.01),
		}
	}
}

// signedLog is ln(1 + x), and odd.
func signedLog(x float32) float32 {
	if x == 0 {
		return 0
	}
	return float32(math.Copysign(math.Log(1+math.Abs(float64(x))), float64(x)))
}

func indicator(holds bool) float32 {
	if holds {
		return 1
	}
	return 0
}

// Explain returns the terms that the last Apply added to target's score.
func (r *Reranker) Explain(target models.Node, examples bool) (parts []models.Contribution) {
	if len(r.inputs) == 0 || r.index.Find(target) < 0 {
		return nil
	}
	x, w := &r.inputs[r.index.Find(target)], &r.stage.Weights
	add := func(kind models.FeatureKind, value float32, example func(*reader, models.Node) []models.Hop) {
		if value == 0 {
			return
		}
		part := models.Contribution{Feature: models.Feature{Kind: kind}, Value: float64(value)}
		if examples && example != nil {
			part.Example = example(&r.reader, target)
		}
		parts = append(parts, part)
	}
	if r.hasOnlyAnswers() {
		add(models.SimilarAnswersFeature, x.dot(w, fromSources, fromWalk), r.answers.example)
	} else {
		add(models.SimilarSourcesFeature, x.dot(w, fromSources, fromAnswers), r.sources.example)
		add(models.SimilarAnswersFeature, x.dot(w, fromAnswers, fromWalk), r.answers.example)
	}
	add(models.ProximityFeature, x.dot(w, fromWalk, features), nil)
	add(models.RivalsFeature, x.dot(w, 0, fromSources)-r.offset, nil)
	return parts
}
