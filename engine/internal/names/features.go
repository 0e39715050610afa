package names

import (
	"cmp"
	"fmt"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Feature words one piece of a model's evidence, with labels in place of the
// nodes and relations that have them. A plain path is in the language's syntax.
func (l Labels) Feature(f models.Feature) string {
	switch f.Kind {
	case models.IndependentFeature:
		return cmp.Or(l.path(f.Path), "any edge") + " from anywhere"
	case models.TargetFeature:
		return "always " + l.constant(f.Target)
	case models.PairFeature:
		return l.condition(f) + " => " + l.constant(f.Target)
	case models.TypeFeature:
		if f.SourceType != models.Untyped {
			return typeText(l.tx, f.SourceType) + " => " + typeText(l.tx, f.Type)
		}
		return typeText(l.tx, f.Type)
	case models.RestartFeature:
		return "walk with restart"
	case models.SimilarSourcesFeature:
		return "similar sources have it"
	case models.SimilarAnswersFeature:
		return "like the stored answers"
	case models.ProximityFeature:
		return "near by any edges"
	case models.RivalsFeature:
		return "against its rivals"
	case models.ClauseFeature:
		return l.clause(f.Clause)
	case models.BlockFeature:
		return fmt.Sprintf("topic %d => topic %d", f.Topics[0]+1, f.Topics[1]+1)
	}
	return cmp.Or(l.path(f.Path), "itself")
}

func (l Labels) path(p models.Path) string {
	return StepsText(p, func(s models.Step) (string, bool) {
		return l.InPlace(RelationName(l.tx, s.Relation())), s.IsBackward()
	})
}

func (l Labels) condition(f models.Feature) string {
	if len(f.Path) == 0 {
		return l.constant(f.Anchor)
	}
	return l.path(f.Path) + "(_, " + l.constant(f.Anchor) + ")"
}

// constant names a node that a model remembers.
func (l Labels) constant(n models.Node) string {
	if int(n) >= l.tx.NodeBound() || !l.tx.Live(n) {
		return "(deleted)"
	}
	return query.QuoteNode(l.InPlace(l.tx.Text(n)))
}

func typeText(tx *storage.Tx, t models.Type) string {
	if t == models.Untyped || int(t) >= tx.TypeBound() {
		return "is untyped"
	}
	return "IS " + tx.Type(t).Name
}
