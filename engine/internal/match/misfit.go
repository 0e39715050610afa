package match

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// noteMisfit says why nothing matched, if a node stands at an end of a relation
// where no node has its type. Most often the ends are swapped.
func (p *pattern) noteMisfit() {
	for _, c := range p.clauses {
		if c.link == nil || !c.link.relation.isConstant() {
			continue
		}
		for _, end := range directions {
			if s := c.link.ends[end]; s.isConstant() && p.m.node(s) != noNode && p.noteMisfitAt(c.link, end) {
				return
			}
		}
	}
}

func (p *pattern) noteMisfitAt(l *link, end storage.Direction) bool {
	tx, n := p.m.tx, p.m.node(l.ends[end])
	r, typ := tx.Relation(p.m.relation(l.relation)), tx.TypeOf(n)
	if r.Edges == 0 || names.EndHasType(tx, r, end, typ) {
		return false
	}
	ends, kind, hint := [...]string{"source", "target"}, "of type "+tx.Types()[typ].Name, ""
	if typ == storage.Untyped {
		kind = "untyped"
	}
	if names.EndHasType(tx, r, end.Reverse(), typ) {
		hint = "; are the ends swapped?"
	}
	p.m.env.Notice("%s cannot match: no %s of %s is %s%s", names.Brief(tx.Text(n)), ends[end], query.QuoteName(r.Name), kind, hint)
	return true
}
