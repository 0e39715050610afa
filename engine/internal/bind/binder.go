package bind

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
)

// maxConditions keeps planning quick.
const maxConditions = 256

// binder builds one Query. It halts at the first error.
type binder struct {
	*Query
	env *stmt.Env
	// mentioned holds the variables that the statement names outside its subqueries.
	mentioned map[string]bool
	// uses counts the places where each of those is read or bound, subqueries included.
	uses   map[string]int
	tables map[*query.Subquery]*boundTable
	// claimed holds the variables that some conjunction has declared. A second
	// one may not, unless the two are branches of one OR.
	claimed map[string]bool
	// firstUse places the error for a variable that nothing binds.
	firstUse map[Slot]query.Term
	// stored is Given.Stored.
	stored []string
}

// Given is what the statement around the conditions does with their variables.
type Given struct {
	// Name is the variable that the caller binds, or empty.
	Name string
	Kind Kind
	// Stored lists the variables that INSERT or SET stores.
	Stored []string
}

// Conditions binds the WHERE clause of a statement other than FIND. It also
// returns the wanted variables, which the statement uses outside the clause.
func Conditions(env *stmt.Env, where []query.Condition, given Given, wanted []query.Term) (q *Query, outputs []*Expr, err error) {
	defer halt.Catch(&err)
	root := bindWhere(env, where, given, wanted)
	for _, t := range wanted {
		outputs = append(outputs, root.leaf(t))
	}
	return root.finish(), outputs, nil
}

// Route binds a path expression by itself.
func Route(env *stmt.Env, path *query.Path) (q *Query, a *Automaton, err error) {
	defer halt.Catch(&err)
	root := bindWhere(env, nil, Given{}, nil)
	a = root.automaton(path)
	return root.finish(), a, nil
}

func bindWhere(env *stmt.Env, where []query.Condition, given Given, outside []query.Term) *scope {
	b := &binder{
		Query: &Query{Given: NoSlot, Slots: MaxVariables}, env: env,
		mentioned: map[string]bool{}, uses: map[string]int{}, tables: map[*query.Subquery]*boundTable{},
		claimed: map[string]bool{}, firstUse: map[Slot]query.Term{}, stored: given.Stored,
	}
	b.findMentions(where, outside)
	where = b.pushDown(where)
	b.bindTables(where, map[string]*boundTable{})
	for _, t := range slices.Concat(outside, b.termsUsed(where)) {
		b.uses[t.Text]++
	}
	caller := b.newScope(nil)
	if given.Name != "" {
		b.Given = caller.declare(query.Term{Text: given.Name}, classOf(given.Kind))
	}
	root := b.newScope(caller)
	root.bind(where)
	return root
}

// finish checks the root conjunction, and returns the whole plan.
func (s *scope) finish() *Query {
	s.Conditions = s.conditions
	s.checkSafe(s.conditions, s.Given.Set(), 0)
	// The place of a node depends on relations and types.
	nodes := slices.DeleteFunc(slices.Clone(s.Constants), func(c Constant) bool { return c.Kind != NodeKind })
	s.Constants = append(slices.DeleteFunc(s.Constants, func(c Constant) bool { return c.Kind == NodeKind }), nodes...)
	return s.Query
}

func (b *binder) findMentions(where []query.Condition, outside []query.Term) {
	for _, t := range outside {
		b.mentioned[t.Text] = true
	}
	for i, c := range query.SimpleConditions(where) {
		if i == maxConditions {
			halt.With(value.Errorf(value.ErrLimit, c.Pos, "a statement can have at most %d conditions", maxConditions))
		}
		for _, t := range c.OwnVariables() {
			b.mentioned[t.Text] = true
		}
	}
}

// termsUsed returns each use that conditions make of the statement's variables.
func (b *binder) termsUsed(conditions []query.Condition) (terms []query.Term) {
	for _, c := range query.SimpleConditions(conditions) {
		if c.Subquery == nil {
			terms = append(terms, c.OwnVariables()...)
			continue
		}
		table := b.tables[c.Subquery]
		terms = append(terms, table.inputs...)
		for _, column := range table.columns {
			terms = append(terms, column.variable)
		}
	}
	return terms
}

func (b *binder) newVariable(label string, c class, at query.Position) Slot {
	if len(b.Variables) == MaxVariables {
		halt.With(value.Errorf(value.ErrLimit, at, "a statement can have at most %d variables, each _ included", MaxVariables))
	}
	b.Variables = append(b.Variables, Variable{Label: label, Kind: c.kind, Type: c.typ})
	return Slot(len(b.Variables) - 1)
}

// newRegister returns a slot that is no variable.
func (b *binder) newRegister() Slot {
	b.Slots++
	return Slot(b.Slots - 1)
}

func (b *binder) constant(c Constant) Slot {
	c.Slot = b.newRegister()
	b.Constants = append(b.Constants, c)
	return c.Slot
}

func invalid(at query.Position, format string, args ...any) *value.Error {
	return value.Errorf(value.ErrInvalid, at, format, args...)
}

// unbound is the error for a variable that has no value where it stands.
func (s *scope) unbound(t query.Term) error {
	var known []string
	for outer := s; outer != nil; outer = outer.parent {
		for name := range maps.Keys(outer.slots) {
			known = append(known, "?"+name)
		}
	}
	slices.Sort(known)
	e := invalid(t.Pos, "no condition gives ?%s a value", t.Text)
	// Among names of one letter, each is as near as any other.
	nearest := spell.Nearest("?"+t.Text, known)
	switch {
	case s.claimed[t.Text] && s.hasOr():
		return e.WithHint("bind it outside OR and NOT, or in every branch of an OR")
	case len(nearest) > 0 && len(t.Text) > 1 && nearest[0] != "?"+t.Text:
		return e.WithHint("%s", spell.DidYouMean(nearest))
	case len(s.tables) == 1 && !s.claimed[t.Text]:
		for subquery, only := range s.tables {
			isIt := func(input query.Term) bool { return input.Text == t.Text }
			if subquery.As == nil && !slices.ContainsFunc(only.inputs, isIt) {
				return e.WithHint("the subquery's columns are %s", phrase.Some(value.Names(only.table.Columns()), query.QuoteName))
			}
		}
	}
	return e.WithHint("use it in an edge outside NOT, as in r(?%s, _)", t.Text)
}

func (s *scope) hasOr() bool {
	return s != nil && (s.parent.hasOr() || slices.ContainsFunc(s.source, func(c query.Condition) bool { return c.Or != nil }))
}
