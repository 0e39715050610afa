package words

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestCountCutsNoWordOfALongText(t *testing.T) {
	const repeats = 20_000
	got, err := (Rules{}).Count(t.Context(), strings.Repeat("Parsing Brontë, parsing\n", repeats))
	if want := []Counted{{"brontë", repeats}, {"parsing", 2 * repeats}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestCountStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := (Rules{}).Count(ctx, "parsing"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestRulesSurviveStorage(t *testing.T) {
	own := Rules{Whitespace: true, Phrases: map[string]struct{}{"new_york": {}}}
	own.AddStopWords("Fig. (a) ) = none")
	for _, rules := range []Rules{{}, {Stop: English()}, own} {
		if got, ok := ParseRules(rules.String()); !ok || !reflect.DeepEqual(got, rules) {
			t.Errorf("%q was read as %v, %v", rules, got, ok)
		}
	}
	for _, text := range []string{"", "stopwords", "stopwords = (a", "tokens = letters"} {
		if _, ok := ParseRules(text); ok {
			t.Errorf("%q was read as rules", text)
		}
	}
}
