package report

import (
	"math"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/models"
)

func TestTheMapPutsTopicsBesideTheirFamilies(t *testing.T) {
	for _, families := range []int{1, 2, 15} {
		// All topics share a common term. The three of a family also share a rare one.
		terms := make([][]models.TopicTerm, 3*families)
		for z := range terms {
			terms[z] = []models.TopicTerm{
				{Node: 0, Probability: 0.1},
				{Node: models.Node(1 + z%families), Probability: 0.02},
				{Node: models.Node(100 + z), Probability: 0.88},
			}
		}
		circles := mapTopics(terms, slices.Repeat([]float64{1 / float64(len(terms))}, len(terms)))
		strays := 0
		for y, c := range circles {
			gaps := make([]float64, len(circles))
			for z, other := range circles {
				gaps[z] = math.Hypot(c.X-other.X, c.Y-other.Y) - c.Radius - other.Radius
			}
			gaps[y] = math.Inf(1)
			nearest := slices.Index(gaps, slices.Min(gaps))
			if gaps[nearest] < 0 {
				t.Errorf("%d families: topics %d and %d overlap", families, y, nearest)
			}
			if nearest%families != y%families {
				strays++
			}
		}
		if strays > len(circles)/10 {
			t.Errorf("%d of %d topics are nearest to one of another family", strays, len(circles))
		}
	}
}
