package models

import (
	"math"
	"slices"
)

// OptionKind is the kind of value that an option takes.
type OptionKind uint8

// The kinds of option.
const (
	NumberOption    OptionKind = iota // a number from Min to Max
	IntegerOption                     // a whole number from Min to Max
	BoolOption                        // true or false; Default is 1 or 0
	ChoiceOption                      // one of Choices; the first is the default
	RelationOption                    // one relation
	RelationsOption                   // a list of relations
	PathsOption                       // a list of paths
)

// Option declares one name that WITH may set. The engine checks values
// against it, so a method never sees one that is out of range.
type Option struct {
	Name     string
	Kind     OptionKind
	Min, Max float64
	Default  float64
	Choices  []string
	// Help is one line for users. It states the default if the data decides it.
	Help string
}

// Seed is the option that every method takes.
var Seed = Option{
	Name: "seed", Kind: IntegerOption, Max: math.MaxUint32, Default: 1,
	Help: "seeds every random choice",
}

// Names is the option of a method that can learn from Graph.Names.
var Names = Option{
	Name: "names", Kind: BoolOption, Default: 1,
	Help: "let paths pass between nodes whose names share rare words",
}

// LearnsFromNames reports whether task's training needs Graph.Names. A source with a
// profile is known by that alone.
func LearnsFromNames(method Method, task Task) bool {
	hasOption := slices.ContainsFunc(method.Options(), func(o Option) bool { return o.Name == Names.Name })
	return hasOption && task.Settings.Bool(Names) && len(ProfileOf(method, task)) == 0
}

// Setting is the value given to an option, in the field that suits its kind.
type Setting struct {
	Number    float64
	Choice    string
	Relations []Relation
	Paths     []Path
}

// Settings holds the options that the user gave, by name.
type Settings map[string]Setting

// Has reports whether o was given.
func (s Settings) Has(o Option) bool {
	_, given := s[o.Name]
	return given
}

// Number returns o's value, or its default.
func (s Settings) Number(o Option) float64 {
	if setting, given := s[o.Name]; given {
		return setting.Number
	}
	return o.Default
}

// Int returns o's value, or its default.
func (s Settings) Int(o Option) int { return int(s.Number(o)) }

// Bool returns o's value, or its default.
func (s Settings) Bool(o Option) bool { return s.Number(o) != 0 }

// Choice returns o's value, or its default.
func (s Settings) Choice(o Option) string {
	if setting, given := s[o.Name]; given {
		return setting.Choice
	}
	return o.Choices[0]
}

// Relations returns the one or more relations given to o, or nil.
func (s Settings) Relations(o Option) []Relation { return s[o.Name].Relations }

// Paths returns the paths given to o, or nil.
func (s Settings) Paths(o Option) []Path { return s[o.Name].Paths }

// Seed returns the seed of every random choice.
func (s Settings) Seed() uint64 { return uint64(s.Number(Seed)) }
