package edit

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
)

// checkDeleted makes sure that a slip in a variable's name cannot delete too
// much. A deleted variable must stand in a condition, or it would match
// anything. A condition with variables must have a chain of shared variables to
// a deleted one, or it would hold for all candidates alike.
func checkDeleted(env *stmt.Env, deleted []query.Term, where []query.Condition) error {
	for _, t := range deleted {
		if err := checkBareName(t, where); err != nil {
			return err
		}
	}
	variables := variablesAmong(deleted)
	if variables == nil && where == nil {
		return nil
	}
	g, err := newLinkGraph(env, where, variables)
	if err != nil {
		return err
	}
	uses := g.countUses(where)
	for _, t := range variables {
		if uses[t.Text] == 0 {
			return value.Errorf(value.ErrInvalid, t.Pos, "no condition mentions %s", t).WithHint("use it after WHERE, or write _ for any node")
		}
	}
	return g.check(env, where, variables)
}

func variablesAmong(terms []query.Term) (variables []query.Term) {
	for _, t := range terms {
		if t.Kind == query.Variable {
			variables = append(variables, t)
		}
	}
	return variables
}

// linkGraph holds the variables by which the conditions of one statement are joined.
type linkGraph struct {
	// shared holds, for each condition that has no others inside, the variables
	// that it shares with the statement. A subquery's are its inputs and columns.
	shared map[*query.Condition][]query.Term
	// columns holds the names of each subquery's columns.
	columns map[*query.Condition][]string
	// mentioned holds the variables that the statement names outside its subqueries.
	mentioned map[string]bool
}

// newLinkGraph reads conditions. The variables in outside are used beyond them.
func newLinkGraph(env *stmt.Env, where []query.Condition, outside []query.Term) (*linkGraph, error) {
	g := &linkGraph{shared: map[*query.Condition][]query.Term{}, columns: map[*query.Condition][]string{}, mentioned: map[string]bool{}}
	for _, t := range outside {
		g.mentioned[t.Text] = true
	}
	simple := query.SimpleConditions(where)
	for _, c := range simple {
		g.shared[c] = c.OwnVariables()
		for _, t := range g.shared[c] {
			g.mentioned[t.Text] = true
		}
	}
	for _, c := range simple {
		if c.Subquery == nil {
			continue
		}
		columns, err := columnsOf(env, c.Subquery.Statement)
		if err != nil {
			return nil, value.At(c.Pos, err)
		}
		g.columns[c] = columns
		g.shared[c] = append(g.shared[c], g.inputsOf(c)...)
		for _, name := range columns[min(len(c.Subquery.As), len(columns)):] {
			if g.mentioned[name] {
				g.shared[c] = append(g.shared[c], query.Term{Kind: query.Variable, Pos: c.Pos, Text: name})
			}
		}
	}
	return g, nil
}

func (g *linkGraph) inputsOf(c *query.Condition) []query.Term {
	listed, _ := query.Listed(c.Subquery.Statement)
	return slices.DeleteFunc(query.Variables(c.Subquery.Statement), func(t query.Term) bool {
		isIt := func(column query.Column) bool {
			return column.Expr.Kind == query.Variable && column.Expr.Text == t.Text
		}
		return !g.mentioned[t.Text] || slices.ContainsFunc(listed, isIt)
	})
}

// countUses counts, for each variable, the places where some conditions share it.
func (g *linkGraph) countUses(where []query.Condition) map[string]int {
	uses := map[string]int{}
	for _, c := range query.SimpleConditions(where) {
		for _, t := range g.shared[c] {
			uses[t.Text]++
		}
	}
	return uses
}

// check refuses a condition that no chain of variables links to one of roots.
func (g *linkGraph) check(env *stmt.Env, where []query.Condition, roots []query.Term) error {
	uses := g.countUses(where)
	linked := map[scopedName]bool{}
	for _, t := range roots {
		uses[t.Text]++
		linked[scopedName{nil, t.Text}] = true
	}
	links := g.appendLinks(nil, where, nil, uses)
	isLinked := func(l link) bool { return slices.ContainsFunc(l.names, func(n scopedName) bool { return linked[n] }) }
	for next := slices.IndexFunc(links, isLinked); next >= 0; next = slices.IndexFunc(links, isLinked) {
		for _, name := range links[next].names {
			linked[name] = true
		}
		if err := g.checkInside(env, links[next].condition); err != nil {
			return err
		}
		links = slices.Delete(links, next, next+1)
	}
	for _, l := range links {
		switch c := l.condition; {
		case c.Subquery != nil && (roots != nil || l.names != nil || query.Variables(c.Subquery.Statement) != nil):
			return value.Errorf(value.ErrInvalid, c.Pos, "no chain of variables links this subquery to what is deleted").
				WithHint("its columns are %s, unless AS (…) renames them", phrase.Some(g.columns[c], query.QuoteName))
		case l.names != nil:
			return value.Errorf(value.ErrInvalid, g.shared[c][0].Pos, "no chain of variables links %s to what is deleted", g.shared[c][0]).
				WithHint("check its spelling, or write _ if any node will do")
		}
	}
	return nil
}

// checkInside checks the conditions of a subquery, whose roots are its inputs and what it lists.
func (g *linkGraph) checkInside(env *stmt.Env, c *query.Condition) error {
	if c.Subquery == nil {
		return nil
	}
	listed, where := query.Listed(c.Subquery.Statement)
	roots := append(query.Variables(&query.Find{Columns: listed}), g.inputsOf(c)...)
	if roots == nil { // as in FIND count(*), to which every condition contributes
		return nil
	}
	inside, err := newLinkGraph(env, where, roots)
	if err != nil {
		return err
	}
	return inside.check(env, where, roots)
}

// link is a condition with the variables that it joins.
type link struct {
	condition *query.Condition
	names     []scopedName
}

// scopedName is a variable. Branches of an OR that use one name, which nothing
// outside the OR uses, each have a variable of their own.
type scopedName struct {
	owner *branch // nil for the whole statement
	name  string
}

// branch is one alternative of an OR.
type branch struct {
	parent *branch
	// isOwn reports whether a name is used only inside the OR.
	isOwn func(name string) bool
}

func (g *linkGraph) appendLinks(links []link, where []query.Condition, in *branch, uses map[string]int) []link {
	for i := range where {
		c := &where[i]
		if shared, isSimple := g.shared[c]; isSimple {
			l := link{condition: c}
			for _, t := range shared {
				owner := in
				for owner != nil && !owner.isOwn(t.Text) {
					owner = owner.parent
				}
				l.names = append(l.names, scopedName{owner, t.Text})
			}
			links = append(links, l)
			continue
		}
		links = g.appendLinks(g.appendLinks(links, c.Group, in, uses), c.Optional, in, uses)
		inside := g.countUses(where[i : i+1])
		for _, alternative := range c.Or {
			links = g.appendLinks(links, alternative, &branch{in, func(name string) bool { return inside[name] == uses[name] }}, uses)
		}
	}
	return links
}

// columnsOf returns the names of a subquery's columns.
func columnsOf(env *stmt.Env, s query.Statement) (columns []string, err error) {
	listed, _ := query.Listed(s)
	for _, c := range listed {
		columns = append(columns, c.Heading())
	}
	switch s.(type) {
	case *query.Find:
		return columns, nil
	case *query.Rank:
		return append(columns, "score", "known", "why"), nil
	}
	// In any other statement, every variable is an input.
	var inputs []string
	for _, t := range query.Variables(s) {
		inputs = append(inputs, t.Text)
	}
	table, err := env.Subquery(inputs).Bind(s)
	if err != nil {
		return nil, err
	}
	return value.Names(table.Columns()), nil
}
