package ranking

import (
	"context"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
)

// restartVoter holds how often the walks from each class's nodes come to a node.
// A labelled node has the tally of the walks that left out its fold.
type restartVoter map[models.Node]*tally

// restartFolds is the number of groups in which labelled nodes are left out.
const restartFolds = 4

func newRestartVoter(ctx context.Context, job Job, l *labels, restart float64) (restartVoter, error) {
	const mostClasses, workInAll, bytesPerNode, bytesPerVote = 512, 2e8, 64, 32
	if err := job.Reserve(int64(job.Workers()+1) * int64(l.graph.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	classes := min(len(l.classes), mostClasses)
	// Each fold, and then no fold, is left out of a walk from each class and one from all.
	walks := (restartFolds + 1) * (classes + 1)
	epsilon := max(0.01/float64(l.graph.Nodes), float64(walks)/(workInAll*restart))
	voter, folds := restartVoter{}, map[models.Node]int{}
	for _, n := range l.labelled {
		voter[n], folds[n] = new(tally), int(lottery(0).node(n)*restartFolds)
	}
	for _, n := range l.unlabelled {
		voter[n], folds[n] = new(tally), restartFolds
	}
	weights := slices.Repeat([]float64{1}, l.graph.Steps())
	weights[l.by.Forward()], weights[l.by.Backward()] = 0, 0
	walkers := sync.Pool{New: func() any { return &walk.RestartWalker{Restart: restart, StepWeights: weights} }}
	var mu sync.Mutex
	return voter, inParallel(ctx, job.Runtime, "walking", walks, func(ctx context.Context, i int) error {
		fold, class := i%(restartFolds+1), i/(restartFolds+1)-1
		seeds := slices.DeleteFunc(slices.Clone(l.labelled), func(n models.Node) bool {
			return folds[n] == fold || class >= 0 && !slices.Contains(l.of[n], class)
		})
		w := walkers.Get().(*walk.RestartWalker)
		defer walkers.Put(w)
		w.BeginAt(l.graph, seeds)
		if err := w.Settle(ctx, epsilon); err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		var added int64
		for n, p := range w.Reached() {
			if t := voter[n]; t != nil && folds[n] == fold {
				t.record(class, p*float64(len(seeds)))
				added++
			}
		}
		return job.Reserve(added * bytesPerVote)
	})
}

// record sets the mass of a class, or the total if class is negative.
func (t *tally) record(class int, mass float64) {
	if class < 0 {
		t.total = mass
	} else {
		t.votes = append(t.votes, vote{class, mass})
	}
}

func (r restartVoter) vote(n models.Node, b *ballot) { b.add(*r[n], 1) }
