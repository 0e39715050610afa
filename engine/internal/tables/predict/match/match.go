// Package match gives RANK the planned API of conditions over today's matcher.
package match

import (
	old "github.com/kgdb/kgdb/engine/internal/match"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

type Conditions struct {
	where  []query.Condition
	given  string
	wanted []query.Term
}

func Bind(_ *stmt.Env, where []query.Condition, given string, wanted []query.Term) (*Conditions, error) {
	return &Conditions{where, given, wanted}, nil
}

func BindRelation(_ *stmt.Env, _ []query.Condition, _ string, wanted []query.Term) (*Conditions, error) {
	return nil, value.Errorf(value.ErrInvalid, wanted[0].Pos, "conditions on a ranked relation are not supported yet")
}

func (*Conditions) Prepare(*stmt.Env) error { return nil }
func (*Conditions) Type(int) value.Type     { return value.AnyType }
func (*Conditions) HasSubquery() bool       { return false }

func (c *Conditions) Start(env *stmt.Env, tx *storage.Tx) (*Matcher, error) {
	m, err := old.Prepare(env, tx, c.where, c.given, c.wanted)
	return &Matcher{m}, err
}

type Matcher struct{ *old.Matcher }

func (*Matcher) SetInputs(*stmt.Env)                                    {}
func (m *Matcher) Cell(i int) value.Value                               { return m.Value(i) }
func (*Matcher) EachWithRelation(storage.RelationID, func() bool) error { return nil }
