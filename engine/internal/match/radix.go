package match

import "math/bits"

// radixSort sorts by a key, stably, with spare as working room of the same
// length. Each pass spreads the items over the range that their keys span.
func radixSort[T any](m *machine, items, spare []T, key func(*T) uint64) {
	const fewItems, digitBits = 24, 8
	if len(items) <= fewItems {
		insertionSort(items, key)
		return
	}
	lowest, highest := key(&items[0]), uint64(0)
	for i := range items {
		k := key(&items[i])
		lowest, highest = min(lowest, k), max(highest, k)
	}
	if m.tick(len(items)); lowest == highest {
		return
	}
	shift := max(bits.Len64(highest-lowest)-digitBits, 0)
	var next [1<<digitBits + 1]int // where each digit's next item goes
	for i := range items {
		next[(key(&items[i])-lowest)>>shift+1]++
	}
	for digit := range 1 << digitBits {
		next[digit+1] += next[digit]
	}
	for i := range items {
		m.tick(1)
		digit := (key(&items[i]) - lowest) >> shift
		spare[next[digit]] = items[i]
		next[digit]++
	}
	copy(items, spare)
	start := 0
	for _, end := range next {
		if end-start > 1 && shift > 0 {
			radixSort(m, items[start:end], spare[start:end], key)
		}
		start = end
	}
}

func insertionSort[T any](items []T, key func(*T) uint64) {
	for i := 1; i < len(items); i++ {
		for j, k := i, key(&items[i]); j > 0 && key(&items[j-1]) > k; j-- {
			items[j-1], items[j] = items[j], items[j-1]
		}
	}
}
