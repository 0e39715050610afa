package names

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// NoticeTypeMismatch points out a node at an end of r where no node has its type,
// and reports whether it did. Most often the ends are swapped.
func NoticeTypeMismatch(env *stmt.Env, tx *storage.Tx, r *storage.Relation, end storage.Direction, n storage.NodeID) bool {
	typ := tx.TypeOf(n)
	if r.Edges == 0 || EndHasType(tx, r, end, typ) {
		return false
	}
	advice := "SHOW RELATIONS lists the types at its ends"
	if EndHasType(tx, r, end.Reverse(), typ) {
		advice = "are the two ends swapped?"
	}
	role := [...]string{"source", "target"}[end]
	env.Notice("no %s of %s has the type of %s; %s", role, query.QuoteName(r.Name), Brief(tx.Text(n)), advice)
	return true
}
