package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Branch identifies a path of a Trie, or a prefix of one.
type Branch int32

// Root is the empty path.
const Root Branch = 0

// Trie holds paths so that a prefix which they share is walked once. A branch
// comes after its parent.
type Trie struct {
	branches []branch
}

type branch struct {
	step     models.Step
	parent   Branch
	children []Branch
}

// NewTrie returns a trie that holds only the empty path.
func NewTrie() *Trie { return &Trie{branches: make([]branch, 1)} }

// Add returns the branch of path, adding what is missing.
func (t *Trie) Add(path models.Path) Branch {
	at := Root
	for _, step := range path {
		children := t.branches[at].children
		if i := slices.IndexFunc(children, func(c Branch) bool { return t.branches[c].step == step }); i >= 0 {
			at = children[i]
			continue
		}
		child := Branch(len(t.branches))
		t.branches[at].children = append(t.branches[at].children, child)
		t.branches = append(t.branches, branch{step: step, parent: at})
		at = child
	}
	return at
}

// Len bounds the branches.
func (t *Trie) Len() int { return len(t.branches) }

// Parent returns b less its last step.
func (t *Trie) Parent(b Branch) Branch { return t.branches[b].parent }
