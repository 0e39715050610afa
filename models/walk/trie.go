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
	// onward lists the first steps of the paths that have several.
	onward []models.Step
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
	if len(path) > 1 && !slices.Contains(t.onward, path[0]) {
		t.onward = append(t.onward, path[0])
	}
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

// Hub returns the node with the most kinds of edge that a path passes through after
// its first step from source, or NoNode. It looks at only a few edges of each step.
func (t *Trie) Hub(g *models.Graph, source models.Node) models.Node {
	const mostEdges = 16
	hub := models.NoNode
	most := 0
	row := g.Row(source)
	for _, step := range t.onward {
		nodes := row.Neighbours(step)
		for _, n := range nodes[:min(len(nodes), mostEdges)] {
			if runs := len(g.Row(n).Runs); runs > most {
				hub = n
				most = runs
			}
		}
	}
	return hub
}

// Len is the number of prefixes, Root included.
func (t *Trie) Len() int { return len(t.nodes) }

// Parent returns p less its last step.
func (t *Trie) Parent(p Prefix) Prefix { return t.nodes[p].parent }
