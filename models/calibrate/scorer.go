package calibrate

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// NoEvidence is the raw score of a node that a model knows no reason for.
const NoEvidence float32 = -math.MaxFloat32

// Candidate is a possible answer with its raw score.
type Candidate struct {
	Node models.Node
	Raw  float32
}

// Candidates are in no particular order.
type Candidates []Candidate

// Best returns the candidate with the highest raw score, or NoNode.
func (c Candidates) Best() Candidate {
	best := Candidate{models.NoNode, NoEvidence}
	for _, each := range c {
		if each.Raw > best.Raw {
			best = each
		}
	}
	return best
}

// mass sums exp(raw).
func (c Candidates) mass() logSumExp {
	largest := c.Best().Raw
	sum := logSumExp{largest: float64(largest)}
	for _, each := range c {
		sum.scaled += expOfNegative(each.Raw - largest)
	}
	return sum
}

// expOfNegative is eˣ in single precision, for x up to 0, in a fraction of the time of
// math.Exp. It computes 2ʸ from the integer nearest y, put in a float's exponent, and
// the Taylor series of the rest.
func expOfNegative(x float32) float64 {
	const exponentBias, least = 1023, -700
	y := float64(x)
	if y < least {
		return 0
	}
	exponent := int64(y*math.Log2E + (exponentBias + 0.5))
	r := y - float64(exponent-exponentBias)*math.Ln2
	square := r * r
	series := 1 + r + square*(1.0/2+r*(1.0/6)+square*(1.0/24+r*(1.0/120)+square*(1.0/720)))
	return math.Float64frombits(uint64(exponent)<<52) * series
}

// Pick returns a candidate for each of the sorted nodes, in their order.
func (c Candidates) Pick(nodes []models.Node) Candidates {
	picked := make(Candidates, len(nodes))
	for i, n := range nodes {
		picked[i] = Candidate{n, NoEvidence}
	}
	for _, each := range c {
		if at, found := slices.BinarySearch(nodes, each.Node); found {
			picked[at] = each
		}
	}
	return picked
}

// Scorer asks a method's questions along one step, for one goroutine, and
// gives their answers' probabilities. It remembers the last question.
type Scorer struct {
	// Candidates are those of the last question, less the stored answers that it
	// could see. The caller may reorder them.
	Candidates Candidates

	graph  *models.Graph
	step   models.Step
	method models.Scorer
	clock  *models.Clock
	setup
	*calibration

	question models.Question
	features queryFeatures
	// omitted sums up the candidates that the method left out: see models.Scores.
	omitted struct{ Mass, Most float64 }
	// isDraft and draftCeiling are the method's too.
	isDraft      bool
	draftCeiling float64
}

func (s setup) newScorer(ranker models.Ranker, g *models.Graph, step models.Step, clock *models.Clock, c *calibration) (*Scorer, error) {
	method, err := ranker.Scorer(g, step)
	if err != nil {
		return nil, err
	}
	if step.IsBackward() {
		clock = nil // time restrains what a source points to, not what points to it
	}
	return &Scorer{graph: g, step: step, method: method, clock: clock, setup: s, calibration: c}, nil
}

// Release ends the scorer's use.
func (s *Scorer) Release() { s.method.Release() }

// Explainer returns the method's scorer, if that can explain the last question.
func (s *Scorer) Explainer() (models.Explainer, bool) {
	explainer, ok := s.method.(models.Explainer)
	return explainer, ok
}

// Hub returns what the method's HubFinder does, or NoNode if it is none.
func (s *Scorer) Hub(source models.Node) models.Node {
	if finder, ok := s.method.(models.HubFinder); ok {
		return finder.Hub(source)
	}
	return models.NoNode
}

// Stored returns a source's stored answers in ascending order.
func (s *Scorer) Stored(source models.Node) []models.Node {
	if source == models.NoNode {
		return nil
	}
	return s.graph.Row(source).Neighbours(s.step)
}

// Eligible reports whether n may be offered: it has the type that all answers
// share, if they do, and it still has an edge, for a model may remember it.
func (s *Scorer) Eligible(n models.Node) bool {
	shared := s.answers.sharedType
	return (shared == models.Untyped || shared == models.AnyType || s.graph.Type(n) == shared) && len(s.graph.Row(n).Runs) > 0
}

// Groups deals stored answers into the groups that are hidden together, so that
// a hub does not cost a question for each.
func (s *Scorer) Groups(stored []models.Node) [][]models.Node {
	count := tuning.mostHiddenAlone
	if s.isProfiled() {
		count = 1 // such a model sees none of them anyway
	}
	groups := make([][]models.Node, min(count, len(stored)))
	for i, n := range stored {
		groups[i%count] = append(groups[i%count], n)
	}
	return groups
}

// HidesAlone reports whether Groups scores each of so many answers as if it
// alone were hidden.
func (s *Scorer) HidesAlone(answers int) bool {
	return s.isProfiled() || answers <= tuning.mostHiddenAlone
}

// Score asks q. The method may omit faint candidates: see MayHaveOmitted.
func (s *Scorer) Score(ctx context.Context, q models.Question) {
	s.question = q
	q.Leading = true
	known, all := s.collect(ctx, q)
	open := s.Candidates.mass()
	if s.omitted.Mass > 0 {
		open.add(math.Log(s.omitted.Mass))
	}
	all.add(open.value())
	s.features = queryFeatures{logMass: open.value(), logAll: all.value(), known: known, propensity: 1}
	switch {
	case known > 0 || s.isProfiled():
	case q.Source == models.NoNode:
		s.AssumeAnswer()
	default:
		s.features.propensity = s.sources.of(s.graph, q.Source)
		if s.features.propensity > 0 {
			s.features.lost = s.lossChance(s.graph, q.Source)
		}
	}
}

// ScoreIfAny is Score, unless a draft shows that no candidate has the least probability.
// It then reports false.
func (s *Scorer) ScoreIfAny(ctx context.Context, q models.Question, least float64) bool {
	const roundingError = 1e-3
	q.Draft = least > 0
	if s.Score(ctx, q); !s.isDraft {
		return true
	}
	if s.Probability(max(s.Candidates.Best().Raw, float32(s.draftCeiling)+roundingError)) < least*(1-roundingError) {
		return false
	}
	q.Draft = false
	s.Score(ctx, q)
	return true
}

// MayHaveOmitted reports whether Candidates may lack one with this raw score or more.
func (s *Scorer) MayHaveOmitted(raw float32) bool {
	return s.omitted.Most > 0 && float64(raw) <= math.Log(s.omitted.Most)
}

// Complete asks the last question again for all its candidates.
func (s *Scorer) Complete(ctx context.Context) { s.collect(ctx, s.question) }

// Rank asks q for all its candidates, but not for their probabilities.
func (s *Scorer) Rank(ctx context.Context, q models.Question) { s.collect(ctx, q) }

// AssumeAnswer takes it as given that the last question's source has an answer.
func (s *Scorer) AssumeAnswer() {
	s.features.propensity = 1
	if s.features.known == 0 {
		s.features.lost = 1
	}
}

// Probability returns the chance that a candidate of the last question is a
// true answer. It grows with the raw score.
func (s *Scorer) Probability(raw float32) float64 {
	if raw == NoEvidence {
		return 0
	}
	return s.probability(s.features, raw)
}

// Share returns a candidate's softmax share among those of the last question.
func (s *Scorer) Share(raw float32) float64 {
	if raw == NoEvidence {
		return 0
	}
	return s.features.share(raw)
}

// LogNovelty returns the logarithm of the part of the last question's evidence
// that is not on stored answers, from LeastLogNovelty to 0.
func (s *Scorer) LogNovelty() float64 { return s.features.logNovelty() }

// Bound returns a bound on the probabilities of a source's unstored answers,
// without asking. It is 0 for a node that cannot be a source.
func (s *Scorer) Bound(source models.Node) float64 {
	row := s.graph.Row(source)
	if len(row.Runs) == 0 || s.isProfiled() && !s.hasProfile(row) {
		return 0
	}
	propensity := s.sources.of(s.graph, source)
	if row.Neighbours(s.step) != nil || s.isProfiled() && propensity > 0 {
		propensity = 1
	}
	if propensity == 0 {
		return 0
	}
	return max(s.ceiling(propensity), s.lossChance(s.graph, source))
}

// collect asks the method and fills Candidates. It returns the number of stored
// answers that the question could see, and their raw scores.
func (s *Scorer) collect(ctx context.Context, q models.Question) (known int, knownMass logSumExp) {
	stored := s.Stored(q.Source)
	if s.isProfiled() {
		q.Hidden = stored
	} else if q.Source == models.NoNode {
		stored = s.givenAnswers(q)
	}
	q.Visible = s.clock.Visible(q)
	scores := s.method.Score(ctx, q)
	s.omitted = scores.Omitted
	s.isDraft = scores.IsDraft
	s.draftCeiling = scores.Ceiling
	// A node whose bit is clear is neither a stored answer nor the source, as most are not.
	special := uint64(1) << (q.Source % 64)
	for _, n := range stored {
		special |= 1 << (n % 64)
	}
	if q.Visible != nil {
		special = math.MaxUint64
	}
	candidates := slices.Grow(s.Candidates[:0], len(scores.Nodes))
	for i, n := range scores.Nodes {
		switch {
		case special&(1<<(n%64)) == 0:
			candidates = append(candidates, Candidate{n, scores.Raw[i]})
		case models.Among(stored, n) && !models.Among(q.Hidden, n):
			knownMass.add(float64(scores.Raw[i]))
		case n == q.Source && !s.answers.loops:
		case q.Visible == nil || q.Visible(n):
			candidates = append(candidates, Candidate{n, scores.Raw[i]})
		}
	}
	s.Candidates = candidates
	return len(stored) - len(q.Hidden), knownMass
}

// givenAnswers returns the answers that a new node is said to have, in ascending
// order. They count as stored ones, so that it scores as it would once inserted.
func (s *Scorer) givenAnswers(q models.Question) (answers []models.Node) {
	for _, neighbour := range q.Neighbours {
		if neighbour.Step == s.step {
			answers = append(answers, neighbour.Node)
		}
	}
	slices.Sort(answers)
	return slices.Compact(answers)
}

// logSumExp accumulates log Σ exp(x) without overflow.
type logSumExp struct{ largest, scaled float64 }

func (l *logSumExp) add(x float64) {
	const negligible = -20
	switch gap := x - l.largest; {
	case l.scaled == 0:
		*l = logSumExp{largest: x, scaled: 1}
	case gap > 0:
		*l = logSumExp{largest: x, scaled: l.scaled*math.Exp(-gap) + 1}
	case gap > negligible:
		l.scaled += math.Exp(gap)
	}
}

func (l *logSumExp) value() float64 { return l.largest + math.Log(l.scaled) }
