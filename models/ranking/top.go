package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Answer is one scored answer to a question.
type Answer struct {
	Node models.Node
	// Score is the calibrated probability, and Raw the method's own score.
	Score float64
	Raw   float32
	// Known says that the edge is stored.
	Known bool
	// Reason is the strongest feature that concerns the source, or else the
	// strongest of all, if the model has any.
	Reason *models.Feature
}

// Selection says which answers are wanted.
type Selection struct {
	Limit int
	// Accept filters answers.
	Accept func(models.Node) bool
	// Name orders the answers that tie, as ids depend on the order of loading.
	Name func(models.Node) string
}

// mostHiddenAlone bounds the questions that a source's stored answers cost.
// Beyond it they are hidden in this many groups.
const mostHiddenAlone = 16

// Top returns the best answers to q, stored or not. A stored answer is scored
// with its edge hidden.
func (a *Asker) Top(ctx context.Context, q models.Question, sel Selection) ([]Answer, error) {
	stored := a.stored(q.Source)
	s := a.score(ctx, q)
	missing := Selection{sel.Limit, func(n models.Node) bool { return !models.Among(stored, n) && a.eligible(n) && sel.Accept(n) }, sel.Name}
	answers, err := a.best(ctx, s, a.open, false, missing)
	if err == nil && a.mayOmitBetter(answers, sel.Limit) {
		a.collect(ctx, q)
		answers, err = a.best(ctx, s, a.open, false, missing)
	}
	if err != nil {
		return nil, err
	}
	var wanted []models.Node
	for _, n := range stored {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if sel.Accept(n) {
			wanted = append(wanted, n)
		}
	}
	sel.Accept = func(models.Node) bool { return true }
	known, err := a.bestStored(ctx, q, wanted, sel)
	return sel.trim(append(answers, known...)), err
}

// mayOmitBetter reports whether a candidate that the last question left out could belong among the best.
func (a *Asker) mayOmitBetter(best []Answer, limit int) bool {
	return a.omitted.Most > 0 && limit > 0 && (len(best) < limit || float64(best[limit-1].Raw) <= math.Log(a.omitted.Most))
}

// bestStored returns the best of some stored answers. If they had to be hidden
// in groups, a few of the best are scored again alone, so that a short list
// agrees with Explain.
func (a *Asker) bestStored(ctx context.Context, q models.Question, stored []models.Node, sel Selection) ([]Answer, error) {
	var answers []Answer
	for _, q.Hidden = range a.groups(stored) {
		s := a.score(ctx, q)
		best, err := a.best(ctx, s, a.open.pick(q.Hidden), true, sel)
		if err != nil {
			return nil, err
		}
		answers = append(answers, best...)
	}
	answers = sel.trim(answers)
	if a.isProfiled() || len(stored) <= mostHiddenAlone || len(answers) > mostHiddenAlone {
		return answers, nil
	}
	finalists := make([]models.Node, len(answers))
	for i, answer := range answers {
		finalists[i] = answer.Node
	}
	return a.bestStored(ctx, q, finalists, sel)
}

// groups deals stored answers into the groups that are hidden together.
func (a *Asker) groups(stored []models.Node) [][]models.Node {
	count := mostHiddenAlone
	if a.isProfiled() {
		count = 1 // such a model sees none of them anyway
	}
	groups := make([][]models.Node, min(count, len(stored)))
	for i, n := range stored {
		groups[i%count] = append(groups[i%count], n)
	}
	return groups
}

// best returns the best of the last question's candidates, with their reasons.
func (a *Asker) best(ctx context.Context, s situation, among candidates, known bool, sel Selection) ([]Answer, error) {
	var answers []Answer
	for c := range among.descending(sel.Name) {
		if sel.Accept(c.node) {
			answer := a.answer(s, c, known)
			_, explains := a.scorer.(models.Explainer)
			// A method may list a candidate that none of its features speaks of.
			if answer.Reason = a.reason(c); answer.Reason != nil || known || !explains {
				answers = append(answers, answer)
			}
		}
		if len(answers) >= sel.Limit || ctx.Err() != nil {
			break
		}
	}
	return answers, ctx.Err()
}

func (a *Asker) answer(s situation, c candidate, known bool) Answer {
	answer := Answer{Node: c.node, Raw: c.raw, Known: known}
	if c.raw != noEvidence {
		answer.Score = a.curve.probability(s, c.raw)
	}
	return answer
}

func (a *Asker) reason(c candidate) *models.Feature {
	explainer, ok := a.scorer.(models.Explainer)
	if !ok || c.raw == noEvidence {
		return nil
	}
	terms := explainer.Explain(c.node, false)
	if len(terms) == 0 {
		return nil
	}
	const negligible = 0.05 // as a share of the strongest term
	strongest := slices.MinFunc(terms, strongerFirst)
	least, personal := negligible*max(0, strongest.Value), false
	for _, term := range terms {
		if concernsSource(term.Feature) && term.Value > least && (!personal || term.Value > strongest.Value) {
			strongest, personal = term, true
		}
	}
	return &strongest.Feature
}

// concernsSource tells a reason for this answer from one, such as popularity,
// that would be the same whoever asked.
func concernsSource(f models.Feature) bool {
	return f.Kind != models.IndependentFeature && f.Kind != models.TargetFeature && f.Kind != models.TypeFeature
}

func strongerFirst(a, b models.Contribution) int { return cmp.Compare(b.Value, a.Value) }

func (sel Selection) trim(answers []Answer) []Answer {
	slices.SortFunc(answers, func(a, b Answer) int {
		if order := cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(b.Raw, a.Raw)); order != 0 {
			return order
		}
		return cmp.Compare(sel.Name(a.Node), sel.Name(b.Node))
	})
	return answers[:min(len(answers), sel.Limit)]
}
