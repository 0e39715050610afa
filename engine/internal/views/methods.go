package views

import (
	"context"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

// methodSet lists what USING can name.
type methodSet []models.Method

// named returns the method of that name, in any case, or nil.
func (methods methodSet) named(name string) models.Method {
	for _, m := range methods {
		if strings.EqualFold(m.Name(), name) {
			return m
		}
	}
	return nil
}

// checkOptions refuses an option that is neither the method's nor the statement's
// own. If it is another method's, the error says so.
func (methods methodSet) checkOptions(method models.Method, with []query.Option, own []string) error {
	if len(with) == 0 {
		return nil
	}
	known := slices.Concat(own, options.Names(Options(method)))
	for _, o := range with {
		if slices.Contains(known, o.Name) {
			continue
		}
		for _, other := range methods {
			if slices.Contains(options.Names(other.Options()), o.Name) {
				return value.Errorf(value.ErrNotFound, o.Pos, "%s has no option %s", method.Name(), o.Name).
					WithHint("USING %s takes it", other.Name())
			}
		}
	}
	return options.Check(with, known...)
}

// checkName refuses a name that a model cannot have.
func (methods methodSet) checkName(name query.Name) error {
	if len(name.Text) > maxNameBytes {
		return value.Errorf(value.ErrLimit, name.Pos, "a model's name may have at most %d bytes", maxNameBytes)
	}
	for _, m := range methods {
		if strings.EqualFold(name.Text, m.Name()) || strings.HasPrefix(name.Text, automaticPrefix(m.Name())) {
			return value.Errorf(value.ErrInvalid, name.Pos, "the name %s is kept for the automatic views of %s", query.QuoteName(name.Text), m.Name()).
				WithHint("choose another")
		}
	}
	return nil
}

// checkPortable refuses a method whose models make no sense in another graph.
func (methods methodSet) checkPortable(method models.Method) error {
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
	portable := slices.DeleteFunc(slices.Clone(methods), func(m models.Method) bool { return !isPortable(m) })
	return value.Errorf(value.ErrInvalid, query.Position{}, "a %s model holds only for the graph that it was trained on", method.Name()).
		WithHint("a model file takes %s; BACKUP copies a graph with all its models", phrase.Or(each(portable, models.Method.Name)))
}

// absentMethod stands for a method that another program added. Its views can be
// listed and dropped, and nothing else.
type absentMethod string

func (m absentMethod) Name() string                                 { return string(m) }
func (absentMethod) Options() []models.Option                       { return nil }
func (absentMethod) Reads(models.Task) []models.Relation            { return nil }
func (m absentMethod) Decode(*models.Decoder) (models.Model, error) { return nil, m.refuse() }

func (m absentMethod) Train(context.Context, *models.Graph, models.Task) (models.Model, error) {
	return nil, m.refuse()
}

func (m absentMethod) refuse() error {
	return value.Errorf(value.ErrNotFound, query.Position{}, "this model's method, %s, is not part of this program", query.QuoteName(m.Name())).
		WithHint("open the database with that method in Options.Methods, or drop the model")
}
