package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Prefix identifies a node of a Trie: a path, or the beginning of one.
type Prefix int32

// Root is the empty path.
const Root Prefix = 0

// Trie holds paths so that a prefix which they share is walked once. Prefixes
// are numbered densely, each after its parent.
type Trie struct {
	nodes []trieNode
}

type trieNode struct {
	step     models.Step
	parent   Prefix
	children []Prefix
}

// NewTrie returns a trie that holds only the empty path.
func NewTrie() *Trie { return &Trie{nodes: make([]trieNode, 1)} }

// Add inserts path, if it is new, and returns its number.
func (t *Trie) Add(path models.Path) Prefix {
	at := Root
	for _, step := range path {
		children := t.nodes[at].children
		if i := slices.IndexFunc(children, func(c Prefix) bool { return t.nodes[c].step == step }); i >= 0 {
			at = children[i]
			continue
		}
		child := Prefix(len(t.nodes))
		t.nodes[at].children = append(t.nodes[at].children, child)
		t.nodes = append(t.nodes, trieNode{step: step, parent: at})
		at = child
	}
	return at
}

// Len is the number of prefixes, Root included.
func (t *Trie) Len() int { return len(t.nodes) }

// Parent returns p less its last step.
func (t *Trie) Parent(p Prefix) Prefix { return t.nodes[p].parent }
