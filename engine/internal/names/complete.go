package names

import (
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/storage"
)

// Complete returns up to limit nodes whose text, or whose name alone, starts
// with prefix. Prose is left out.
func Complete(tx *storage.Tx, prefix string, limit int) []string {
	prose, hasProse := tx.TypeNamed(graphs.ProseType)
	found := startingWith(tx, prefix, limit, func(t storage.TypeID) bool { return !hasProse || t != prose })
	typeName, name, typed := strings.Cut(prefix, ":")
	if typ, known := tx.TypeNamed(typeName); typed && known {
		found = append(found, startingWith(tx, name, limit-len(found), func(t storage.TypeID) bool { return t == typ })...)
	}
	slices.Sort(found)
	return slices.Compact(found)
}

func startingWith(tx *storage.Tx, prefix string, limit int, accept func(storage.TypeID) bool) (found []string) {
	const mostScanned = 500_000 // a rare type must not make the search slow
	scanned, types := 0, tx.Types()
	for n := range tx.NodesByName(prefix) {
		if scanned++; len(found) >= limit || scanned > mostScanned {
			break
		}
		if accept(n.Type) {
			found = append(found, textOf(types, n))
		}
	}
	return found
}

func textOf(types []storage.Type, n storage.Node) string {
	if n.Type == storage.Untyped {
		return string(n.Name)
	}
	return types[n.Type].Name + ":" + string(n.Name)
}
