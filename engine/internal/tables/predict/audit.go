package predict

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// auditTable is AUDIT: the stored edges of a relation that the graph contradicts.
type auditTable struct {
	*modelSource
	page stmt.Page
}

func (h handlers) audit(env *stmt.Env, s *query.Audit) (stmt.Table, error) {
	page, err := env.Page(s.Limit, usualLimit)
	return &auditTable{h.source(s.Using, s.Relation), page}, err
}

func (t *auditTable) Columns() []value.Column {
	return append(pairColumns(), value.FloatColumn("doubt"), value.NodeColumn("rival"))
}

func (t *auditTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.audit)
}

func (t *auditTable) audit(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	m, err := t.load(env, tx)
	if err != nil {
		return outcome, err
	}
	r, err := names.Relation(tx, t.relation)
	if err != nil {
		return outcome, err
	}
	job, err := m.job(env, tx)
	if err != nil {
		return outcome, err
	}
	suspects, err := m.Audit(env.Ctx, job, r.ID, t.page.End)
	for _, s := range stmt.Cut(suspects, t.page) {
		var rival value.Value
		if s.Rival != models.NoNode {
			rival = value.Node(s.Rival)
		}
		if !yield(value.Node(s.Source), value.Node(s.Target), value.Float(s.Score), value.Float(s.Doubt), rival) {
			break
		}
	}
	return outcome, err
}
