package names

import (
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Exact returns the node with that text, else the node of that name in the
// type within, which is a relation's EndType or Untyped.
func Exact(tx *storage.Tx, text string, within storage.TypeID) (storage.NodeID, bool) {
	if n, ok := tx.Node(text); ok || within == storage.Untyped {
		return n, ok
	}
	return tx.NodeOf(within, text)
}

// Find resolves a literal or a parameter in a read. An unknown literal is an
// error, but an unknown parameter is only not found.
func Find(env *stmt.Env, tx *storage.Tx, t query.Term, within storage.TypeID) (n storage.NodeID, found bool, err error) {
	text, err := env.Text(t)
	if err != nil {
		return 0, false, err
	}
	if t.Untyped {
		n, found = tx.NodeOf(storage.Untyped, text)
	} else {
		n, found = Exact(tx, text, within)
	}
	if found || t.Kind == query.Parameter {
		return n, found, nil
	}
	switch named := tx.Named(text); {
	case len(named) == 0 || t.Untyped:
		return 0, false, unknownNode(env, tx, t, text)
	case len(named) > 1:
		return 0, false, value.Errorf(value.ErrAmbiguous, t.Pos, "%s names %d nodes", Brief(text), len(named)).
			WithHint("write %s", listed(tx, named))
	default:
		return named[0], true, nil
	}
}

// Node is Find for a statement that cannot go on without the node.
func Node(env *stmt.Env, tx *storage.Tx, t query.Term, within storage.TypeID) (storage.NodeID, error) {
	n, found, err := Find(env, tx, t, within)
	if err != nil || found {
		return n, err
	}
	text, _ := env.Text(t)
	return 0, unknownNode(env, tx, t, text)
}

// Subject resolves a node that may follow its type, as in "protein YAL001C".
func Subject(env *stmt.Env, tx *storage.Tx, s query.Subject) (storage.NodeID, error) {
	if !s.Type.Given() {
		return Node(env, tx, s.Node, storage.Untyped)
	}
	typ, err := Type(tx, s.Type)
	if err != nil {
		return 0, err
	}
	text, err := env.Text(s.Node)
	if err != nil {
		return 0, err
	}
	if prefix, _ := storage.Split(text); prefix != s.Type.Text {
		text = s.Type.Text + ":" + text
	}
	if n, ok := tx.Node(text); ok && tx.TypeOf(n) == typ {
		return n, nil
	}
	return 0, unknownNode(env, tx, s.Node, text)
}

func unknownNode(env *stmt.Env, tx *storage.Tx, t query.Term, text string) error {
	e := value.Errorf(value.ErrNotFound, t.Pos, "unknown node %s", Brief(text))
	e.Hint = spell.DidYouMean(nearestNodes(env, tx, text))
	if t.Kind != query.Literal || t.Quoted || t.Untyped || !storage.IsIdentifier(text) {
		return e
	}
	if e.Hint == "" {
		return e.WithHint("write ?%s for a variable", text)
	}
	return e.WithHint("%s Or write ?%s for a variable", e.Hint, text)
}

func listed(tx *storage.Tx, nodes []storage.NodeID) string {
	const mostListed = 12
	var texts []string
	for _, n := range nodes[:min(len(nodes), mostListed)] {
		texts = append(texts, Brief(tx.Text(n)))
	}
	slices.Sort(texts)
	if len(nodes) > mostListed {
		texts = append(texts, fmt.Sprintf("one of %d more", len(nodes)-mostListed))
	}
	return phrase.Or(texts)
}

// Brief quotes a node for a message, and cuts a very long one short.
func Brief(text string) string {
	const mostRunes = 120
	if utf8.RuneCountInString(text) > mostRunes {
		text = fmt.Sprintf("%.*s…", mostRunes, text)
	}
	return query.QuoteNode(text)
}
