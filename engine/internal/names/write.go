package names

import (
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// ForWrite returns the text of the node that a literal or parameter means at
// one end of r in a write. The node may be new, and r nil. Writes do not
// guess: an untyped literal that exists only under types is an error.
func ForWrite(env *stmt.Env, tx *storage.Tx, t query.Term, r *storage.Relation, end storage.Direction) (string, error) {
	text, err := env.Text(t)
	if err != nil {
		return "", err
	}
	if text == "" {
		return "", value.Errorf(value.ErrInvalid, t.Pos, "a node's name cannot be empty")
	}
	if r != nil && r.Declared[end] != storage.Untyped {
		return asDeclared(tx, t, text, r, end)
	}
	typ, _ := storage.Split(text)
	if t.Untyped && typ != "" {
		return "", value.Errorf(value.ErrInvalid, t.Pos, "%s cannot be untyped: it starts with the type %s", Brief(text), typ)
	}
	within := EndType(r, end)
	mayLackType := within != storage.Untyped && typ != tx.Types()[within].Name
	mayBeTwin := t.Kind == query.Literal && typ == ""
	if t.Untyped || !mayLackType && !mayBeTwin {
		return text, nil
	}
	if n, ok := Exact(tx, text, within); ok {
		return tx.Text(n), nil
	}
	if mayBeTwin {
		if named := tx.Named(text); len(named) > 0 {
			return "", value.Errorf(value.ErrAmbiguous, t.Pos, "%s exists only with a type", Brief(text)).
				WithHint("write %s; :%s is the untyped node", listed(tx, named), Brief(text))
		}
	}
	return text, nil
}

func asDeclared(tx *storage.Tx, t query.Term, text string, r *storage.Relation, end storage.Direction) (string, error) {
	want := tx.Types()[r.Declared[end]].Name
	if t.Untyped {
		return "", value.Errorf(value.ErrInvalid, t.Pos, "%s needs a node of type %s here, not an untyped one", query.QuoteName(r.Name), want)
	}
	var declared Declared
	if typ, _ := storage.Split(text); typ != "" && typ != want {
		declared = DeclaredTypes(tx)
	}
	typed, err := declared.AppendAs(nil, want, []byte(text))
	if err != nil {
		return "", value.Errorf(value.ErrInvalid, t.Pos, "in %s, %v", query.QuoteName(r.Name), err)
	}
	return string(typed), nil
}

// Declared is the set of the types that relations declare.
type Declared map[string]bool

// DeclaredTypes returns the types that tx's relations declare.
func DeclaredTypes(tx *storage.Tx) Declared {
	declared, types := Declared{}, tx.Types()
	for r := range tx.Relations() {
		for _, t := range r.Declared {
			if t != storage.Untyped {
				declared[types[t].Name] = true
			}
		}
	}
	return declared
}

// AppendAs appends the node that text means where the type want is declared.
// Text that starts with that type is taken as it is, text that starts with
// another declared type is refused, and any other becomes the name.
func (d Declared) AppendAs(dst []byte, want string, text []byte) ([]byte, error) {
	switch typ, _ := storage.Split(text); {
	case string(typ) == want:
		return append(dst, text...), nil
	case len(typ) > 0 && d[string(typ)]:
		return dst, fmt.Errorf("%s is of type %s, but %s is needed", Brief(string(text)), typ, want)
	}
	typed := append(append(append(dst, want...), ':'), text...)
	if typ, _ := storage.Split(typed[len(dst):]); len(typ) == 0 {
		return dst, fmt.Errorf("%s cannot name a node of type %s: a name after a type cannot be empty or start with a space or //", Brief(string(text)), want)
	}
	return typed, nil
}
