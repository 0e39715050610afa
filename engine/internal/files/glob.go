package files

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

const (
	wildcards = "*?["
	// anyLevels stands for any number of a path's levels, or for none.
	anyLevels = "**"
)

// Glob has a pattern of path.Match, or **, for each level of a path.
type Glob []string

// CutGlob cuts a name into the folder above its first wildcard, with its
// separator, and the glob for the paths from there.
func CutGlob(name string) (folder string, glob Glob) {
	fixed := name
	if at := strings.IndexAny(name, wildcards); at >= 0 {
		fixed = name[:at]
	}
	folder, _ = filepath.Split(fixed)
	return folder, strings.Split(filepath.ToSlash(name[len(folder):]), "/")
}

// Match reports whether a path with slashes matches, and whether one below it could.
func (g Glob) Match(name string) (matches, mayHold bool, _ error) {
	// reached[i] says that the levels so far match the first i patterns.
	reached := make([]bool, len(g)+1)
	g.reach(reached, 0)
	for level := range strings.SplitSeq(name, "/") {
		next := make([]bool, len(reached))
		for i, pattern := range g {
			if !reached[i] {
				continue
			}
			switch fits, err := path.Match(pattern, level); {
			case err != nil:
				return false, false, err
			case pattern == anyLevels:
				g.reach(next, i)
			case fits:
				g.reach(next, i+1)
			}
		}
		reached = next
	}
	return reached[len(g)], slices.Contains(reached[:len(g)], true), nil
}

// reach marks a pattern, and those that follow it if ** matches nothing.
func (g Glob) reach(reached []bool, i int) {
	for reached[i] = true; i < len(g) && g[i] == anyLevels; i++ {
		reached[i+1] = true
	}
}
