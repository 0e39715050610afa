package graph

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/topk"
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

// walkTable is WALK. With VIA it is an exact path-constrained random walk. Without,
// it is a random walk with restart, also known as personalized PageRank.
type walkTable struct {
	*query.Walk
	page     stmt.Page
	settings models.Settings
}

func bindWalk(env *stmt.Env, s *query.Walk) (_ stmt.Table, err error) {
	t := walkTable{Walk: s}
	if s.Via != nil && len(s.With) > 0 {
		return nil, value.Errorf(value.ErrInvalid, s.With[0].Pos, "a walk with VIA takes no options").
			WithHint("leave out VIA for a walk with restart")
	}
	if t.settings, err = options.Parse(env, s.With, rwr.Restart, errorOption); err != nil {
		return nil, err
	}
	t.page, err = env.Page(s.Limit, usualLimit)
	return stmt.NewTable(t.scan, value.NodeColumn("node"), value.FloatColumn("probability")), err
}

func (t walkTable) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	// A subquery walks once for each input, and must not keep the memory of them all.
	memory := budget.Claim{Budget: env.Budget}
	defer memory.ReleaseAll()
	var spread walk.Spread
	if t.Via != nil {
		spread, err = t.alongPaths(env, tx, memory.Reserve)
	} else {
		spread, err = t.withRestart(env, tx, memory.Reserve)
		outcome.Summary = fmt.Sprintf("each probability is within %.1e times its node's degree", spread.Epsilon)
	}
	if err != nil {
		return outcome, err
	}
	const bytesPerEnd = 128 // with its text, and twice over in a top-k list
	if err := memory.Reserve(int64(min(len(spread.Nodes), t.page.End)) * bytesPerEnd); err != nil {
		return outcome, err
	}
	best, err := likeliest(env.Ctx, tx, spread, t.page.End)
	for _, end := range stmt.Cut(best, t.page) {
		if !yield(value.Node(end.node), value.Float(end.probability)) {
			break
		}
	}
	return outcome, err
}

func (t walkTable) withRestart(env *stmt.Env, tx *storage.Tx, reserve storage.Reserve) (walk.Spread, error) {
	const bytesPerVisit, mostLocalVisits = 96, 1 << 19
	seeds, err := seedsOf(env, tx, t.From, names.Anywhere)
	if err != nil || len(seeds) == 0 {
		return walk.Spread{}, err
	}
	// An error that is small beside the graph makes the walk visit much of it.
	epsilon := t.settings.Number(errorOption)
	local := epsilon == 0 || epsilon*float64(tx.NodeBound()) > 1
	g := env.LiveGraph(tx)
	visits := min(tx.NodeBound(), mostLocalVisits)
	if !local {
		visits = tx.NodeBound()
		if g, err = env.WholeGraph(tx); err != nil {
			return walk.Spread{}, err
		}
	}
	if err := reserve(int64(visits) * bytesPerVisit); err != nil {
		return walk.Spread{}, err
	}
	return walk.Around(env.Ctx, g, seeds, t.settings.Number(rwr.Restart), epsilon)
}

// alongPaths shares the walkers evenly among the paths that VIA stands for.
func (t walkTable) alongPaths(env *stmt.Env, tx *storage.Tx, reserve storage.Reserve) (spread walk.Spread, err error) {
	paths, err := walkablePaths(tx, t.Via)
	if err != nil {
		return spread, err
	}
	var starts []names.Place
	for _, path := range paths {
		starts = append(starts, names.At(tx.Relation(storage.RelationID(path[0].Relation())), storage.Direction(path[0]&1)))
	}
	seeds, err := seedsOf(env, tx, t.From, names.AnyOf(starts).OrAnywhere())
	if err != nil || len(seeds) == 0 {
		return spread, err
	}
	runtime := env.Runtime("walking")
	runtime.OnReserve = reserve
	spread.Nodes, spread.Probabilities, err = walk.Along(env.Ctx, env.LiveGraph(tx), seeds, paths, runtime)
	return spread, err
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

// seedsOf resolves the nodes after FROM, of which a parameter may hold several.
// There are none if an input names no node.
func seedsOf(env *stmt.Env, tx *storage.Tx, from []query.Term, at names.Place) (seeds []models.Node, err error) {
	for _, term := range from {
		terms, err := spreadOut(env, term)
		if err != nil {
			return nil, err
		}
		for _, one := range terms {
			n, found, err := names.Given(env, tx, one, at)
			if !found {
				return nil, err
			}
			seeds = append(seeds, models.Node(n))
		}
	}
	slices.Sort(seeds)
	return slices.Compact(seeds), nil
}

// spreadOut turns a parameter into a literal for each of its values.
func spreadOut(env *stmt.Env, term query.Term) (terms []query.Term, err error) {
	if term.Kind != query.Parameter {
		return []query.Term{term}, nil
	}
	values, err := env.Values(term)
	for _, v := range values {
		terms = append(terms, query.Term{Pos: term.Pos, Kind: query.Literal, Text: v.String(), Quoted: true})
	}
	return terms, err
}

// walkEnd is a node where a walk may end.
type walkEnd struct {
	node        models.Node
	text        string
	probability float64
}

// likeliest returns the first nodes by probability, and then by text. It reads
// the text only of those that may be among them.
func likeliest(ctx context.Context, tx *storage.Tx, spread walk.Spread, limit int) ([]walkEnd, error) {
	best := topk.New(limit, func(a, b walkEnd) int {
		return cmp.Or(cmp.Compare(b.probability, a.probability), cmp.Compare(a.text, b.text))
	})
	for i, p := range spread.Probabilities {
		if threshold, _ := best.Threshold(); p == 0 || p < threshold.probability {
			continue
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		n := spread.Nodes[i]
		best.Add(walkEnd{n, tx.Text(storage.NodeID(n)), p})
	}
	return best.Sorted(), nil
}
