package rwr

import (
	"context"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/classify"
	"github.com/kgdb/kgdb/models/ranking"
)

// Classify walks from the labelled nodes of each class, with every relation
// weighted alike. It makes the method a classify.Classifier.
func (Method) Classify(ctx context.Context, job ranking.Job, settings models.Settings, task classify.Task) ([]ranking.Pair, error) {
	return classify.ByRestart(ctx, job, task, settings.Number(Restart))
}
