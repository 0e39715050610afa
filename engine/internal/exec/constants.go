package exec

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// resolveConstants resolves the inputs, or with all set every constant.
func (m *Machine) resolveConstants(all bool) {
	for i := range m.Query.Constants {
		if c := &m.Query.Constants[i]; all || c.IsInput() {
			m.words[c.Slot] = m.resolve(m.Env, c)
		}
	}
	for i, l := range m.Query.Lists {
		if all || l.HasInput() {
			m.lists[i].resolve(m, l)
		}
	}
}

// resolve returns the word for a literal, a parameter or an input.
func (m *Machine) resolve(env *stmt.Env, c *bind.Constant) uint64 {
	t := &c.Term
	switch c.Kind {
	case bind.NodeKind:
		if c.IsInput() {
			if v := env.Input(t.Text); v.Kind() == value.NodeKind {
				return uint64(v.Node())
			}
		}
		n, found, err := names.Find(env, m.Tx, *t, m.Place(c.Place))
		halt.On(err)
		if found {
			return uint64(n)
		}
		if v, _ := env.Value(*t); scalar.IsNull(v) {
			return null
		}
		return uint64(NoNode)
	case bind.RelationKind:
		name, err := env.Text(*t)
		halt.On(err)
		r, err := names.Relation(m.Tx, query.Name{Pos: t.Pos, Text: name})
		halt.On(err)
		return uint64(r.ID)
	case bind.TypeKind:
		typ, err := names.Type(m.Tx, query.Name{Pos: t.Pos, Text: t.Text})
		halt.On(err)
		return uint64(typ)
	case bind.WeightKind:
		weight, err := env.Number(*t, "a weight")
		if err != nil && t.Kind == query.Literal && storage.IsIdentifier(t.Text) {
			err = value.Errorf(value.ErrInvalid, t.Pos, "a weight must be a number, not %s", t).WithHint("write ?%s for a variable", t.Text)
		}
		halt.On(err)
		return math.Float64bits(weight)
	}
	if c.Numeric && t.Kind == query.Literal && !t.Quoted {
		return m.encode(scalar.Literal(t.Text))
	}
	v, err := env.Value(*t)
	halt.On(err)
	return m.encode(v)
}

// Place returns a place as it is in the machine's transaction.
func (m *Machine) Place(p *bind.Place) names.Place {
	switch {
	case p == nil:
		return names.Anywhere
	case p.Type != nil:
		return names.OfType(m.Type(*p.Type))
	case p.Start != nil:
		return m.startOf(p.Start)
	}
	places := make([]names.Place, 0, 4)
	for _, part := range p.All {
		places = append(places, m.Place(part))
	}
	if p.Any == nil {
		return names.AllOf(places)
	}
	for _, part := range p.Any {
		places = append(places, m.Place(part))
	}
	return names.AnyOf(places)
}

func (m *Machine) startOf(a *bind.Automaton) names.Place {
	places := make([]names.Place, 0, 4)
	for i := range a.First.Steps() {
		if step := a.Steps[i]; step.Relation.IsConstant() {
			places = append(places, names.At(m.Tx.Relation(m.Relation(step.Relation)), step.Direction))
		}
	}
	if a.First&bind.Accept != 0 { // The empty path starts at any node.
		return names.AnyOf(places).OrAnywhere()
	}
	return names.AnyOf(places)
}

// list is the values of a bind.List, without unknown nodes.
type list struct {
	// words is ascending. For ValueKind it holds the hashes of values, which runs beside it.
	words  []uint64
	values []value.Value
	// nodes repeats words for NodeKind.
	nodes []storage.NodeID
	// hasNull says that an input or a parameter in the list is null.
	hasNull bool
}

// Nodes returns the nodes of a list, in ascending order.
func (m *Machine) Nodes(l *bind.List) []storage.NodeID { return m.lists[l.Index].nodes }

func (l *list) resolve(m *Machine, of *bind.List) {
	*l = list{words: l.words[:0], values: l.values[:0], nodes: l.nodes[:0]}
	for _, t := range of.Terms {
		c := bind.Constant{Term: t, Kind: of.Kind, Place: of.Place}
		if t.Kind != query.Parameter || !of.TakesSlices {
			l.add(m, m.Env, &c)
			continue
		}
		items, err := m.Env.Values(t)
		halt.On(err)
		// Each item is looked up as if it were the whole argument.
		env := *m.Env
		env.Args = []stmt.Arg{{Name: t.Text}}
		for _, item := range items {
			env.Args[0].Value = item
			l.add(m, &env, &c)
		}
	}
	l.sort(m, of.Kind)
}

func (l *list) add(m *Machine, env *stmt.Env, c *bind.Constant) {
	m.tick(1)
	switch word := m.resolve(env, c); {
	case word == null:
		l.hasNull = true
	case c.Kind == bind.ValueKind:
		l.values = add(m, l.values, m.decode(c.Kind, word))
	case c.Kind != bind.NodeKind || word != uint64(NoNode):
		l.words = add(m, l.words, word)
	}
}

func (l *list) sort(m *Machine, kind bind.Kind) {
	if kind == bind.ValueKind {
		sortFunc(m, l.values, func(a, b value.Value) int { return cmp.Compare(scalar.Hash(m.Tx, a), scalar.Hash(m.Tx, b)) })
		for _, v := range l.values {
			l.words = add(m, l.words, scalar.Hash(m.Tx, v))
		}
		return
	}
	sortFunc(m, l.words, cmp.Compare)
	if l.words = slices.Compact(l.words); kind == bind.NodeKind {
		for _, word := range l.words {
			l.nodes = add(m, l.nodes, storage.NodeID(word))
		}
	}
}

// hasValue reports whether a list of ValueKind holds something equal to v.
func (l *list) hasValue(tx *storage.Tx, v value.Value) bool {
	candidates := l.values
	if len(candidates) > 1 {
		hash := scalar.Hash(tx, v)
		start, _ := slices.BinarySearch(l.words, hash)
		end := start
		for end < len(l.words) && l.words[end] == hash {
			end++
		}
		candidates = candidates[start:end]
	}
	return slices.ContainsFunc(candidates, func(other value.Value) bool { return scalar.Equal(tx, v, other) })
}
