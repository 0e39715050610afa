//go:build linux || darwin || freebsd

package pager

import (
	"os"
	"syscall"
)

// lacksSpace reports whether f's disk is known to have less room than that.
func lacksSpace(f *os.File, bytes int) bool {
	var disk syscall.Statfs_t
	return syscall.Fstatfs(int(f.Fd()), &disk) == nil && float64(disk.Bavail)*float64(disk.Bsize) < float64(bytes)
}
