package views

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Training is all that fitting a view's model needs. It refers to no
// transaction. Its graph, which lacks the ignored relations, and its task are
// in canonical ids.
type Training struct {
	graphs.Canonical
	Method models.Method
	Task   models.Task
	// RelationNames is indexed by canonical id.
	RelationNames []string

	record  record
	version uint64
	began   time.Time
	notices
}

// trained is the outcome of a Training.
type trained struct {
	record  *record
	model   models.Model
	encoded []byte
	// version is that of the graph that was read.
	version uint64
	notices
}

// notices are kept until it is known which statements should get them.
type notices []string

func (n notices) notify(env *stmt.Env) {
	for _, text := range n {
		env.Notice("%s", text)
	}
}

func trainingTask(r *record) string { return "training " + r.name }

// newTraining reads the snapshot that r's next model will be trained on.
func newTraining(env *stmt.Env, tx *storage.Tx, r *record) (*Training, error) {
	t := &Training{Method: r.method, version: tx.Version(), began: time.Now()}
	t.record = record{id: rand.Text(), name: r.name, method: r.method, Definition: r.Definition, Automatic: r.Automatic}
	in := r.Definition.inputs(tx)
	if err := t.checkInputs(tx, in); err != nil {
		return nil, err
	}
	canonical, err := env.CanonicalGraph(tx)
	if err != nil {
		return nil, err
	}
	t.Canonical = *canonical
	t.RelationNames = each(t.ToStored.Relations, func(r models.Relation) string { return names.RelationName(tx, r) })

	t.Task = t.canonicalTask(in, r.Definition.settings(tx))
	t.Task.Runtime = env.Runtime(trainingTask(r))
	if typ, ok := tx.TypeNamed(words.Type); ok {
		t.Task.Words = t.FromStored.Type(typ)
	}
	if err := t.readDates(env, tx); err != nil {
		return nil, err
	}
	if models.LearnsFromNames(t.Method, t.Task) {
		if t.Graph, err = t.Named(env.Ctx, tx, env.Reserve); err != nil {
			return nil, err
		}
	}

	var reads []models.Relation
	for _, read := range t.Method.Reads(t.Task) {
		reads = append(reads, t.ToStored.Relation(read))
	}
	t.record.Stamp = stampOf(tx, &r.Definition, reads)
	return t, t.Ignore(t.Task.Settings.Relations(ignoreOption)...)
}

// checkInputs lets a model go on without a dropped or emptied relation as long
// as it has another target.
func (t *Training) checkInputs(tx *storage.Tx, in Inputs) error {
	d := &t.record.Definition
	hasTarget := false
	var empty []string
	for _, name := range slices.Concat(d.For, d.From) {
		stored := tx.RelationNamed(name)
		if stored == nil || stored.Edges == 0 {
			empty = append(empty, name)
			continue
		}
		if err := checkReadable(tx, stored, query.Position{}); err != nil {
			return err
		}
		hasTarget = hasTarget || d.isTarget(name)
	}
	name := t.record.quotedName()
	switch {
	case d.All && len(in.For) == 0:
		return value.Errorf(value.ErrNoData, query.Position{}, "there are no edges to learn from").WithHint("add some with LOAD or INSERT")
	case !d.All && !hasTarget:
		return value.Errorf(value.ErrNoData, query.Position{}, "model %s has nothing to learn from: there are no edges of %s", name, quoted(empty)).
			WithHint("add some with LOAD or INSERT")
	case empty != nil:
		t.notices = append(t.notices, fmt.Sprintf("model %s is trained without %s: there are no such edges", name, quoted(empty)))
	}
	return nil
}

// canonicalTask leaves out the relations that have no edges, and paths through them.
func (t *Training) canonicalTask(in Inputs, settings models.Settings) models.Task {
	task := models.Task{All: in.All, For: t.canonicalRelations(in.For), From: t.canonicalRelations(in.From), Settings: models.Settings{}}
	for name, s := range settings {
		s.Relations = t.canonicalRelations(s.Relations)
		s.Paths = t.canonicalPaths(s.Paths)
		task.Settings[name] = s
	}
	return task
}

func (t *Training) canonicalRelations(stored []models.Relation) []models.Relation {
	relations := each(stored, t.FromStored.Relation)
	slices.Sort(relations)
	return slices.DeleteFunc(relations, func(r models.Relation) bool { return r == models.NoRelation })
}

func (t *Training) canonicalPaths(stored []models.Path) (paths []models.Path) {
	for _, path := range stored {
		path = each(path, t.FromStored.Step)
		if !slices.ContainsFunc(path, func(s models.Step) bool { return s.Relation() == models.NoRelation }) {
			paths = append(paths, path)
		}
	}
	return paths
}

// Ignore takes relations, in canonical ids, out of the graph and the task.
func (t *Training) Ignore(relations ...models.Relation) error {
	if len(relations) == 0 {
		return nil
	}
	if err := t.Task.Reserve(t.Graph.Bytes()); err != nil {
		return err
	}
	ignored := func(r models.Relation) bool { return slices.Contains(relations, r) }
	t.Graph = t.Graph.Select(func(e models.Edge) bool { return !ignored(e.Relation) })
	t.Task.For = slices.DeleteFunc(t.Task.For, ignored)
	t.Task.From = slices.DeleteFunc(t.Task.From, ignored)
	return nil
}

// InStoredIDs translates the relation in a method's DataError, so that the
// engine can name it. Other errors pass through.
func (t *Training) InStoredIDs(err error) error {
	if data, ok := errors.AsType[*models.DataError](err); ok {
		stored := *data
		stored.Relation = t.ToStored.Relation(data.Relation)
		return &stored
	}
	return err
}

// newTrained decodes a model that is about to be stored. Answers come from those
// bytes, so that this process and a later one give the same.
func newTrained(r *record, encoded []byte, n notices) (*trained, error) {
	r.Bytes = len(encoded)
	if r.Bytes > maxModelBytes {
		return nil, value.Errorf(value.ErrLimit, query.Position{}, "the model takes %d MiB, and the limit is %d", r.Bytes>>20, maxModelBytes>>20).
			WithHint("train on fewer relations, or with fewer topics or less effort")
	}
	model, err := r.decodeModel(models.BulkOf(encoded))
	return &trained{record: r, model: model, encoded: encoded, notices: n}, err
}

// run fits the model.
func (t *Training) run(ctx context.Context) (*trained, error) {
	model, err := t.Method.Train(ctx, t.Graph, t.Task)
	if err != nil {
		return nil, t.InStoredIDs(err)
	}
	r := t.record
	result, err := newTrained(&r, models.Encode(model, t.ToStored), t.notices)
	if err != nil {
		return nil, err
	}
	result.version = t.version
	if left := t.unlearned(model); len(left) > 0 {
		result.notices = append(result.notices, fmt.Sprintf("model %s leaves out %s", r.quotedName(), TooSmall(left)))
	}
	r.Trained = time.Now().UTC()
	r.Seconds = time.Since(t.began).Seconds()
	return result, ctx.Err()
}

// unlearned names the targets that a model of FOR * cannot answer for.
func (t *Training) unlearned(model models.Model) (left []string) {
	ranker, ok := model.(interface{ Steps() []models.Step })
	if !ok {
		return nil
	}
	steps := ranker.Steps()
	for _, r := range t.Task.For {
		if _, learned := slices.BinarySearch(steps, r.Forward()); !learned {
			left = append(left, t.RelationNames[r])
		}
	}
	return left
}

// TooSmall words, for a notice, the relations that a model left out.
func TooSmall(relations []string) string {
	return fmt.Sprintf("%s with too few edges to learn from: %s", phrase.Count(len(relations), "relation"), phrase.Some(relations, query.QuoteName))
}

// prepareRetraining is newTraining for a model that starts from its predecessor,
// if it has one.
func prepareRetraining(env *stmt.Env, c *Catalog, r *record) (t *Training, err error) {
	err = env.Read(func(tx *storage.Tx) error {
		if t, err = newTraining(env, tx, r); err != nil {
			return err
		}
		v, err := c.lookup(tx, r.name)
		if err != nil || v.record == nil || v.record.id != r.id && !r.Automatic {
			return err
		}
		t.record.Annotations = v.record.Annotations
		if _, warmStarts := models.As[models.TopicMethod](r.method); warmStarts {
			t.record.Stamp.InheritsLostEdges = v.record.drift(tx).targetsLostEdges
		}
		previous, err := c.load(env, tx, v)
		if err != nil {
			return err
		}
		t.Task.Previous, err = r.decodeModel(models.BulkOf(models.Encode(previous, t.FromStored)))
		return err
	})
	return t, err
}

// retrain trains r's next model on the statement's own goroutine.
func retrain(env *stmt.Env, c *Catalog, r *record) (*trained, error) {
	t, err := prepareRetraining(env, c, r)
	if err != nil {
		return nil, err
	}
	return t.run(env.Ctx)
}
