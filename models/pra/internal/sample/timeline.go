package sample

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// History is some sources in order of time, the undated first.
type History struct {
	Sources []models.Node
	clock   *models.Clock
}

// Before returns the sources that are undated or older than start, and none if
// start is NaN.
func (h History) Before(start float64) History {
	end, _ := slices.BinarySearchFunc(h.Sources, start, func(n models.Node, t float64) int { return cmp.Compare(h.clock.Time(n), t) })
	return History{h.Sources[:end], h.clock}
}

// Newest returns the last so many sources, or the newer half if that is fewer,
// with all the others of their dates. Without dates that is all the sources.
func (h History) Newest(count int) []models.Node {
	if len(h.Sources) == 0 {
		return nil
	}
	first := h.Sources[len(h.Sources)-min(count, (len(h.Sources)+1)/2)]
	return h.Sources[len(h.Before(h.clock.Time(first)).Sources):]
}

// NewestFirst returns the sources from new to old, and those of one date in
// random order.
func (h History) NewestFirst(random *rand.Rand) []models.Node {
	sources := slices.Clone(h.Sources)
	shuffle(sources, random)
	if h.clock != nil {
		slices.SortStableFunc(sources, func(a, b models.Node) int { return cmp.Compare(h.clock.Time(b), h.clock.Time(a)) })
	}
	return sources
}

// Timeline is all the sources of a step, with the periods that training uses.
// If no dates tell them apart, all are recent, in one period that starts at NaN.
type Timeline struct {
	History
	// Recent lists the sources that queries are drawn from.
	Recent []models.Node
	// Starts holds the first date of each period, in ascending order.
	Starts []float64
}

// NewTimeline returns the timeline for drawing so many queries. clock may be nil.
func NewTimeline(sources []models.Node, clock *models.Clock, queries int, tuning *Tuning) Timeline {
	if clock != nil {
		sources = slices.Clone(sources)
		slices.SortStableFunc(sources, func(a, b models.Node) int { return cmp.Compare(clock.Time(a), clock.Time(b)) })
	}
	all := History{sources, clock}
	recent := all.Newest(tuning.RecentSources * queries)
	hasPast := func(n models.Node) bool { return cmp.Less(clock.Time(sources[0]), clock.Time(n)) }
	first := slices.IndexFunc(recent, hasPast)
	if first < 0 {
		return Timeline{all, sources, []float64{math.NaN()}}
	}
	recent = recent[first:]
	var starts []float64
	for i := range tuning.Periods {
		starts = append(starts, clock.Time(recent[i*len(recent)/tuning.Periods]))
	}
	return Timeline{all, recent, slices.Compact(starts)}
}

// Period returns the index of a recent source's period.
func (t Timeline) Period(source models.Node) int {
	at := len(t.Starts) - 1
	for at > 0 && t.Starts[at] > t.clock.Time(source) {
		at--
	}
	return at
}
