package views

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// scheduler runs the trainings that queries start. A training publishes its view
// before it leaves the list, so a query that holds mu finds the one or the other.
type scheduler struct {
	catalog *Catalog

	mu        sync.Mutex
	trainings []*sharedTraining
}

// sharedTraining is a training in the background that any number of queries wait
// for. It stops when the last of them is cancelled. But once one has left for
// lack of time, it goes on until Close, or no later query would fare better.
type sharedTraining struct {
	wanted *record
	// replaces is the id that was stored under the name when it began, or "".
	replaces string
	// version is that of the graph that it reads.
	version uint64
	cancel  context.CancelFunc

	// scheduler.mu guards these two.
	waiters    int
	unattended bool

	// observers are the statements that hear of its progress.
	observing sync.Mutex
	observers []*stmt.Env

	// done is closed once result or err is set.
	done   chan struct{}
	result *trained
	err    error
}

// trainShared trains the view that a query found missing or stale, or joins the
// training that is under way, and waits until ctx ends.
func (sc *scheduler) trainShared(ctx context.Context, env *stmt.Env, wanted *record, found visible) (*trained, error) {
	snapshot, err := snapshotFor(env)
	if err != nil {
		return nil, err
	}
	// A statement outside a transaction has yet to take the snapshot that it runs on.
	newest := uint64(math.MaxUint64)
	if env.Tx != nil {
		newest = env.Tx.Version()
	}

	sc.mu.Lock()
	if t := sc.catalog.publishedSince(wanted.name, found, newest); t != nil {
		sc.mu.Unlock()
		snapshot.Rollback()
		return t, nil
	}
	s := sc.underWay(wanted.name, found.storedID, newest)
	if s == nil {
		s = sc.start(snapshot, wanted, found.storedID)
	} else {
		snapshot.Rollback()
	}
	s.waiters++
	sc.mu.Unlock()

	s.wait(ctx, env)
	return sc.leave(s, ctx.Err())
}

// snapshotFor returns a snapshot of what a statement sees, which may outlive it.
func snapshotFor(env *stmt.Env) (*storage.Tx, error) {
	if env.Tx != nil {
		return env.Tx.Fork(), nil
	}
	return env.Store.Begin(env.Ctx, false)
}

// underWay returns a training that a query can join, or nil. It needs sc.mu.
func (sc *scheduler) underWay(name, replaces string, newest uint64) *sharedTraining {
	for _, s := range sc.trainings {
		if s.wanted.name == name && s.replaces == replaces && s.version <= newest {
			return s
		}
	}
	return nil
}

// trainsUnattended reports whether a caller has given up waiting for that view.
func (sc *scheduler) trainsUnattended(name string) bool {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	return slices.ContainsFunc(sc.trainings, func(s *sharedTraining) bool { return s.unattended && s.wanted.name == name })
}

// start begins a training, which ends snapshot once it has read it. It needs sc.mu.
func (sc *scheduler) start(snapshot *storage.Tx, wanted *record, replaces string) *sharedTraining {
	ctx, cancel := context.WithCancel(sc.catalog.open)
	s := &sharedTraining{wanted: wanted, replaces: replaces, version: snapshot.Version(), cancel: cancel, done: make(chan struct{})}
	sc.trainings = append(sc.trainings, s)
	sc.catalog.background.Go(func() {
		defer cancel()
		s.result, s.err = sc.runShared(ctx, s, snapshot)
		sc.mu.Lock()
		defer sc.mu.Unlock()
		// A failure that nobody hears of stays listed, so that the next query reports it.
		if s.err == nil || s.waiters > 0 {
			sc.delist(s)
		}
		close(s.done)
	})
	return s
}

func (sc *scheduler) runShared(ctx context.Context, s *sharedTraining, snapshot *storage.Tx) (result *trained, err error) {
	defer func() {
		// No caller can recover a panic on this goroutine.
		if cause := recover(); cause != nil {
			err = fmt.Errorf("internal error while training %s: %v", s.wanted.name, cause)
		}
	}()
	defer snapshot.Rollback()
	env := sc.catalog.db.NewEnv(ctx)
	defer env.Finish()
	env.Tx = snapshot
	training, err := prepareRetraining(env, sc.catalog, s.wanted)
	if err != nil {
		return nil, err
	}
	snapshot.Rollback()
	training.Task.OnProgress = s.report
	if result, err = training.run(ctx); err == nil {
		sc.catalog.publish(result, s.replaces)
	}
	return result, err
}

// wait passes progress to a statement until s is done or ctx ends.
func (s *sharedTraining) wait(ctx context.Context, env *stmt.Env) {
	s.observing.Lock()
	s.observers = append(s.observers, env)
	s.observing.Unlock()
	select {
	case <-s.done:
	case <-ctx.Done():
	}
	s.observing.Lock()
	defer s.observing.Unlock()
	s.observers = slices.DeleteFunc(s.observers, func(other *stmt.Env) bool { return other == env })
}

func (s *sharedTraining) report(p models.Progress) {
	s.observing.Lock()
	defer s.observing.Unlock()
	for _, env := range s.observers {
		env.Report(value.Progress{Task: trainingTask(s.wanted), Done: p.Done, Total: p.Total, Detail: p.Detail})
	}
}

// leave returns the outcome of s if it has one, and otherwise the cause for which
// the statement stopped waiting.
func (sc *scheduler) leave(s *sharedTraining, cause error) (*trained, error) {
	sc.mu.Lock()
	defer sc.mu.Unlock()
	s.waiters--
	select {
	case <-s.done:
		sc.delist(s)
		return s.result, s.err
	default:
	}
	s.unattended = s.unattended || errors.Is(cause, context.DeadlineExceeded)
	if !s.unattended && s.waiters == 0 {
		s.cancel()
		sc.delist(s)
	}
	return nil, cause
}

// delist keeps further queries from joining s. It needs sc.mu.
func (sc *scheduler) delist(s *sharedTraining) {
	sc.trainings = slices.DeleteFunc(sc.trainings, func(other *sharedTraining) bool { return other == s })
}
