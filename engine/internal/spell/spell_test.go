package spell

import (
	"slices"
	"testing"
)

func TestNearest(t *testing.T) {
	known := []string{"Charlotte", "Charles", "Brontë", "kobe_bryant", "IsA", "a", "b"}
	for wanted, want := range map[string][]string{
		"Charlote":                     {"Charlotte"},
		"Chalrotte":                    {"Charlotte"},
		"bronte":                       {"Brontë"},
		"bryant":                       {"kobe_bryant"},
		"isa":                          {"IsA"},
		"concept:IsA":                  {"IsA"},
		"concept_personus_kobe_bryant": {"kobe_bryant"},
		"Mona_Lisa":                    {},
		"vitamin_a":                    {},
		"f":                            {},
		"":                             {},
	} {
		if got := Nearest(wanted, known); !slices.Equal(got, want) {
			t.Errorf("Nearest(%q) = %q, want %q", wanted, got, want)
		}
	}
}
