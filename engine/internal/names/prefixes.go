package names

import (
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// A prefix, such as foaf in foaf:knows, is short for the start of some IRIs. The
// graph holds whole IRIs. Prefixes are only a way to write them in a statement
// and to show them to people. A type or a relation that is spelt the same comes first.

// prefixBlobs starts the name of the blob that holds a prefix's IRI.
const prefixBlobs = "prefix/"

// Prefixes maps the stored prefixes to their IRIs.
func Prefixes(tx *storage.Tx) (prefixes map[string]string) {
	for name := range tx.Blobs(prefixBlobs) {
		if prefixes == nil {
			prefixes = map[string]string{}
		}
		iri, _ := tx.Blob(name)
		prefixes[name[len(prefixBlobs):]] = string(iri)
	}
	return prefixes
}

// AddPrefixes stores some. One that is stored keeps its meaning, so that
// statements do; those that it thereby refuses are returned.
func AddPrefixes(tx *storage.Tx, prefixes map[string]string) (refused []string, _ error) {
	const longest = 1 << 10
	for _, name := range slices.Sorted(maps.Keys(prefixes)) {
		switch stored, exists := tx.Blob(prefixBlobs + name); {
		case exists && string(stored) != prefixes[name]:
			refused = append(refused, name)
		case !exists && len(name)+len(prefixes[name]) <= longest:
			if err := tx.PutBlob(prefixBlobs+name, []byte(prefixes[name])); err != nil {
				return nil, err
			}
		}
	}
	return refused, nil
}

// ExpandPrefixes returns a statement with whole IRIs in place of its prefixed
// names, which is s itself if it has none.
func ExpandPrefixes(env *stmt.Env, s query.Statement) (query.Statement, error) {
	err := env.Read(func(tx *storage.Tx) error {
		for range tx.Blobs(prefixBlobs) {
			e := expander{tx: tx}
			if expanded := (query.Renamer{Name: e.name, Literal: e.literal}).Apply(s); e.changed {
				s = expanded
			}
			break
		}
		return nil
	})
	return s, err
}

type expander struct {
	tx      *storage.Tx
	changed bool
}

// iri returns what a prefixed name is short for.
func (e *expander) iri(text string) (iri string, isPrefixed bool) {
	prefix, local, hasColon := strings.Cut(text, ":")
	if !hasColon || strings.HasPrefix(local, "//") || e.tx.RelationNamed(text) != nil {
		return "", false
	}
	start, isPrefixed := e.tx.Blob(prefixBlobs + prefix)
	return string(start) + local, isPrefixed
}

func (e *expander) name(text string) string {
	iri, isPrefixed := e.iri(text)
	if !isPrefixed {
		return text
	}
	e.changed = true
	return iri
}

// literal takes :name, which usually means an untyped node, for the empty prefix only where just that has a node.
func (e *expander) literal(t query.Term) query.Term {
	text := t.Text
	if t.Untyped {
		text = ":" + text
	}
	iri, isPrefixed := e.iri(text)
	if prefix, _, _ := strings.Cut(text, ":"); !isPrefixed || isType(e.tx, prefix) {
		return t
	}
	if t.Untyped {
		_, plainExists := e.tx.Node(t.Text)
		if _, iriExists := e.tx.Node(iri); plainExists || !iriExists {
			return t
		}
	}
	e.changed = true
	return query.Term{Pos: t.Pos, Kind: query.Literal, Text: iri, Quoted: true}
}

func isType(tx *storage.Tx, name string) bool {
	typ, exists := tx.TypeNamed(name)
	return exists && typ != storage.Untyped && tx.Type(typ).Nodes > 0
}

// shortForms maps the IRIs of the prefixes that statements can use to their names.
func shortForms(tx *storage.Tx) (nameOf map[string]string) {
	prefixes := Prefixes(tx)
	for _, name := range slices.Sorted(maps.Keys(prefixes)) { // so that a name displaces the empty one
		if nameOf == nil {
			nameOf = map[string]string{}
		}
		if iri := prefixes[name]; nameOf[iri] == "" && !isType(tx, name) {
			nameOf[iri] = name
		}
	}
	return nameOf
}

// Short returns an IRI, or a literal's datatype, with the longest prefix that fits.
func (l Labels) Short(text string) string {
	if len(l.prefixOf) == 0 {
		return text
	}
	if _, suffix := literal.SplitRDF(text); strings.HasPrefix(suffix, "^^<") {
		datatype := suffix[len("^^<") : len(suffix)-1]
		if short := l.Short(datatype); short != datatype {
			return text[:len(text)-len(suffix)] + "^^" + short
		}
	}
	// What follows the prefix holds no / or #, so only the ends of the last segment are tried.
	for end := len(text) - 1; end > strings.LastIndexAny(text, "/#") && end > 0; end-- {
		if !strings.ContainsRune("/#:_-=", rune(text[end-1])) {
			continue
		}
		if name, found := l.prefixOf[text[:end]]; found {
			return name + ":" + text[end:]
		}
	}
	return text
}
