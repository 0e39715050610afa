// Package radix sorts by integer keys, stably and in linear time (Knuth, The
// Art of Computer Programming, vol. 3, section 5.2.5).
//
// Sort starts at the most significant digit, so that it reads a wide key only
// as far as items differ. SortRecords starts at the least significant one: for
// dense ids that takes two or three passes, which all cores can share.
//
// Both take a function poll, which they call after every so much work. It may
// stop the sort by halting, and leave the items in no particular state.
package radix

import (
	"math/bits"
	"slices"

	"github.com/kgdb/kgdb/internal/parallel"
)

// itemsPerPoll is about a millisecond of work.
const itemsPerPoll = 1 << 16

// Sort sorts items by key. spare is working room of the same length, and poll
// is told how many items have been visited since its last call.
func Sort[T any](items, spare []T, key func(*T) uint64, poll func(work int)) {
	const fewItems = 24
	const digitBits = 8
	if len(items) <= fewItems {
		insertionSort(items, key)
		return
	}
	lowest := key(&items[0])
	highest := lowest
	for i := range items {
		k := key(&items[i])
		lowest = min(lowest, k)
		highest = max(highest, k)
	}
	poll(len(items))
	if lowest == highest {
		return
	}
	// The digit is the leading bits of a key's offset in the range of the keys.
	shift := max(bits.Len64(highest-lowest)-digitBits, 0)
	var next [1<<digitBits + 1]int // where each digit's next item goes
	for i := range items {
		next[(key(&items[i])-lowest)>>shift+1]++
	}
	for digit := range 1 << digitBits {
		next[digit+1] += next[digit]
	}
	for run := range slices.Chunk(items, itemsPerPoll) {
		poll(len(run))
		for i := range run {
			digit := (key(&run[i]) - lowest) >> shift
			spare[next[digit]] = run[i]
			next[digit]++
		}
	}
	copy(items, spare)
	start := 0
	for _, end := range next {
		if end-start > 1 && shift > 0 {
			Sort(items[start:end], spare[start:end], key, poll)
		}
		start = end
	}
}

func insertionSort[T any](items []T, key func(*T) uint64) {
	for i := 1; i < len(items); i++ {
		k := key(&items[i])
		for j := i; j > 0 && key(&items[j-1]) > k; j-- {
			items[j-1], items[j] = items[j], items[j-1]
		}
	}
}

// Record is four ids, such as an edge. It is a plain type so that reading a key
// takes no call.
type Record [4]uint32

const (
	// maxDigitBits keeps the buckets of one pass in the processor's cache.
	maxDigitBits = 12
	buckets      = 1 << maxDigitBits
)

// SortRecords sorts records by one field, whose values do not pass highest.
// spare is as long as records. It returns the one of the two that is sorted,
// and then the other. Any of the workers may call poll.
func SortRecords(records, spare []Record, field int, highest uint32, workers int, poll func()) (sorted, other []Record) {
	if isSorted(records, field, poll) {
		return records, spare
	}
	workers = max(1, min(workers, len(records)/itemsPerPoll))
	width := bits.Len32(highest)
	for shift := 0; shift < width; {
		passes := (width - shift + maxDigitBits - 1) / maxDigitBits
		size := (width - shift + passes - 1) / passes
		distribute(spare, records, digit{field, uint(shift), 1<<size - 1}, workers, poll)
		records, spare = spare, records
		shift += size
	}
	return records, spare
}

func isSorted(records []Record, field int, poll func()) bool {
	for i := 1; i < len(records); i++ {
		if i%itemsPerPoll == 0 {
			poll()
		}
		if records[i-1][field&3] > records[i][field&3] {
			return false
		}
	}
	return true
}

// digit is some bits of one field.
type digit struct {
	field int
	shift uint
	mask  uint32
}

// of masks each operand, which spares it a check of bounds.
func (d digit) of(r *Record) uint32 { return r[d.field&3] >> (d.shift & 31) & d.mask % buckets }

// distribute is a counting sort by one digit. Each worker counts a range of
// src, and then moves it to the places that the counts set aside for it.
func distribute(dst, src []Record, d digit, workers int, poll func()) {
	next := make([][buckets]int, workers)
	each := func(visit func(next *[buckets]int, run []Record)) {
		parallel.Run(workers, func(worker int) {
			own := src[len(src)*worker/workers : len(src)*(worker+1)/workers]
			for run := range slices.Chunk(own, itemsPerPoll) {
				poll()
				visit(&next[worker], run)
			}
		})
	}
	each(func(counts *[buckets]int, run []Record) {
		for i := range run {
			counts[d.of(&run[i])]++
		}
	})
	total := 0
	for bucket := range d.mask + 1 {
		for worker := range next {
			count := next[worker][bucket]
			next[worker][bucket] = total
			total += count
		}
	}
	each(func(next *[buckets]int, run []Record) {
		for i := range run {
			place := &next[d.of(&run[i])]
			dst[*place] = run[i]
			*place++
		}
	})
}
