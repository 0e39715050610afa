package inspect

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// run is a node's edges of one relation in one direction.
type run struct {
	relation  *storage.Relation
	direction storage.Direction
}

func describe(env *stmt.Env, s *query.Describe) (value.Result, error) {
	d := description{env: env, result: value.Table("source", "relation", "target", "weight")}
	var err error
	if d.limit, d.skip, err = env.Limit(s.Limit, stmt.NoLimit); err != nil {
		return value.Result{}, err
	}
	err = env.Read(func(tx *storage.Tx) error {
		n, err := names.Node(env, tx, s.Node, names.Anywhere)
		if e, ok := errors.AsType[*value.Error](err); ok && errors.Is(e, value.ErrNotFound) && tx.RelationNamed(s.Node.Text) != nil {
			return e.WithHint("it is a relation, which SHOW RELATIONS describes")
		}
		if err != nil {
			return err
		}
		runs, edges := runsOf(tx, n)
		if d.result.Cells, err = stmt.Grow(env, d.result.Cells, min(edges, d.limit)*len(d.result.Columns)); err != nil {
			return err
		}
		for _, r := range runs {
			if err := d.add(tx, n, r); err != nil {
				return err
			}
		}
		return nil
	})
	return d.result, err
}

// runsOf returns n's runs, outgoing before incoming and then by the relation's
// name, and their total length.
func runsOf(tx *storage.Tx, n storage.NodeID) (runs []run, edges int) {
	for arc := range tx.Row(n) {
		edges++
		if r := (run{tx.Relation(arc.Relation), arc.Direction}); len(runs) == 0 || r != runs[len(runs)-1] {
			runs = append(runs, r)
		}
	}
	slices.SortFunc(runs, func(a, b run) int {
		return cmp.Or(cmp.Compare(a.direction, b.direction), strings.Compare(a.relation.Name, b.relation.Name))
	})
	return runs, edges
}

type description struct {
	env         *stmt.Env
	result      value.Result
	limit, skip int
}

func (d *description) add(tx *storage.Tx, n storage.NodeID, r run) error {
	if d.result.Len() == d.limit {
		return nil
	}
	own := tx.Text(n)
	for neighbour, weight := range tx.Neighbours(n, r.relation.ID, r.direction) {
		if neighbour == n && r.direction == storage.Backward {
			continue // a loop was listed as outgoing
		}
		if d.skip--; d.skip >= 0 {
			continue
		}
		ends := [2]string{own, tx.Text(neighbour)}
		if err := cmp.Or(d.env.Ctx.Err(), d.env.Reserve(int64(len(ends[1])))); err != nil {
			return err
		}
		d.result.Add(value.Text(ends[r.direction]), value.Text(r.relation.Name), value.Text(ends[r.direction.Reverse()]), value.Float(weight))
		if d.result.Len() == d.limit {
			break
		}
	}
	return nil
}
