package ranking

import (
	"cmp"
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Wanted bounds a list of predictions.
type Wanted struct {
	// Limit bounds the list, and PerSource each source's part of it.
	Limit, PerSource int
	MinScore         float64
	// From, if set, chooses the sources.
	From func(models.Node) bool
}

// prospect is a node that may lack an edge, with a bound on its scores.
type prospect struct {
	node    models.Node
	ceiling float64
}

// Predict returns the likeliest missing edges of r, best first. Their sources
// are of a type that r's sources have.
func (m *Model) Predict(ctx context.Context, job Job, r models.Relation, want Wanted) ([]Pair, error) {
	prospects, err := m.prospects(job, r.Forward())
	if err != nil {
		return nil, err
	}
	list := newShortlist(want.Limit, job.Graph.Relations[r].Symmetric, job.Runtime)
	err = m.forEach(ctx, job, r.Forward(), "predicting", len(prospects), func(ctx context.Context, a *Asker, i int) error {
		least := max(want.MinScore, list.bar().Score)
		if prospects[i].ceiling < least || want.From != nil && !want.From(prospects[i].node) {
			return nil
		}
		source := prospects[i].node
		s := a.score(ctx, models.Question{Source: source})
		return list.add(a.missing(source, s, min(want.PerSource, want.Limit), least))
	})
	return list.finish(err)
}

// prospects lists the possible sources of step, the most promising first.
func (m *Model) prospects(job Job, step models.Step) ([]prospect, error) {
	const bytesPerProspect = 32
	c, err := m.calibrationOf(step)
	if err != nil {
		return nil, err
	}
	g := job.Graph
	if err := job.Reserve(int64(g.Nodes) * bytesPerProspect); err != nil {
		return nil, err
	}
	var prospects []prospect
	for n := range models.Node(g.Nodes) {
		row := g.Row(n)
		switch like := c.sources.of(g, n); {
		case len(row.Runs) == 0 || m.isProfiled() && !hasProfile(g, n, m.profile):
		case row.Neighbours(step) != nil || m.isProfiled() && like > 0:
			prospects = append(prospects, prospect{n, ceiling(1)})
		case like > 0:
			prospects = append(prospects, prospect{n, ceiling(like)})
		}
	}
	slices.SortFunc(prospects, func(a, b prospect) int {
		return cmp.Or(cmp.Compare(b.ceiling, a.ceiling), cmp.Compare(a.node, b.node))
	})
	return prospects, nil
}

// missing returns the last question's best answers that are not stored.
func (a *Asker) missing(source models.Node, s situation, limit int, least float64) []Pair {
	if len(a.open) == 0 || a.curve.probability(s, a.open.highest()) < least {
		return nil
	}
	var pairs []Pair
	stored := a.stored(source)
	for c := range a.open.descending(nil) {
		score := a.curve.probability(s, c.raw)
		if score >= least && !models.Among(stored, c.node) && a.eligible(c.node) {
			pairs = append(pairs, Pair{source, c.node, score})
		}
		if score < least || len(pairs) >= limit {
			break
		}
	}
	return pairs
}

// Audit returns the least likely stored edges of r, worst first. Each is
// scored with itself hidden.
func (m *Model) Audit(ctx context.Context, job Job, r models.Relation, limit int) ([]Pair, error) {
	g, step := job.Graph, r.Forward()
	sources := g.Sources([]models.Step{step})[step]
	// The list keeps the highest scores, so they go in negated. A symmetric edge
	// is doubted from the end that vouches for it less.
	list := newShortlist(limit, g.Relations[r].Symmetric, job.Runtime)
	err := m.forEach(ctx, job, step, "auditing", len(sources), func(ctx context.Context, a *Asker, i int) error {
		// No score is below 0, so a list full of those is closed to later sources.
		if betterFirst(list.bar(), Pair{Source: sources[i]}) < 0 {
			return nil
		}
		var pairs []Pair
		q := models.Question{Source: sources[i]}
		for _, q.Hidden = range a.groups(a.stored(q.Source)) {
			if err := ctx.Err(); err != nil {
				return err
			}
			s := a.score(ctx, q)
			for _, c := range a.open.pick(q.Hidden) {
				pairs = append(pairs, Pair{q.Source, c.node, -a.answer(s, c, true).Score})
			}
		}
		return list.add(pairs)
	})
	pairs, err := list.finish(err)
	for i := range pairs {
		pairs[i].Score = -pairs[i].Score
	}
	return pairs, err
}
