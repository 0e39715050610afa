package graph

import (
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/graph/internal/pagerank"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// ways says, for each relation that a walker may follow, in which directions.
type ways map[*storage.Relation][2]bool

// allWays is both ways along every relation that models may read.
func allWays(tx *storage.Tx) ways {
	all := ways{}
	for r := range tx.Relations() {
		if graphs.Readable(tx, r) {
			all[r] = [2]bool{true, true}
		}
	}
	return all
}

func waysOf(tx *storage.Tx, steps []models.Path) ways {
	some := ways{}
	for _, step := range slices.Concat(steps...) {
		r := tx.Relation(step.Relation())
		directions := some[r]
		directions[directionOf(step)] = true
		directions[storage.Backward] = directions[storage.Backward] || r.Symmetric
		some[r] = directions
	}
	return some
}

// listedSteps resolves the option relations, each step as a path of its own.
func listedSteps(env *stmt.Env, tx *storage.Tx, o *query.Option) (steps []models.Path, err error) {
	for _, item := range o.Items {
		listed, err := pathsOfItem(env, item)
		if err != nil {
			return nil, err
		}
		for _, p := range listed {
			paths, err := walkablePaths(tx, p)
			if err != nil {
				return nil, err
			}
			steps = append(steps, paths...)
		}
	}
	return steps, nil
}

func pathsOfItem(env *stmt.Env, item query.Item) (paths []*query.Path, err error) {
	if item.As.Given() || item.Path != nil && !item.Path.IsOneEdge() {
		return nil, value.Errorf(value.ErrInvalid, item.Pos, "relations takes single steps").
			WithHint("write a relation, or ^ and a relation to follow it backwards, as in (cites, ^author)")
	}
	if item.Path != nil {
		return []*query.Path{item.Path}, nil
	}
	values, err := env.Values(item.Term)
	for _, v := range values {
		paths = append(paths, &query.Path{Pos: item.Pos, Op: query.Step, Relation: v.String()})
	}
	return paths, err
}

// readChain reads the edges that a walker may follow. Like a model, it leaves out those that touch prose.
func readChain(env *stmt.Env, tx *storage.Tx, w ways) (*pagerank.Chain, error) {
	undirected := true
	listedOnce, arcs := 0, 0
	for r, directions := range w {
		listedOnce += r.Edges
		arcs += r.Edges
		if directions[storage.Forward] && directions[storage.Backward] {
			arcs += r.Edges
		} else {
			undirected = false
		}
	}
	count := arcs
	if undirected {
		count = listedOnce
	}
	if err := env.Reserve(pagerank.Bytes(count, tx.NodeBound(), undirected)); err != nil {
		return nil, err
	}
	edges := pagerank.NewEdges(count, undirected)
	prose, _ := tx.TypeNamed(graphs.ProseType)
	var types []storage.TypeID // read only if some relation needs them
	for _, r := range slices.SortedFunc(maps.Keys(w), func(a, b *storage.Relation) int { return int(a.ID) - int(b.ID) }) {
		mixed := graphs.TouchesProse(tx, r)
		if mixed && types == nil {
			types = tx.NodeTypes()
		}
		directions := w[r]
		for e := range edgesUntilDone(env.Ctx, tx, r.ID) {
			if mixed && (types[e.Source] == prose || types[e.Target] == prose) {
				continue
			}
			if r.Symmetric && e.Source == e.Target {
				e.Weight /= 2 // it is added both ways, but is one way to go
			}
			if directions[storage.Forward] {
				edges.Add(e.Source, e.Target, e.Weight)
			}
			if directions[storage.Backward] && !undirected {
				edges.Add(e.Target, e.Source, e.Weight)
			}
		}
	}
	if err := env.Ctx.Err(); err != nil {
		return nil, err
	}
	return pagerank.NewChain(env.Ctx, edges, tx.NodeBound(), env.Threads)
}
