package edit

import (
	"cmp"

	"github.com/kgdb/kgdb/engine/internal/match"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// matches gives the distinct values that some terms take under a statement's conditions.
type matches struct {
	conditions *match.Conditions
	// terms are laid out as an atom's are, and indexes lists those that are variables.
	terms   []query.Term
	indexes []int
}

// bindMatches checks the conditions and trains the models that they ask. Call
// it before the transaction starts.
func bindMatches(env *stmt.Env, where []query.Condition, terms []query.Term) (_ *matches, err error) {
	m := &matches{terms: terms}
	var variables []query.Term
	for i, t := range terms {
		if t.Kind == query.Variable {
			variables = append(variables, t)
			m.indexes = append(m.indexes, i)
		}
	}
	if m.conditions, err = match.Bind(env, where, "", variables); err != nil {
		return nil, err
	}
	for i, index := range m.indexes {
		if err := checkType(terms[index], index, m.conditions.Type(i)); err != nil {
			return nil, err
		}
	}
	return m, m.conditions.Prepare(env)
}

// each calls found with a cell for each term. Only those of variables are filled in.
func (m *matches) each(env *stmt.Env, tx *storage.Tx, found func(cells []value.Value) error) error {
	matcher, err := m.conditions.Start(env, tx)
	if err != nil {
		return err
	}
	cells := make([]value.Value, len(m.terms))
	var failure error
	err = matcher.Each(func() bool {
		for i, index := range m.indexes {
			cells[index] = matcher.Cell(i)
		}
		failure = found(cells)
		return failure == nil
	})
	return cmp.Or(err, failure)
}
