package main

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/query"
)

// audit gives 4% of a relation's edges the target of another, and measures the
// share of them among as many of AUDIT's first rows: its R-precision.
func (s suite) audit() ([][]string, error) {
	const fewest, most = 400, 3000
	rows := [][]string{{"data", "relations", "errors", "mean R-precision"}}
	for _, set := range s.sets {
		d := open("")
		d.query("LOAD $1", s.file(set, "train.tsv.gz"))
		edges := d.edges()
		relations := evenly(d.relationsBySize(fewest, most), s.relations)
		if err := d.close(); err != nil {
			return nil, err
		}
		total := 0.0
		planted := 0
		for _, relation := range relations {
			spoilt, wrong := swapTargets(edges, relation)
			d := open("")
			d.load(spoilt)
			for _, row := range d.query(fmt.Sprintf("AUDIT %s WITH (%s) LIMIT $1", query.QuoteName(relation), s.with), len(wrong)) {
				if wrong[edge{row[0].String(), relation, row[1].String()}] {
					total += 1 / float64(len(wrong))
				}
			}
			if err := d.close(); err != nil {
				return nil, err
			}
			planted += len(wrong)
		}
		rows = append(rows, []string{set, fmt.Sprint(len(relations)), fmt.Sprint(planted), decimal(total / float64(len(relations)))})
	}
	return rows, nil
}

// swapTargets returns a copy of edges with errors in one relation, and those errors.
func swapTargets(edges []edge, relation string) (spoilt []edge, wrong map[edge]bool) {
	const share, tries = 0.04, 20
	random := rand.New(rand.NewPCG(3, 3))
	own := slices.DeleteFunc(slices.Clone(edges), func(e edge) bool { return e[1] != relation })
	spoilt = slices.Clone(edges)
	wrong = map[edge]bool{}
	for i, e := range spoilt {
		if e[1] != relation || random.Float64() >= share {
			continue
		}
		for range tries {
			e[2] = own[random.IntN(len(own))][2]
			if e[2] != e[0] && !slices.Contains(own, e) {
				spoilt[i] = e
				wrong[e] = true
				break
			}
		}
	}
	return spoilt, wrong
}
