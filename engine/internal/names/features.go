package names

import (
	"cmp"
	"fmt"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// FeatureText words one piece of a model's evidence. A plain path is printed
// in the language's syntax.
func FeatureText(tx *storage.Tx, f models.Feature) string {
	switch f.Kind {
	case models.IndependentFeature:
		return cmp.Or(pathText(tx, f.Path), "any edge") + " from anywhere"
	case models.TargetFeature:
		return "always " + constantText(tx, f.Target)
	case models.PairFeature:
		return conditionText(tx, f) + " => " + constantText(tx, f.Target)
	case models.TypeFeature:
		if f.SourceType != models.Untyped {
			return typeText(tx, f.SourceType) + " => " + typeText(tx, f.Type)
		}
		return typeText(tx, f.Type)
	case models.RestartFeature:
		return "walk with restart"
	case models.BlockFeature:
		return fmt.Sprintf("topic %d => topic %d", f.Topics[0]+1, f.Topics[1]+1)
	}
	return cmp.Or(pathText(tx, f.Path), "itself")
}

func conditionText(tx *storage.Tx, f models.Feature) string {
	if len(f.Path) == 0 {
		return constantText(tx, f.Anchor)
	}
	return pathText(tx, f.Path) + "(_, " + constantText(tx, f.Anchor) + ")"
}

// constantText names a node that a model remembers.
func constantText(tx *storage.Tx, n models.Node) string {
	if int(n) >= tx.NodeBound() || !tx.Live(storage.NodeID(n)) {
		return "(deleted)"
	}
	return query.QuoteNode(tx.Text(storage.NodeID(n)))
}

func typeText(tx *storage.Tx, t models.Type) string {
	if t == models.Untyped || int(t) >= len(tx.Types()) {
		return "is untyped"
	}
	return "IS " + tx.Types()[t].Name
}
