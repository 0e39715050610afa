package views

import (
	"crypto/rand"
	"errors"
	"slices"
	"time"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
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

	record  record
	version uint64
	began   time.Time
}

// prepare reads the snapshot that r's next model will be trained on.
func (c *Catalog) prepare(env *stmt.Env, tx *storage.Tx, r *record) (*Training, error) {
	t := &Training{Method: c.method(r.Definition.Method), version: tx.Version(), began: time.Now()}
	t.record = record{id: rand.Text(), name: r.name, Definition: r.Definition, Automatic: r.Automatic}
	in, settings := r.Definition.resolve(tx)
	if err := checkInputs(env, tx, r, in); err != nil {
		return nil, err
	}
	canonical, err := env.CanonicalGraph(tx)
	if err != nil {
		return nil, err
	}
	t.Canonical = *canonical
	t.Task = t.translate(in, settings)
	t.Task.Runtime = env.Runtime("training " + r.name)
	if typ, ok := tx.TypeNamed(words.Type); ok {
		t.Task.Words = t.FromStored.Type(models.Type(typ))
	}
	t.Task.Number = t.numbers(tx, settings)
	var reads []models.Relation
	for _, read := range t.Method.Reads(t.Task) {
		reads = append(reads, t.ToStored.Relation(read))
	}
	t.record.Stamp = stampOf(tx, &r.Definition, reads)
	return t, t.Ignore(t.Task.Settings.Relations(ignoreOption)...)
}

// checkInputs lets a model go on without a dropped or emptied relation as long
// as it has another.
func checkInputs(env *stmt.Env, tx *storage.Tx, r *record, in Inputs) error {
	d := &r.Definition
	usable, unusable := 0, []string(nil)
	for _, name := range slices.Concat(d.For, d.From) {
		stored := tx.RelationNamed(name)
		if stored == nil || stored.Edges == 0 {
			unusable = append(unusable, name)
		} else if err := checkReadable(tx, stored, query.Position{}); err != nil {
			return err
		} else if d.isTarget(name) {
			usable++
		}
	}
	switch {
	case d.All && len(in.For) == 0:
		return value.Errorf(value.ErrNoData, query.Position{}, "there are no edges to learn from").WithHint("add some with LOAD or INSERT")
	case !d.All && usable == 0:
		return value.Errorf(value.ErrNoData, query.Position{}, "model %s has nothing to learn from: there are no edges of %s", query.QuoteName(r.name), quoted(unusable)).
			WithHint("add some with LOAD or INSERT")
	case unusable != nil:
		env.Notice("model %s is trained without %s: there are no such edges", query.QuoteName(r.name), quoted(unusable))
	}
	return nil
}

// translate leaves out the relations that have no edges, and paths through them.
func (t *Training) translate(in Inputs, settings models.Settings) models.Task {
	relations := func(stored []models.Relation) []models.Relation {
		ids := each(stored, t.FromStored.Relation)
		slices.Sort(ids)
		return slices.DeleteFunc(ids, func(r models.Relation) bool { return r == models.NoRelation })
	}
	task := models.Task{All: in.All, For: relations(in.For), From: relations(in.From), Settings: models.Settings{}}
	for name, s := range settings {
		s.Relations = relations(s.Relations)
		s.Paths = slices.DeleteFunc(each(s.Paths, func(p models.Path) models.Path { return each(p, t.FromStored.Step) }), func(p models.Path) bool {
			return slices.ContainsFunc(p, func(s models.Step) bool { return s.Relation() == models.NoRelation })
		})
		task.Settings[name] = s
	}
	return task
}

// numbers reads, while tx is at hand, the names of the targets of each
// relation that an option such as time names.
func (t *Training) numbers(tx *storage.Tx, stored models.Settings) func(models.Node) (float64, bool) {
	numbers, seen := map[models.Node]float64{}, map[storage.NodeID]bool{}
	for _, o := range t.Method.Options() {
		if o.Kind != models.RelationOption || len(stored.Relations(o)) == 0 {
			continue
		}
		for e := range tx.Edges(storage.RelationID(stored.Relations(o)[0])) {
			if seen[e.Target] {
				continue
			}
			seen[e.Target] = true
			if number, ok := literal.Timestamp(tx.Name(e.Target)); ok {
				numbers[t.FromStored.Node(models.Node(e.Target))] = number
			}
		}
	}
	return func(n models.Node) (float64, bool) {
		number, ok := numbers[n]
		return number, ok
	}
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

// startFrom lets the method begin where an earlier model ended.
func (c *Catalog) startFrom(t *Training, previous models.Model) (err error) {
	t.Task.Previous, err = c.decode(&t.record, models.BulkOf(models.Encode(previous, t.FromStored)))
	return err
}

// train fits the model. Answers come from its decoded bytes, so that this
// process and a later one give the same.
func (c *Catalog) train(env *stmt.Env, t *Training) (*entry, error) {
	t.Task.Runtime = env.Runtime("training " + t.record.name)
	model, err := t.Method.Train(env.Ctx, t.Graph, t.Task)
	if err != nil {
		return nil, t.InStoredIDs(err)
	}
	r := t.record
	e := &entry{record: &r, version: t.version, unstored: models.Encode(model, t.ToStored)}
	if r.Bytes = len(e.unstored); r.Bytes > maxModelBytes {
		return nil, value.Errorf(value.ErrLimit, query.Position{}, "the model takes %d MiB, and the limit is %d", r.Bytes>>20, maxModelBytes>>20).
			WithHint("train on fewer relations, or with fewer topics or less effort")
	}
	if e.model, err = c.decode(&r, models.BulkOf(e.unstored)); err != nil {
		return nil, err
	}
	r.Trained, r.Seconds = time.Now().UTC(), time.Since(t.began).Seconds()
	return e, env.Ctx.Err()
}
