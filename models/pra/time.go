package pra

import (
	"cmp"
	"math"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// period is a stretch of time whose sources are asked as if none of them had
// been answered yet, which is how a finished model meets the future.
type period struct {
	// start is NaN if no dates tell the sources apart.
	start float64
	// constants are counted on the sources before start.
	constants *constants
}

// timeline holds a step's sources, the undated first and the newest last.
type timeline struct {
	sources []models.Node
	clock   *models.Clock
}

func newTimeline(sources []models.Node, clock *models.Clock) timeline {
	if clock != nil {
		sources = slices.Clone(sources)
		slices.SortStableFunc(sources, func(a, b models.Node) int { return cmp.Compare(clock.Time(a), clock.Time(b)) })
	}
	return timeline{sources, clock}
}

// before returns the sources that are undated or older than start, and none if start is NaN.
func (l timeline) before(start float64) timeline {
	end, _ := slices.BinarySearchFunc(l.sources, start, func(n models.Node, t float64) int { return cmp.Compare(l.clock.Time(n), t) })
	return timeline{l.sources[:end], l.clock}
}

// newest returns the last so many sources, or the newer half if that is fewer,
// with all the others of their dates. Without dates that is all the sources.
func (l timeline) newest(count int) []models.Node {
	if len(l.sources) == 0 {
		return nil
	}
	first := l.sources[len(l.sources)-min(count, (len(l.sources)+1)/2)]
	return l.sources[len(l.before(l.clock.Time(first)).sources):]
}

// periods returns about so many recent sources to learn from, and cuts their
// time into a few periods.
func (l timeline) periods(count int) (recent []models.Node, periods []period) {
	const most = 4
	recent = l.newest(count)
	hasPast := func(n models.Node) bool { return cmp.Less(l.clock.Time(l.sources[0]), l.clock.Time(n)) }
	first := slices.IndexFunc(recent, hasPast)
	if first < 0 {
		return l.sources, []period{{start: math.NaN()}}
	}
	recent = recent[first:]
	for i := range most {
		periods = append(periods, period{start: l.clock.Time(recent[i*len(recent)/most])})
	}
	return recent, slices.Compact(periods)
}

// periodOf returns the period of a source that is learned from.
func (t *trainer) periodOf(source models.Node) period {
	at := len(t.periods) - 1
	for at > 0 && t.periods[at].start > t.clock.Time(source) {
		at--
	}
	return t.periods[at]
}

// question is how a lesson is asked.
func (t *trainer) question(l lesson) models.Question {
	q := models.Question{Source: l.source, Hidden: l.answers, Unanswered: t.clock.Since(t.periodOf(l.source).start)}
	q.Visible = t.clock.Visible(q)
	return q
}

// wouldExist reports whether q can see an edge of an answer, besides the one
// that it asks for.
func (t *trainer) wouldExist(q models.Question, answer models.Node) bool {
	row, back := t.graph.Row(answer), t.graph.Reverse(t.step)
	if q.Unanswered == nil {
		return row.Degree() > 1
	}
	return slices.ContainsFunc(row.Runs, func(run models.Run) bool {
		return slices.ContainsFunc(row.Nodes(run), func(n models.Node) bool {
			return q.Visible(n) && (run.Step != back || !q.Unanswered(n))
		})
	})
}
