package predict

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// page is the part of a list that LIMIT and OFFSET ask for.
type page struct{ start, end int }

func pageOf(env *stmt.Env, limit query.Limit, usual int) (page, error) {
	count, offset, err := env.Limit(limit, usual)
	return page{offset, min(offset+count, stmt.NoLimit)}, err
}

func cut[T any](items []T, p page) []T {
	return items[min(p.start, len(items)):min(p.end, len(items))]
}

// reserveRows claims the memory of a result whose cells hold short texts.
func reserveRows(env *stmt.Env, rows, columns int) error {
	const bytesPerCell = 2*value.Size + 24
	return env.Reserve(int64(rows) * int64(columns) * bytesPerCell)
}

// speller prints nodes, each once. Ties are ordered by name, as ids depend on
// the order of loading.
type speller struct {
	tx    *storage.Tx
	texts map[models.Node]string
}

func newSpeller(tx *storage.Tx) speller { return speller{tx, map[models.Node]string{}} }

func (s speller) text(n models.Node) string {
	text, ok := s.texts[n]
	if !ok {
		text = s.tx.Text(storage.NodeID(n))
		s.texts[n] = text
	}
	return text
}

func (s speller) cell(n models.Node) value.Value { return value.Text(s.text(n)) }

func (s speller) compare(a, b models.Node) int { return cmp.Compare(s.text(a), s.text(b)) }
