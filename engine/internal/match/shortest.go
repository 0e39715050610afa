package match

import (
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func shortestPath(env *stmt.Env, s *query.ShortestPath) (result value.Result, err error) {
	p, forward := newPattern(nil, ""), anyEdges()
	if s.Via != nil {
		forward = p.automaton(&query.Path{Pos: s.Via.Pos, Op: query.OneOrMore, Parts: []*query.Path{s.Via}})
	}
	if p.err != nil {
		return result, p.err
	}
	b := newBridge(forward)
	err = env.Read(func(tx *storage.Tx) (err error) {
		defer catch(&err)
		p.lookUpConstants(env, tx)
		var ends [2]storage.NodeID
		for i, t := range []query.Term{s.From, s.To} {
			ends[i], err = names.Node(env, tx, t, p.startPlace(b.sides[i].automaton).OrAnywhere())
			must(err)
		}
		var arcs []storage.Arc
		if ends[0] != ends[1] && b.meets(p.m, ends) {
			arcs = b.arcs(p.m)
		}
		result = pathResult(p.m, ends, arcs)
		return nil
	})
	return result, err
}

// pathResult lists a path's edges in the order in which it crosses them, each as it is stored.
func pathResult(m *machine, ends [2]storage.NodeID, arcs []storage.Arc) value.Result {
	result, from := value.Table("source", "relation", "target"), m.text(ends[0])
	switch {
	case ends[0] == ends[1]:
		result.Summary = "both ends are " + names.Brief(from)
	case arcs == nil:
		result.Summary = "no path leads from " + names.Brief(from) + " to " + names.Brief(m.text(ends[1]))
	}
	hops := grow[value.Hop](m, nil, len(arcs))
	result.Cells = grow(m, result.Cells, len(result.Columns)*len(arcs))
	for _, arc := range arcs {
		r, to := m.tx.Relation(arc.Relation), m.text(arc.Neighbour)
		m.charge(len(to))
		hop := value.Hop{From: from, Relation: r.Name, To: to, Backward: arc.Direction == storage.Backward && !r.Symmetric}
		if hops = append(hops, hop); hop.Backward {
			result.Add(value.Text(to), value.Text(r.Name), value.Text(from))
		} else {
			result.Add(value.Text(from), value.Text(r.Name), value.Text(to))
		}
		from = to
	}
	result.Evidence = &value.Evidence{Chains: []value.Chain{{Hops: hops}}}
	return result
}
