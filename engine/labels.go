package engine

import (
	"context"

	"github.com/kgdb/kgdb/engine/internal/names"
)

// WithLabels returns a context whose queries look up labels. Value.Display then
// shows a node as "Aspirin (Q18216)", and a model's reasons with labels in
// place of ids. Everything else about the rows stays the same.
func WithLabels(ctx context.Context) context.Context { return names.WithLabels(ctx) }
