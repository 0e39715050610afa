package main

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/walk"
	"github.com/kgdb/kgdb/query"
)

const (
	shortestLimit, longestLimit = 3, 4
	// A path must lead somewhere for leastSupport of countedQueries.
	countedQueries, leastSupport = 200, 0.01
	countingWalkSize             = 256
)

// constraints repeats Table 1 of Lao, Mitchell and Cohen (EMNLP 2011): how many paths
// survive each constraint, for the mean relation of NELL's test. PRA searches instead
// of enumerating, so the first rows are counted here, by sampled walks.
func (s suite) constraints() ([][]string, error) {
	train, err := readEdges(s.file(nell, "train.tsv.gz"))
	if err != nil {
		return nil, err
	}
	test, err := readEdges(s.file(nell, "test.tsv.gz"))
	if err != nil {
		return nil, err
	}
	targets := quotedRelations(test)
	g, relationIDs := graphOf(train)
	var supported, reaching [longestLimit + 1]int
	for _, target := range targets {
		for _, p := range supportedPaths(g, relationIDs[target]) {
			for limit := len(p.path); limit <= longestLimit; limit++ {
				supported[limit]++
				reaching[limit] += min(1, p.hits)
			}
		}
	}
	rows := [][]string{{"paths"}, {"all"}, {"with support"}, {"that reach an answer"}, {"kept by PRA, linear"}, {"and with l1 = 10"}}
	d := open("")
	d.load(train)
	for limit := shortestLimit; limit <= longestLimit; limit++ {
		var all float64
		for length := 1; length <= limit; length++ {
			all += math.Pow(float64(g.Steps()), float64(length))
		}
		counts := []float64{all, float64(supported[limit]) / float64(len(targets)), float64(reaching[limit]) / float64(len(targets))}
		for _, l1 := range []int{0, 10} {
			d.query(fmt.Sprintf("CREATE OR REPLACE MODEL m USING PRA FOR %s WITH (features = linear, depth = %d, l1 = %d)", strings.Join(targets, ", "), limit, l1))
			counts = append(counts, d.meanRules(targets))
		}
		rows[0] = append(rows[0], fmt.Sprint("up to length ", limit))
		for i, count := range counts {
			rows[i+1] = append(rows[i+1], fmt.Sprintf("%.0f", count))
		}
	}
	return rows, d.close()
}

// graphOf numbers edges, and returns the relations' ids by their quoted names.
func graphOf(edges []edge) (*models.Graph, map[string]models.Relation) {
	nodes, relations := map[string]models.Node{}, map[string]models.Relation{}
	numbered := make([]models.Edge, len(edges))
	for i, e := range edges {
		numbered[i] = models.Edge{Source: idOf(nodes, e[0]), Relation: idOf(relations, query.QuoteName(e[1])), Target: idOf(nodes, e[2])}
	}
	return models.FromEdges(numbered, nil), relations
}

func idOf[ID ~uint32](ids map[string]ID, name string) ID {
	if _, known := ids[name]; !known {
		ids[name] = ID(len(ids))
	}
	return ids[name]
}

// countedPath is a path with the numbers of queries in which it reaches any node, and
// the hidden answer.
type countedPath struct {
	path          models.Path
	support, hits int
	// These are 1 + the last query that was counted.
	lastSupported, lastHit int
}

// supportedPaths extends the paths that have support, one step at a time.
func supportedPaths(g *models.Graph, r models.Relation) (all []countedPath) {
	queries := evenly(slices.Collect(g.Edges(r)), countedQueries)
	level := []countedPath{{}}
	for range longestLimit {
		level = slices.DeleteFunc(extend(g, queries, level), func(p countedPath) bool {
			return float64(p.support) < leastSupport*float64(len(queries))
		})
		all = append(all, level...)
	}
	return all
}

// extend counts each path with each further step.
func extend(g *models.Graph, queries []models.Edge, paths []countedPath) []countedPath {
	trie := walk.NewTrie()
	prefixes := make([]walk.Prefix, len(paths))
	for i, p := range paths {
		prefixes[i] = trie.Add(p.path)
	}
	longer := make([]countedPath, len(paths)*g.Steps())
	var view walk.View
	walker := walk.Walker{Return: walk.NoSameEdge}
	for q, e := range queries {
		view.Reset(g, models.Question{Source: e.Source, Hidden: []models.Node{e.Target}}, walk.Mask{Step: e.Relation.Forward()})
		walker.Walk(context.Background(), &view, trie, walk.Strategy{Size: countingWalkSize})
		for i, prefix := range prefixes {
			ends, _ := walker.Reached(prefix)
			if prefix == walk.Root {
				ends = []models.Node{e.Source}
			}
			for _, n := range ends {
				row := g.Row(n)
				for _, run := range row.Runs {
					longer[i*g.Steps()+int(run.Step)].count(q+1, view.Adjacency(n, row, run), e.Target)
				}
			}
		}
	}
	for i := range longer {
		if longer[i].support > 0 {
			longer[i].path = append(slices.Clone(paths[i/g.Steps()].path), models.Step(i%g.Steps()))
		}
	}
	return longer
}

// count notes some edges by which the path's last step can be taken in a query.
func (p *countedPath) count(query int, edges walk.Adjacency, answer models.Node) {
	if p.lastSupported != query && edges.Len() > 0 {
		p.lastSupported = query
		p.support++
	}
	if p.lastHit != query && edges.Probability(answer) > 0 {
		p.lastHit = query
		p.hits++
	}
}
