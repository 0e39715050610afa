package radix

import (
	"cmp"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/kgdb/kgdb/internal/halt"
)

func randomRecords(count int, highest uint32) []Record {
	random := rand.New(rand.NewPCG(1, 2))
	records := make([]Record, count)
	for i := range records {
		records[i] = Record{uint32(i), uint32(random.Uint64N(uint64(highest) + 1))}
	}
	return records
}

func TestAgainstAStableSort(t *testing.T) {
	for _, count := range []int{0, 1, 20, 1000, 2*itemsPerPoll + 1} {
		for _, highest := range []uint32{0, 5000, math.MaxUint32} {
			records := randomRecords(count, highest)
			want := slices.Clone(records)
			slices.SortFunc(want, func(a, b Record) int { return cmp.Or(cmp.Compare(a[1], b[1]), cmp.Compare(a[0], b[0])) })
			spare := make([]Record, count)
			items := slices.Clone(records)
			Sort(items, spare, func(r *Record) uint64 { return uint64(r[1]) << 32 }, func(int) {})
			if !slices.Equal(items, want) {
				t.Errorf("Sort misplaces some of %d keys up to %d", count, highest)
			}
			if got, _ := SortRecords(records, spare, 1, highest, 2, func() {}); !slices.Equal(got, want) {
				t.Errorf("SortRecords misplaces some of %d keys up to %d", count, highest)
			}
		}
	}
}

func TestPollCanStopTheWorkers(t *testing.T) {
	records := randomRecords(2*itemsPerPoll, 99)
	err := halt.Guard(func() error {
		SortRecords(records, slices.Clone(records), 1, 99, 2, func() { halt.With(io.EOF) })
		return nil
	})
	if !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}
