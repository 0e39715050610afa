package views

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Request says which view a statement wants.
type Request struct {
	// Using names a model, or a method and the options of its automatic view.
	Using query.Using
	// Method is the method of a statement without USING.
	Method string
	// Own names the options in Using.With that are the statement's, not the view's.
	Own []string
	// Inputs is what the automatic view of a method learns. A named model has its own.
	Inputs Inputs
}

func (r Request) name() string { return cmp.Or(r.Using.Model.Text, r.Method) }

// View is a trained model with its definition, in stored ids.
type View struct {
	Name   string
	Method models.Method
	Model  models.Model
	Inputs
	// Annotations holds what users have said of the model. Do not modify it.
	Annotations map[string]string
}

// MethodOf returns the method behind a request. If that is automatic, the
// request needs its Inputs before Bind.
func (c *Catalog) MethodOf(tx *storage.Tx, request Request) (method models.Method, automatic bool, err error) {
	if method := c.methods.named(request.name()); method != nil {
		return method, true, nil
	}
	v, err := c.named(tx, request.Using.Model, c.methods)
	if err != nil {
		return nil, false, err
	}
	return v.record.method, false, nil
}

// Reference is one statement's use of a view. It refers to no transaction.
type Reference struct {
	catalog *Catalog
	at      query.Position
	// wanted is the view's record, or only its name and definition if there is none yet.
	wanted *record
	found  visible
	drift  drift
}

// Bind checks a request and finds its view, which need not exist yet. It trains nothing.
func (c *Catalog) Bind(env *stmt.Env, tx *storage.Tx, request Request) (ref *Reference, err error) {
	ref = &Reference{catalog: c, at: request.Using.Model.Pos}
	if method := c.methods.named(request.name()); method != nil {
		err = ref.bindAutomatic(env, tx, method, request)
	} else {
		err = ref.bindNamed(tx, request)
	}
	if err != nil || ref.found.record == nil {
		return ref, err
	}
	ref.drift = ref.found.record.drift(tx)
	if !c.staysInFile(ref.found) {
		ref.found.model, err = c.load(env, tx, ref.found)
	}
	return ref, err
}

func (ref *Reference) bindAutomatic(env *stmt.Env, tx *storage.Tx, method models.Method, request Request) error {
	d, err := define(env, tx, ref.catalog.methods, method, request.Inputs, request.Using.With, request.Own)
	if err != nil {
		return err
	}
	ref.wanted = &record{name: d.automaticName(method), method: method, Definition: d, Automatic: true}
	ref.found, err = ref.catalog.lookup(tx, ref.wanted.name)
	return err
}

func (ref *Reference) bindNamed(tx *storage.Tx, request Request) (err error) {
	if ref.found, err = ref.catalog.named(tx, request.Using.Model, ref.catalog.methods); err != nil {
		return err
	}
	r := ref.found.record
	ref.wanted = r
	for _, o := range request.Using.With {
		if slices.Contains(request.Own, o.Name) {
			continue
		}
		if hint := spell.DidYouMean(spell.Nearest(o.Name, request.Own)); hint != "" {
			return value.Errorf(value.ErrNotFound, o.Pos, "unknown option %s", o.Name).WithHint("%s", hint)
		}
		return value.Errorf(value.ErrInvalid, o.Pos, "%s cannot be set here: the options of model %s were fixed when it was made", o.Name, r.quotedName()).
			WithHint("use CREATE OR REPLACE MODEL, or USING %s WITH (...)", r.Definition.Method)
	}
	return nil
}

// Name returns the view's name.
func (ref *Reference) Name() string { return ref.wanted.name }

// Method returns the view's method.
func (ref *Reference) Method() models.Method { return ref.wanted.method }

// Inputs returns what the view learns, in tx's ids.
func (ref *Reference) Inputs(tx *storage.Tx) Inputs { return ref.wanted.Definition.inputs(tx) }

// IsFresh reports whether the view exists and is not stale, so that Ensure has nothing to do.
func (ref *Reference) IsFresh() bool {
	return ref.found.record != nil && !ref.found.record.isStale(ref.drift)
}

// Ensure trains the view if it is missing or stale. Call it outside Env.Read,
// and after the checks that need no model, so that a mistake waits for no training.
func (ref *Reference) Ensure(env *stmt.Env) error {
	old := ref.found.record
	switch {
	case old == nil:
		return ref.train(env.Ctx, env)
	case ref.IsFresh():
		return nil
	case old.Definition.isManual() || env.NoTraining:
		ref.noticeStale(env, "REFRESH MODEL "+old.quotedName()+" retrains it")
		return nil
	}
	deadline, bounded := env.Ctx.Deadline()
	if !bounded || ref.drift.untrained {
		return ref.train(env.Ctx, env)
	}
	return ref.retrainWithin(env, time.Until(deadline)/2)
}

// retrainWithin retrains a stale view for a caller with a deadline, who gets the
// stale model if the new one fails or takes longer than patience. The caller does
// not wait at all if that is likely, or if an earlier one has already given up.
func (ref *Reference) retrainWithin(env *stmt.Env, patience time.Duration) error {
	if ref.found.record.Seconds > patience.Seconds() || ref.catalog.scheduler.trainsUnattended(ref.wanted.name) {
		patience = 0
	}
	ctx, cancel := context.WithTimeout(env.Ctx, patience)
	defer cancel()
	switch err := ref.train(ctx, env); {
	case err == nil:
	case env.Ctx.Err() != nil || isWriting(env) && env.Unsettled():
		return err
	case !errors.Is(err, context.DeadlineExceeded):
		ref.noticeStale(env, "retraining it failed: "+err.Error())
	case isWriting(env):
		ref.noticeStale(env, "there is no time to retrain it in this transaction")
	default:
		ref.noticeStale(env, "it answers while a new one is trained")
	}
	return nil
}

func (ref *Reference) noticeStale(env *stmt.Env, remedy string) {
	r := ref.found.record
	env.Notice("model %s is stale: %s; %s", r.quotedName(), r.whyStale(ref.drift), remedy)
}

func isWriting(env *stmt.Env) bool { return env.Tx != nil && env.Tx.Writable() }

// train replaces the model that ref has found, unless ctx ends first.
func (ref *Reference) train(ctx context.Context, env *stmt.Env) (err error) {
	if err := ref.checkMayTrain(env); err != nil {
		return err
	}
	var t *trained
	if isWriting(env) {
		t, err = ref.trainInTransaction(ctx, env)
	} else {
		t, err = ref.catalog.scheduler.trainShared(ctx, env, ref.wanted, ref.found)
	}
	if err != nil {
		return err
	}
	ref.found = visible{record: t.record, model: t.model}
	t.notify(env)
	if env.Store.ReadOnly() {
		env.Notice("%s, in memory only, as the database is read-only", t.record.summary())
	} else {
		env.Notice("%s", t.record.summary())
	}
	return nil
}

func (ref *Reference) checkMayTrain(env *stmt.Env) error {
	if !env.NoTraining {
		return nil
	}
	return value.Errorf(value.ErrNoModel, ref.at, "this needs the model %s, and training inside a query is forbidden", ref.wanted.quotedName()).
		WithHint("run CREATE MODEL name %s beforehand, and ask USING name", ref.wanted.clauses())
}

// trainInTransaction may read uncommitted edges, so the view is stored in the
// same transaction and shares its fate.
func (ref *Reference) trainInTransaction(ctx context.Context, env *stmt.Env) (*trained, error) {
	bounded := *env
	bounded.Ctx = ctx
	t, err := retrain(&bounded, ref.catalog, ref.wanted)
	if err != nil {
		return nil, err
	}
	if err := env.Write(func(tx *storage.Tx) error { return ref.catalog.store(tx, t) }); err != nil {
		return nil, err
	}
	env.Settle()
	return t, nil
}

// EnsureUnseen is Ensure for a test on edges that are not stored. If the view may
// have been trained on some of them before they were deleted, the statement gets
// a throwaway copy that has seen only what is stored now.
func (ref *Reference) EnsureUnseen(env *stmt.Env) error {
	if !ref.drift.targetsLostEdges {
		return ref.Ensure(env)
	}
	name := ref.wanted.quotedName()
	if env.NoTraining {
		return value.Errorf(value.ErrNoModel, ref.at, "model %s was trained on edges that are no longer stored, which may be the test's", name).
			WithHint("run REFRESH MODEL %s first", name)
	}
	var training *Training
	err := env.Read(func(tx *storage.Tx) (err error) {
		training, err = ref.Training(env, tx)
		return err
	})
	if err != nil {
		return err
	}
	t, err := training.run(env.Ctx)
	if err != nil {
		return err
	}
	ref.found = visible{record: t.record, model: t.model}
	env.Notice("model %s was trained on edges that are no longer stored, so a copy trained without them is tested", name)
	return nil
}

// Training returns what is needed to train a throwaway copy of the view on tx's graph.
func (ref *Reference) Training(env *stmt.Env, tx *storage.Tx) (*Training, error) {
	t, err := newTraining(env, tx, ref.wanted)
	if err != nil {
		return nil, err
	}
	t.notify(env)
	return t, nil
}

// Open returns the view after Ensure, for a point query. It may read the file as
// it needs to, so it ends with tx and serves one goroutine.
func (ref *Reference) Open(env *stmt.Env, tx *storage.Tx) (*View, error) {
	if r := ref.found.record; ref.found.model == nil && storedID(tx, r.name) == r.id {
		model, err := loadInParts(env, tx, r)
		return ref.view(tx, model), err
	}
	return ref.Load(env, tx)
}

// Load is Open for many questions: the model is whole, and serves any goroutine.
func (ref *Reference) Load(env *stmt.Env, tx *storage.Tx) (*View, error) {
	if ref.found.model == nil {
		// Bind left the model in the file, where another may have taken its place.
		v, err := ref.catalog.named(tx, query.Name{Pos: ref.at, Text: ref.wanted.name}, nil)
		if err != nil {
			return nil, err
		}
		if v.model, err = ref.catalog.load(env, tx, v); err != nil {
			return nil, err
		}
		ref.found = v
	}
	return ref.view(tx, ref.found.model), nil
}

func (ref *Reference) view(tx *storage.Tx, model models.Model) *View {
	r := ref.found.record
	return &View{Name: r.name, Method: r.method, Model: model, Inputs: r.Definition.inputs(tx), Annotations: r.Annotations}
}
