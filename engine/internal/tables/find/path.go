package find

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// pathSearch is PATH.
type pathSearch struct {
	ends    [2]query.Term
	machine *exec.Machine
	// automata is indexed as ends is.
	automata [2]*bind.Automaton
}

func bindPath(env *stmt.Env, s *query.ShortestPath) (stmt.Table, error) {
	q, forward := new(bind.Query), bind.AnyEdges()
	if s.Via != nil {
		var err error
		if q, forward, err = bind.Route(env, &query.Path{Pos: s.Via.Pos, Op: query.OneOrMore, Parts: []*query.Path{s.Via}}); err != nil {
			return nil, err
		}
	}
	p := &pathSearch{[2]query.Term{s.From, s.To}, exec.NewMachine(q), [2]*bind.Automaton{forward, forward.Reversed()}}
	return stmt.NewTable(p.scan, value.NodeColumn("source"), value.RelationColumn("relation"), value.NodeColumn("target"), value.FloatColumn("weight")), nil
}

func (p *pathSearch) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	defer halt.Catch(&err)
	p.machine.Start(env, tx)
	var ends [2]storage.NodeID
	for i, t := range p.ends {
		var found bool
		if ends[i], found, err = names.Given(env, tx, t, p.machine.Place(&bind.Place{Start: p.automata[i]}).OrAnywhere()); !found {
			return outcome, err
		}
	}
	var arcs []storage.Arc
	if ends[0] == ends[1] {
		outcome.Summary = "both ends are " + names.Brief(tx.Text(ends[0]))
	} else if arcs = exec.ShortestPath(p.machine, p.automata[storage.Forward], ends); arcs == nil {
		outcome.Summary = "no path leads from " + names.Brief(tx.Text(ends[0])) + " to " + names.Brief(tx.Text(ends[1]))
	}
	hops, err := listEdges(env, tx, ends[0], arcs, yield)
	outcome.Evidence = &value.Evidence{Chains: []value.Chain{{Hops: hops}}}
	return outcome, err
}

// listEdges gives a path's edges in the order in which it crosses them, each as it is stored.
func listEdges(env *stmt.Env, tx *storage.Tx, from storage.NodeID, arcs []storage.Arc, yield stmt.Yield) (hops []value.Hop, err error) {
	if hops, err = stmt.Grow(env, hops, len(arcs)); err != nil {
		return nil, err
	}
	for _, arc := range arcs {
		r := tx.Relation(arc.Relation)
		hop := value.Hop{From: tx.Text(from), Relation: r.Name, To: tx.Text(arc.Neighbour), Backward: arc.Direction == storage.Backward && !r.Symmetric}
		hops = append(hops, hop)
		source, target := from, arc.Neighbour
		if hop.Backward {
			source, target = target, source
		}
		if !yield(value.Node(source), value.Text(r.Name), value.Node(target), value.Float(tx.Weight(source, r.ID, target))) {
			break
		}
		from = arc.Neighbour
	}
	return hops, env.Ctx.Err()
}
