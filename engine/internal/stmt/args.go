package stmt

import (
	"cmp"
	"math"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
)

// Arg is the value of one parameter. Its text is valid UTF-8, in NFC.
type Arg struct {
	// Name is empty for an argument given by position.
	Name  string
	Value value.Value
	// List is not nil if the argument is a slice. Value is then null.
	List []value.Value
}

// Arg returns the argument for a parameter.
func (e *Env) Arg(parameter query.Term) (*Arg, error) {
	if i := parameter.Index - 1; i >= 0 && i < len(e.Args) && e.Args[i].Name == "" {
		return &e.Args[i], nil
	}
	if i, ok := slices.BinarySearchFunc(e.Args, parameter.Text, func(a Arg, name string) int { return cmp.Compare(a.Name, name) }); ok {
		return &e.Args[i], nil
	}
	return nil, value.Errorf(value.ErrInvalid, parameter.Pos, "the parameter $%s has no value", parameter.Text).
		WithHint("pass it as an argument, or with --param %s=VALUE", parameter.Text)
}

// Value returns a literal's text, a parameter's one value, or an input's, which
// may be null or a node.
func (e *Env) Value(t query.Term) (value.Value, error) {
	switch t.Kind {
	case query.Literal:
		return value.Text(t.Text), nil
	case query.Parameter:
		arg, err := e.Arg(t)
		if err != nil {
			return value.Value{}, err
		}
		if arg.List != nil {
			return value.Value{}, value.Errorf(value.ErrInvalid, t.Pos, "$%s holds a list, but one value is needed here", t.Text)
		}
		return arg.Value, nil
	case query.Variable:
		if e.IsInput(t.Text) {
			return e.Input(t.Text), nil
		}
		return value.Value{}, value.Errorf(value.ErrInvalid, t.Pos, "nothing gives ?%s a value", t.Text).
			WithHint("put the statement in parentheses inside a FIND that binds it")
	}
	return value.Value{}, value.Errorf(value.ErrInvalid, t.Pos, "a name, a number or a parameter is needed here")
}

// Values is Value for a place that also takes a parameter holding a slice.
func (e *Env) Values(t query.Term) ([]value.Value, error) {
	if t.Kind == query.Parameter {
		if arg, err := e.Arg(t); err == nil && arg.List != nil {
			return arg.List, nil
		}
	}
	v, err := e.Value(t)
	return []value.Value{v}, err
}

// Text returns a literal or a parameter as text. An input needs Value.Text.
func (e *Env) Text(t query.Term) (string, error) {
	v, err := e.Value(t)
	if err == nil && t.Kind == query.Parameter && v.Kind() == value.NullKind {
		return "", value.Errorf(value.ErrInvalid, t.Pos, "$%s is null, but a value is needed here", t.Text)
	}
	return v.String(), err
}

// Number returns a literal or a parameter as a finite number. what names the
// term in the error.
func (e *Env) Number(t query.Term, what string) (float64, error) {
	v, err := e.Value(t)
	if err != nil {
		return 0, err
	}
	number, ok := v.Number()
	if !ok {
		return 0, value.Errorf(value.ErrInvalid, t.Pos, "%s must be a number, not %s", what, strconv.Quote(v.String()))
	}
	return number, nil
}

// NoLimit is the count of LIMIT ALL. An offset can be added to it safely.
const NoLimit = math.MaxInt / 2

// LiftUsualLimit makes a table without LIMIT give all its rows, as it does in a subquery.
func (e *Env) LiftUsualLimit() { e.run.allRows = true }

// Limit returns a statement's LIMIT, or usual if it has none, and its OFFSET.
// A subquery has no usual limit.
func (e *Env) Limit(l query.Limit, usual int) (count, offset int, err error) {
	if l.All || e.IsSubquery() || e.run.allRows {
		usual = NoLimit
	}
	if count, err = e.count(l.Count, "LIMIT", usual); err != nil {
		return 0, 0, err
	}
	offset, err = e.count(l.Offset, "OFFSET", 0)
	return count, offset, err
}

func (e *Env) count(t query.Term, what string, usual int) (int, error) {
	if !t.Given() {
		return usual, nil
	}
	n, err := e.Number(t, what)
	if err == nil && (n < 0 || n != math.Trunc(n)) {
		err = value.Errorf(value.ErrInvalid, t.Pos, "%s must be a whole number, 0 or more, not %v", what, n)
	}
	if n >= NoLimit {
		return NoLimit, err
	}
	return int(n), err
}
