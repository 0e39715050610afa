package views

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Export writes the named view as it is, fresh or stale, as a model file.
func (c *Catalog) Export(env *stmt.Env, name query.Name, w io.Writer) error {
	var f *modelFile
	err := env.Read(func(tx *storage.Tx) error {
		v, err := c.named(tx, name, nil)
		if err != nil {
			return err
		}
		if err := c.checkPortable(v.record.method); err != nil {
			return value.At(name.Pos, err)
		}
		model, err := c.load(env, tx, v)
		if err != nil {
			return err
		}
		if err := models.Check(env.Ctx, model); err != nil {
			return cmp.Or(env.Ctx.Err(), damagedModel(name.Text, err))
		}
		if err := env.Reserve(v.record.decodedBytes()); err != nil {
			return err
		}
		f = newModelFile(tx, v.record, model)
		return nil
	})
	if err != nil {
		return err
	}
	return f.write(w)
}

// checkPortable refuses a method whose models make no sense in another graph.
func (c *Catalog) checkPortable(method models.Method) error {
	isPortable := func(m models.Method) bool {
		_, ok := models.As[models.Portable](m)
		return ok
	}
	if absent, ok := method.(absentMethod); ok {
		return absent.refuse()
	}
	if isPortable(method) {
		return nil
	}
	portable := slices.DeleteFunc(slices.Clone(c.methods), func(m models.Method) bool { return !isPortable(m) })
	return value.Errorf(value.ErrInvalid, query.Position{}, "a %s model holds only for the graph that it was trained on", method.Name()).
		WithHint("a model file takes %s; BACKUP copies a graph with all its models", phrase.Or(each(portable, models.Method.Name)))
}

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
