package predict

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/classify"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// classifyTable is CLASSIFY: classes for the nodes of a type that have none.
type classifyTable struct {
	source *modelSource
	typ    query.Name
	want   ranking.Wanted
	page   stmt.Page
	// classifier is set if the method labels the nodes directly, and stores no model.
	classifier classify.Classifier
}

func (h handlers) classify(env *stmt.Env, s *query.Classify) (_ stmt.Table, err error) {
	t := &classifyTable{source: h.source(s.Using, s.By, minScoreOption.Name, topOption.Name), typ: s.Type}
	t.source.request.Method = classify.Votes{}.Name()
	if t.page, err = env.Page(s.Limit, stmt.NoLimit); err != nil {
		return nil, err
	}
	t.want, err = wantedOf(env, s.Using, t.page, 1)
	return t, err
}

func (t *classifyTable) Columns() []value.Column {
	return []value.Column{value.NodeColumn("node"), value.NodeColumn("class"), value.FloatColumn("score")}
}

func (t *classifyTable) Prepare(env *stmt.Env) error {
	err := env.Read(func(tx *storage.Tx) error {
		if _, err := t.resolve(env, tx); err != nil {
			return err
		}
		method, automatic, err := t.source.catalog.MethodOf(tx, t.source.request)
		if err != nil {
			return err
		}
		if automatic {
			t.classifier, _ = models.As[classify.Classifier](method)
		}
		return t.source.bind(env, tx)
	})
	if err != nil || t.classifier != nil {
		return err
	}
	return t.source.view.Ensure(env)
}

func (t *classifyTable) resolve(env *stmt.Env, tx *storage.Tx) (c classify.Task, err error) {
	typ, err := names.Type(tx, t.typ)
	if err != nil {
		return c, err
	}
	by, err := names.Relation(tx, t.source.relation)
	if err != nil {
		return c, err
	}
	if !names.EndHasType(tx, by, storage.Forward, typ) {
		return c, value.Errorf(value.ErrNoData, t.source.relation.Pos, "no %s has an edge of %s to learn from", t.typ.Text, query.QuoteName(by.Name)).
			WithHint("store some examples first, with the node as the source and its class as the target")
	}
	if isAllLabelled(tx, typ, by) {
		env.Notice("every %s already has an edge of %s; RANK proposes further ones for a node", t.typ.Text, query.QuoteName(by.Name))
	}
	return classify.Task{Type: typ, By: by.ID, Wanted: t.want}, nil
}

// isAllLabelled reports whether every node of a type is a source of by.
func isAllLabelled(tx *storage.Tx, typ storage.TypeID, by *storage.Relation) bool {
	return slices.ContainsFunc(tx.EndTypes(by.ID, storage.Forward), func(labelled storage.Type) bool {
		return labelled.ID == typ && labelled.Nodes == tx.Type(typ).Nodes
	})
}

func (t *classifyTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, func(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
		c, err := t.resolve(env, tx)
		if err != nil {
			return outcome, err
		}
		find := t.byModel
		if t.classifier != nil {
			find = t.byMethod
		}
		pairs, err := find(env, tx, c)
		if err == nil {
			yieldPairs(stmt.Cut(pairs, t.page), yield)
		}
		return outcome, err
	})
}

// byModel gives each node the model's best answers to relation(node, ?).
func (t *classifyTable) byModel(env *stmt.Env, tx *storage.Tx, c classify.Task) ([]ranking.Pair, error) {
	m, err := t.source.load(env, tx)
	if err != nil {
		return nil, err
	}
	job, err := m.job(env, tx)
	if err != nil {
		return nil, err
	}
	return classify.ByModel(env.Ctx, m.Model, job, c)
}

// byMethod works on the graph that a view would be trained on, so it honours
// ignore and does not depend on the order of loading.
func (t *classifyTable) byMethod(env *stmt.Env, tx *storage.Tx, c classify.Task) ([]ranking.Pair, error) {
	training, err := t.source.view.Training(env, tx)
	if err != nil {
		return nil, err
	}
	c.Type = training.FromStored.Type(c.Type)
	c.By = training.FromStored.Relation(c.By)
	job := ranking.Job{Graph: training.Graph, Runtime: env.Runtime("classifying")}
	pairs, err := t.classifier.Classify(env.Ctx, job, training.Task.Settings, c)
	for i, pair := range pairs {
		pairs[i].Source = training.ToStored.Node(pair.Source)
		pairs[i].Target = training.ToStored.Node(pair.Target)
	}
	return pairs, training.InStoredIDs(err)
}
