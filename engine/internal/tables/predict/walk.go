package predict

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/rwr"
	"github.com/kgdb/kgdb/models/walk"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

var errorOption = models.Option{
	Name: "error", Kind: models.NumberOption, Min: 1e-12, Max: 1e-3,
	Help: "the most that a probability may be off, for each edge of its node",
}

func walkFrom(env *stmt.Env, s *query.Walk) (value.Result, error) {
	result := value.Table("node", "probability")
	p, err := env.Page(s.Limit, usualLimit)
	if err != nil {
		return result, err
	}
	err = env.Read(func(tx *storage.Tx) (err error) {
		var nodes []models.Node
		var probabilities []float64
		if s.Via != nil {
			nodes, probabilities, err = walkAlong(env, tx, s)
		} else {
			var spread walk.Spread
			spread, err = walkAround(env, tx, s)
			nodes, probabilities = spread.Nodes, spread.Probabilities
			result.Summary = fmt.Sprintf("each probability is within %.1e times its node's degree", spread.Epsilon)
		}
		if err = cmp.Or(err, env.ReserveRows(min(len(nodes), p.End), len(result.Columns))); err != nil {
			return err
		}
		best, err := highest(env.Ctx, tx, nodes, probabilities, p.End)
		for _, end := range stmt.Cut(best, p) {
			result.Add(value.Text(end.text), value.Float(end.probability))
		}
		return err
	})
	return result, err
}

// walkEnd is a node where a walk may end.
type walkEnd struct {
	text        string
	probability float64
}

func likelierFirst(a, b walkEnd) int {
	if a.probability != b.probability {
		return cmp.Compare(b.probability, a.probability)
	}
	return cmp.Compare(a.text, b.text)
}

// highest returns the likeliest nodes, and ties by name. It spells few of the
// rest, and keeps few however many tie.
func highest(ctx context.Context, tx *storage.Tx, nodes []models.Node, probabilities []float64, limit int) ([]walkEnd, error) {
	var best []walkEnd
	var floor walkEnd
	for i, p := range probabilities {
		if p == 0 || p < floor.probability {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if end := (walkEnd{tx.Text(storage.NodeID(nodes[i])), p}); likelierFirst(end, floor) < 0 {
			best = append(best, end)
		}
		if len(best)/2 > limit {
			slices.SortFunc(best, likelierFirst)
			best, floor = best[:limit], best[limit]
		}
	}
	slices.SortFunc(best, likelierFirst)
	return best, nil
}

func walkAround(env *stmt.Env, tx *storage.Tx, s *query.Walk) (walk.Spread, error) {
	settings, err := options.Parse(env, s.With, rwr.Restart, errorOption)
	if err != nil {
		return walk.Spread{}, err
	}
	seeds, err := seedsOf(env, tx, s.From, names.Anywhere)
	if err != nil {
		return walk.Spread{}, err
	}
	g, err := graphToWalk(env, tx, settings.Number(errorOption))
	if err != nil {
		return walk.Spread{}, err
	}
	return walk.Around(env.Ctx, g, seeds, settings.Number(rwr.Restart), settings.Number(errorOption))
}

// graphToWalk reads the whole graph if an error this small makes the walk
// visit much of it, and reserves the walk's memory.
func graphToWalk(env *stmt.Env, tx *storage.Tx, epsilon float64) (*models.Graph, error) {
	const bytesPerVisit, mostLocalVisits = 96, 1 << 19
	local := epsilon == 0 || epsilon*float64(tx.NodeBound()) > 1
	visits := tx.NodeBound()
	if local {
		visits = min(visits, mostLocalVisits)
	}
	if err := env.Reserve(int64(visits) * bytesPerVisit); err != nil {
		return nil, err
	}
	if local {
		return env.LiveGraph(tx), nil
	}
	return env.WholeGraph(tx)
}

// walkAlong shares the walkers evenly among the paths that VIA stands for.
func walkAlong(env *stmt.Env, tx *storage.Tx, s *query.Walk) (nodes []models.Node, probabilities []float64, err error) {
	if len(s.With) > 0 {
		return nil, nil, value.Errorf(value.ErrInvalid, s.With[0].Pos, "a walk with VIA takes no options").WithHint("leave out VIA for a walk with restart")
	}
	paths, err := walkablePaths(tx, s.Via)
	if err != nil {
		return nil, nil, err
	}
	first := paths[0][0]
	seeds, err := seedsOf(env, tx, s.From, names.At(tx.Relation(storage.RelationID(first.Relation())), storage.Direction(first&1)).OrAnywhere())
	if err != nil {
		return nil, nil, err
	}
	return walk.Along(env.Ctx, env.LiveGraph(tx), seeds, paths, env.Runtime("walking"))
}

func walkablePaths(tx *storage.Tx, via *query.Path) ([]models.Path, error) {
	paths, err := names.Paths(tx, via)
	for _, step := range slices.Concat(paths...) {
		if r := tx.Relation(storage.RelationID(step.Relation())); !graphs.Readable(tx, r) {
			return nil, value.Errorf(value.ErrInvalid, via.Pos, "%s holds prose or guesses, which walks do not follow", query.QuoteName(r.Name)).
				WithHint("FIND reads them")
		}
	}
	return paths, err
}

// seedsOf resolves the nodes after FROM. A parameter may hold several.
func seedsOf(env *stmt.Env, tx *storage.Tx, terms []query.Term, at names.Place) ([]models.Node, error) {
	var seeds []models.Node
	for _, term := range terms {
		values, err := env.Values(term)
		if err != nil {
			return nil, err
		}
		for _, v := range values {
			literal := query.Term{Pos: term.Pos, Kind: query.Literal, Text: v.String(), Untyped: term.Untyped, Quoted: true}
			n, err := names.Node(env, tx, literal, at)
			if err != nil {
				return nil, err
			}
			seeds = append(seeds, models.Node(n))
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}
