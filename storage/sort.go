package storage

import (
	"math/bits"
	"slices"
)

// record is what sortBy sorts: an edge, or a name by its first bytes.
type record [4]uint32

const (
	recordBytes = 16
	// maxDigitBits keeps the buckets of one pass in the processor's cache.
	maxDigitBits = 12
)

// sortBy sorts records by one field, whose values do not pass highest, with a
// stable radix sort. It may use spare, which is as long, and returns the sorted
// slice and the other.
func (j job) sortBy(records, spare []record, field int, highest uint32) (sorted, other []record) {
	if j.isSorted(records, func(a, b *record) bool { return a[field&3] <= b[field&3] }) {
		return records, spare
	}
	width := bits.Len32(highest)
	for shift := 0; shift < width; {
		passes := (width - shift + maxDigitBits - 1) / maxDigitBits
		digit := (width - shift + passes - 1) / passes
		j.distribute(spare, records, field&3, uint(shift), 1<<digit-1)
		records, spare, shift = spare, records, shift+digit
	}
	return records, spare
}

func (j job) isSorted(records []record, inOrder func(a, b *record) bool) bool {
	for i := 1; i < len(records); i++ {
		if j.poll(i); !inOrder(&records[i-1], &records[i]) {
			return false
		}
	}
	return true
}

// distribute is one pass of the radix sort.
func (j job) distribute(dst, src []record, field int, shift uint, mask uint32) {
	const buckets = 1 << maxDigitBits
	next := make([][buckets]int, j.shares(len(src)))
	each := func(fn func(next *[buckets]int, run []record)) {
		j.spread(len(next), func(share int) {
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
