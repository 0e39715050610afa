package ranking

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Asker answers questions along one step, for one goroutine.
type Asker struct {
	graph  *models.Graph
	step   models.Step
	scorer models.Scorer
	clock  *models.Clock
	setup
	*calibration

	// open holds the last question's candidates, less its visible stored answers.
	open candidates
	// omitted sums up those that a.open lacks: see models.Scores.
	omitted struct{ Mass, Most float64 }
}

// Ask returns an asker, which must be released. clock is the model's Clock.
func (m *Model) Ask(g *models.Graph, step models.Step, clock *models.Clock) (*Asker, error) {
	c, err := m.calibrationOf(step)
	if err != nil {
		return nil, err
	}
	return m.newAsker(m.ranker, g, step, clock, c)
}

func (s setup) newAsker(ranker models.Ranker, g *models.Graph, step models.Step, clock *models.Clock, c *calibration) (*Asker, error) {
	scorer, err := ranker.Scorer(g, step)
	if err != nil {
		return nil, err
	}
	if step.IsBackward() {
		clock = nil // time restrains what a source points to, not what points to it
	}
	return &Asker{setup: s, graph: g, step: step, scorer: scorer, clock: clock, calibration: c}, nil
}

// Release ends the asker's use.
func (a *Asker) Release() { a.scorer.Release() }

// stored returns a source's stored answers in ascending order.
func (a *Asker) stored(source models.Node) []models.Node {
	if source == models.NoNode {
		return nil
	}
	return a.graph.Row(source).Neighbours(a.step)
}

// eligible reports whether n may be offered: it has the type that all answers
// share, if they do, and it still has an edge, for a model may remember it.
func (a *Asker) eligible(n models.Node) bool {
	return (a.answers.sharedType == models.Untyped || a.graph.Type(n) == a.answers.sharedType) && len(a.graph.Row(n).Runs) > 0
}

// collect asks the method and fills a.open. It returns the number of stored
// answers that the question could see, and their raw scores.
func (a *Asker) collect(ctx context.Context, q models.Question) (known int, knownMass logSum) {
	stored := a.stored(q.Source)
	if a.isProfiled() {
		q.Hidden = stored
	}
	q.Visible = a.clock.Visible(q)
	scores := a.scorer.Score(ctx, q)
	a.open, a.omitted = slices.Grow(a.open[:0], len(scores.Nodes)), scores.Omitted
	for i, n := range scores.Nodes {
		switch {
		case models.Among(stored, n) && !models.Among(q.Hidden, n):
			knownMass.add(float64(scores.Raw[i]))
		case n == q.Source && !a.answers.loops:
		case q.Visible == nil || q.Visible(n):
			a.open = append(a.open, candidate{n, scores.Raw[i]})
		}
	}
	return len(stored) - len(q.Hidden), knownMass
}

// score fills a.open with the leading candidates, and returns what turns its raw scores into probabilities.
func (a *Asker) score(ctx context.Context, q models.Question) situation {
	q.Leading = true
	known, all := a.collect(ctx, q)
	var open logSum
	if a.omitted.Mass > 0 {
		open.add(math.Log(a.omitted.Mass))
	}
	for _, c := range a.open {
		open.add(float64(c.raw))
	}
	all.add(open.value())
	s := situation{logMass: open.value(), logAll: all.value(), known: known, likeness: 1}
	if known == 0 && q.Source != models.NoNode && !a.isProfiled() {
		s.likeness = a.sources.of(a.graph, q.Source)
	}
	return s
}

// Explanation is the reasoning behind one answer.
type Explanation struct {
	Answer
	// Contributions add up to the raw score, and come strongest first. There are
	// none if the model has no evidence on the pair.
	Contributions []models.Contribution
}

// Explain scores one answer to q, with its edge hidden if it is stored. It means
// nothing if ctx has ended.
func (a *Asker) Explain(ctx context.Context, q models.Question, target models.Node) Explanation {
	known := models.Among(a.stored(q.Source), target)
	if known {
		q.Hidden = []models.Node{target}
	}
	s := a.score(ctx, q)
	if a.omitted.Most > 0 && a.open.find(target).raw == noEvidence {
		a.collect(ctx, q)
	}
	e := Explanation{Answer: a.answer(s, a.open.find(target), known)}
	if explainer, ok := a.scorer.(models.Explainer); ok && e.Raw != noEvidence {
		e.Contributions = slices.Clone(explainer.Explain(target, true))
		slices.SortStableFunc(e.Contributions, strongerFirst)
	}
	return e
}

// logSum accumulates log Σ exp(x) without overflow.
type logSum struct{ largest, scaled float64 }

func (l *logSum) add(x float64) {
	const negligible = -20
	switch gap := x - l.largest; {
	case l.scaled == 0:
		l.largest, l.scaled = x, 1
	case gap > 0:
		l.largest, l.scaled = x, l.scaled*math.Exp(-gap)+1
	case gap > negligible:
		l.scaled += math.Exp(gap)
	}
}

func (l *logSum) value() float64 { return l.largest + math.Log(l.scaled) }
