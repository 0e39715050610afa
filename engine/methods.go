package engine

import (
	"fmt"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/commands/edit"
	"github.com/kgdb/kgdb/engine/internal/commands/export"
	"github.com/kgdb/kgdb/engine/internal/commands/load"
	"github.com/kgdb/kgdb/engine/internal/commands/upkeep"
	"github.com/kgdb/kgdb/engine/internal/report"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/tables/find"
	"github.com/kgdb/kgdb/engine/internal/tables/graph"
	"github.com/kgdb/kgdb/engine/internal/tables/inspect"
	"github.com/kgdb/kgdb/engine/internal/tables/predict"
	"github.com/kgdb/kgdb/engine/internal/tables/read"
	"github.com/kgdb/kgdb/engine/internal/tables/topics"
	"github.com/kgdb/kgdb/engine/internal/views"
	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/blocklda"
	"github.com/kgdb/kgdb/models/classify"
	"github.com/kgdb/kgdb/models/foil"
	"github.com/kgdb/kgdb/models/mmsb"
	"github.com/kgdb/kgdb/models/pra"
	"github.com/kgdb/kgdb/models/ranking"
	"github.com/kgdb/kgdb/models/rwr"
)

// methods lists what USING can name.
func methods(added ...models.Method) []models.Method {
	all := append([]models.Method{pra.Method{}, rwr.Method{}, foil.Method{}, blocklda.Method{}, mmsb.Method{}}, added...)
	for i, method := range all {
		all[i] = ranking.Calibrated(method)
	}
	return append(all, classify.Votes{})
}

// checkMethodNames keeps an added method from hiding another.
func checkMethodNames(added []models.Method) error {
	taken := map[string]bool{"": true}
	for _, method := range methods(added...) {
		name := strings.ToUpper(method.Name())
		if taken[name] {
			return &Error{Kind: ErrInvalid, Message: fmt.Sprintf("Methods: the name %q is empty or taken", name)}
		}
		taken[name] = true
	}
	return nil
}

// handlers covers every statement but BEGIN, COMMIT and ROLLBACK, which a
// session runs itself.
func handlers(catalog *views.Catalog) stmt.Handlers {
	return stmt.Join(
		find.Handlers(), edit.Handlers(catalog), inspect.Handlers(), load.Handlers(), read.Handlers(), export.Handlers(),
		graph.Handlers(), views.Handlers(catalog), predict.Handlers(catalog), topics.Handlers(catalog), report.Handlers(catalog), upkeep.Handlers(catalog),
	)
}
