package match

import (
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// typeHint gives the type that a place expects of a node, or Untyped.
type typeHint func() storage.TypeID

// endType returns the type of the nodes at which a step starts, or Untyped.
func (p *pattern) endType(step pathStep) storage.TypeID {
	if !step.relation.isConstant() {
		return storage.Untyped
	}
	return names.EndType(p.m.tx.Relation(p.m.relation(step.relation)), step.direction)
}

// startType returns the type that all of a path's first steps start at, or Untyped.
func (p *pattern) startType(a *automaton) storage.TypeID {
	var types []storage.TypeID
	for i := range a.first.steps() {
		types = append(types, p.endType(a.steps[i]))
	}
	if types = slices.Compact(types); len(types) != 1 {
		return storage.Untyped
	}
	return types[0]
}

// hintOf returns the first type that the places of a variable expect.
func (p *pattern) hintOf(v slot) typeHint {
	return func() storage.TypeID {
		for _, hint := range p.hints[v] {
			if t := hint(); t != storage.Untyped {
				return t
			}
		}
		return storage.Untyped
	}
}

// operand returns the slot of any term. hint is for a node.
func (p *pattern) operand(t query.Term, kind Kind, hint typeHint) slot {
	if t.Kind == query.Variable || t.Kind == query.Blank {
		return p.variable(t, kind)
	}
	return p.constant(func() (uint64, error) { return p.resolve(t, kind, hint) })
}

func (p *pattern) stepRelation(step *query.Path) slot {
	return p.operand(query.Term{Kind: query.Literal, Pos: step.Pos, Text: step.Relation}, RelationKind, nil)
}

// constant returns a slot that lookUp sets before each run.
func (p *pattern) constant(lookUp func() (uint64, error)) slot {
	s := slot(len(p.m.values))
	p.m.values = append(p.m.values, 0)
	p.lookups = append(p.lookups, func() (err error) {
		p.m.values[s], err = lookUp()
		return err
	})
	return s
}

// resolve returns the value of a literal or a parameter.
func (p *pattern) resolve(t query.Term, kind Kind, hint typeHint) (uint64, error) {
	env, tx := p.m.env, p.m.tx
	switch kind {
	case WeightKind:
		weight, err := env.Number(t, "a weight")
		if err != nil && t.Kind == query.Literal && storage.IsIdentifier(t.Text) {
			err = value.Errorf(value.ErrInvalid, t.Pos, "a weight must be a number, not %s", t).WithHint("write ?%s for a variable", t.Text)
		}
		return math.Float64bits(weight), err
	case RelationKind:
		name, err := env.Text(t)
		if err != nil {
			return 0, err
		}
		r, err := names.Relation(tx, query.Name{Pos: t.Pos, Text: name})
		if err != nil {
			return 0, err
		}
		return uint64(r.ID), nil
	}
	n, found, err := names.Find(env, tx, t, hint())
	if !found {
		n = noNode
	}
	return uint64(n), err
}
