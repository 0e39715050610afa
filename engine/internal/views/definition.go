package views

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// The options that every view takes, whatever its method.
var (
	ignoreOption = models.Option{
		Name: "ignore", Kind: models.RelationsOption,
		Help: "relations that the model must not read",
	}
	refreshOption = models.Option{
		Name: "refresh", Kind: models.ChoiceOption, Choices: []string{"auto", manual},
		Help: "whether a stale view retrains before it answers",
	}
	staleAfterOption = models.Option{
		Name: "stale_after", Kind: models.NumberOption, Max: 1e6, Default: 0.1,
		Help: "the share of changed edges past which the view is stale",
	}
)

const manual = "manual"

// Options lists all that WITH may set for a method.
func Options(method models.Method) []models.Option {
	return append([]models.Option{models.Seed, ignoreOption, refreshOption, staleAfterOption}, method.Options()...)
}

// definition is what a view is, apart from any training. It names relations,
// so it survives one being dropped and made again. Its JSON form is stored.
type definition struct {
	Method   string             `json:"method"`
	All      bool               `json:"all,omitempty"`
	For      []string           `json:"for,omitempty"`
	From     []string           `json:"from,omitempty"`
	Settings map[string]setting `json:"settings,omitempty"`
}

// setting is a models.Setting by name.
type setting struct {
	Number    float64  `json:"number,omitempty"`
	Choice    string   `json:"choice,omitempty"`
	Relations []string `json:"relations,omitempty"`
	Paths     [][]step `json:"paths,omitempty"`
	// Property is set if the option time names an edge property, not a relation.
	Property string `json:"property,omitempty"`
}

type step struct {
	Relation string `json:"relation"`
	Backward bool   `json:"backward,omitempty"`
}

func (d *definition) ignores(relation string) bool {
	return slices.Contains(d.Settings[ignoreOption.Name].Relations, relation)
}

func (d *definition) isManual() bool { return d.Settings[refreshOption.Name].Choice == manual }

func (d *definition) staleAfter() float64 {
	if s, given := d.Settings[staleAfterOption.Name]; given {
		return s.Number
	}
	return staleAfterOption.Default
}

// targets lists what the model is of: its FOR, or its bags if it has none.
func (d *definition) targets() []string {
	if len(d.For) > 0 {
		return d.For
	}
	return d.From
}

func (d *definition) isTarget(relation string) bool {
	return d.All || slices.Contains(d.targets(), relation)
}

func (d *definition) mentions(relation string) bool {
	mentioned := slices.Concat(d.For, d.From)
	for _, s := range d.Settings {
		mentioned = append(mentioned, s.Relations...)
		mentioned = append(mentioned, each(slices.Concat(s.Paths...), func(s step) string { return s.Relation })...)
	}
	return slices.Contains(mentioned, relation)
}

// renamed returns a copy in which one relation has another name.
func (d *definition) renamed(from, to string) definition {
	rename := func(name string) string {
		if name == from {
			return to
		}
		return name
	}
	renameAll := func(relations []string) []string { return sortedSet(each(relations, rename)) }
	renamePath := func(path []step) []step {
		return each(path, func(s step) step { return step{rename(s.Relation), s.Backward} })
	}
	copied := definition{Method: d.Method, All: d.All, For: renameAll(d.For), From: renameAll(d.From), Settings: map[string]setting{}}
	for name, s := range d.Settings {
		s.Relations = renameAll(s.Relations)
		s.Paths = each(s.Paths, renamePath)
		copied.Settings[name] = s
	}
	return copied
}

// target is the column of that name in SHOW MODELS.
func (d *definition) target() string {
	switch {
	case d.All:
		return "*"
	case len(d.From) == 0:
		return quoted(d.For)
	}
	return strings.TrimSpace(quoted(d.For) + " FROM (" + quoted(d.From) + ")")
}

// text returns the clauses of CREATE MODEL that follow the name.
func (d *definition) text(method models.Method) string {
	text := "USING " + d.Method
	if d.All || len(d.For) > 0 {
		text += " FOR"
	}
	text += " " + d.target()
	declared := Options(method)
	var with []string
	for _, name := range slices.Sorted(maps.Keys(d.Settings)) {
		if at := slices.IndexFunc(declared, func(o models.Option) bool { return o.Name == name }); at >= 0 {
			with = append(with, name+" = "+d.Settings[name].text(declared[at].Kind))
		}
	}
	if with != nil {
		text += " WITH (" + strings.Join(with, ", ") + ")"
	}
	return text
}

func (s setting) text(kind models.OptionKind) string {
	switch kind {
	case models.BoolOption:
		return value.Bool(s.Number != 0).String()
	case models.ChoiceOption:
		return s.Choice
	case models.RelationOption:
		if s.Property != "" {
			return query.QuoteName(s.Property)
		}
		return quoted(s.Relations)
	case models.RelationsOption:
		return "(" + quoted(s.Relations) + ")"
	case models.PathsOption:
		return "(" + strings.Join(each(s.Paths, pathText), ", ") + ")"
	}
	return value.Float(s.Number).String()
}

func pathText(path []step) string {
	return names.StepsText(path, func(s step) (string, bool) { return s.Relation, s.Backward })
}

func quoted(relations []string) string { return strings.Join(each(relations, query.QuoteName), ", ") }

func sortedSet(names []string) []string {
	slices.Sort(names)
	return slices.Compact(names)
}

func each[From, To any](items []From, convert func(From) To) []To {
	converted := make([]To, len(items))
	for i, item := range items {
		converted[i] = convert(item)
	}
	return converted
}

// automaticPrefix starts the names of a method's automatic views.
func automaticPrefix(method string) string { return "auto_" + strings.ToLower(method) + "_" }

// automaticName is auto_pra_IsA for the plainest view of a relation. Any other
// gets a hash of its definition, after a double underscore that plain ones lack.
func (d *definition) automaticName(method models.Method) string {
	const longestStem = 64
	stem := "all"
	plain := false
	if targets := d.targets(); len(targets) > 0 {
		stem = targets[0]
		plain = len(d.For) == 1 && len(d.From) == 0 && len(d.Settings) == 0
	}
	if !storage.IsIdentifier(stem) || len(stem) > longestStem || strings.Contains(stem, "__") {
		stem = cmp.Or(lastWord(stem, longestStem), "relation")
		plain = false
	}
	if plain {
		return automaticPrefix(d.Method) + stem
	}
	hash := sha256.Sum256([]byte(d.text(method)))
	return fmt.Sprintf("%s%s__%x", automaticPrefix(d.Method), stem, hash[:5])
}

// lastWord returns "genre" for "/film/film/genre", or "" if that is too long.
func lastWord(name string, longest int) string {
	words := strings.FieldsFunc(name, func(r rune) bool { return !storage.IsIdentifier("a" + string(r)) })
	if len(words) == 0 || len(words[len(words)-1]) > longest {
		return ""
	}
	return words[len(words)-1]
}
