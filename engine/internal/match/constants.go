package match

import (
	"math"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// typeHint gives the place of a node, once the relations have been looked up.
type typeHint func() names.Place

// endPlace returns the place at which a step starts.
func (p *pattern) endPlace(step pathStep) names.Place {
	if !step.relation.isConstant() {
		return names.Anywhere
	}
	return names.At(p.m.tx.Relation(p.m.relation(step.relation)), step.direction)
}

// startPlace returns the place at which a path starts.
func (p *pattern) startPlace(a *automaton) names.Place {
	var places []names.Place
	for i := range a.first.steps() {
		places = append(places, p.endPlace(a.steps[i]))
	}
	if a.first&finish != 0 { // The empty path starts at any node.
		return names.AnyOf(places).OrAnywhere()
	}
	return names.AnyOf(places)
}

// hintOf returns the place of a value that is compared with a variable.
func (p *pattern) hintOf(v slot) typeHint {
	return func() names.Place {
		places := make([]names.Place, 0, 4)
		for _, hint := range p.hints[v] {
			places = append(places, hint())
		}
		return names.AllOf(places)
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
