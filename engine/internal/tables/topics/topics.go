// Package topics holds the statements about topic models: the tables that read
// one, EVALUATE, and RENAME TOPIC.
//
// Every table has the same three steps. Its source (source.go) chooses a view,
// from USING, from the models there are, or from the shape of the data
// (automatic.go). Prepare trains that if need be. Scan then gives each input a
// reader (reader.go), which keeps what the inputs share, such as the topics' terms.
//
// Topics are numbered from 1 in rows, and indexed from 0 everywhere else.
package topics

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// usualLimit is that of the lists that are too long to show whole.
const usualLimit = 10

// Handlers lists the package's statements.
func Handlers(catalog *views.Catalog) []stmt.Handler {
	h := handlers{catalog}
	return []stmt.Handler{
		stmt.HandleTable(h.topicsOf), stmt.HandleTable(h.topicsIn), stmt.HandleTable(h.similar),
		stmt.HandleTable(h.showTopics), stmt.HandleTable(h.showTopic), stmt.HandleTable(h.showBlocks),
		stmt.Handle(h.renameTopic),
	}
}

type handlers struct{ catalog *views.Catalog }

// HasTopics reports whether a method's models have topics.
func HasTopics(method models.Method) bool {
	_, ok := models.As[models.TopicMethod](method)
	return ok
}

// table is a statement that reads a topic model.
type table struct {
	source  *source
	columns []value.Column
	page    stmt.Page
	rows    rowsFunc
	reader  *reader // from the first Scan on
}

// rowsFunc yields one input's rows on a page.
type rowsFunc func(env *stmt.Env, r *reader, page stmt.Page, yield stmt.Yield) error

// newTable chooses the view, but trains nothing.
func newTable(env *stmt.Env, s *source, limit query.Limit, usual int, rows rowsFunc, columns ...value.Column) (*table, error) {
	page, err := env.Page(limit, usual)
	if err != nil {
		return nil, err
	}
	return &table{source: s, columns: columns, page: page, rows: rows}, env.Read(func(tx *storage.Tx) error { return s.bind(env, tx) })
}

func (t *table) Columns() []value.Column { return t.columns }

func (t *table) Prepare(env *stmt.Env) error { return t.source.ensure(env) }

func (t *table) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, func(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (_ stmt.Outcome, err error) {
		if t.reader == nil {
			if t.reader, err = t.source.open(env, tx); err != nil {
				return stmt.Outcome{}, err
			}
		}
		if err := t.rows(env, t.reader, t.page, yield); err != nil {
			return stmt.Outcome{}, err
		}
		return stmt.Outcome{}, env.Ctx.Err() // which may have cut a list short
	})
}
