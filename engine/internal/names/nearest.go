package names

import (
	"fmt"
	"iter"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const (
	// largeGraph is the number of nodes from which the likeliest names are tried before all.
	largeGraph   = 100_000
	mostCompared = 2_000_000
)

// nearestNodes compares names without their types, so it also mends a wrong
// type. In a large graph it first looks up the names that are one edit away, and
// then tries those that start alike.
func nearestNodes(env *stmt.Env, tx *storage.Tx, text string, at Place) []string {
	_, name := storage.Split(text)
	labels := LabelsOf(tx)
	suggest := func(n storage.NodeID) string { return suggestion(tx, labels, n, at) }
	if tx.NodeCount() > largeGraph {
		if nearest := oneEditAway(tx, name, suggest); len(nearest) > 0 {
			return nearest
		}
		_, size := utf8.DecodeRuneInString(name)
		if nearest := nearestAmong(env, name, tx.NodesByName(name[:size]), suggest); len(nearest) > 0 {
			return nearest
		}
	}
	return nearestAmong(env, name, tx.Nodes(), suggest)
}

// suggestion words n as what to write at a place. A label is not what was meant, so it
// gives way to a node that has it and fits the place. It is empty if there is none.
func suggestion(tx *storage.Tx, labels Labels, n storage.NodeID, at Place) string {
	labelled := labels.appendLabelled(nil, n)
	if len(labelled) == 0 || at.holds(tx, n) {
		return query.QuoteNode(tx.Text(n))
	}
	for _, owner := range labelled {
		if at.orAnywhere || at.admits(tx, owner) {
			return fmt.Sprintf("%s (%s)", query.QuoteNode(tx.Text(owner)), query.QuoteNode(nameOf(tx, n)))
		}
	}
	return ""
}

func oneEditAway(tx *storage.Tx, name string, suggest func(storage.NodeID) string) []string {
	search := spell.For(name)
	for variant := range spell.Variants(name) {
		for _, n := range tx.Named(variant) {
			search.Offer([]byte(variant), func() string { return suggest(n) })
		}
	}
	return search.Nearest()
}

func nearestAmong(env *stmt.Env, name string, nodes iter.Seq[storage.Node], suggest func(storage.NodeID) string) []string {
	search := spell.For(name)
	compared := 0
	for n := range nodes {
		search.Offer(n.Name, func() string { return suggest(n.ID) })
		if compared++; compared == mostCompared || compared%4096 == 0 && env.Ctx.Err() != nil {
			break
		}
	}
	return search.Nearest()
}
