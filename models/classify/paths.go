package classify

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
)

// stay is the second step of a path that has only one.
const stay = models.Step(models.NoRelation) << 1

// stepTally is the labelled nodes that one step reaches from some node.
type stepTally struct {
	step models.Step
	tally
}

// pathClassifier walks two steps. Every node's second steps are tallied once, ahead
// of time, so a hub in the middle costs no more than any other node.
type pathClassifier struct {
	*labels
	tallies       [][]stepTally
	first, second models.Step
}

// pathClassifiers returns the paths that best foretell the labelled nodes' classes.
func pathClassifiers(ctx context.Context, job ranking.Job, l *labels) ([]baseClassifier, error) {
	tallies, err := l.tallies(ctx, job)
	if err != nil {
		return nil, err
	}
	gains := map[[2]models.Step]float64{}
	for _, n := range l.sample() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.addGains(gains, n, tallies)
	}
	paths := slices.SortedFunc(maps.Keys(gains), func(a, b [2]models.Step) int {
		return cmp.Or(cmp.Compare(gains[b], gains[a]), slices.Compare(a[:], b[:]))
	})
	var classifiers []baseClassifier
	for _, path := range paths[:min(len(paths), l.scaled(tuning.paths))] {
		if gains[path] > 0 {
			classifiers = append(classifiers, pathClassifier{l, tallies, path[0], path[1]})
		}
	}
	return classifiers, nil
}

func (l *labels) tallies(ctx context.Context, job ranking.Job) ([][]stepTally, error) {
	const bytesPerNode = 24
	const bytesPerEdge = 64
	g := l.graph
	bytes := int64(g.Nodes) * bytesPerNode
	for _, n := range l.labelled {
		bytes += int64(g.Row(n).Degree()) * bytesPerEdge
	}
	if err := job.Reserve(bytes); err != nil {
		return nil, err
	}
	tallies := make([][]stepTally, g.Nodes)
	p := newPrediction()
	keep := func(n models.Node, step models.Step) {
		if p.total > 0 {
			tallies[n] = append(tallies[n], stepTally{step, p.leading()})
			p.reset()
		}
	}
	for n := range models.Node(g.Nodes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		row := g.Row(n)
		for _, run := range row.Runs {
			if run.Step.Relation() != l.by {
				eachChance(row, run, func(to models.Node, chance float64) { l.castFor(&p, to, chance) })
				keep(n, run.Step)
			}
		}
		l.castFor(&p, n, 1)
		keep(n, stay)
	}
	return tallies, nil
}

func (l *labels) castFor(p *prediction, n models.Node, mass float64) {
	if classes := l.of[n]; classes != nil {
		p.cast(classes, mass)
	}
}

// eachChance visits a run's neighbours with the chance of walking to each.
func eachChance(row models.Row, run models.Run, visit func(to models.Node, chance float64)) {
	weights := row.Weights(run)
	for i, to := range row.Nodes(run) {
		visit(to, float64(models.WeightAt(weights, i))/float64(run.Total))
	}
}

// ownMass is n's part in a tally from the node via.
func (l *labels) ownMass(n, via models.Node, step models.Step) float64 {
	if step == stay {
		if via == n {
			return 1
		}
		return 0
	}
	row := l.graph.Row(via)
	run, _ := row.Find(step)
	return float64(row.Weight(step, n)) / float64(run.Total)
}

// addGains credits each path from n with how far its votes for n's own classes
// exceed those classes' priors.
func (l *labels) addGains(gains map[[2]models.Step]float64, n models.Node, tallies [][]stepTally) {
	row := l.graph.Row(n)
	classes := l.of[n]
	for _, run := range row.Runs {
		if run.Step.Relation() == l.by {
			continue
		}
		eachChance(row, run, func(via models.Node, chance float64) {
			for _, o := range tallies[via] {
				own := l.ownMass(n, via, o.step)
				if others := o.total - own; others > 1e-6*o.total {
					gain := 0.0
					for _, class := range classes {
						gain += max(0, o.mass(class)-own)/others - l.priors[class]
					}
					gains[[2]models.Step{run.Step, o.step}] += chance * gain / float64(len(classes))
				}
			}
		})
	}
}

func (t tally) mass(class int) float64 {
	if at := slices.IndexFunc(t.votes, func(v vote) bool { return v.class == class }); at >= 0 {
		return t.votes[at].mass
	}
	return 0
}

func (c pathClassifier) vote(n models.Node, p *prediction) {
	row := c.graph.Row(n)
	classes := c.of[n]
	run, ok := row.Find(c.first)
	if !ok {
		return
	}
	eachChance(row, run, func(via models.Node, chance float64) {
		at := slices.IndexFunc(c.tallies[via], func(o stepTally) bool { return o.step == c.second })
		if at < 0 {
			return
		}
		p.add(c.tallies[via][at].tally, chance)
		if classes != nil {
			p.cast(classes, -chance*c.ownMass(n, via, c.second))
		}
	})
}

// kindClassifier asks the labelled nodes that have the same kinds of edge: whoever
// plays for a team is probably an athlete.
type kindClassifier struct {
	*labels
	byStep map[models.Step]tally
}

func newKindClassifier(l *labels) kindClassifier {
	counts := map[models.Step]*prediction{}
	for _, n := range l.labelled {
		for _, run := range l.graph.Row(n).Runs {
			if counts[run.Step] == nil {
				counts[run.Step] = new(newPrediction())
			}
			counts[run.Step].cast(l.of[n], 1)
		}
	}
	k := kindClassifier{l, map[models.Step]tally{}}
	for step, p := range counts {
		if step.Relation() != l.by {
			k.byStep[step] = p.leading()
		}
	}
	return k
}

func (k kindClassifier) vote(n models.Node, p *prediction) {
	own := 0.0
	if k.of[n] != nil {
		own = 1
	}
	for _, run := range k.graph.Row(n).Runs {
		if t := k.byStep[run.Step]; t.total > own {
			scale := 1 / (t.total - own + 1) // each kind has an equal say, unless it is rare
			p.add(t, scale)
			k.castFor(p, n, -scale)
		}
	}
}
