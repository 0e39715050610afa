package views

import (
	"slices"
	"strings"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/storage"
)

// newModelFile numbers what the model mentions by name. What has been deleted
// since training has no name, and is left out.
func newModelFile(tx *storage.Tx, r *record, model models.Model) *modelFile {
	mentions := models.MentionsOf(model)
	var ids models.Numbering
	f := &modelFile{manifest: manifest{Definition: r.Definition, Trained: r.Trained, Seconds: r.Seconds}}
	f.Nodes, ids.Nodes = numberByName(mentions.Nodes, models.NoNode, func(n models.Node) (string, bool) {
		if !tx.Live(n) {
			return "", false
		}
		return tx.Text(n), true
	})
	f.Types, ids.Types = numberByName(append(mentions.Types, models.Untyped), models.Untyped, func(t models.Type) (string, bool) {
		name := tx.Type(t).Name
		return name, name != "" || t == models.Untyped
	})
	var relations []string
	relations, ids.Relations = numberByName(mentions.Relations, models.NoRelation, func(id models.Relation) (string, bool) {
		if stored := tx.Relation(id); stored != nil {
			return stored.Name, true
		}
		return "", false
	})
	f.Relations = each(relations, func(name string) fileRelation {
		return fileRelation{name, r.Stamp.of(tx.RelationNamed(name).ID).symmetric}
	})
	f.encoded = models.EncodePruned(model, &ids)
	return f
}

// numberByName returns the sorted names of those ids that have one, and a table
// from each id to the place of its name, or to none.
func numberByName[ID ~uint32](ids []ID, none ID, nameOf func(ID) (string, bool)) (names []string, table []ID) {
	type named struct {
		id   ID
		name string
	}
	var all []named
	size := 0
	for _, id := range ids {
		if name, ok := nameOf(id); ok {
			all = append(all, named{id, name})
			size = max(size, int(id)+1)
		}
	}
	slices.SortFunc(all, func(a, b named) int { return strings.Compare(a.name, b.name) })
	table = slices.Repeat([]ID{none}, size)
	for place, n := range all {
		table[n.id] = ID(place)
	}
	return each(all, func(n named) string { return n.name }), table
}
