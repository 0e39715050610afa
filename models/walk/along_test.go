package walk

import (
	"errors"
	"testing"

	"github.com/kgdb/kgdb/models"
)

func TestAlongKeepsToTheMemoryBudget(t *testing.T) {
	refused := errors.New("refused")
	rt := models.Runtime{OnReserve: func(bytes int64) error {
		if bytes > 0 {
			return refused
		}
		return nil
	}}
	g := models.FromEdges([]models.Edge{{Source: 0, Target: 1}}, nil)
	if _, _, err := Along(t.Context(), g, []models.Node{0}, []models.Path{{0}}, rt); !errors.Is(err, refused) {
		t.Errorf("got %v", err)
	}
}
