package names

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Lookup returns the node that text means at a place, as it would if it were a
// parameter. The error, which has no position, says that it means several.
func Lookup(tx *storage.Tx, text string, at Place) (n storage.NodeID, found bool, err error) {
	n, found, err = resolve(tx, text, at)
	if found || err != nil {
		return n, found, err
	}
	// Any node that is found from here on has no edge at the place.
	if typ, _ := storage.Split(text); typ != "" || at.orAnywhere || at.isMixed() {
		if n, found = tx.Node(text); found {
			return n, true, nil
		}
	}
	if !at.orAnywhere {
		return 0, false, nil
	}
	all := named(tx, text)
	if others := filter(all, func(n storage.NodeID) bool { return !IsProse(tx, n) }); len(others) > 0 {
		all = others // A node is often named like its own title or label.
	}
	return only(tx, text, all)
}

// resolve is the part of the rule that reads and writes share. What it finds
// depends only on the place's type or on the nodes that stand there.
func resolve(tx *storage.Tx, text string, at Place) (n storage.NodeID, found bool, err error) {
	switch {
	case at.typ != storage.Untyped:
		n, found = ofType(tx, text, at.typ)
		return n, found, nil
	case at.isMixed():
		if n, found = tx.Node(text); found && at.holds(tx, n) {
			return n, true, nil
		}
		return only(tx, text, filter(named(tx, text), func(n storage.NodeID) bool { return at.holds(tx, n) }))
	}
	n, found = tx.Node(text)
	return n, found, nil
}

// ofType finds the node of a type by its whole text or by its name.
func ofType(tx *storage.Tx, text string, t storage.TypeID) (storage.NodeID, bool) {
	if typ, name := storage.Split(text); typ == typeName(tx, t) {
		if n, found := tx.NodeOf(t, name); found {
			return n, true
		}
	}
	return tx.NodeOf(t, storedName(text))
}

// named is Tx.Named that also finds a name that is stored with a word joiner.
func named(tx *storage.Tx, name string) []storage.NodeID { return tx.Named(storedName(name)) }

// only returns the one node among candidates. Several are an error that lists them.
func only(tx *storage.Tx, text string, candidates []storage.NodeID) (n storage.NodeID, found bool, err error) {
	switch len(candidates) {
	case 0:
		return 0, false, nil
	case 1:
		return candidates[0], true, nil
	}
	return 0, false, value.Errorf(value.ErrAmbiguous, query.Position{}, "%s names %d nodes", Brief(text), len(candidates)).
		WithHint("write %s", listed(tx, candidates))
}

// Find resolves a literal, a parameter or a subquery's input in a read. An
// unknown literal is an error, but anything else that is unknown is only not found.
func Find(env *stmt.Env, tx *storage.Tx, t query.Term, at Place) (n storage.NodeID, found bool, err error) {
	v, err := env.Value(t)
	switch {
	case err != nil || v.Kind() == value.NullKind:
		return 0, false, err
	case v.Kind() == value.NodeKind:
		return v.Node(), true, nil
	case t.Untyped:
		n, found = tx.NodeOf(storage.Untyped, t.Text)
	case t.Kind == query.Literal:
		n, found, err = findLiteral(tx, t.Text, at, !env.Writing())
	default:
		n, found, err = Lookup(tx, v.String(), at)
	}
	switch {
	case err != nil:
		return 0, false, value.At(t.Pos, err)
	case !found && t.Kind == query.Literal:
		return 0, false, unknownNode(env, tx, t, t.Text, at)
	}
	return n, found, nil
}

// findLiteral goes on where a parameter would give up, since a person wrote the
// literal. It takes the first of these that exists:
//
//  1. the node that the place's own rule gives;
//  2. an RDF literal of that lexical form, or a node of that label, at the place;
//  3. the node with exactly that text, or the one of that name, unless it is prose or a label;
//  4. a node of that label;
//  5. the prose or the label itself.
func findLiteral(tx *storage.Tx, text string, at Place, byLabel bool) (n storage.NodeID, found bool, err error) {
	n, found, err = resolve(tx, text, at)
	if err != nil || found && (at.typ != storage.Untyped || at.holds(tx, n)) {
		return n, found, err
	}
	var labels Labels
	if byLabel {
		labels = LabelsOf(tx)
	}
	labelled := labels.find(text)
	fits := func(n storage.NodeID) bool { return at.holds(tx, n) }
	if at.typ != storage.Untyped {
		fits = func(n storage.NodeID) bool { return at.admits(tx, n) }
	}
	spelt := named(tx, text)
	if exact, exists := tx.Node(text); exists {
		if !IsProse(tx, exact) && !labels.isLabel(exact) {
			spelt = nil
		}
		spelt = append(filter(spelt, func(n storage.NodeID) bool { return n != exact }), exact)
	}
	for _, candidates := range [][]storage.NodeID{
		filter(rdfLiterals(tx, text), fits),
		filter(labelled, fits),
		filter(spelt, func(n storage.NodeID) bool { return !IsProse(tx, n) && !labels.isLabel(n) }),
		labelled,
		filter(spelt, func(n storage.NodeID) bool { return at.orAnywhere || !IsProse(tx, n) || tx.Text(n) == text }),
	} {
		if len(candidates) > 0 {
			return only(tx, text, candidates)
		}
	}
	return 0, false, nil
}

// Given is Find for the node that a statement is about, such as the source of
// RANK. An unknown parameter is an error too, so only an input can be not found.
// At an end of mixed types, the node need not stand there yet if its type does.
func Given(env *stmt.Env, tx *storage.Tx, t query.Term, at Place) (n storage.NodeID, found bool, err error) {
	n, found, err = Find(env, tx, t, at)
	if err != nil || found {
		return n, found, err
	}
	text, err := env.Text(t)
	if err != nil {
		return 0, false, err
	}
	n, found, err = only(tx, text, filter(named(tx, text), func(n storage.NodeID) bool { return at.admits(tx, n) }))
	if err != nil || found || t.Kind == query.Variable {
		return n, found, value.At(t.Pos, err)
	}
	return 0, false, unknownNode(env, tx, t, text, at)
}

// Node is Given for a statement that cannot go on without the node.
func Node(env *stmt.Env, tx *storage.Tx, t query.Term, at Place) (storage.NodeID, error) {
	n, found, err := Given(env, tx, t, at)
	if err != nil || found {
		return n, err
	}
	text, _ := env.Text(t)
	return 0, unknownNode(env, tx, t, text, at)
}

// ForDelete resolves a literal or a parameter whose edges are to be deleted.
// Unlike a read, it never falls back on a node that does not belong at the
// place, and never chooses between the nodes of one name.
func ForDelete(env *stmt.Env, tx *storage.Tx, t query.Term, at Place) (n storage.NodeID, found bool, err error) {
	n, found, err = Find(env, tx, t, at)
	if !found {
		return 0, false, err
	}
	text, _ := env.Text(t)
	if t.Untyped {
		return n, true, nil
	}
	if _, isRule, _ := resolve(tx, text, at); isRule {
		return n, true, nil
	}
	if at.orAnywhere && tx.Text(n) != text {
		n, found, err = only(tx, text, named(tx, text))
		if labelled := LabelsOf(tx).appendLabelled(nil, n); found && t.Kind == query.Literal && len(labelled) > 0 {
			return 0, false, labelError(tx, t, text, labelled, n)
		}
		return n, found, value.At(t.Pos, err)
	}
	typ, _ := storage.Split(text)
	switch {
	case at.orAnywhere, at.holds(tx, n), tx.Text(n) == text && (typ != "" || at.typ == storage.Untyped):
		return n, true, nil
	case at.typ != storage.Untyped:
		return 0, false, unknownNode(env, tx, t, typeName(tx, at.typ)+":"+text, at)
	}
	return 0, false, value.Errorf(value.ErrAmbiguous, t.Pos, "%s exists only with a type", Brief(text)).
		WithHint("write %s", Brief(tx.Text(n)))
}

// labelError refuses a literal in a write that a read would take for the labelled nodes.
func labelError(tx *storage.Tx, t query.Term, text string, labelled []storage.NodeID, label storage.NodeID) error {
	return value.Errorf(value.ErrAmbiguous, t.Pos, "%s is a label, which a statement that writes does not take", Brief(text)).
		WithHint("write %s; %s is the label itself", listed(tx, labelled), Brief(tx.Text(label)))
}

// ForEdit is ForDelete for a statement that cannot go on without the node.
func ForEdit(env *stmt.Env, tx *storage.Tx, t query.Term, at Place) (storage.NodeID, error) {
	n, found, err := ForDelete(env, tx, t, at)
	if err != nil || found {
		return n, err
	}
	text, _ := env.Text(t)
	return 0, unknownNode(env, tx, t, text, at)
}

// Subject is Node for one that may follow its type, as in "protein YAL001C".
func Subject(env *stmt.Env, tx *storage.Tx, s query.Subject) (storage.NodeID, error) {
	n, found, err := GivenSubject(env, tx, s)
	if err != nil || found {
		return n, err
	}
	return 0, value.Errorf(value.ErrNotFound, s.Node.Pos, "%s is no node", s.Node)
}

// GivenSubject is Given for a node that may follow its type.
func GivenSubject(env *stmt.Env, tx *storage.Tx, s query.Subject) (n storage.NodeID, found bool, err error) {
	if !s.Type.Given() {
		return Given(env, tx, s.Node, Anywhere)
	}
	typ, err := Type(tx, s.Type)
	if err != nil {
		return 0, false, err
	}
	text, err := env.Text(s.Node)
	if err != nil {
		return 0, false, err
	}
	if n, found, _ := Find(env, tx, s.Node, OfType(typ)); found && tx.TypeOf(n) == typ {
		return n, true, nil
	}
	if s.Node.Kind == query.Variable {
		return 0, false, nil
	}
	if prefix, _ := storage.Split(text); prefix != s.Type.Text {
		text = s.Type.Text + ":" + text
	}
	return 0, false, unknownNode(env, tx, s.Node, text, OfType(typ))
}

func unknownNode(env *stmt.Env, tx *storage.Tx, t query.Term, text string, at Place) error {
	e := value.Errorf(value.ErrNotFound, t.Pos, "unknown node %s", Brief(text))
	switch labelled := LabelsOf(tx).find(text); {
	case len(labelled) > 0 && env.Writing():
		return e.WithHint("a statement that writes takes no label; write %s", listed(tx, labelled))
	case len(labelled) > 0 && t.Kind == query.Parameter:
		return e.WithHint("a parameter is never taken for a label; pass %s", listed(tx, labelled))
	}
	if t.Kind == query.Literal && !t.Quoted && strings.EqualFold(text, "NULL") {
		return e.WithHint("test for no value with IS NULL or IS NOT NULL")
	}
	e.Hint = spell.DidYouMean(nearestNodes(env, tx, text, at))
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
