package names

import (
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
func nearestNodes(env *stmt.Env, tx *storage.Tx, text string) []string {
	_, name := storage.Split(text)
	if tx.NodeCount() > largeGraph {
		if nearest := oneEditAway(tx, name); len(nearest) > 0 {
			return nearest
		}
		_, size := utf8.DecodeRuneInString(name)
		if nearest := nearestAmong(env, tx, name, tx.NodesByName(name[:size])); len(nearest) > 0 {
			return nearest
		}
	}
	return nearestAmong(env, tx, name, tx.Nodes())
}

func oneEditAway(tx *storage.Tx, name string) []string {
	search := spell.For(name)
	for variant := range spell.Variants(name) {
		for _, n := range tx.Named(variant) {
			search.Offer([]byte(variant), func() string { return query.QuoteNode(tx.Text(n)) })
		}
	}
	return search.Nearest()
}

func nearestAmong(env *stmt.Env, tx *storage.Tx, name string, nodes iter.Seq[storage.Node]) []string {
	search := spell.For(name)
	compared := 0
	for n := range nodes {
		search.Offer(n.Name, func() string { return query.QuoteNode(string(tx.AppendText(nil, n))) })
		if compared++; compared == mostCompared || compared%4096 == 0 && env.Ctx.Err() != nil {
			break
		}
	}
	return search.Nearest()
}
