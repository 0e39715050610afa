package views

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Inputs are the relations of FOR and FROM, in stored ids.
type Inputs struct {
	For, From []models.Relation
	// All stands for FOR *.
	All bool
}

// InputsOf resolves the FOR and FROM that a statement spells out.
func InputsOf(tx *storage.Tx, written query.Inputs) (in Inputs, err error) {
	in.All = written.ForAll
	if in.For, err = readableRelations(tx, written.For); err == nil {
		in.From, err = readableRelations(tx, written.From)
	}
	return in, err
}

func readableRelations(tx *storage.Tx, written []query.Name) ([]models.Relation, error) {
	ids := make([]models.Relation, len(written))
	for i, name := range written {
		r, err := names.Relation(tx, name)
		if err == nil {
			err = checkReadable(tx, r, name.Pos)
		}
		if err != nil {
			return nil, err
		}
		ids[i] = r.ID
	}
	return ids, nil
}

func checkReadable(tx *storage.Tx, r *storage.Relation, at query.Position) error {
	switch {
	case r.Guess:
		return value.Errorf(value.ErrInvalid, at, "%s holds guesses from INSERT PREDICT, which no model reads", query.QuoteName(r.Name))
	case !graphs.Readable(tx, r):
		return value.Errorf(value.ErrInvalid, at, "%s holds prose, which no model reads", query.QuoteName(r.Name)).
			WithHint("LOAD ... AS cuts the fields named in its text option into the relation word")
	}
	return nil
}

// define checks a view's inputs and options. own names options of the
// statement, which are not the view's.
func define(env *stmt.Env, tx *storage.Tx, methods methodSet, method models.Method, in Inputs, with []query.Option, own []string) (definition, error) {
	d := definition{Method: method.Name(), All: in.All}
	err := methods.checkOptions(method, with, own)
	if err != nil {
		return d, err
	}
	if d.Settings, err = readSettings(env, tx, method, with, own); err != nil {
		return d, err
	}
	d.For = slices.DeleteFunc(sortedNames(tx, in.For), d.ignores)
	d.From = slices.DeleteFunc(sortedNames(tx, in.From), d.ignores)
	switch {
	case d.All || len(d.targets()) > 0:
		return d, nil
	case len(in.For)+len(in.From) > 0:
		return d, value.Errorf(value.ErrInvalid, options.Find(with, ignoreOption.Name).Pos, "ignore leaves the model nothing to learn")
	}
	return d, value.Errorf(value.ErrInvalid, query.Position{}, "a model needs relations to learn").
		WithHint("name them after FOR, or the bags of a topic model after FROM")
}

func sortedNames(tx *storage.Tx, relations []models.Relation) []string {
	return sortedSet(each(relations, func(r models.Relation) string { return names.RelationName(tx, r) }))
}

func readSettings(env *stmt.Env, tx *storage.Tx, method models.Method, with []query.Option, own []string) (map[string]setting, error) {
	if len(with) == 0 {
		return nil, nil
	}
	settings := map[string]setting{}
	for _, d := range Options(method) {
		o := options.Find(with, d.Name)
		if o == nil || slices.Contains(own, d.Name) {
			continue
		}
		var err error
		if settings[d.Name], err = readSetting(env, tx, *o, d); err != nil {
			return nil, err
		}
	}
	return settings, nil
}

func readSetting(env *stmt.Env, tx *storage.Tx, o query.Option, declared models.Option) (s setting, err error) {
	if declared.Name == models.Time.Name {
		if s.Property = edgeProperty(env, tx, o); s.Property != "" {
			return s, nil
		}
	}
	switch declared.Kind {
	case models.RelationOption, models.RelationsOption:
		s.Relations, err = readRelations(env, tx, o, declared.Kind)
	case models.PathsOption:
		s.Paths, err = readPaths(tx, o)
	default:
		var scalar models.Setting
		scalar, err = options.Scalar(env, o, declared)
		s = setting{Number: scalar.Number, Choice: scalar.Choice}
	}
	return s, err
}

// edgeProperty returns the option's value if it names a property of some edges, and
// no relation. Otherwise it returns "".
func edgeProperty(env *stmt.Env, tx *storage.Tx, o query.Option) string {
	name, _ := options.Text(env, o) // readRelations reports any fault
	if tx.RelationNamed(name) != nil {
		return ""
	}
	for r := range tx.Relations() {
		if r.EdgesWith(name) > 0 {
			return name
		}
	}
	return ""
}

func readRelations(env *stmt.Env, tx *storage.Tx, o query.Option, kind models.OptionKind) ([]string, error) {
	relations, err := options.Texts(env, o)
	if err != nil {
		return nil, err
	}
	if kind == models.RelationOption && len(relations) != 1 {
		return nil, value.Errorf(value.ErrInvalid, o.Pos, "%s takes one relation", o.Name)
	}
	for i, name := range relations {
		if _, err := names.Relation(tx, query.Name{Pos: o.Items[min(i, len(o.Items)-1)].Pos, Text: name}); err != nil {
			return nil, err
		}
	}
	return sortedSet(relations), nil
}

func readPaths(tx *storage.Tx, o query.Option) ([][]step, error) {
	var all [][]step
	for _, item := range o.Items {
		if item.Path == nil || item.As.Given() {
			return nil, value.Errorf(value.ErrInvalid, item.Pos, "%s takes paths, such as HasFather/IsA", o.Name)
		}
		paths, err := names.Paths(tx, item.Path)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			all = append(all, each(path, func(s models.Step) step { return step{names.RelationName(tx, s.Relation()), s.IsBackward()} }))
		}
	}
	return all, nil
}

// inputs returns FOR and FROM in tx's ids, without the relations that no longer exist.
func (d *definition) inputs(tx *storage.Tx) Inputs {
	in := Inputs{All: d.All, For: existing(tx, d.For), From: existing(tx, d.From)}
	if !d.All {
		return in
	}
	for r := range tx.Relations() {
		if r.Edges > 0 && graphs.Readable(tx, r) && !d.ignores(r.Name) && !slices.Contains(d.From, r.Name) {
			in.For = append(in.For, r.ID)
		}
	}
	return in
}

// settings returns the options in tx's ids, without the relations that no longer exist.
func (d *definition) settings(tx *storage.Tx) models.Settings {
	settings := models.Settings{}
	for name, s := range d.Settings {
		settings[name] = models.Setting{Number: s.Number, Choice: s.Choice, Relations: existing(tx, s.Relations), Paths: existingPaths(tx, s.Paths)}
	}
	return settings
}

func existing(tx *storage.Tx, relations []string) (ids []models.Relation) {
	for _, name := range relations {
		if r := tx.RelationNamed(name); r != nil {
			ids = append(ids, r.ID)
		}
	}
	return ids
}

func existingPaths(tx *storage.Tx, paths [][]step) (resolved []models.Path) {
	for _, steps := range paths {
		var path models.Path
		for _, s := range steps {
			if r := tx.RelationNamed(s.Relation); r != nil && s.Backward {
				path = append(path, names.Step(r, storage.Backward))
			} else if r != nil {
				path = append(path, names.Step(r, storage.Forward))
			}
		}
		if len(path) == len(steps) {
			resolved = append(resolved, path)
		}
	}
	return resolved
}
