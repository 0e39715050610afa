package classify

import (
	"context"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/internal/hashsplit"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/models/walk"
)

// restartClassifier holds, by node, how often the walks from each class's nodes come
// to it. A labelled node has the tally of the walks that left out its fold.
type restartClassifier []tally

// restartFolds is the number of groups in which labelled nodes are left out.
// The unlabelled nodes are in one more, and all others in none.
const (
	restartFolds = 4
	noFold       = 255
)

func newRestartClassifier(ctx context.Context, job ranking.Job, l *labels, restart float64) (restartClassifier, error) {
	const bytesPerNode = 64
	const bytesPerVote = 32
	if err := job.Reserve(int64(job.Workers()+1) * int64(l.graph.Nodes) * bytesPerNode); err != nil {
		return nil, err
	}
	// Each fold, and then no fold, is left out of a walk from all and one from each class.
	groups := append([][]models.Node{l.labelled}, l.members()...)
	walks := (restartFolds + 1) * len(groups)
	epsilon := max(0.01/float64(l.graph.Nodes), float64(walks)/(l.effort*tuning.walkWork*restart))
	tallies := make(restartClassifier, l.graph.Nodes)
	folds := l.folds()
	weights := slices.Repeat([]float64{1}, l.graph.Steps())
	weights[l.by.Forward()], weights[l.by.Backward()] = 0, 0
	walkers := sync.Pool{New: func() any { return &walk.RestartWalker{Restart: restart, StepWeights: weights} }}
	var mu sync.Mutex
	return tallies, job.Parallel(ctx, "walking", walks, func(ctx context.Context, i int) error {
		fold := uint8(i % (restartFolds + 1))
		group := i / (restartFolds + 1)
		seeds := slices.DeleteFunc(slices.Clone(groups[group]), func(n models.Node) bool { return folds[n] == fold })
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
			if folds[n] == fold {
				tallies[n].record(group-1, p*float64(len(seeds)))
				added++
			}
		}
		return job.Reserve(added * bytesPerVote)
	})
}

// members lists the nodes of each of the commonest classes.
func (l *labels) members() [][]models.Node {
	members := make([][]models.Node, min(len(l.classes), tuning.classesToWalk))
	for _, n := range l.labelled {
		for _, class := range l.of[n] {
			if class < len(members) {
				members[class] = append(members[class], n)
			}
		}
	}
	return members
}

func (l *labels) folds() []uint8 {
	folds := slices.Repeat([]uint8{noFold}, l.graph.Nodes)
	for _, n := range l.labelled {
		folds[n] = uint8(hashsplit.Split(0).Node(n) * restartFolds)
	}
	for _, n := range l.unlabelled {
		folds[n] = restartFolds
	}
	return folds
}

// record sets the mass of a class, or the total if class is negative.
func (t *tally) record(class int, mass float64) {
	if class < 0 {
		t.total = mass
	} else {
		t.votes = append(t.votes, vote{class, mass})
	}
}

func (r restartClassifier) vote(n models.Node, p *prediction) { p.add(r[n], 1) }
