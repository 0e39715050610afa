package predict

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// noticeMisfit warns when a question gives a node of a type that r never has at
// that end. The answers are then none or noise, and the cause is usually swapped
// ends, or a name that was found under another type.
func noticeMisfit(env *stmt.Env, tx *storage.Tx, r *storage.Relation, end storage.Direction, given models.Node) {
	if given == models.NoNode {
		return
	}
	n := storage.NodeID(given)
	if names.EndHasType(tx, r, end, tx.TypeOf(n)) {
		return
	}
	role, otherEnd := "source", storage.Backward
	if end == storage.Backward {
		role, otherEnd = "target", storage.Forward
	}
	advice := "SHOW RELATIONS lists the types at its ends"
	if names.EndHasType(tx, r, otherEnd, tx.TypeOf(n)) {
		advice = "are the two ends swapped?"
	}
	env.Notice("no %s of %s has the type of %s; %s", role, query.QuoteName(r.Name), names.Brief(tx.Text(n)), advice)
}
