package main

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/models/metrics"
	"github.com/kgdb/kgdb/query"
)

// calibration removes a share of the edges of complete graphs, and checks against
// them every prediction scored 0.1 or more. Each relation has a model of its own,
// or one model has them all.
func (s suite) calibration() ([][]string, error) {
	rows := [][]string{{"data", "removed", "FOR", "predictions", "calibration error", "mean score", "share true", "score: share true"}}
	for _, set := range []string{"kinship", "umls", "family"} {
		edges, err := s.complete(set)
		if err != nil {
			return nil, err
		}
		random := rand.New(rand.NewPCG(s.seed, 1))
		random.Shuffle(len(edges), func(i, j int) { edges[i], edges[j] = edges[j], edges[i] })
		for _, r := range []removal{atRandom(edges, 10), atRandom(edges, 30), atRandom(edges, 60), bySource(edges, random)} {
			alone, together, err := s.calibrationOf(r.stored, r.removed)
			if err != nil {
				return nil, err
			}
			rows = append(rows, append([]string{set, r.name, "one"}, summarise(alone)...), append([]string{set, r.name, "*"}, summarise(together)...))
		}
	}
	return rows, nil
}

// removal divides the edges of a complete graph.
type removal struct {
	name            string
	stored, removed []edge
}

func atRandom(shuffled []edge, percent int) removal {
	removed := len(shuffled) * percent / 100
	return removal{fmt.Sprintf("%d%%", percent), shuffled[removed:], shuffled[:removed]}
}

// bySource gives each source a missing share of its own, uniform from 0 to 1.
func bySource(edges []edge, random *rand.Rand) removal {
	r := removal{name: "by source"}
	missing := map[string]float64{}
	for _, e := range edges {
		if _, ok := missing[e[0]]; !ok {
			missing[e[0]] = random.Float64()
		}
		if random.Float64() < missing[e[0]] {
			r.removed = append(r.removed, e)
		} else {
			r.stored = append(r.stored, e)
		}
	}
	return r
}

// complete returns all the edges of a set.
func (s suite) complete(set string) (all []edge, err error) {
	if set == "family" {
		return familyTree(), nil
	}
	for _, split := range []string{"train", "valid", "test"} {
		edges, err := readEdges(s.file(set, split+".tsv.gz"))
		if err != nil {
			return nil, err
		}
		all = append(all, edges...)
	}
	return all, nil
}

func (s suite) calibrationOf(stored, removed []edge) (alone, together metrics.Reliability, err error) {
	isTrue := map[edge]bool{}
	for _, e := range removed {
		isTrue[e] = true
	}
	d := open("")
	d.load(stored)
	check := func(seen *metrics.Reliability, relation, model string) {
		for _, row := range d.query(fmt.Sprintf("PREDICT %s USING %s WITH (min_score = 0.1) LIMIT ALL", query.QuoteName(relation), model)) {
			seen.Add(metrics.Outcome{Score: row[2].Float(), Right: isTrue[edge{row[0].String(), relation, row[1].String()}]}, 1)
		}
	}
	d.query(fmt.Sprintf("CREATE MODEL every USING PRA FOR * WITH (%s)", s.with))
	for _, relation := range evenly(d.relationsBySize(40, math.MaxInt64), s.relations) {
		d.query(fmt.Sprintf("CREATE OR REPLACE MODEL one USING PRA FOR %s WITH (%s)", query.QuoteName(relation), s.with))
		check(&alone, relation, "one")
		check(&together, relation, "every")
	}
	return alone, together, d.close()
}

// relationsBySize lists the relations with so many edges, largest first.
func (d *database) relationsBySize(fewest, most int64) (relations []string) {
	for _, row := range d.query("FIND ?r, count(*) AS n WHERE ?r(_, _) ORDER BY n DESC, ?r") {
		if edges := row[1].Int(); edges >= fewest && edges <= most {
			relations = append(relations, row[0].String())
		}
	}
	return relations
}

// familyTree returns every fact about five generations of invented people.
func familyTree() (edges []edge) {
	const founders, generations, mostChildren = 160, 4, 4
	random := rand.New(rand.NewPCG(2, 2))
	add := func(a int, relation string, b int) {
		edges = append(edges, edge{fmt.Sprint("p", a), relation, fmt.Sprint("p", b)})
	}
	parents := map[int][]int{}
	siblings := map[int][]int{}
	people := founders
	living := random.Perm(founders)
	for range generations {
		var born []int
		for couple := range slices.Chunk(living[:len(living)/2*2], 2) {
			add(couple[0], "wife", couple[1])
			add(couple[1], "husband", couple[0])
			first := people
			people += 1 + random.IntN(mostChildren)
			for child := first; child < people; child++ {
				born = append(born, child)
				parents[child] = couple
				add(child, "father", couple[0])
				add(child, "mother", couple[1])
				for other := first; other < people; other++ {
					if other != child {
						siblings[child] = append(siblings[child], other)
						add(child, "sibling", other)
					}
				}
				for _, parent := range couple {
					for _, grandparent := range parents[parent] {
						add(child, "grandparent", grandparent)
					}
					for _, sibling := range siblings[parent] {
						add(child, "auntOrUncle", sibling)
					}
				}
			}
		}
		random.Shuffle(len(born), func(i, j int) { born[i], born[j] = born[j], born[i] })
		living = born[:min(len(born), founders)]
	}
	slices.SortFunc(edges, func(a, b edge) int { return slices.Compare(a[:], b[:]) })
	return slices.Compact(edges)
}

func summarise(seen metrics.Reliability) []string {
	var total metrics.Bin
	var curve []string
	for _, bin := range seen {
		total = metrics.Bin{Count: total.Count + bin.Count, Expected: total.Expected + bin.Expected, Right: total.Right + bin.Right}
		if bin.Count > 0 {
			curve = append(curve, fmt.Sprintf("%.2f: %.2f", bin.Expected/bin.Count, bin.Right/bin.Count))
		}
	}
	return []string{
		fmt.Sprint(total.Count), decimal(seen.CalibrationError()),
		decimal(total.Expected / total.Count), decimal(total.Right / total.Count), strings.Join(curve, ", "),
	}
}
