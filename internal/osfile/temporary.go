package osfile

import (
	"crypto/rand"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const (
	temporaryPrefix = ".kgdb-"
	temporarySuffix = ".tmp"
	// What rand.Text gives.
	randomAlphabet = "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567"
	randomLength   = 26
)

// TemporaryName returns an unused name in the same directory as path. Whoever
// takes long over such a file calls MarkInUse.
func TemporaryName(path string) string { return filepath.Join(filepath.Dir(path), temporaryBase()) }

func temporaryBase() string { return temporaryPrefix + rand.Text() + temporarySuffix }

// IsTemporary reports whether a base name has the form that TemporaryName gives.
func IsTemporary(name string) bool {
	random, hasPrefix := strings.CutPrefix(name, temporaryPrefix)
	random, hasSuffix := strings.CutSuffix(random, temporarySuffix)
	return hasPrefix && hasSuffix && len(random) >= randomLength && strings.Trim(random, randomAlphabet) == ""
}

// CreateNameless creates a file in dir that only its owner may read, and that is
// gone once it is closed, however the process ends.
func CreateNameless(dir string) (*os.File, error) {
	return createNameless(filepath.Join(dir, temporaryBase()))
}

// abandonedAfter covers the moments in which a temporary file is not marked as in use.
const abandonedAfter = time.Minute

// RemoveAbandoned removes the temporary files that killed processes have left in
// a directory of root: those that nobody uses, or has written lately. It leaves
// what it cannot read or remove, which is some other user's.
func RemoveAbandoned(root *os.Root, dir string) {
	listing, err := root.Open(dir)
	if err != nil {
		return
	}
	defer listing.Close()
	names, _ := listing.Readdirnames(0)
	for _, name := range names {
		if !IsTemporary(name) {
			continue
		}
		path := filepath.Join(dir, name)
		info, err := root.Lstat(path)
		if err == nil && info.Mode().IsRegular() && time.Since(info.ModTime()) > abandonedAfter && isUnused(root, path) {
			_ = root.Remove(path)
		}
	}
}
