package engine_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/models"
)

const (
	askWriter = "RANK t WHERE IsA(Charlotte, t) USING PRA"
	askTopics = "TOPICS OF protein YAL001C"
)

// gate counts trainings and, once shut, holds each until it is opened.
type gate struct {
	runs    atomic.Int32
	shut    atomic.Bool
	fails   atomic.Bool
	reached chan struct{}
	stopped chan struct{}
	opened  chan struct{}
}

var errGate = errors.New("the test fails this training")

type gatedMethod struct {
	models.Method
	*gate
}

func (m gatedMethod) Unwrap() models.Method { return m.Method }

func (m gatedMethod) Train(ctx context.Context, g *models.Graph, task models.Task) (models.Model, error) {
	m.runs.Add(1)
	if m.fails.Load() {
		return nil, errGate
	}
	if m.shut.Load() {
		if err := m.hold(ctx, task); err != nil {
			return nil, err
		}
	}
	return m.Method.Train(ctx, g, task)
}

// hold reports progress until the gate opens.
func (g *gate) hold(ctx context.Context, task models.Task) error {
	g.reached <- struct{}{}
	for {
		select {
		case <-g.opened:
			return nil
		case <-ctx.Done():
			g.stopped <- struct{}{}
			return ctx.Err()
		case <-time.After(time.Millisecond):
			task.Report(models.Progress{Detail: "held"})
		}
	}
}

func openGated(t *testing.T, path string, options *engine.Options) (*engine.DB, *gate) {
	g := &gate{reached: make(chan struct{}, 100), stopped: make(chan struct{}, 100), opened: make(chan struct{})}
	db, err := engine.OpenWrapped(path, options, func(m models.Method) models.Method { return gatedMethod{m, g} })
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db, g
}

func gatedDemo(t *testing.T) (*engine.DB, *gate, string) {
	path := filepath.Join(t.TempDir(), "test.kgdb")
	db, g := openGated(t, path, nil)
	loadDemo(t, db)
	return db, g, path
}

func (g *gate) wantRuns(t *testing.T, want int32) {
	t.Helper()
	if got := g.runs.Load(); got != want {
		t.Fatalf("trained %d times, want %d", got, want)
	}
}

// inBackground runs a statement and returns a way to wait for its error.
func inBackground(ctx context.Context, q querier, text string) func() error {
	var group errgroup.Group
	group.Go(func() error {
		_, err := q.Query(ctx, text)
		return err
	})
	return group.Wait
}

func modelNames(t *testing.T, q querier) (names []string) {
	for _, row := range run(t, q, "SHOW MODELS") {
		name, _, _ := strings.Cut(row, "\t")
		names = append(names, name)
	}
	return names
}

func wantRows(t testing.TB, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Fatalf("got  %q\nwant %q", got, want)
	}
}

// manyWriters changes more than a tenth of IsA.
func manyWriters() string {
	var text strings.Builder
	for i := range 30 {
		fmt.Fprintf(&text, "INSERT IsA(newcomer%d, writer);", i)
	}
	return text.String()
}

func TestStoredViewsAnswerTheSameWithoutTraining(t *testing.T) {
	db, _, path := gatedDemo(t)
	ranked, topics := run(t, db, askWriter), run(t, db, askTopics)
	must(t, db.Close())
	db, g := openGated(t, path, &engine.Options{ReadOnly: true})
	wantRows(t, run(t, db, askWriter), ranked...)
	wantRows(t, run(t, db, askTopics), topics...)
	g.wantRuns(t, 0)
}

func TestManyAskersTrainOnce(t *testing.T) {
	db, g, _ := gatedDemo(t)
	g.shut.Store(true)
	var askers errgroup.Group
	for range 8 {
		askers.Go(inBackground(t.Context(), db, askWriter))
		askers.Go(func() error {
			return db.View(t.Context(), func(tx *engine.Tx) error { return inBackground(t.Context(), tx, askWriter)() })
		})
	}
	<-g.reached
	close(g.opened)
	must(t, askers.Wait())
	g.wantRuns(t, 1)
}

func TestTrainingBlocksNeitherReadersNorWriters(t *testing.T) {
	for _, text := range []string{askWriter, "CREATE MODEL m USING PRA FOR IsA"} {
		db, g, _ := gatedDemo(t)
		g.shut.Store(true)
		wait := inBackground(t.Context(), db, text)
		<-g.reached
		run(t, db, "INSERT IsA(Hardy, writer)")
		wantRows(t, run(t, db, "FIND t WHERE IsA(Hardy, t)"), "writer")
		close(g.opened)
		must(t, wait())
	}
}

func TestCancelledTrainingLeavesTheEarlierView(t *testing.T) {
	for _, text := range []string{"RANK t WHERE IsA(Charlotte, t) USING m", "REFRESH MODEL m", "CREATE OR REPLACE MODEL m USING RWR FOR IsA"} {
		db, g, _ := gatedDemo(t)
		run(t, db, "CREATE MODEL m USING PRA FOR IsA;"+manyWriters())
		before := run(t, db, "SHOW MODELS")
		g.shut.Store(true)
		ctx, cancel := context.WithCancel(t.Context())
		wait := inBackground(ctx, db, text)
		<-g.reached
		cancel()
		wantKind(t, wait(), context.Canceled)
		wantRows(t, run(t, db, "SHOW MODELS"), before...)
	}
}

func TestAnAskerGetsItsAnswerWhenAnotherGivesUp(t *testing.T) {
	db, g, _ := gatedDemo(t)
	g.shut.Store(true)
	ctx, cancel := context.WithCancel(t.Context())
	first := inBackground(ctx, db, askWriter)
	<-g.reached
	second := inBackground(t.Context(), db, askWriter)
	cancel()
	wantKind(t, first(), context.Canceled)
	close(g.opened)
	must(t, second())
}

func TestLateTrainerCannotUndoDrop(t *testing.T) {
	for _, text := range []string{"RANK t WHERE IsA(Charlotte, t) USING m", "REFRESH MODEL m"} {
		db, g, path := gatedDemo(t)
		run(t, db, "CREATE MODEL m USING PRA FOR IsA;"+manyWriters())
		g.shut.Store(true)
		wait := inBackground(t.Context(), db, text)
		<-g.reached
		run(t, db, "DROP MODEL m")
		close(g.opened)
		_ = wait() // the query may answer, and REFRESH must fail; neither may store
		wantRows(t, modelNames(t, db))
		must(t, db.Close())
		wantRows(t, modelNames(t, openAt(t, path, nil)))
	}
}

func TestViewTrainsOnceOnItsOwnSnapshot(t *testing.T) {
	db, g, _ := gatedDemo(t)
	must(t, db.View(t.Context(), func(tx *engine.Tx) error {
		run(t, db, "INSERT IsA(Emily, poet), IsA(Anne, poet);"+askWriter)
		first := run(t, tx, askWriter+" LIMIT ALL")
		wantRows(t, run(t, tx, askWriter+" LIMIT ALL"), first...)
		if strings.Contains(strings.Join(first, " "), "poet\t") {
			t.Errorf("the snapshot sees a later node: %q", first)
		}
		return nil
	}))
	g.wantRuns(t, 2)
}

func TestAutomaticViewsAreEvicted(t *testing.T) {
	db, err := engine.Open("", nil)
	must(t, err)
	defer db.Close()
	run(t, db, "INSERT word(d1, word:a), word(d1, word:b), word(d2, word:b); CREATE MODEL mine USING BLOCKLDA FROM (word)")
	const limit = 256
	var first []string
	must(t, db.Update(t.Context(), func(tx *engine.Tx) error {
		for seed := range limit + 3 {
			run(t, tx, "TOPICS OF d1 USING BLOCKLDA WITH (seed = $1, sweeps = 1, topics = 2)", seed)
			if seed == 0 {
				first = modelNames(t, tx)
			}
		}
		return nil
	}))
	if kept := modelNames(t, db); len(kept) != limit+1 || slices.Contains(kept, first[0]) || !slices.Contains(kept, "mine") {
		t.Errorf("kept %d views, want %d and mine, without the oldest", len(kept), limit)
	}
}

func TestLoadOrderAndThreadsDoNotChangeAnswers(t *testing.T) {
	source := open(t, nil)
	loadDemo(t, source)
	rows, err := source.Query(t.Context(), "FIND s, ?r, t, ?w WHERE ?r(s, t, ?w)")
	must(t, err)
	var edges [][]engine.Value
	for rows.Next() {
		edges = append(edges, rows.Values())
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	shuffled := open(t, &engine.Options{Threads: 5})
	must(t, shuffled.Update(t.Context(), func(tx *engine.Tx) error {
		for _, e := range edges {
			run(t, tx, "INSERT $1($2, $3, $4)", e[1], e[0], e[2], e[3])
		}
		for _, row := range run(t, source, "SHOW RELATIONS") {
			if name, _, _ := strings.Cut(row, "\t"); strings.Contains(row, "\ttrue") {
				run(t, tx, "CREATE RELATION "+name+" SYMMETRIC")
			}
		}
		return nil
	}))
	for _, text := range []string{askWriter, "SHOW PATHS FOR IsA LIMIT ALL", askTopics, "PREDICT IsA"} {
		wantRows(t, run(t, shuffled, text), run(t, source, text)...)
	}
}

func TestReadersWritersAndTrainersTogether(t *testing.T) {
	db, _, _ := gatedDemo(t)
	run(t, db, "INSERT left(a, n0), right(n0, a); CREATE MODEL m USING PRA FOR IsA WITH (stale_after = 0)")
	ctx := t.Context()
	jobs := []func(i int) error{
		func(i int) error {
			_, err := db.Exec(ctx, "INSERT left(a, $1), right($1, a), IsA($1, writer)", fmt.Sprint("n", i))
			return err
		},
		func(int) error { return db.View(ctx, func(tx *engine.Tx) error { return sidesAgree(ctx, tx) }) },
		func(int) error { return inBackground(ctx, db, "RANK t WHERE IsA(Charlotte, t) USING m")() },
		func(int) error { return inBackground(ctx, db, askWriter+";"+askTopics+"; SHOW MODELS")() },
		func(int) error { return inBackground(ctx, db, "DROP MODEL IF EXISTS auto_pra_IsA; REFRESH MODEL m")() },
	}
	var all sync.WaitGroup
	for _, job := range jobs {
		all.Go(func() {
			for i := range 8 {
				if err := job(i); err != nil {
					t.Error(err)
				}
			}
		})
	}
	all.Wait()
	run(t, db, "CHECK")
}

func sidesAgree(ctx context.Context, tx *engine.Tx) error {
	left, err := try(ctx, tx, "FIND x WHERE left(a, x) ORDER BY x")
	if err != nil {
		return err
	}
	right, err := try(ctx, tx, "FIND x WHERE right(x, a) ORDER BY x")
	if err == nil && !slices.Equal(left, right) {
		err = fmt.Errorf("one snapshot gave %q and %q", left, right)
	}
	return err
}

func TestASmallTargetMadeAgainIsLearnedAgain(t *testing.T) {
	skipIfShort(t)
	db := open(t, nil)
	loadDemo(t, db)
	run(t, db, `CREATE MODEL m USING RWR FOR IsA, MarriedTo WITH (trained = false, stale_after = 0.5);
		INSERT old(?a, ?b) WHERE MarriedTo(?a, ?b); DROP RELATION MarriedTo; INSERT MarriedTo(?a, ?b) WHERE old(?a, ?b)`)
	if len(run(t, db, "RANK t WHERE MarriedTo(Charlotte, t) USING m")) == 0 {
		t.Error("no answers")
	}
}

func TestAModelOfAnAbsentMethodIsNotDamage(t *testing.T) {
	path := filepath.Join(t.TempDir(), "test.kgdb")
	db := openAt(t, path, &engine.Options{Methods: []models.Method{common{}}})
	run(t, db, "INSERT knows(a, b), knows(b, c); CREATE MODEL m USING COMMON FOR knows")
	must(t, db.Close())
	db = openAt(t, path, nil)
	wantRows(t, modelNames(t, db), "m")
	run(t, db, "CHECK")
	for _, text := range []string{"RANK t WHERE knows(a, t) USING m", "REFRESH MODEL m"} {
		_, err := try(t.Context(), db, text)
		wantKind(t, err, engine.ErrNotFound)
	}
	run(t, db, "DROP MODEL m")
}

func TestRenameMeetsAViewThatIsNotYetStored(t *testing.T) {
	for end, want := range map[string]string{"COMMIT": "auto_pra_Is", "ROLLBACK": "auto_pra_IsA"} {
		db, g, path := gatedDemo(t)
		conn := db.Conn()
		run(t, conn, "BEGIN") // holds up the write that would store the view
		run(t, db, askWriter)
		run(t, conn, "RENAME RELATION IsA TO Is;"+end)
		wantRows(t, modelNames(t, db), want)
		g.wantRuns(t, 1)
		must(t, db.Close())
		wantRows(t, modelNames(t, openAt(t, path, nil)), want)
	}
}
