package edit

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// derivation is one atom of INSERT … WHERE with the edges that it stands for.
// Until finish, only the places of variables are filled in.
type derivation struct {
	atom      *query.Atom
	constants newEdge
	edges     edgeList
	// renamed holds what a node becomes where a type other than its own is declared.
	renamed map[placedNode]string
}

type placedNode struct {
	relation storage.RelationID
	end      storage.Direction
	node     storage.NodeID
}

// insertMatches matches every atom before it writes, so none sees another's edges.
func insertMatches(env *stmt.Env, tx *storage.Tx, s *query.Insert, constants []newEdge, done *tally) error {
	derivations := make([]derivation, len(constants))
	for i := range derivations {
		derivations[i] = derivation{atom: &s.Edges[i], constants: constants[i], renamed: map[placedNode]string{}}
		if err := derivations[i].match(env, tx, s.Where); err != nil {
			return err
		}
	}
	for i := range derivations {
		if err := derivations[i].store(env, tx, done); err != nil {
			return err
		}
	}
	return nil
}

func (d *derivation) match(env *stmt.Env, tx *storage.Tx, where []query.Condition) error {
	fixed := storage.Edge{Relation: storage.RelationID(tx.RelationBound()), Weight: d.constants.weight}
	if r := tx.RelationNamed(d.constants.relation); r != nil {
		fixed.Relation = r.ID
	}
	if err := instantiate(env, tx, &d.edges, d.atom, fixed, where); err != nil {
		return err
	}
	writer := names.NewWriter(tx)
	for i, e := range d.edges {
		if err := cancelled(env, i); err != nil {
			return err
		}
		for end, n := range [...]storage.NodeID{e.Source, e.Target} {
			if err := d.checkType(env, tx, writer, placedNode{e.Relation, storage.Direction(end), n}); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkType applies a declared type to a node as if its text had been written.
func (d *derivation) checkType(env *stmt.Env, tx *storage.Tx, writer *names.Writer, at placedNode) error {
	r, text := tx.Relation(at.relation), d.constants.ends[at.end]
	if r == nil || r.Declared[at.end] == storage.Untyped || text != "" && d.constants.relation != "" || d.renamed[at] != "" {
		return nil
	}
	if text == "" {
		if tx.TypeOf(at.node) == r.Declared[at.end] {
			return nil
		}
		text = tx.Text(at.node)
	}
	end := names.WriteEndOf(tx, r, at.end)
	typed, err := writer.Append(nil, &end, []byte(text))
	if err != nil {
		return value.At(placesOf(d.atom)[at.end].Pos, err)
	}
	d.renamed[at] = string(typed)
	return env.Reserve(int64(len(typed)) + renamedEntryBytes)
}

const renamedEntryBytes = 64

func (d *derivation) store(env *stmt.Env, tx *storage.Tx, done *tally) error {
	if len(d.edges) == 0 {
		// The relation comes into being all the same, so that scripts can go on to read it.
		return (&newEdge{relation: d.constants.relation}).intern(tx, new(storage.Edge))
	}
	if err := d.finish(env, tx); err != nil {
		return err
	}
	effects, err := tx.PutAll(env.Ctx, d.edges, env.Limits())
	for change, count := range effects {
		done[change] += count
	}
	return err
}

// finish fills in the constants and the renamed nodes.
func (d *derivation) finish(env *stmt.Env, tx *storage.Tx) error {
	var fixed storage.Edge
	err := d.constants.intern(tx, &fixed)
	for i := 0; i < len(d.edges) && err == nil; i++ {
		e := &d.edges[i]
		for end, n := range [...]*storage.NodeID{&e.Source, &e.Target} {
			if text := d.renamed[placedNode{e.Relation, storage.Direction(end), *n}]; text != "" && err == nil {
				*n, err = tx.Intern(text)
			} else if d.constants.ends[end] != "" {
				*n = [...]storage.NodeID{fixed.Source, fixed.Target}[end]
			}
		}
		if d.constants.relation != "" {
			e.Relation = fixed.Relation
		}
		err = cmp.Or(err, cancelled(env, i))
	}
	return err
}
