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

func TestVariantsHoldEverySlip(t *testing.T) {
	for _, typed := range []string{"Bronte", "brontë", "Brnotë", "Brontëe", "rontë", "Bront", "xBrontë", "Brontë"} {
		if !slices.Contains(slices.Collect(Variants(typed)), "Brontë") {
			t.Errorf("the variants of %q lack Brontë", typed)
		}
	}
}
