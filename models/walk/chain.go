package walk

import (
	"slices"

	"github.com/kgdb/kgdb/models"
)

// Chain returns the edges of one likely walk along b to target, which the last
// Walk must have reached.
func (w *Walker) Chain(b Branch, target models.Node) []models.Hop {
	var chain []models.Hop
	for ; b != Root; b = w.trie.Parent(b) {
		hop := models.Hop{From: w.view.Source, Step: w.trie.branches[b].step, To: target}
		if parent := w.trie.Parent(b); parent != Root {
			hop.From = w.likeliestOrigin(parent, hop.Step, target)
		}
		chain, target = append(chain, hop), hop.From
	}
	slices.Reverse(chain)
	return chain
}

// likeliestOrigin is the end of b that sends the most mass to target by step.
func (w *Walker) likeliestOrigin(b Branch, step models.Step, target models.Node) models.Node {
	g := w.view.Graph
	origins := g.Row(target).Neighbours(g.Reverse(step))
	best, most := models.NoNode, float32(-1)
	nodes, masses := w.Reached(b)
	for i, n := range nodes {
		if !models.Among(origins, n) || n == w.view.Source {
			continue
		}
		row := g.Row(n)
		run, _ := row.Find(step)
		fan := w.view.Fan(n, row, run)
		if mass := masses[i] * fan.Chance(target); mass > most {
			best, most = n, mass
		}
	}
	return best
}
