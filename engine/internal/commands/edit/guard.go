package edit

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// checkDeleted makes sure that a slip in a variable's name cannot delete too
// much. A deleted variable must stand in a condition, or it would match
// anything. A condition with variables must have a chain of shared variables to
// a deleted one, or it would hold for all candidates alike.
func checkDeleted(env *stmt.Env, deleted []query.Term, where []query.Condition) error {
	conditions, err := appendVariableSets(nil, env, where)
	if err != nil {
		return err
	}
	linked := map[string]bool{}
	for _, t := range deleted {
		if err := checkBareName(t, where); err != nil {
			return err
		}
		if t.Kind != query.Variable {
			continue
		}
		if !slices.ContainsFunc(conditions, func(c variableSet) bool { return slices.Contains(c.names, t.Text) }) {
			return value.Errorf(value.ErrInvalid, t.Pos, "no condition mentions %s", t).WithHint("use it after WHERE, or write _ for any node")
		}
		linked[t.Text] = true
	}
	isLinked := func(c variableSet) bool {
		return slices.ContainsFunc(c.names, func(name string) bool { return linked[name] })
	}
	for next := slices.IndexFunc(conditions, isLinked); next >= 0; next = slices.IndexFunc(conditions, isLinked) {
		for _, name := range conditions[next].names {
			linked[name] = true
		}
		conditions = slices.Delete(conditions, next, next+1)
	}
	for _, c := range conditions {
		if c.first.Given() {
			return value.Errorf(value.ErrInvalid, c.first.Pos, "no chain of variables links %s to what is deleted", c.first).
				WithHint("check its spelling, or write _ if any node will do")
		}
	}
	return nil
}

// variableSet is the variables of one condition.
type variableSet struct {
	// first is the first that is written, if any is. A subquery's columns need not be.
	first query.Term
	names []string
}

// appendVariableSets appends a set for each condition, and for a group one for each of its parts.
func appendVariableSets(sets []variableSet, env *stmt.Env, where []query.Condition) (_ []variableSet, err error) {
	for _, c := range where {
		if parts := slices.Concat(c.Group, c.Optional, slices.Concat(c.Or...)); len(parts) > 0 {
			if sets, err = appendVariableSets(sets, env, parts); err != nil {
				return nil, err
			}
			continue
		}
		var set variableSet
		for t := range c.Terms() {
			if t.Kind != query.Variable {
				continue
			}
			if !set.first.Given() {
				set.first = t
			}
			set.names = append(set.names, t.Text)
		}
		if c.Subquery != nil {
			columns, err := columnsOf(env, c.Subquery.Statement, set.names)
			if err != nil {
				return nil, err
			}
			set.names = append(set.names, columns[min(len(c.Subquery.As), len(columns)):]...)
		}
		sets = append(sets, set)
	}
	return sets, nil
}

// columnsOf returns the names of the columns of a subquery that has those variables.
func columnsOf(env *stmt.Env, s query.Statement, variables []string) (columns []string, err error) {
	switch s := s.(type) {
	case *query.Find:
		for _, c := range s.Columns {
			columns = append(columns, c.Heading())
		}
		return columns, nil
	case *query.Rank:
		for _, c := range s.Columns {
			columns = append(columns, c.Heading())
		}
		return append(columns, "score", "known", "why"), nil
	}
	// In any other statement, every variable is an input.
	table, err := env.Subquery(variables).Bind(s)
	if err != nil {
		return nil, err
	}
	return value.Names(table.Columns()), nil
}
