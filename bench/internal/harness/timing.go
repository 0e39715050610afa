package harness

import (
	"cmp"
	"slices"
	"syscall"
	"time"
)

// Time returns the wall-clock time of one call of work.
func Time(work func() error) (time.Duration, error) {
	start := time.Now()
	err := work()
	return time.Since(start), err
}

// ProcessorTime is Time by the processor time of this process and its finished children, which other
// work on the machine hardly disturbs.
func ProcessorTime(work func() error) (time.Duration, error) {
	start := processorClock()
	err := work()
	return processorClock() - start, err
}

func processorClock() (used time.Duration) {
	for _, who := range [...]int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		_ = syscall.Getrusage(who, &usage) // it fails only for an unknown who
		used += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return used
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
