package engine

import (
	"context"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Progress says how far a long statement has come: Task names the work, Done
// and Total count its steps (Total is 0 if unknown), and Detail is a short note.
type Progress = value.Progress

type observerKey struct{}

// WithObserver returns a context whose statements send their notices and
// progress to these callbacks, in place of Options.OnNotice and
// Options.OnProgress. Either may be nil. It works through database/sql too.
func WithObserver(ctx context.Context, onNotice func(string), onProgress func(Progress)) context.Context {
	return context.WithValue(ctx, observerKey{}, &stmt.Observer{OnNotice: onNotice, OnProgress: onProgress})
}

// furnish gives a statement its files and its observer.
func (s *session) furnish(env *stmt.Env) {
	env.Files = s.files
	if observer, ok := env.Ctx.Value(observerKey{}).(*stmt.Observer); ok {
		env.Observer = observer
	}
}
