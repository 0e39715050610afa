//go:build unix && !linux

package osfile

import "os"

// These systems keep access control lists where only their C libraries reach them.

func copyAttributes(_, _ *os.File) error { return nil }

func sameACL(_, _ string) bool { return true }
