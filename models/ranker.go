package models

import (
	"context"

	"github.com/kgdb/kgdb/internal/phrase"
)

// Ranker is a model that scores the possible answers to step(source, ?).
type Ranker interface {
	Model
	// Scorer returns scratch space for one goroutine's questions along step,
	// over the live graph g. It must be cheap: a point query makes one.
	// It fails with a DataError if the model cannot answer along step.
	Scorer(g *Graph, step Step) (Scorer, error)
}

// NameReader is a Ranker that may have learned from the names of nodes.
type NameReader interface {
	// ReadsNames reports whether its questions need Graph.Names.
	ReadsNames() bool
}

// ReadsNames reports whether m's questions need Graph.Names.
func ReadsNames(m Model) bool {
	reader, ok := m.(NameReader)
	return ok && reader.ReadsNames()
}

// Profiler is a Method whose FROM clause describes the source of a question,
// as title words and authors describe a paper. Its models answer forwards
// only. They leave a stored source by those relations alone and never pass
// through it again, so it stands for a node that is not stored yet.
type Profiler interface {
	Method
	// Profile lists the relations that describe a source, or none.
	Profile(task Task) []Relation
}

// ProfileOf returns the relations that alone describe a source in task's model,
// or none.
func ProfileOf(method Method, task Task) []Relation {
	if profiler, ok := As[Profiler](method); ok {
		return profiler.Profile(task)
	}
	return nil
}

// Scorer answers questions along one step.
type Scorer interface {
	// Score returns the raw scores of q's candidates. They last until the
	// next call. If ctx ends it may stop early, and the scores mean nothing.
	Score(ctx context.Context, q Question) Scores
	// Release lets the model reuse the scratch space.
	Release()
}

// Explainer is a Scorer that can give its reasons.
type Explainer interface {
	Scorer
	// Explain returns the terms of target's raw score under the question last
	// scored. They add up to it. Examples are filled in only if asked for.
	Explain(target Node, examples bool) []Contribution
}

// HubFinder is a Scorer that knows where a question will spend its time. A search of a
// whole relation asks in turn the sources that share a hub, whose surroundings then
// stay in the processor's caches.
type HubFinder interface {
	Scorer
	// Hub returns the neighbour of source through which most of the work passes, or NoNode.
	Hub(source Node) Node
}

// Question asks for the nodes that a source should reach.
type Question struct {
	// Source is the node asked about, or NoNode for a node that is not stored
	// and has the given Neighbours.
	Source     Node
	Neighbours []Neighbour
	// Name and Type are those of a node that is not stored, if it has any.
	Name string
	Type Type
	// Hidden lists stored answers whose edges with Source must be treated as
	// absent, in both reading directions, in ascending order.
	Hidden []Node
	// Visible, if set, says which nodes exist yet, for the time option.
	Visible func(Node) bool
	// Unanswered, if set, marks the nodes other than Source whose answers are
	// not known yet: their edges along the step must be treated as absent.
	Unanswered func(Node) bool
	// Leading lets the scorer omit candidates that have under FaintShare of
	// the sum of exp(raw), if it can tell what they add up to.
	Leading bool
	// Draft lets the scorer skip work that only moves evidence between the
	// candidates that are not stored answers: see Scores.
	Draft bool
}

// FaintShare is the share of a question's evidence below which a candidate seldom matters.
const FaintShare = 1e-4

// Neighbour is one edge of a node that is not stored.
type Neighbour struct {
	Step   Step
	Node   Node
	Weight float32
}

// Scores holds raw scores on a log scale: higher is likelier.
type Scores struct {
	// Nodes are the candidates that the model has evidence on, once each and in
	// any order. Every other node ties below them all. They may include stored
	// answers and deleted nodes, but all are below the graph's bound on ids.
	Nodes []Node
	Raw   []float32
	// Work is about the number of visits that the question made to nodes, if
	// that is far more than its candidates.
	Work int
	// Omitted holds the sum of exp(raw) over the candidates that a Leading
	// question left out, and a bound on any one of them. That is 0 if there are none.
	Omitted struct{ Mass, Most float64 }
	// IsDraft says that a Draft question has skipped work. That would have kept the
	// sum of exp(raw), and raised no score past Ceiling.
	IsDraft bool
	Ceiling float64
}

// Contribution is one term of a raw score.
type Contribution struct {
	Feature Feature
	Value   float64
	// Example is a chain of stored edges that makes the feature hold, if the
	// feature has one.
	Example []Hop
}

// Hop is one edge as a chain crosses it.
type Hop struct {
	From Node
	Step Step
	To   Node
}

// FeatureKind says how to read a Feature.
type FeatureKind uint8

// The kinds of feature.
const (
	PathFeature           FeatureKind = iota // Path leads from the source to the target
	IndependentFeature                       // Path leads to the target from anywhere
	TargetFeature                            // the target is Target
	PairFeature                              // Path (maybe empty) leads from the source to Anchor, and the target is Target
	TypeFeature                              // the target has Type, and the source SourceType unless that is Untyped
	RestartFeature                           // a walk with restart reaches the target
	BlockFeature                             // the source is in topic Topics[0] and the target in Topics[1]
	ClauseFeature                            // the body of Clause holds
	SimilarSourcesFeature                    // sources like this one have the target
	SimilarAnswersFeature                    // the target is like the source's stored answers
	ProximityFeature                         // a walk along any edges reaches the target
	RivalsFeature                            // what the target gains from the other leading answers, or loses to them
)

// Feature is one piece of evidence, in ids. The engine words it.
type Feature struct {
	Kind             FeatureKind
	Path             Path
	Anchor, Target   Node
	Type, SourceType Type
	Topics           [2]int
	Clause           *Clause
}

// Clause is a Horn clause. It concludes that Head leads from a source to a target if
// every path of Body does, the target is Target unless that is NoNode, and it has
// Type unless that is Untyped.
type Clause struct {
	Head   Step
	Body   []Path
	Target Node
	Type   Type
}

// Rule is a feature with what training learned of it.
type Rule struct {
	Feature Feature
	Weight  float64
	// Support is the number of training questions that it answered rightly, and
	// Precision the share of its probability that fell on right answers.
	Support   int
	Precision float64
}

// RuleLister is a model that reads as a list of rules.
type RuleLister interface {
	// Rules returns the rules for questions along step, strongest first.
	Rules(step Step) ([]Rule, error)
}

// TooFewEdges is the error for a relation that is too small to learn from.
func TooFewEdges(r Relation, edges int, hint string) error {
	return &DataError{Relation: r, Message: "has only " + phrase.Count(edges, "edge") + ", too few to learn from", Hint: hint}
}

// Untrained is the error for a question along a step that a model did not
// learn. forwardsOnly says that it learned the reverse, with a FROM clause.
func Untrained(step Step, forwardsOnly bool) error {
	if forwardsOnly {
		return &DataError{
			Relation: step.Relation(), Message: "cannot be asked backwards of a model made with FROM",
			Hint: "rank its targets, or use a model without FROM",
		}
	}
	return &DataError{
		Relation: step.Relation(), Message: "is not one that this model was trained for",
		Hint: "name it after FOR, or use REFRESH MODEL if it is newer",
	}
}
