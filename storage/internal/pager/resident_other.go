//go:build !linux

package pager

// dropResident leaves it to the system to take mapped pages back when it needs them.
func dropResident(uintptr, int64) {}
