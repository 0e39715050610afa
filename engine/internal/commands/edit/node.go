package edit

import (
	"cmp"
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// renameNode keeps the node's id, so its edges, their properties and the models
// that know it need no change.
func renameNode(env *stmt.Env, s *query.RenameNode) (result value.Result, err error) {
	w := writer{env: env}
	err = env.Write(func(tx *storage.Tx) error {
		w.tx = tx
		n, err := names.ForEdit(env, tx, s.Node, names.Anywhere)
		if err != nil {
			return err
		}
		text, err := names.ForRename(env, tx, s.To, n)
		if err != nil {
			return err
		}
		if err := storage.CheckText(text); err != nil {
			return value.Errorf(err, s.To.Pos, "%v", err)
		}
		if _, taken := tx.Node(text); taken {
			return value.Errorf(value.ErrExists, s.To.Pos, "the node %s already exists", names.Brief(text)).WithHint("MERGE NODE joins two nodes")
		}
		edges, err := edgesToMove(env, tx, n, text, s.To.Pos)
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("renamed %s to %s", names.Brief(tx.Text(n)), names.Brief(text))
		if err := w.rename(n, text, edges); err != nil {
			return err
		}
		result = value.Result{Changed: int64(len(edges) + w.words), Summary: summary + w.wordSummary()}
		return nil
	})
	return result, err
}

func (w *writer) rename(n storage.NodeID, text string, edges []storage.Edge) error {
	// If the node is prose, the words of its old text go and those of its new text come.
	if err := w.prose.noteAll(w.env, w.tx, edges, proseRemoved); err != nil {
		return err
	}
	if err := w.tx.RenameNode(n, text); err != nil {
		return err
	}
	if err := w.prose.noteAll(w.env, w.tx, edges, proseAdded); err != nil {
		return err
	}
	return w.finish()
}

// edgesToMove returns n's edges, each once, if the node with that text may take them over.
func edgesToMove(env *stmt.Env, tx *storage.Tx, n storage.NodeID, text string, at query.Position) (edges []storage.Edge, err error) {
	var checked storage.Arc
	for arc := range tx.Row(n) {
		if len(edges) == 0 || arc.Relation != checked.Relation || arc.Direction != checked.Direction {
			if err := checkDeclared(tx, tx.Relation(arc.Relation), arc.Direction, text, at); err != nil {
				return nil, err
			}
			checked = arc
		}
		if arc.Neighbour == n && arc.Direction == storage.Backward {
			continue // A loop came as outgoing.
		}
		if err := cmp.Or(cancelled(env, len(edges)), push(env, &edges, edgeOf(n, arc))); err != nil {
			return nil, err
		}
	}
	return edges, nil
}

// checkDeclared refuses the node with that text if one end of r declares another type.
func checkDeclared(tx *storage.Tx, r *storage.Relation, end storage.Direction, text string, at query.Position) error {
	wanted := names.WriteEndOf(tx, r, end)
	if typ, _ := storage.Split(text); !wanted.Declared || typ == wanted.Type {
		return nil
	}
	return value.Errorf(value.ErrInvalid, at, "%s cannot be a %s of %s, which needs the type %s",
		names.Brief(text), endNames[end], query.QuoteName(r.Name), wanted.Type)
}

var endNames = [...]string{storage.Forward: "source", storage.Backward: "target"}

func mergeNode(env *stmt.Env, s *query.MergeNode) (result value.Result, err error) {
	w := writer{env: env}
	err = env.Write(func(tx *storage.Tx) error {
		w.tx = tx
		from, err := names.ForEdit(env, tx, s.Node, names.Anywhere)
		if err != nil {
			return err
		}
		into, err := names.ForEdit(env, tx, s.Into, names.OfType(tx.TypeOf(from)).OrAnywhere())
		if err != nil {
			return err
		}
		if from == into {
			result.Summary = "both are " + names.Brief(tx.Text(from))
			return nil
		}
		edges, err := edgesToMove(env, tx, from, tx.Text(into), s.Into.Pos)
		if err != nil {
			return err
		}
		summary := fmt.Sprintf("merged %s into %s: %s moved", names.Brief(tx.Text(from)), names.Brief(tx.Text(into)), phrase.Count(len(edges), "edge"))
		if err := w.move(edges, from, into); err != nil {
			return err
		}
		result = value.Result{Changed: int64(len(edges) + w.words), Summary: summary + w.wordSummary()}
		return nil
	})
	return result, err
}

// move replaces one node by another in edges. Where that gives a stored edge,
// the higher weight counts, and the stored edge's properties come first.
func (w *writer) move(edges []storage.Edge, from, into storage.NodeID) error {
	for i, old := range edges {
		moved := old
		for _, end := range bothEnds {
			if n := endOf(&moved, end); *n == from {
				*n = into
			}
		}
		moved.Weight = max(old.Weight, w.tx.Weight(moved.Source, moved.Relation, moved.Target))
		w.tx.Put(moved)
		err := cmp.Or(cancelled(w.env, i), w.copyProperties(old, moved), w.prose.noteAll(w.env, w.tx, []storage.Edge{moved}, proseAdded))
		if err != nil {
			return err
		}
	}
	if err := w.deleteAll(edges); err != nil {
		return err
	}
	return w.finish()
}

func (w *writer) copyProperties(from, to storage.Edge) error {
	for _, p := range w.tx.Properties(from.Source, from.Relation, from.Target) {
		if _, has := w.tx.Property(to.Source, to.Relation, to.Target, p.Name); has {
			continue
		}
		if _, err := w.tx.SetProperty(to.Source, to.Relation, to.Target, p.Name, p.Value); err != nil {
			return err
		}
	}
	return nil
}
