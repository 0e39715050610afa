package ranking

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// Classification asks for the classes of the nodes of one type that have none.
// A class is a target of the relation By, and a node may have several.
type Classification struct {
	Type models.Type
	By   models.Relation
	Wanted
}

// nodes returns the nodes of the type that have classes, and the rest.
func (c Classification) nodes(g *models.Graph) (labelled, unlabelled []models.Node) {
	for n := range models.Node(g.Nodes) {
		switch row := g.Row(n); {
		case g.Type(n) != c.Type || len(row.Runs) == 0:
		case row.Neighbours(c.By.Forward()) != nil:
			labelled = append(labelled, n)
		case c.From == nil || c.From(n):
			unlabelled = append(unlabelled, n)
		}
	}
	return labelled, unlabelled
}

// Classify ranks each node's classes by m, best first.
func (m *Model) Classify(ctx context.Context, job Job, c Classification) ([]Pair, error) {
	_, unlabelled := c.nodes(job.Graph)
	list := newShortlist(c.Limit, false, job.Runtime)
	err := m.forEach(ctx, job, c.By.Forward(), "classifying", len(unlabelled), func(ctx context.Context, a *Asker, i int) error {
		s := a.score(ctx, models.Question{Source: unlabelled[i]})
		s.likeness = 1 // the question itself says that the node has a class
		return list.add(a.missing(unlabelled[i], s, c.PerSource, c.MinScore))
	})
	return list.finish(err)
}

// ClassifyByPaths lets the labelled nodes near each node vote on its classes,
// and returns the likeliest pairs first. Each telling path of one or two steps
// casts its own vote, as do a walk with restart and the nodes with the same
// kinds of edge. Logistic regression, fitted to the labelled nodes with their
// own labels hidden, weighs the votes.
//
// A vote is a share of the labelled nodes that are reached, and not of all, so
// it means the same however few labels there are.
func ClassifyByPaths(ctx context.Context, job Job, c Classification) ([]Pair, error) {
	const restart = 0.3
	return c.elect(ctx, job, func(l *labels) ([]voter, error) {
		voters, err := pathVoters(ctx, job, l)
		if err != nil {
			return nil, err
		}
		walker, err := newRestartVoter(ctx, job, l, restart)
		return append(voters, walker, newKindVoter(l)), err
	})
}

// ClassifyByRestart gives each node the classes whose labelled nodes reach it
// most by a walk with restart (Lao, 2011), and returns the likeliest pairs first.
func ClassifyByRestart(ctx context.Context, job Job, c Classification, restart float64) ([]Pair, error) {
	return c.elect(ctx, job, func(l *labels) ([]voter, error) {
		walker, err := newRestartVoter(ctx, job, l, restart)
		return []voter{walker}, err
	})
}

func (c Classification) elect(ctx context.Context, job Job, enrol func(*labels) ([]voter, error)) ([]Pair, error) {
	const batchSize = 64
	l, err := newLabels(job, c)
	if err != nil || len(l.unlabelled) == 0 {
		return nil, err
	}
	voters, err := enrol(l)
	if err != nil {
		return nil, err
	}
	e := election{labels: l, voters: voters}
	if err := e.fit(ctx); err != nil {
		return nil, err
	}
	list := newShortlist(c.Limit, false, job.Runtime)
	batches := slices.Collect(slices.Chunk(l.unlabelled, batchSize))
	err = inParallel(ctx, job.Runtime, "classifying", len(batches), func(ctx context.Context, i int) error {
		ballots := e.newBallots()
		for _, n := range batches[i] {
			if err := cmp.Or(ctx.Err(), list.add(e.likeliest(n, ballots, c.Wanted))); err != nil {
				return err
			}
		}
		return nil
	})
	return list.finish(err)
}

// election weighs the votes on a node's classes.
type election struct {
	*labels
	voters []voter
	// doubts holds, for each voter, the mass that votes for the classes' overall
	// shares, so that a faint vote counts for little.
	doubts  []float64
	weights []float64
}

func (e *election) fit(ctx context.Context) error {
	const doubtShare, firmness = 0.2, 4
	sample, ballots := e.sample(), e.newBallots()
	e.doubts = slices.Repeat([]float64{math.SmallestNonzeroFloat32}, len(e.voters))
	for v, voter := range e.voters {
		var totals []float64
		for _, n := range sample {
			if err := ctx.Err(); err != nil {
				return err
			}
			if ballots[v].count(voter, n); ballots[v].total > 0 {
				totals = append(totals, ballots[v].total)
			}
		}
		if slices.Sort(totals); len(totals) > 0 {
			e.doubts[v] = doubtShare * totals[len(totals)/2]
		}
	}
	var examples []example
	for _, n := range sample {
		if err := ctx.Err(); err != nil {
			return err
		}
		for _, class := range e.poll(n, ballots) {
			examples = append(examples, example{e.inputs(class, ballots), slices.Contains(e.of[n], class), 1})
		}
	}
	// Before any example the voters count equally, and never against a class.
	size := len(e.voters)
	e.weights = fitLogistic(examples, rightOrWrong, belief{
		mean:      append(slices.Repeat([]float64{1 / math.Sqrt(float64(size))}, size), 1, 0),
		precision: slices.Repeat([]float64{firmness}, size+2),
		least:     append(make([]float64, size+1), math.Inf(-1)),
	})
	return nil
}

func (e *election) newBallots() []ballot {
	ballots := make([]ballot, len(e.voters))
	for i := range ballots {
		ballots[i].votes = map[int]float64{}
	}
	return ballots
}

// poll fills the ballots for n and returns the classes in the running: the
// commonest, and those that lead a ballot.
func (e *election) poll(n models.Node, ballots []ballot) []int {
	var running []int
	for class := range min(len(e.classes), mostClassesPerTally) {
		running = append(running, class)
	}
	for v, voter := range e.voters {
		ballots[v].count(voter, n)
		for _, vote := range ballots[v].leading(mostClassesPerTally).votes {
			running = append(running, vote.class)
		}
	}
	slices.Sort(running)
	return slices.Compact(running)
}

// inputs gives the log odds that each voter adds to the class's overall odds,
// then those odds and a constant.
func (e *election) inputs(class int, ballots []ballot) []float64 {
	const fallibility = 0.05 // a unanimous vote is not a proof
	overall := e.shares[class]
	inputs := make([]float64, 0, len(ballots)+2)
	for v, b := range ballots {
		doubt := e.doubts[v] + fallibility*b.total
		inputs = append(inputs, logit((min(max(b.votes[class], 0), b.total)+doubt*overall)/(b.total+doubt))-logit(overall))
	}
	return append(inputs, logit(overall), 1)
}

func logit(p float64) float64 { return math.Log(p / (1 - p)) }

func (e *election) likeliest(n models.Node, ballots []ballot, want Wanted) []Pair {
	var pairs []Pair
	for _, class := range e.poll(n, ballots) {
		if score := sigmoid(floats.Dot(e.weights, e.inputs(class, ballots))); score >= want.MinScore {
			pairs = append(pairs, Pair{n, e.classes[class], score})
		}
	}
	slices.SortFunc(pairs, betterFirst)
	return pairs[:min(len(pairs), want.PerSource)]
}
