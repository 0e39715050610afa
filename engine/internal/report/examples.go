package report

import (
	"context"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/storage"
)

// A search for examples looks at up to maxSampled edges, and has up to maxTries of them explained for one path.
const maxSampled, maxTries = 1000, 12

// explainer asks a model about stored edges along one step.
type explainer struct {
	ctx    context.Context
	tx     *storage.Tx
	labels names.Labels
	graph  *models.Graph
	model  *ranking.Model
	step   models.Step
}

// examples returns a chain for each rule that is a path: one with which the model explains a stored edge,
// or else the path over variables.
func (a explainer) examples(rules []models.Rule) ([][]value.Hop, error) {
	chains := make([][]value.Hop, len(rules))
	asker, err := a.model.Ask(a.graph, a.step, nil)
	if err != nil {
		return chains, err
	}
	defer asker.Release()
	edges := a.sample()
	for i, r := range rules {
		if r.Feature.Kind != models.PathFeature || len(r.Feature.Path) == 0 {
			continue
		}
		for at, tries := 0, 0; chains[i] == nil && at < len(edges) && tries < maxTries; at++ {
			if err := a.ctx.Err(); err != nil {
				return chains, err
			}
			if edge := edges[at]; a.mayFollow(edge, r.Feature.Path) {
				tries++
				a.collect(chains, rules, asker.Explain(a.ctx, models.Question{Source: edge.From}, edge.To).Contributions)
				edges = slices.Delete(edges, at, at+1)
				at--
			}
		}
		if chains[i] == nil {
			chains[i] = a.overVariables(r.Feature.Path)
		}
	}
	return chains, a.ctx.Err()
}

// sample returns stored edges along the step, evenly spread and in an order that does not keep a source's together.
func (a explainer) sample() (edges []models.Hop) {
	r := a.tx.Relation(a.step.Relation())
	stride := 1 + r.Edges/maxSampled
	seen := 0
	for e := range a.tx.Edges(r.ID) {
		seen++
		if seen%stride != 0 {
			continue
		}
		if a.ctx.Err() != nil {
			break
		}
		if a.step.IsBackward() {
			e.Source, e.Target = e.Target, e.Source
		}
		edges = append(edges, models.Hop{From: e.Source, Step: a.step, To: e.Target})
	}
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
	return edges
}

// mayFollow is a cheap test that path can leave one end of edge and reach the other, without the edge itself.
func (a explainer) mayFollow(edge models.Hop, path models.Path) bool {
	last := path[len(path)-1]
	return a.hasOther(edge.From, path[0], path[0] == edge.Step) && a.hasOther(edge.To, a.graph.Reverse(last), last == edge.Step)
}

func (a explainer) hasOther(n models.Node, step models.Step, besidesOne bool) bool {
	count := len(a.graph.Row(n).Neighbours(step))
	return count > 1 || count == 1 && !besidesOne
}

func (a explainer) collect(chains [][]value.Hop, rules []models.Rule, parts []models.Contribution) {
	for _, part := range parts {
		i := slices.IndexFunc(rules, func(r models.Rule) bool {
			return r.Feature.Kind == part.Feature.Kind && slices.Equal(r.Feature.Path, part.Feature.Path)
		})
		if i >= 0 && chains[i] == nil && part.Feature.Kind == models.PathFeature && part.Example != nil {
			chains[i] = names.Hops(a.tx, part.Example)
			for j, hop := range chains[i] {
				chains[i][j] = value.Hop{From: a.shown(hop.From), Relation: a.shown(hop.Relation), To: a.shown(hop.To), Backward: hop.Backward}
			}
		}
	}
}

// shown returns a node or relation as the page shows it.
func (a explainer) shown(text string) string { return label(a.labels.InPlace(text)) }

func (a explainer) overVariables(path models.Path) []value.Hop {
	hops := make([]value.Hop, len(path))
	for i, step := range path {
		hops[i] = value.Hop{
			From: "?x" + strconv.Itoa(i), To: "?x" + strconv.Itoa(i+1),
			Relation: a.shown(names.RelationName(a.tx, step.Relation())), Backward: step.IsBackward(),
		}
	}
	return hops
}
