// Package options reads and checks the lists that follow WITH.
package options

import (
	"math"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/spell"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
)

// Overwrite is the option of every statement that writes a file.
var Overwrite = models.Option{Name: "overwrite", Kind: models.BoolOption, Help: "replaces the file if it exists"}

// Parse checks a whole list against declared options that take a number, a
// truth value or a choice, and returns what was given.
func Parse(env *stmt.Env, with []query.Option, declared ...models.Option) (models.Settings, error) {
	if err := Check(with, Names(declared)...); err != nil {
		return nil, err
	}
	return Pick(env, with, declared...)
}

// Pick is Parse for a list that may hold other options too.
func Pick(env *stmt.Env, with []query.Option, declared ...models.Option) (models.Settings, error) {
	settings := models.Settings{}
	for _, d := range declared {
		if o := Find(with, d.Name); o != nil {
			setting, err := Scalar(env, *o, d)
			if err != nil {
				return nil, err
			}
			settings[d.Name] = setting
		}
	}
	return settings, nil
}

// Names lists the names of declared options.
func Names(declared []models.Option) []string {
	names := make([]string, len(declared))
	for i, d := range declared {
		names[i] = d.Name
	}
	return names
}

// Check refuses the first option that is not one of known, with the nearest names.
func Check(with []query.Option, known ...string) error {
	for _, o := range with {
		if !slices.Contains(known, o.Name) {
			return value.Errorf(value.ErrNotFound, o.Pos, "unknown option %s", o.Name).WithHint("%s", spell.Hint(o.Name, known))
		}
	}
	return nil
}

// Find returns the option of that name, or nil.
func Find(with []query.Option, name string) *query.Option {
	if at := slices.IndexFunc(with, func(o query.Option) bool { return o.Name == name }); at >= 0 {
		return &with[at]
	}
	return nil
}

// Scalar checks and returns a number, a truth value or a choice.
func Scalar(env *stmt.Env, o query.Option, declared models.Option) (models.Setting, error) {
	text, err := Text(env, o)
	if err != nil {
		return models.Setting{}, err
	}
	refuse := func(format string, args ...any) (models.Setting, error) {
		e := value.Errorf(value.ErrInvalid, o.Items[0].Pos, format, args...)
		e.Message = o.Name + " must be " + e.Message + ", not " + query.QuoteNode(text)
		return models.Setting{}, e
	}
	word := strings.ToLower(text)
	switch declared.Kind {
	case models.BoolOption:
		if truth := slices.Index([]string{"false", "true"}, word); truth >= 0 {
			return models.Setting{Number: float64(truth)}, nil
		}
		return refuse("true or false")
	case models.ChoiceOption:
		if slices.Contains(declared.Choices, word) {
			return models.Setting{Choice: word}, nil
		}
		return refuse("%s", phrase.Or(declared.Choices))
	}
	n, ok := query.ParseNumber(text)
	ok = ok && declared.Min <= n && n <= declared.Max
	if declared.Kind == models.IntegerOption && (!ok || n != math.Trunc(n)) {
		return refuse("a whole number from %s to %s", value.Float(declared.Min), value.Float(declared.Max))
	}
	if !ok {
		return refuse("a number from %s to %s", value.Float(declared.Min), value.Float(declared.Max))
	}
	return models.Setting{Number: n}, nil
}

// Text returns the one value of o.
func Text(env *stmt.Env, o query.Option) (string, error) {
	texts, err := Texts(env, o)
	if err != nil {
		return "", err
	}
	if len(texts) != 1 {
		return "", value.Errorf(value.ErrInvalid, o.Pos, "%s takes one value, not a list", o.Name)
	}
	return texts[0], nil
}

// Texts returns the values of o. A parameter may hold several.
func Texts(env *stmt.Env, o query.Option) ([]string, error) {
	var texts []string
	for _, item := range o.Items {
		if !item.Term.Given() || item.As.Given() {
			return nil, value.Errorf(value.ErrInvalid, item.Pos, "%s takes plain values", o.Name).
				WithHint("put a value in quotes if it has spaces or punctuation")
		}
		values, err := env.Values(item.Term)
		if err != nil {
			return nil, err
		}
		for _, v := range values {
			texts = append(texts, v.String())
		}
	}
	return texts, nil
}
