package find

import (
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var costOption = models.Option{
	Name: "cost", Kind: models.ChoiceOption, Choices: []string{"edges", "weight"},
	Help: "what the path has least of: edges, or the sum of their weights",
}

// pathSearch is PATH.
type pathSearch struct {
	ends     [2]query.Term
	byWeight bool
	machine  *exec.Machine
	// automata is indexed as ends is.
	automata [2]*bind.Automaton
}

func bindPath(env *stmt.Env, s *query.ShortestPath) (stmt.Table, error) {
	settings, err := options.Parse(env, s.With, costOption)
	if err != nil {
		return nil, err
	}
	q := new(bind.Query)
	forward := bind.AnyEdges()
	if s.Via != nil {
		if q, forward, err = bind.Route(env, &query.Path{Pos: s.Via.Pos, Op: query.OneOrMore, Parts: []*query.Path{s.Via}}); err != nil {
			return nil, err
		}
	}
	p := &pathSearch{
		ends: [2]query.Term{s.From, s.To}, byWeight: settings.Choice(costOption) == "weight",
		machine: exec.NewMachine(q), automata: [2]*bind.Automaton{forward, forward.Reversed()},
	}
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
	// A subquery searches once for each input, and must not keep the memory of them all.
	memory := env.NewEnv(env.Ctx)
	defer memory.Finish()
	p.machine.Env = memory
	var arcs []storage.Arc
	arcs, outcome.Summary = p.search(tx, ends)
	hops, err := listEdges(memory, tx, ends[0], arcs, yield)
	outcome.Evidence = &value.Evidence{Chains: []value.Chain{{Hops: hops}}}
	return outcome, err
}

// search returns the edges of the best path, and a summary if there is something to say. It may halt.
func (p *pathSearch) search(tx *storage.Tx, ends [2]storage.NodeID) (arcs []storage.Arc, summary string) {
	switch {
	case ends[0] == ends[1]:
		return nil, "both ends are " + names.Brief(tx.Text(ends[0]))
	case p.byWeight:
		var cost float64
		arcs, cost = exec.CheapestPath(p.machine, p.automata[storage.Forward], ends)
		summary = fmt.Sprintf("the weights add up to %.12g", cost)
	default:
		arcs = exec.ShortestPath(p.machine, p.automata[storage.Forward], ends)
	}
	if arcs == nil {
		summary = "no path leads from " + names.Brief(tx.Text(ends[0])) + " to " + names.Brief(tx.Text(ends[1]))
	}
	return arcs, summary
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
