package harness

import (
	"cmp"
	"slices"
	"time"
)

// Time returns the wall-clock time of one call of work.
func Time(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// Median returns the median wall-clock time of the given number of calls.
func Median(runs int, work func() error) (time.Duration, error) {
	medians, err := Alternate(runs, work)
	if err != nil {
		return 0, err
	}
	return medians[0], nil
}

// Alternate calls the rivals in turn, so that a noisy spell falls on them all, and returns the median time of each.
func Alternate(rounds int, rivals ...func() error) ([]time.Duration, error) {
	times := make([][]time.Duration, len(rivals))
	for range rounds {
		for i, work := range rivals {
			took, err := Time(work)
			if err != nil {
				return nil, err
			}
			times[i] = append(times[i], took)
		}
	}
	medians := make([]time.Duration, len(rivals))
	for i := range times {
		medians[i] = Middle(times[i])
	}
	return medians, nil
}

// Middle returns the median of values, which it sorts.
func Middle[T cmp.Ordered](values []T) T {
	slices.Sort(values)
	return values[len(values)/2]
}
