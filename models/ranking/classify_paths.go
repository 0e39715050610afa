package ranking

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// stay is the second step of a path that has only one.
const stay = models.Step(models.NoRelation) << 1

// outlook is the labelled nodes that one step reaches from some node.
type outlook struct {
	step models.Step
	tally
}

// pathVoter walks two steps. Every node's second steps are tallied once, ahead
// of time, so a hub in the middle costs no more than any other node.
type pathVoter struct {
	*labels
	outlooks      [][]outlook
	first, second models.Step
}

// pathVoters returns the paths that best foretell the labelled nodes' classes.
func pathVoters(ctx context.Context, job Job, l *labels) ([]voter, error) {
	const mostPaths = 16
	outlooks, err := l.outlooks(ctx, job)
	if err != nil {
		return nil, err
	}
	gains := map[[2]models.Step]float64{}
	for _, n := range l.sample() {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		l.addGains(gains, n, outlooks)
	}
	paths := slices.SortedFunc(maps.Keys(gains), func(a, b [2]models.Step) int {
		return cmp.Or(cmp.Compare(gains[b], gains[a]), slices.Compare(a[:], b[:]))
	})
	var voters []voter
	for _, path := range paths[:min(len(paths), mostPaths)] {
		if gains[path] > 0 {
			voters = append(voters, pathVoter{l, outlooks, path[0], path[1]})
		}
	}
	return voters, nil
}

func (l *labels) outlooks(ctx context.Context, job Job) ([][]outlook, error) {
	const bytesPerNode, bytesPerEdge = 24, 64
	g, bytes := l.graph, int64(l.graph.Nodes)*bytesPerNode
	for _, n := range l.labelled {
		bytes += int64(g.Row(n).Degree()) * bytesPerEdge
	}
	if err := job.Reserve(bytes); err != nil {
		return nil, err
	}
	outlooks, b := make([][]outlook, g.Nodes), ballot{votes: map[int]float64{}}
	keep := func(n models.Node, step models.Step) {
		if b.total > 0 {
			outlooks[n] = append(outlooks[n], outlook{step, b.leading(mostClassesPerTally)})
			b.reset()
		}
	}
	for n := range models.Node(g.Nodes) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		row := g.Row(n)
		for _, run := range row.Runs {
			if run.Step.Relation() != l.by {
				eachChance(row, run, func(to models.Node, chance float64) { l.castFor(&b, to, chance) })
				keep(n, run.Step)
			}
		}
		l.castFor(&b, n, 1)
		keep(n, stay)
	}
	return outlooks, nil
}

func (l *labels) castFor(b *ballot, n models.Node, mass float64) {
	if classes := l.of[n]; classes != nil {
		b.cast(classes, mass)
	}
}

// eachChance visits a run's neighbours with the chance of walking to each.
func eachChance(row models.Row, run models.Run, visit func(to models.Node, chance float64)) {
	weights := row.Weights(run)
	for i, to := range row.Nodes(run) {
		weight := float32(1)
		if weights != nil {
			weight = weights[i]
		}
		visit(to, float64(weight)/float64(run.Total))
	}
}

// ownMass is n's part in an outlook from the node via.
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
// exceed those classes' overall shares.
func (l *labels) addGains(gains map[[2]models.Step]float64, n models.Node, outlooks [][]outlook) {
	row, classes := l.graph.Row(n), l.of[n]
	for _, run := range row.Runs {
		if run.Step.Relation() == l.by {
			continue
		}
		eachChance(row, run, func(via models.Node, chance float64) {
			for _, o := range outlooks[via] {
				own := l.ownMass(n, via, o.step)
				if others := o.total - own; others > 1e-6*o.total {
					gain := 0.0
					for _, class := range classes {
						gain += max(0, o.mass(class)-own)/others - l.shares[class]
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

func (p pathVoter) vote(n models.Node, b *ballot) {
	row, classes := p.graph.Row(n), p.of[n]
	run, ok := row.Find(p.first)
	if !ok {
		return
	}
	eachChance(row, run, func(via models.Node, chance float64) {
		at := slices.IndexFunc(p.outlooks[via], func(o outlook) bool { return o.step == p.second })
		if at < 0 {
			return
		}
		b.add(p.outlooks[via][at].tally, chance)
		if classes != nil {
			b.cast(classes, -chance*p.ownMass(n, via, p.second))
		}
	})
}

// kindVoter asks the labelled nodes that have the same kinds of edge: whoever
// plays for a team is probably an athlete.
type kindVoter struct {
	*labels
	byStep map[models.Step]tally
}

func newKindVoter(l *labels) kindVoter {
	ballots := map[models.Step]*ballot{}
	for _, n := range l.labelled {
		for _, run := range l.graph.Row(n).Runs {
			if ballots[run.Step] == nil {
				ballots[run.Step] = &ballot{votes: map[int]float64{}}
			}
			ballots[run.Step].cast(l.of[n], 1)
		}
	}
	k := kindVoter{l, map[models.Step]tally{}}
	for step, b := range ballots {
		if step.Relation() != l.by {
			k.byStep[step] = b.leading(mostClassesPerTally)
		}
	}
	return k
}

func (k kindVoter) vote(n models.Node, b *ballot) {
	own := 0.0
	if k.of[n] != nil {
		own = 1
	}
	for _, run := range k.graph.Row(n).Runs {
		if t := k.byStep[run.Step]; t.total > own {
			scale := 1 / (t.total - own + 1) // each kind has an equal say, unless it is rare
			b.add(t, scale)
			k.castFor(b, n, -scale)
		}
	}
}
