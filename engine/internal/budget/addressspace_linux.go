package budget

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// addressSpace returns what `ulimit -v` leaves for the heap. The runtime, the
// mapped file and any threads of the C library take well over 1 GiB of it.
func addressSpace() (uint64, error) {
	var limit unix.Rlimit
	if err := unix.Getrlimit(unix.RLIMIT_AS, &limit); err != nil {
		return 0, err
	}
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return 0, err
	}
	var pages uint64
	_, err = fmt.Sscan(string(statm), &pages)
	return limit.Cur - min(limit.Cur, pages*uint64(os.Getpagesize())), err
}
