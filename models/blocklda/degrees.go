package blocklda

import (
	"context"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// linkDegrees holds what row.degrees and table.reachedBy do. A link that is not
// selected adds no degree, but its ends' tables are linked all the same.
type linkDegrees struct {
	byRow     [][2]int32
	reachedBy [][]models.Step // by group, in order
	prior     float64
}

func (c *corpus) countDegrees(ctx context.Context) (linkDegrees, error) {
	d := linkDegrees{byRow: make([][2]int32, c.rows()), reachedBy: make([][]models.Step, len(c.groups))}
	err := c.eachLink(ctx, func(e models.Edge, l link) {
		steps := [...]models.Step{sourceSide: e.Relation.Backward(), targetSide: e.Relation.Forward()}
		for side, row := range l {
			other := side
			if c.graph.Relations[e.Relation].Symmetric {
				other = 1 - side
			}
			for _, half := range []int{side, other} {
				if d.addStep(c.groupOf[row], steps[half]); c.selected.link(e) {
					d.byRow[row][half]++
				}
			}
		}
	})
	d.prior = c.fitDegreePrior(d.byRow)
	return d, err
}

func (d linkDegrees) addStep(group int32, step models.Step) {
	if at, found := slices.BinarySearch(d.reachedBy[group], step); !found {
		d.reachedBy[group] = slices.Insert(d.reachedBy[group], at, step)
	}
}

// fitDegreePrior takes the links' ends as draws of nodes. The more alike the
// nodes' degrees are, the larger the prior, and the less their differences count.
func (c *corpus) fitDegreePrior(byRow [][2]int32) float64 {
	const usual, rounds = 2, 5
	var f family
	var ends int32
	for row, halves := range byRow {
		if c.groups[c.groupOf[row]].linked {
			degree := int32((int64(halves[sourceSide]) + int64(halves[targetSide])) / 2)
			f.counts.add(degree)
			f.outcomes, ends = f.outcomes+1, ends+degree
		}
	}
	f.lengths.add(ends)
	prior := float32(usual)
	for round := 0; round < rounds && ends > 0; round++ {
		prior = f.fit(prior, usual)
	}
	return float64(prior) / 2 // for each side
}
