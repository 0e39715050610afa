package blocklda

import (
	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// reading is the way in which a link is read from one of its ends.
type reading int

const (
	forwards reading = iota
	backwards
	bothWays
	readings
)

func readingOf(g *models.Graph, step models.Step) reading {
	switch {
	case g.Relations[step.Relation()].Symmetric:
		return bothWays
	case step.IsBackward():
		return backwards
	default:
		return forwards
	}
}

func (r reading) reversed() reading { return [...]reading{backwards, forwards, bothWays}[r] }

// farDegree returns the links that reach far when read this way.
func (r reading) farDegree(t *table, far *row) float64 {
	switch r {
	case forwards:
		return t.degree(far, targetSide)
	case backwards:
		return t.degree(far, sourceSide)
	default:
		return t.degree(far, sourceSide) + t.degree(far, targetSide)
	}
}

// affinity says how many times likelier a link is between two topics than
// between any two nodes of the same degrees. It is indexed [near][far].
type affinity struct {
	lift [][]float64
	// sums holds the sum of lift's rows.
	sums []float64
}

// affinity divides π_L by the topics' shares of each side of the links.
func (m *Model) affinity(r reading) *affinity {
	m.affinityOnce.Do(func() {
		blocks := m.Blocks()
		sources, targets := floats.Sum(m.reach[sourceSide]), floats.Sum(m.reach[targetSide])
		lift := func(from, to int) float64 {
			return blocks[from][to] * (sources / m.reach[sourceSide][from]) * (targets / m.reach[targetSide][to])
		}
		m.affinities[forwards] = m.newAffinity(lift)
		m.affinities[backwards] = m.newAffinity(func(near, far int) float64 { return lift(far, near) })
		m.affinities[bothWays] = m.newAffinity(func(near, far int) float64 { return (lift(near, far) + lift(far, near)) / 2 })
	})
	return &m.affinities[r]
}

func (m *Model) newAffinity(lift func(near, far int) float64) affinity {
	a := affinity{sums: m.byTopic()}
	for near := range m.topics {
		row := m.byTopic()
		for far := range row {
			row[far] = lift(near, far)
		}
		a.lift = append(a.lift, row)
		floats.Add(a.sums, row)
	}
	return a
}
