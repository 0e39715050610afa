// Package classify gives classes to the nodes that have none. A class is a
// target of one relation, and a node may have several.
//
// Any ranker can do that (ByModel), but learns little from few labels. The
// Classifiers here are stacked ensembles (Wolpert, 1992) of relational neighbour
// classifiers (Macskassy and Provost, 2007). Each base classifier lets the
// labelled nodes that it reaches from a node vote: along a path of one or two
// steps, by a walk with restart, or by having the same kinds of edge. Its
// prediction for a class is the smoothed share of the votes,
//
//	p = (votes for the class + k · prior) / (all votes + k)
//
// which means the same however few labels there are. Logistic regression on
// logit(p) − logit(prior) weighs the base classifiers. It is fitted to the
// labelled nodes leave-one-out: no node ever votes on itself.
package classify

import (
	"context"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
)

// tuning holds the constants of the ensemble.
var tuning = struct {
	// restart keeps VOTES's walk near its node, where labels agree most.
	restart float64
	// paths bounds the base classifiers that follow a path, examples the labelled
	// nodes that choose and weigh them, and walkWork the visits of all walks with
	// restart. effort scales all three.
	paths, examples, walkWork float64
	// classesPerTally and classesToWalk bound the cost of a relation with very
	// many targets.
	classesPerTally, classesToWalk int
	// k in the formula is smoothing times a classifier's median mass of votes, so
	// that a faint vote counts for little, plus fallibility times the mass at
	// hand, so that a unanimous one is not a proof.
	smoothing, fallibility float64
	// precision holds the weights near equal while there are few labels.
	precision float64
}{
	restart:         0.3,
	paths:           16,
	examples:        1000,
	walkWork:        2e8,
	classesPerTally: 32,
	classesToWalk:   512,
	smoothing:       0.2,
	fallibility:     0.05,
	precision:       4,
}

// Task asks for the classes of the nodes of one type that have no edge of By.
type Task struct {
	Type models.Type
	By   models.Relation
	ranking.Wanted
}

// nodes returns the nodes of the type that have classes, and the rest.
func (t Task) nodes(g *models.Graph) (labelled, unlabelled []models.Node) {
	for n := range models.Node(g.Nodes) {
		switch row := g.Row(n); {
		case g.Type(n) != t.Type || len(row.Runs) == 0:
		case row.Neighbours(t.By.Forward()) != nil:
			labelled = append(labelled, n)
		case t.From == nil || t.From(n):
			unlabelled = append(unlabelled, n)
		}
	}
	return labelled, unlabelled
}

// Classifier is a Method that classifies straight from the graph, with no
// stored model.
type Classifier interface {
	models.Method
	// Classify returns the likeliest pairs of node and class first.
	Classify(ctx context.Context, job ranking.Job, settings models.Settings, task Task) ([]ranking.Pair, error)
}

// ByModel ranks each node's classes by m, best first.
func ByModel(ctx context.Context, m *ranking.Model, job ranking.Job, task Task) ([]ranking.Pair, error) {
	_, unlabelled := task.nodes(job.Graph)
	return m.Complete(ctx, job, task.By, unlabelled, task.Wanted)
}

// ByRestart gives each node the classes whose labelled nodes reach it most by a
// walk with restart (Lao, 2011), and returns the likeliest pairs first.
func ByRestart(ctx context.Context, job ranking.Job, task Task, restart float64) ([]ranking.Pair, error) {
	return stack(ctx, job, task, 1, func(l *labels) ([]baseClassifier, error) {
		walker, err := newRestartClassifier(ctx, job, l, restart)
		return []baseClassifier{walker}, err
	})
}

var effortOption = models.Option{
	Name: "effort", Kind: models.NumberOption, Min: 0.01, Max: 100, Default: 1,
	Help: "scales every budget: examples, paths and the size of walks",
}

// Votes is the method VOTES: the ensemble of all the base classifiers. It is a
// Classifier, and has no models.
type Votes struct{}

// Name returns VOTES.
func (Votes) Name() string { return "VOTES" }

// Options lists what WITH may set.
func (Votes) Options() []models.Option { return []models.Option{effortOption} }

// Reads returns nil, since votes may cross any relation.
func (Votes) Reads(models.Task) []models.Relation { return nil }

// Train refuses.
func (Votes) Train(context.Context, *models.Graph, models.Task) (models.Model, error) {
	return nil, &models.DataError{
		Relation: models.NoRelation, Message: "VOTES only classifies, and makes no model",
		Hint: "use it in CLASSIFY type BY relation, or choose another method",
	}
}

// Decode refuses.
func (Votes) Decode(*models.Decoder) (models.Model, error) { return nil, models.ErrMalformed }

// Classify returns the likeliest pairs of node and class first.
func (Votes) Classify(ctx context.Context, job ranking.Job, settings models.Settings, task Task) ([]ranking.Pair, error) {
	return stack(ctx, job, task, settings.Number(effortOption), func(l *labels) ([]baseClassifier, error) {
		paths, err := pathClassifiers(ctx, job, l)
		if err != nil {
			return nil, err
		}
		walker, err := newRestartClassifier(ctx, job, l, tuning.restart)
		return append(paths, walker, newKindClassifier(l)), err
	})
}
