package storage

import (
	"context"
	"math/bits"
	"slices"

	"golang.org/x/sync/errgroup"
)

// Reserve asks for more memory from a budget. An error stops the work. Nil means no limit.
type Reserve func(bytes int64) error

// job is the setting of a long piece of work.
type job struct {
	ctx     context.Context
	threads int
	budget  Reserve
}

// pollEvery is how many cheap steps pass between looks at the context.
const pollEvery = 1 << 12

// poll fails if the job is cancelled. Call it with the number of each step.
func (j job) poll(step int) {
	if step%pollEvery == 0 {
		must(j.ctx.Err())
	}
}

func (j job) reserve(bytes int) {
	if j.budget != nil {
		must(j.budget(int64(bytes)))
	}
}

// shares is how many goroutines are worth starting for that many cheap steps.
func (j job) shares(steps int) int { return max(1, min(j.threads, steps>>16)) }

// spread runs fn for each of that many shares at once, and fails if one does.
func spread(shares int, fn func(share int)) {
	if shares == 1 {
		fn(0)
		return
	}
	var group errgroup.Group
	for share := range shares {
		group.Go(func() error {
			return Guard(func() error { fn(share); return nil })
		})
	}
	must(group.Wait())
}

// record is what sortBy sorts: an edge, or a name by its first bytes.
type record [4]uint32

const (
	recordBytes = 16
	// maxDigitBits keeps the buckets of one pass in the processor's cache.
	maxDigitBits = 11
)

// sortBy sorts records by one field, whose values do not pass highest, with a
// stable radix sort. It may use spare, which is as long, and returns the sorted
// slice and the other.
func (j job) sortBy(records, spare []record, field int, highest uint32) (sorted, other []record) {
	width := bits.Len32(highest)
	for shift := 0; shift < width; {
		passes := (width - shift + maxDigitBits - 1) / maxDigitBits
		digit := (width - shift + passes - 1) / passes
		j.distribute(spare, records, field&3, uint(shift), 1<<digit-1)
		records, spare, shift = spare, records, shift+digit
	}
	return records, spare
}

// distribute is one pass of the radix sort.
func (j job) distribute(dst, src []record, field int, shift uint, mask uint32) {
	const buckets = 1 << maxDigitBits
	next := make([][buckets]int, j.shares(len(src)))
	each := func(fn func(next *[buckets]int, run []record)) {
		spread(len(next), func(share int) {
			for run := range slices.Chunk(src[len(src)*share/len(next):len(src)*(share+1)/len(next)], 16*pollEvery) {
				j.poll(0)
				fn(&next[share], run)
			}
		})
	}
	each(func(count *[buckets]int, run []record) {
		for i := range run {
			count[run[i][field&3]>>(shift&31)&mask%buckets]++
		}
	})
	at := 0
	for bucket := range mask + 1 {
		for share := range next {
			next[share][bucket], at = at, at+next[share][bucket]
		}
	}
	each(func(next *[buckets]int, run []record) {
		for i := range run {
			place := &next[run[i][field&3]>>(shift&31)&mask%buckets]
			dst[*place] = run[i]
			*place++
		}
	})
}
