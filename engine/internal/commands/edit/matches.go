package edit

import (
	"cmp"
	"slices"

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
	// wanted numbers those variables as the conditions do.
	wanted []int
}

// bindMatches checks the conditions and trains the models that they ask. Call
// it before the transaction starts. written lists the terms of all that the
// statement stores or deletes, since using a variable there decides its scope.
func bindMatches(env *stmt.Env, where []query.Condition, terms, written []query.Term, stores bool) (_ *matches, err error) {
	m := &matches{terms: terms}
	var variables []query.Term
	for i, t := range terms {
		if t.Kind == query.Variable {
			m.indexes = append(m.indexes, i)
			m.wanted = append(m.wanted, len(variables))
			variables = append(variables, t)
		}
	}
	if m.conditions, err = match.BindWrite(env, where, append(variables, written...), stores); err != nil {
		return nil, err
	}
	for i, index := range m.indexes {
		if err := checkType(terms[index], index, m.conditions.Type(i)); err != nil {
			return nil, err
		}
	}
	return m, m.conditions.Prepare(env)
}

// variablesOf returns the variables of some atoms, each once.
func variablesOf(atoms []query.Atom) (variables []query.Term) {
	for i := range atoms {
		var buffer [firstPropertyTerm]query.Term
		variables = appendNewVariables(variables, appendTerms(buffer[:0], &atoms[i]))
	}
	return variables
}

func appendNewVariables(variables, terms []query.Term) []query.Term {
	for _, t := range terms {
		if t.Kind == query.Variable && !slices.ContainsFunc(variables, func(v query.Term) bool { return v.Text == t.Text }) {
			variables = append(variables, t)
		}
	}
	return variables
}

// each calls found with a cell for each term. Only those of variables are filled in.
func (m *matches) each(env *stmt.Env, tx *storage.Tx, found func(cells []value.Value) error) error {
	matcher, err := m.conditions.Start(env, tx, m.wanted...)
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
		return failure == nil && m.wanted != nil // Without variables, all matches are alike.
	})
	return cmp.Or(err, failure)
}
