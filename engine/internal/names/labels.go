package names

import (
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/storage"
)

// IsLabel reports whether r gives display names. rdfs:label does so without
// being declared, under its IRI and under its prefixed name.
func IsLabel(r *storage.Relation) bool {
	return r.Label || r.Name == "http://www.w3.org/2000/01/rdf-schema#label" || r.Name == "rdfs:label"
}

// Labels reads the display names of one transaction. The zero value has none.
type Labels struct {
	tx        *storage.Tx
	relations []storage.RelationID
	// prefixOf maps the start of an IRI to its prefix.
	prefixOf map[string]string
}

// LabelsOf finds tx's label relations, in time proportional to all its relations.
func LabelsOf(tx *storage.Tx) Labels {
	labels := Labels{tx: tx, prefixOf: shortForms(tx)}
	for r := range tx.Relations() {
		if r.Edges > 0 && IsLabel(r) {
			labels.relations = append(labels.relations, r.ID)
		}
	}
	return labels
}

// Any reports whether some node has a label or a short form.
func (l Labels) Any() bool { return len(l.relations) > 0 || len(l.prefixOf) > 0 }

// Of returns n's label. Of several it takes the one with the highest weight,
// then one in English or in no language, and then the first in byte order.
func (l Labels) Of(n storage.NodeID) (label string, found bool) {
	var best labelCandidate
	for _, r := range l.relations {
		for target, weight := range l.tx.Neighbours(n, r, storage.Forward) {
			next := newLabelCandidate(nameOf(l.tx, target), weight)
			if !found || next.precedes(best) {
				best = next
				found = true
			}
		}
	}
	return best.text, found
}

// OrName returns n's label, or else its name.
func (l Labels) OrName(n storage.NodeID) string {
	if label, found := l.Of(n); found {
		return label
	}
	return nameOf(l.tx, n)
}

// OfText returns the label of the node with exactly that text. A relation takes
// its label in this way, from the node that is spelt as it is.
func (l Labels) OfText(text string) (label string, found bool) {
	if len(l.relations) == 0 {
		return "", false
	}
	n, exists := l.tx.Node(text)
	if !exists {
		return "", false
	}
	return l.Of(n)
}

type labelCandidate struct {
	text   string
	weight float64
	// languageRank is 0 for English or no language, and 1 for the others.
	languageRank int
}

func newLabelCandidate(name string, weight float64) labelCandidate {
	text, suffix := literal.SplitRDF(name)
	candidate := labelCandidate{text: text, weight: weight}
	if language, _, _ := strings.Cut(suffix, "-"); strings.HasPrefix(language, "@") && language != "@en" {
		candidate.languageRank = 1
	}
	return candidate
}

func (c labelCandidate) precedes(other labelCandidate) bool {
	return cmp.Or(
		cmp.Compare(other.weight, c.weight),
		cmp.Compare(c.languageRank, other.languageRank),
		strings.Compare(c.text, other.text),
	) < 0
}

// find returns the nodes that have text among their labels.
func (l Labels) find(text string) (nodes []storage.NodeID) {
	if len(l.relations) == 0 {
		return nil
	}
	for _, label := range slices.Concat(named(l.tx, text), rdfLiterals(l.tx, text)) {
		nodes = l.appendLabelled(nodes, label)
	}
	slices.Sort(nodes)
	return slices.Compact(nodes)
}

// appendLabelled appends the nodes that have the node label as a label.
func (l Labels) appendLabelled(nodes []storage.NodeID, label storage.NodeID) []storage.NodeID {
	for _, r := range l.relations {
		for n := range l.tx.Neighbours(label, r, storage.Backward) {
			nodes = append(nodes, n)
		}
	}
	return nodes
}

// isLabel reports whether n is the label of another node.
func (l Labels) isLabel(n storage.NodeID) bool {
	return slices.ContainsFunc(l.relations, func(r storage.RelationID) bool {
		return At(l.tx.Relation(r), storage.Backward).holds(l.tx, n)
	})
}

// rdfLiterals returns the RDF literals whose lexical form is text.
func rdfLiterals(tx *storage.Tx, text string) (nodes []storage.NodeID) {
	for n := range tx.NodesByName(`"` + text + `"`) {
		if literal.Lexical(string(n.Name)) == text {
			nodes = append(nodes, n.ID)
		}
	}
	return nodes
}
