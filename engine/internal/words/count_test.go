package words

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"
)

func TestCountCutsNoWordOfALongText(t *testing.T) {
	const repeats = 20_000
	got, err := Count(t.Context(), strings.Repeat("Parsing Brontë, parsing\n", repeats))
	if want := []Counted{{"brontë", repeats}, {"parsing", 2 * repeats}}; err != nil || !slices.Equal(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestCountStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Count(ctx, "parsing"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}
