package predict

import (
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

func nameIn(tx *storage.Tx) func(models.Node) string {
	return func(n models.Node) string { return tx.Text(storage.NodeID(n)) }
}
