package graphs

import (
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// revision is all that decides what one relation adds to the rows. It is zero
// for a relation that adds nothing.
type revision struct {
	changes   uint64
	symmetric bool
	// mixed says that some edges touch prose, and so are left out.
	mixed bool
}

// Precedes reports whether later grew out of s by writes that still stand.
func (s State) Precedes(later State) bool {
	if s.writes == 0 {
		return s.version <= later.version
	}
	return s.dirty == later.dirty
}

// inheritRows returns a cache for s that starts with the rows of old, which may
// be nil, that no write has touched. So a few writes do not make the next query cold.
func (s *snapshot) inheritRows(tx *storage.Tx, old *snapshot) *models.RowCache {
	if old != nil && old.state.Precedes(s.state) {
		if touched, known := s.touchedSince(tx, old.layout); known {
			return old.rows.Without(touched, s.Nodes)
		}
	}
	return models.NewRowCache(s.Nodes)
}

func (l *layout) touchedSince(tx *storage.Tx, old *layout) (touched []models.Node, known bool) {
	for id, now := range l.revisions {
		before := revision{symmetric: now.symmetric, mixed: now.mixed}
		if id < len(old.revisions) {
			before = old.revisions[id]
		}
		if now == before {
			continue
		}
		if now.changes == 0 || now.symmetric != before.symmetric || now.mixed != before.mixed {
			return nil, false
		}
		nodes, known := tx.Relation(storage.RelationID(id)).TouchedSince(before.changes)
		if !known {
			return nil, false
		}
		touched = append(touched, nodes...)
	}
	return touched, true
}
