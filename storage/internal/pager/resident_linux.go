package pager

import "syscall"

// dropResident discards the process's view of a shared memory map, and none of its contents.
func dropResident(start uintptr, bytes int64) {
	_, _, _ = syscall.Syscall(syscall.SYS_MADVISE, start, uintptr(bytes), syscall.MADV_DONTNEED)
}
