package views

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/graphs"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// part is a model file that has been read and checked. Its model has the file's ids.
type part struct {
	manifest
	file   string
	at     query.Position
	method models.Method
	model  *ranking.Model
}

// readParts reads the files, of which a parameter may name several.
func readParts(env *stmt.Env, methods methodSet, files []query.Term) (parts []*part, err error) {
	for _, term := range files {
		values, err := env.Values(term)
		if err != nil {
			return nil, err
		}
		for _, file := range values {
			p := &part{file: file.String(), at: term.Pos}
			if err := readPart(env, methods, p); err != nil {
				return nil, value.At(term.Pos, err)
			}
			parts = append(parts, p)
		}
	}
	if len(parts) == 0 {
		return nil, value.Errorf(value.ErrInvalid, files[0].Pos, "the list of files is empty")
	}
	return parts, nil
}

func readPart(env *stmt.Env, methods methodSet, p *part) error {
	input, err := env.Files.Open(env.Ctx, p.file)
	if err != nil {
		return err
	}
	defer input.Close()
	f, err := readModelFile(input, env.Reserve)
	if err == nil {
		err = decodePart(env, methods, p, f)
	}
	if worded, ok := errors.AsType[*value.Error](err); ok {
		worded.Message = fmt.Sprintf("cannot import %q: %s", p.file, worded.Message)
	}
	return err
}

func decodePart(env *stmt.Env, methods methodSet, p *part, f *modelFile) error {
	p.manifest = f.manifest
	if p.method = methods.named(p.Definition.Method); p.method == nil {
		return badFile("its method, %s, is not part of this program", query.QuoteName(p.Definition.Method))
	}
	if err := methods.checkPortable(p.method); err != nil {
		return err
	}
	for name, s := range p.Definition.Settings {
		if !slices.ContainsFunc(Options(p.method), func(o models.Option) bool { return o.Name == name && s.suits(o) }) {
			return badFile("%s has no option %s with the value that it gives", p.method.Name(), query.QuoteName(name))
		}
	}
	model, err := p.method.Decode(models.NewDecoder(f.encoded))
	if err == nil {
		p.model, _ = model.(*ranking.Model)
		err = models.Check(env.Ctx, model)
	}
	if err != nil || p.model == nil {
		return cmp.Or(env.Ctx.Err(), damagedFile("its model is malformed"))
	}
	return nil
}

// suits reports whether WITH could have given s to o. A method trusts its
// settings, and REFRESH MODEL hands it those of a file.
func (s setting) suits(o models.Option) bool {
	switch o.Kind {
	case models.NumberOption:
		return o.Min <= s.Number && s.Number <= o.Max
	case models.IntegerOption:
		return o.Min <= s.Number && s.Number <= o.Max && s.Number == math.Trunc(s.Number)
	case models.ChoiceOption:
		return slices.Contains(o.Choices, s.Choice)
	case models.PathsOption:
		return !slices.ContainsFunc(s.Paths, func(path []step) bool { return len(path) == 0 })
	}
	return true
}

// joinParts makes one view of the parts, in tx's ids.
func joinParts(tx *storage.Tx, name query.Name, parts []*part) (*trained, error) {
	first := parts[0]
	r := &record{id: rand.Text(), name: name.Text, method: first.method, Definition: first.sharedDefinition()}
	r.Definition.All = first.Definition.All && len(parts) == 1
	lacks := absences{tx: tx, relations: map[string]bool{}, types: map[string]bool{}, nodes: map[string]bool{}}
	owners := map[string]*part{} // by relation
	var usable []*ranking.Model
	for _, p := range parts {
		if err := p.checkJoins(first); err != nil {
			return nil, err
		}
		model, err := p.translate(lacks.numbering(p))
		if err != nil {
			return nil, err
		}
		for _, step := range model.Steps() {
			relation := names.RelationName(tx, step.Relation())
			if other := owners[relation]; other != nil && other != p {
				return nil, value.Errorf(value.ErrInvalid, p.at, "%q and %q were both trained for %s", other.file, p.file, query.QuoteName(relation)).
					WithHint("join only parts that were trained for different relations")
			}
			owners[relation] = p
		}
		if len(model.Steps()) > 0 {
			usable = append(usable, model)
		}
		r.Seconds += p.Seconds
		if p.Trained.After(r.Trained) {
			r.Trained = p.Trained
		}
	}
	if len(usable) == 0 || len(r.Definition.From) > 0 && len(usable[0].Profile()) == 0 {
		return nil, value.Errorf(value.ErrNoData, first.at, "this graph lacks the relations that the model needs: %s", some(lacks.relations)).
			WithHint("load them, or declare them with CREATE RELATION, under the same names and with the same symmetry")
	}
	if !r.Definition.All {
		r.Definition.For = slices.Sorted(maps.Keys(owners))
	}
	r.Stamp = stampOf(tx, &r.Definition, nil)
	return newTrained(r, models.Encode(ranking.Join(usable), nil), lacks.notices(r))
}

// sharedDefinition is what all parts of a view have in common: all but their targets.
func (p *part) sharedDefinition() definition {
	d := definition{Method: p.method.Name(), From: p.Definition.From, Settings: map[string]setting{}}
	maps.Copy(d.Settings, p.Definition.Settings)
	d.Settings[refreshOption.Name] = setting{Choice: manual}
	return d
}

// checkJoins requires that one definition describes both parts, so that REFRESH
// MODEL can train them again.
func (p *part) checkJoins(other *part) error {
	own := p.sharedDefinition()
	others := other.sharedDefinition()
	if own.text(p.method) == others.text(other.method) {
		return nil
	}
	return value.Errorf(value.ErrInvalid, p.at, "%q was trained %s, but %q %s", p.file, p.Definition.text(p.method), other.file, other.Definition.text(other.method)).
		WithHint("join only parts with the same method, FROM and options")
}

// translate returns the model in other ids, less what needs those that are absent.
func (p *part) translate(ids *models.Numbering) (*ranking.Model, error) {
	model, err := p.method.Decode(models.NewDecoder(models.EncodePruned(p.model, ids)))
	if err != nil {
		return nil, fmt.Errorf("cannot import %q: %w", p.file, err)
	}
	return model.(*ranking.Model), nil
}

// absences collects the names in model files that a graph lacks.
type absences struct {
	tx                      *storage.Tx
	relations, types, nodes map[string]bool
}

// numbering translates a file's ids into the graph's. A relation of the other
// symmetry counts as absent, since its steps mean something else.
func (a absences) numbering(p *part) *models.Numbering {
	ids := &models.Numbering{
		Relations: each(p.Relations, func(r fileRelation) models.Relation {
			if stored := a.tx.RelationNamed(r.Name); stored != nil && stored.Symmetric == r.Symmetric && graphs.Readable(a.tx, stored) {
				return stored.ID
			}
			a.relations[r.Name] = true
			return models.NoRelation
		}),
		Nodes: each(p.Nodes, func(text string) models.Node {
			if n, ok := a.tx.Node(text); ok {
				return n
			}
			a.nodes[text] = true
			return models.NoNode
		}),
	}
	isMet := a.endTypes(each(p.model.Steps(), ids.Step))
	ids.Types = each(p.Types, func(name string) models.Type {
		t, exists := a.tx.TypeNamed(name)
		if name == "" {
			t, exists = models.Untyped, true
		}
		if exists && (len(isMet) == 0 || isMet[t]) {
			return t
		}
		if name != "" {
			a.types[name] = true
		}
		return models.AnyType
	})
	return ids
}

// endTypes returns the types that the steps join, or none if one of them has no edges
// to tell by. A model that asked for other types here would have no answers.
func (a absences) endTypes(steps []models.Step) map[models.Type]bool {
	types := map[models.Type]bool{}
	for _, step := range steps {
		r := step.Relation()
		if r == models.NoRelation {
			continue
		}
		if a.tx.Relation(r).Edges == 0 {
			return nil
		}
		for _, t := range slices.Concat(a.tx.EndTypes(r, storage.Forward), a.tx.EndTypes(r, storage.Backward)) {
			types[t.ID] = true
		}
	}
	return types
}

func (a absences) notices(r *record) (all notices) {
	leavesOut := "model " + r.quotedName() + " leaves out "
	if len(a.relations) > 0 {
		all = append(all, leavesOut+"what needs a relation that is absent here, or differs in symmetry: "+some(a.relations))
	}
	if len(a.types) > 0 {
		all = append(all, leavesOut+"what it learned of the types that its targets lack here: "+some(a.types))
	}
	if len(a.nodes) > 0 {
		all = append(all, leavesOut+"what it learned of "+phrase.Count(len(a.nodes), "absent node"))
	}
	return all
}

func some(set map[string]bool) string {
	return phrase.Some(slices.Sorted(maps.Keys(set)), query.QuoteName)
}
