package names

import (
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/literal"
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

// mostScanned keeps a search for something rare from being slow.
const mostScanned = 500_000

func startingWith(tx *storage.Tx, prefix string, limit int, accept func(storage.TypeID) bool) (found []string) {
	scanned := 0
	for n := range tx.NodesByName(prefix) {
		if scanned++; len(found) >= limit || scanned > mostScanned {
			break
		}
		if accept(n.Type) {
			found = append(found, string(tx.AppendText(nil, n)))
		}
	}
	return found
}

// Complete returns up to limit labels that start with prefix.
func (l Labels) Complete(prefix string, limit int) []string {
	if len(l.relations) == 0 {
		return nil
	}
	found := map[string]bool{}
	for _, start := range []string{prefix, `"` + prefix} { // as a plain name, and as an RDF literal
		scanned := 0
		for n := range l.tx.NodesByName(start) {
			if scanned++; len(found) >= limit || scanned > mostScanned {
				break
			}
			if label := literal.Lexical(string(n.Name)); strings.HasPrefix(label, prefix) && l.isLabel(n.ID) {
				found[label] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(found))
}
