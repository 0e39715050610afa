package find

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// explainNoMatch gives a notice about the first condition that could never hold.
func explainNoMatch(m *exec.Machine) {
	for _, c := range m.Query.Conditions {
		switch {
		case c.Edge != nil && c.Edge.Relation.IsConstant():
			if noticeTypeMismatch(m, c.Edge, storage.Forward) || noticeTypeMismatch(m, c.Edge, storage.Backward) {
				return
			}
		case c.Property != nil && c.Property.Edge.Relation.IsConstant():
			if noticeUnknownProperty(m, c.Property) {
				return
			}
		}
	}
}

// noticeTypeMismatch points out a node at an end of a relation where no node has
// its type. Most often the ends are swapped.
func noticeTypeMismatch(m *exec.Machine, e *bind.Edge, end storage.Direction) bool {
	if !e.Ends[end].IsConstant() || m.Node(e.Ends[end]) == exec.NoNode {
		return false
	}
	tx := m.Tx
	n := m.Node(e.Ends[end])
	return names.NoticeTypeMismatch(m.Env, tx, tx.Relation(m.Relation(e.Relation)), end, n)
}

func noticeUnknownProperty(m *exec.Machine, p *bind.Property) bool {
	r := m.Tx.Relation(m.Relation(p.Edge.Relation))
	known := r.PropertyNames()
	if slices.Contains(known, p.Name.Text) {
		return false
	}
	hint := spell.DidYouMean(spell.Nearest(p.Name.Text, known))
	if hint != "" {
		hint = "; " + hint
	}
	m.Env.Notice("no edge of %s has the property %s%s", query.QuoteName(r.Name), query.QuoteName(p.Name.Text), hint)
	return true
}
