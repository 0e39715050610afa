package engine_test

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/kgdb/kgdb/engine"
)

// expiringContext has a far deadline, which passes when the test says so.
type expiringContext struct {
	context.Context
	passed chan struct{}
}

func newExpiringContext() expiringContext {
	return expiringContext{context.Background(), make(chan struct{})}
}

func (c expiringContext) Done() <-chan struct{} { return c.passed }

func (c expiringContext) Deadline() (time.Time, bool) { return time.Now().Add(time.Hour), true }

func (c expiringContext) Err() error {
	select {
	case <-c.passed:
		return context.DeadlineExceeded
	default:
		return nil
	}
}

// hurriedContext never ends, but its deadline is always too near for a training.
type hurriedContext struct{ context.Context }

func (hurriedContext) Deadline() (time.Time, bool) { return time.Now(), true }

// noticesOf runs askWriter, which must give rows, and returns its notices.
func noticesOf(ctx context.Context, t *testing.T, q querier) string {
	t.Helper()
	var notices strings.Builder
	rows, err := try(engine.WithObserver(ctx, func(notice string) { notices.WriteString(notice + "\n") }, nil), q, askWriter)
	must(t, err)
	if len(rows) == 0 {
		t.Fatal("no rows")
	}
	return notices.String()
}

func wantNotice(t *testing.T, notices, part string) {
	t.Helper()
	if !strings.Contains(notices, part) {
		t.Fatalf("got the notices %q, want %q", notices, part)
	}
}

// timeOut asks a question whose deadline passes while its training is held up.
func timeOut(t *testing.T, q querier, g *gate) {
	t.Helper()
	g.shut.Store(true)
	ctx := newExpiringContext()
	wait := inBackground(ctx, q, askWriter)
	<-g.reached
	close(ctx.passed)
	wantKind(t, wait(), context.DeadlineExceeded)
}

func TestTrainingOutlivesADeadline(t *testing.T) {
	for _, inView := range []bool{false, true} {
		db, g, _ := gatedDemo(t)
		if inView {
			must(t, db.View(t.Context(), func(tx *engine.Tx) error { timeOut(t, tx, g); return nil }))
		} else {
			timeOut(t, db, g)
		}
		close(g.opened)
		run(t, db, askWriter)
		g.wantRuns(t, 1)
	}
}

func TestCloseEndsATrainingThatNobodyWaitsFor(t *testing.T) {
	db, g, path := gatedDemo(t)
	timeOut(t, db, g)
	must(t, db.Close())
	wantRows(t, modelNames(t, openAt(t, path, nil)))
}

func TestCancelStopsATraining(t *testing.T) {
	db, g, _ := gatedDemo(t)
	g.shut.Store(true)
	ctx, cancel := context.WithTimeout(t.Context(), time.Hour)
	wait := inBackground(ctx, db, askWriter)
	<-g.reached
	cancel()
	wantKind(t, wait(), context.Canceled)
	<-g.stopped
}

func TestAStaleModelAnswersAHurriedCaller(t *testing.T) {
	db, g, _ := gatedDemo(t)
	run(t, db, askWriter+";"+manyWriters())
	g.shut.Store(true)
	hurried := hurriedContext{t.Context()}
	wantNotice(t, noticesOf(hurried, t, db), "it answers while a new one is trained")
	<-g.reached
	wantNotice(t, noticesOf(newExpiringContext(), t, db), "it answers while a new one is trained")
	must(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		wantNotice(t, noticesOf(hurried, t, tx), "no time to retrain it in this transaction")
		return nil
	}))
	close(g.opened)
	run(t, db, askWriter)
	if notices := noticesOf(hurried, t, db); notices != "" {
		t.Errorf("the new model answers with %q", notices)
	}
}

// A process that asks one question under a long timeout has no later chance to retrain.
func TestAPatientCallerWaitsForTheNewModel(t *testing.T) {
	db, _, _ := gatedDemo(t)
	run(t, db, askWriter+";"+manyWriters())
	wantNotice(t, noticesOf(newExpiringContext(), t, db), "trained model auto_pra_IsA")
}

func TestAFailedRetrainingLeavesTheStaleModelAnswering(t *testing.T) {
	db, g, _ := gatedDemo(t)
	run(t, db, askWriter+";"+manyWriters())
	g.fails.Store(true)
	wantNotice(t, noticesOf(newExpiringContext(), t, db), "retraining it failed")
	if _, err := try(t.Context(), db, askWriter); !errors.Is(err, errGate) {
		t.Errorf("a caller without a deadline got %v", err)
	}
}

func TestASharedTrainingReportsToThoseWhoWait(t *testing.T) {
	var strays atomic.Int32
	db, g := openGated(t, "", &engine.Options{
		OnNotice:   func(string) { strays.Add(1) },
		OnProgress: func(engine.Progress) { strays.Add(1) },
	})
	loadDemo(t, db)
	strays.Store(0)
	g.shut.Store(true)
	var waits []func() error
	notices := make(chan string, 2)
	for range cap(notices) {
		heard := make(chan struct{}, 1)
		ctx := engine.WithObserver(t.Context(), func(notice string) { notices <- notice }, func(engine.Progress) {
			select {
			case heard <- struct{}{}:
			default:
			}
		})
		waits = append(waits, inBackground(ctx, db, askWriter))
		<-heard
	}
	close(g.opened)
	for _, wait := range waits {
		must(t, wait())
		wantNotice(t, <-notices, "trained model auto_pra_IsA")
	}
	if g.wantRuns(t, 1); strays.Load() > 0 {
		t.Error("the database's own callbacks heard of the training")
	}
}
