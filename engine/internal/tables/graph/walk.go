package graph

import (
	"fmt"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/graph/internal/pagerank"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/rwr"
	"github.com/kgdb/kgdb/models/walk"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const relationsOption = "relations"

// errorOption's default is that of a walk over the whole graph. A local one has none.
var errorOption = models.Option{
	Name: "error", Kind: models.NumberOption, Min: 1e-12, Max: 1e-3, Default: 1e-10,
	Help: "how far the probabilities may be off",
}

// walkTable is WALK. With VIA it is an exact path-constrained random walk. Without,
// it is a random walk with restart: PageRank, which FROM personalizes.
type walkTable struct {
	*query.Walk
	page      stmt.Page
	settings  models.Settings
	relations *query.Option // nil for all

	// steps and chain serve all inputs. They are set by the first that needs them.
	steps []models.Path
	chain *pagerank.Chain
}

func bindWalk(env *stmt.Env, s *query.Walk) (_ stmt.Table, err error) {
	t := &walkTable{Walk: s, relations: options.Find(s.With, relationsOption)}
	if s.Via != nil && len(s.With) > 0 {
		return nil, value.Errorf(value.ErrInvalid, s.With[0].Pos, "a walk with VIA takes no options").
			WithHint("leave out VIA for a walk with restart")
	}
	if err := options.Check(s.With, rwr.Restart.Name, errorOption.Name, relationsOption); err != nil {
		return nil, err
	}
	if t.settings, err = options.Pick(env, s.With, rwr.Restart, errorOption); err != nil {
		return nil, err
	}
	t.page, err = env.Page(s.Limit, usualLimit)
	return stmt.NewTable(t.scan, value.NodeColumn("node"), value.FloatColumn("probability")), err
}

func (t *walkTable) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	// A subquery walks once for each input, and must not keep the memory of them all.
	memory := budget.Claim{Budget: env.Budget}
	defer memory.ReleaseAll()
	var spread walk.Spread
	switch {
	case t.Via != nil:
		spread, err = t.alongPaths(env, tx, memory.Reserve)
	case t.From != nil && t.relations == nil:
		spread, err = t.locally(env, tx, memory.Reserve)
		outcome.Summary = fmt.Sprintf("each probability is within %.1e times its node's degree", spread.Epsilon)
	default:
		spread, err = t.overWholeGraph(env, tx)
	}
	if err != nil {
		return outcome, err
	}
	return outcome, scoredNodes{spread.Nodes, spread.Probabilities}.list(env.Ctx, tx, t.page, memory.Reserve, yield)
}

// locally reads only the graph around the seeds. Its bound on the error needs every edge to count both ways.
func (t *walkTable) locally(env *stmt.Env, tx *storage.Tx, reserve storage.Reserve) (walk.Spread, error) {
	const bytesPerVisit = 96
	const mostLocalVisits = 1 << 19
	seeds, err := seedsOf(env, tx, t.From, names.Anywhere)
	if err != nil || len(seeds) == 0 {
		return walk.Spread{}, err
	}
	// An error that is small beside the graph makes the walk visit much of it.
	epsilon := t.settings[errorOption.Name].Number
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

// overWholeGraph reads every edge that the walker may follow.
func (t *walkTable) overWholeGraph(env *stmt.Env, tx *storage.Tx) (spread walk.Spread, err error) {
	if t.relations != nil && t.steps == nil {
		if t.steps, err = listedSteps(env, tx, t.relations); err != nil {
			return spread, err
		}
	}
	w := pagerank.Walk{Restart: t.settings.Number(rwr.Restart), Tolerance: t.settings.Number(errorOption)}
	if t.From != nil {
		if w.Seeds, err = seedsOf(env, tx, t.From, startOf(tx, t.steps)); err != nil || len(w.Seeds) == 0 {
			return spread, err
		}
	}
	if t.chain == nil {
		ways := waysOf(tx, t.steps)
		if t.relations == nil {
			ways = allWays(tx)
		}
		if t.chain, err = readChain(env, tx, ways); err != nil {
			return spread, err
		}
	}
	spread.Nodes, spread.Probabilities, err = t.chain.Solve(env.Ctx, w)
	for i, p := range spread.Probabilities {
		spread.Probabilities[i] = withoutNoise(p)
	}
	return spread, err
}

// withoutNoise rounds off the last bits, which depend on the order of sums, so that nodes in like places tie.
func withoutNoise(p float64) float64 {
	const unit = 1 << 10
	return math.Float64frombits((math.Float64bits(p) + unit/2) &^ (unit - 1))
}

// alongPaths shares the walkers evenly among the paths that VIA stands for.
func (t *walkTable) alongPaths(env *stmt.Env, tx *storage.Tx, reserve storage.Reserve) (spread walk.Spread, err error) {
	paths, err := walkablePaths(tx, t.Via)
	if err != nil {
		return spread, err
	}
	seeds, err := seedsOf(env, tx, t.From, startOf(tx, paths))
	if err != nil || len(seeds) == 0 {
		return spread, err
	}
	runtime := env.Runtime("walking")
	runtime.OnReserve = reserve
	spread.Nodes, spread.Probabilities, err = walk.Along(env.Ctx, env.LiveGraph(tx), seeds, paths, runtime)
	return spread, err
}

// startOf returns the place of a node that some paths start from.
func startOf(tx *storage.Tx, paths []models.Path) names.Place {
	var starts []names.Place
	for _, path := range paths {
		starts = append(starts, names.At(tx.Relation(path[0].Relation()), directionOf(path[0])))
	}
	return names.AnyOf(starts).OrAnywhere()
}

func directionOf(step models.Step) storage.Direction {
	if step.IsBackward() {
		return storage.Backward
	}
	return storage.Forward
}

func walkablePaths(tx *storage.Tx, via *query.Path) ([]models.Path, error) {
	paths, err := names.Paths(tx, via)
	for _, step := range slices.Concat(paths...) {
		if r := tx.Relation(step.Relation()); !graphs.Readable(tx, r) {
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
			seeds = append(seeds, n)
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
