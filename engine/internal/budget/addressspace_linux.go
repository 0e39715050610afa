package budget

import "golang.org/x/sys/unix"

// addressSpace returns what `ulimit -v` leaves for the heap.
func addressSpace() (uint64, error) {
	const runtimeReserve = 1 << 30 // Go reserves about this much before main starts
	var limit unix.Rlimit
	err := unix.Getrlimit(unix.RLIMIT_AS, &limit)
	return max(limit.Cur, runtimeReserve) - runtimeReserve, err
}
