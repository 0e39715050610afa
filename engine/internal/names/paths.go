package names

import (
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

const mostPaths = 4096

// Step returns the step that reads r in direction d. A symmetric relation has
// only the forward one.
func Step(r *storage.Relation, d storage.Direction) models.Step {
	if d == storage.Backward && !r.Symmetric {
		return r.ID.Backward()
	}
	return r.ID.Forward()
}

// Paths expands a path expression without closure into its sequences of steps.
func Paths(tx *storage.Tx, p *query.Path) ([]models.Path, error) {
	return expand(tx, p, storage.Forward)
}

func expand(tx *storage.Tx, p *query.Path, d storage.Direction) ([]models.Path, error) {
	switch p.Op {
	case query.Step:
		r, err := Relation(tx, query.Name{Pos: p.Pos, Text: p.Relation})
		if err != nil {
			return nil, err
		}
		return []models.Path{{Step(r, d)}}, nil
	case query.Inverse:
		return expand(tx, p.Parts[0], d.Reverse())
	case query.Sequence, query.Alternative:
		return expandParts(tx, p, d)
	}
	return nil, value.Errorf(value.ErrInvalid, p.Pos, "a walk needs paths of a fixed length, without + or *").
		WithHint("write out the lengths, as in a|a/a|a/a/a")
}

func expandParts(tx *storage.Tx, p *query.Path, d storage.Direction) ([]models.Path, error) {
	var all []models.Path
	for i, part := range p.Parts {
		paths, err := expand(tx, part, d)
		switch {
		case err != nil:
			return nil, err
		case i == 0 || p.Op == query.Alternative:
			all = append(all, paths...)
		case d == storage.Forward:
			all = product(all, paths)
		default:
			all = product(paths, all)
		}
		if len(all) > mostPaths {
			return nil, value.Errorf(value.ErrLimit, p.Pos, "this stands for more than %d paths", mostPaths)
		}
	}
	return all, nil
}

// product stops once it is past mostPaths.
func product(heads, tails []models.Path) (paths []models.Path) {
	for _, head := range heads {
		for _, tail := range tails {
			if paths = append(paths, slices.Concat(head, tail)); len(paths) > mostPaths {
				return paths
			}
		}
	}
	return paths
}

// RelationName returns the name of r, which may have been dropped.
func RelationName(tx *storage.Tx, r models.Relation) string {
	if stored := tx.Relation(r); stored != nil {
		return stored.Name
	}
	if r == models.NameRelation {
		return "named like"
	}
	return "(dropped)"
}

// StepsText prints a path in the language's syntax, whatever form its steps are kept in.
func StepsText[Step any](path []Step, describe func(Step) (relation string, backward bool)) string {
	texts := make([]string, len(path))
	for i, s := range path {
		relation, backward := describe(s)
		if texts[i] = query.QuoteName(relation); backward {
			texts[i] = "^" + texts[i]
		}
	}
	return strings.Join(texts, "/")
}

// Hops names a chain of stored edges.
func Hops(tx *storage.Tx, chain []models.Hop) []value.Hop {
	hops := make([]value.Hop, len(chain))
	for i, h := range chain {
		hops[i] = value.Hop{
			From:     tx.Text(h.From),
			To:       tx.Text(h.To),
			Relation: RelationName(tx, h.Step.Relation()),
			Backward: h.Step.IsBackward(),
		}
	}
	return hops
}

// chainText prints a chain as the stored edges that it crosses, so that it can
// be pasted after WHERE.
func chainText(hops []value.Hop) string {
	edges := make([]string, len(hops))
	for i, h := range hops {
		if h.Backward {
			h.From, h.To = h.To, h.From
		}
		edges[i] = query.QuoteName(h.Relation) + "(" + query.QuoteNode(h.From) + ", " + query.QuoteNode(h.To) + ")"
	}
	return strings.Join(edges, ", ")
}
