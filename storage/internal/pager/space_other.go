//go:build !(linux || darwin || freebsd)

package pager

import "os"

// lacksSpace reports whether f's disk is known to have less room than that.
func lacksSpace(*os.File, int) bool { return false }
