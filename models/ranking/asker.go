package ranking

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/kgdb/kgdb/internal/topk"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/calibrate"
)

// Asker answers questions along one step, for one goroutine.
type Asker struct{ scorer *calibrate.Scorer }

// Ask returns an asker, which must be released. clock is the model's Clock.
func (m *Model) Ask(g *models.Graph, step models.Step, clock *models.Clock) (*Asker, error) {
	scorer, err := m.NewScorer(g, step, clock)
	if err != nil {
		return nil, err
	}
	return &Asker{scorer}, nil
}

// Release ends the asker's use.
func (a *Asker) Release() { a.scorer.Release() }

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

// Top returns the best answers to q, stored or not.
func (a *Asker) Top(ctx context.Context, q models.Question, sel Selection) ([]Answer, error) {
	stored := a.scorer.Stored(q.Source)
	unstored := sel
	unstored.Accept = func(n models.Node) bool { return !models.Among(stored, n) && a.scorer.Eligible(n) && sel.Accept(n) }
	answers, err := a.bestUnstored(ctx, q, unstored)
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

// bestUnstored asks again if a candidate that the method omitted could belong
// among the best.
func (a *Asker) bestUnstored(ctx context.Context, q models.Question, sel Selection) ([]Answer, error) {
	a.scorer.Score(ctx, q)
	answers, err := a.best(ctx, a.scorer.Candidates, false, sel)
	if err != nil || sel.Limit == 0 {
		return nil, err
	}
	last := calibrate.NoEvidence
	if len(answers) >= sel.Limit {
		last = answers[sel.Limit-1].Raw
	}
	if !a.scorer.MayHaveOmitted(last) {
		return answers, nil
	}
	a.scorer.Complete(ctx)
	return a.best(ctx, a.scorer.Candidates, false, sel)
}

// bestStored returns the best of some stored answers. If they had to be hidden
// in groups, a few of the best are scored again alone, so that a short list
// agrees with Explain.
func (a *Asker) bestStored(ctx context.Context, q models.Question, stored []models.Node, sel Selection) ([]Answer, error) {
	var answers []Answer
	for _, q.Hidden = range a.scorer.Groups(stored) {
		best, err := a.best(ctx, a.scoreTargets(ctx, q, q.Hidden), true, sel)
		if err != nil {
			return nil, err
		}
		answers = append(answers, best...)
	}
	answers = sel.trim(answers)
	if a.scorer.HidesAlone(len(stored)) || !a.scorer.HidesAlone(len(answers)) {
		return answers, nil
	}
	finalists := make([]models.Node, len(answers))
	for i, answer := range answers {
		finalists[i] = answer.Node
	}
	return a.bestStored(ctx, q, finalists, sel)
}

// scoreTargets asks q, and returns the candidates for some sorted nodes.
func (a *Asker) scoreTargets(ctx context.Context, q models.Question, targets []models.Node) calibrate.Candidates {
	a.scorer.Score(ctx, q)
	picked := a.scorer.Candidates.Pick(targets)
	absent := func(c calibrate.Candidate) bool { return c.Raw == calibrate.NoEvidence }
	if a.scorer.MayHaveOmitted(calibrate.NoEvidence) && slices.ContainsFunc(picked, absent) {
		a.scorer.Complete(ctx)
		return a.scorer.Candidates.Pick(targets)
	}
	return picked
}

// best returns the best of the last question's candidates, with their reasons.
func (a *Asker) best(ctx context.Context, among calibrate.Candidates, known bool, sel Selection) ([]Answer, error) {
	var answers []Answer
	for c := range descending(among, sel.Name) {
		if sel.Accept(c.Node) {
			if answer, listed := a.answer(c, known); listed {
				answers = append(answers, answer)
			}
		}
		if len(answers) >= sel.Limit || ctx.Err() != nil {
			break
		}
	}
	return answers, ctx.Err()
}

// answer scores a candidate of the last question. A method may give a candidate
// that none of its features speaks of, which is listed only if it is stored.
func (a *Asker) answer(c calibrate.Candidate, known bool) (answer Answer, listed bool) {
	answer = Answer{Node: c.Node, Score: a.scorer.Probability(c.Raw), Raw: c.Raw, Known: known, Reason: a.reason(c)}
	_, explains := a.scorer.Explainer()
	return answer, answer.Reason != nil || known || !explains
}

// Answers scores some answers to q as Top does, in the order given. One that Top
// would not list scores 0. All that are not stored share one question, and each
// stored one costs another.
func (a *Asker) Answers(ctx context.Context, q models.Question, targets []models.Node) ([]Answer, error) {
	stored := a.scorer.Stored(q.Source)
	scored := make(map[models.Node]Answer, len(targets))
	var unstored []models.Node
	for _, n := range slices.Compact(slices.Sorted(slices.Values(targets))) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		scored[n] = Answer{Node: n, Raw: calibrate.NoEvidence}
		if models.Among(stored, n) {
			hiding := q
			hiding.Hidden = []models.Node{n}
			scored[n], _ = a.answer(a.scoreTargets(ctx, hiding, hiding.Hidden)[0], true)
		} else if a.scorer.Eligible(n) {
			unstored = append(unstored, n)
		}
	}
	if len(unstored) > 0 {
		for _, c := range a.scoreTargets(ctx, q, unstored) {
			if err := ctx.Err(); err != nil {
				return nil, err
			}
			if answer, listed := a.answer(c, false); listed {
				scored[c.Node] = answer
			}
		}
	}
	answers := make([]Answer, len(targets))
	for i, n := range targets {
		answers[i] = scored[n]
	}
	return answers, ctx.Err()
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
func (a *Asker) Explain(ctx context.Context, q models.Question, target models.Node) (e Explanation) {
	targets := []models.Node{target}
	known := models.Among(a.scorer.Stored(q.Source), target)
	if known {
		q.Hidden = targets
	}
	e.Answer, _ = a.answer(a.scoreTargets(ctx, q, targets)[0], known)
	if explainer, ok := a.scorer.Explainer(); ok && e.Raw != calibrate.NoEvidence {
		e.Contributions = slices.Clone(explainer.Explain(target, true))
		slices.SortStableFunc(e.Contributions, strongerFirst)
	}
	return e
}

func (a *Asker) reason(c calibrate.Candidate) *models.Feature {
	explainer, ok := a.scorer.Explainer()
	if !ok || c.Raw == calibrate.NoEvidence {
		return nil
	}
	isNoReason := func(term models.Contribution) bool { return term.Feature.Kind == models.RivalsFeature }
	terms := slices.DeleteFunc(explainer.Explain(c.Node, false), isNoReason)
	if len(terms) == 0 {
		return nil
	}
	const negligible = 0.05 // as a share of the strongest term
	strongest := slices.MinFunc(terms, strongerFirst)
	least := negligible * max(0, strongest.Value)
	for _, term := range terms {
		if isSpecific(term.Feature) && term.Value > least {
			strongest = term
			least = term.Value
		}
	}
	return &strongest.Feature
}

// isSpecific tells a reason for this answer from one, such as popularity, that
// would be the same whoever asked, and from one that names no relation.
func isSpecific(f models.Feature) bool {
	switch f.Kind {
	case models.IndependentFeature, models.TargetFeature, models.TypeFeature,
		models.SimilarSourcesFeature, models.SimilarAnswersFeature, models.ProximityFeature:
		return false
	}
	return true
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

// descending yields the best candidate first, and ties in order of name, or of
// id if name is nil. It sorts only as far as it is read, and shuffles c.
func descending(c calibrate.Candidates, name func(models.Node) string) iter.Seq[calibrate.Candidate] {
	return func(yield func(calibrate.Candidate) bool) {
		rest := topk.NewHeap(c, func(a, b calibrate.Candidate) bool { return a.Raw > b.Raw })
		for rest.Len() > 0 {
			end := rest.Len()
			raw := rest.Pop().Raw
			for rest.Len() > 0 && rest.First().Raw == raw {
				rest.Pop()
			}
			if !yieldByName(c[rest.Len():end], name, yield) {
				return
			}
		}
	}
}

// yieldByName goes through a tie, which may be all of a hub's neighbours.
func yieldByName(c calibrate.Candidates, name func(models.Node) string, yield func(calibrate.Candidate) bool) bool {
	if len(c) == 1 {
		return yield(c[0])
	}
	type named struct {
		calibrate.Candidate
		name string
	}
	tied := make([]named, len(c))
	for i, each := range c {
		tied[i].Candidate = each
		if name != nil {
			tied[i].name = name(each.Node)
		}
	}
	rest := topk.NewHeap(tied, func(a, b named) bool { return a.name < b.name || name == nil && a.Node < b.Node })
	for rest.Len() > 0 {
		if !yield(rest.Pop().Candidate) {
			return false
		}
	}
	return true
}
