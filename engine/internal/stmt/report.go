package stmt

import (
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/models"
)

const (
	progressInterval = 100 * time.Millisecond
	// mostSubqueryNotices keeps a subquery from giving a notice for each of its inputs.
	mostSubqueryNotices = 8
)

// Observer receives notices and progress. Its callbacks run one at a time.
type Observer struct {
	OnNotice   func(string)
	OnProgress func(value.Progress)

	turn sync.Mutex
}

// Notice tells the user something that is neither a row nor an error.
func (o *Observer) Notice(format string, args ...any) {
	if o.OnNotice == nil {
		return
	}
	o.turn.Lock()
	defer o.turn.Unlock()
	o.OnNotice(fmt.Sprintf(format, args...))
}

// reports is what one statement has reported. Its observer's turn guards it.
type reports struct {
	notices      []string
	lastProgress time.Time
}

// Notice is Observer.Notice for this statement, which says each thing once.
func (e *Env) Notice(format string, args ...any) {
	if e.Observer.OnNotice == nil {
		return
	}
	text := fmt.Sprintf(format, args...)
	e.Observer.turn.Lock()
	defer e.Observer.turn.Unlock()
	given := &e.run.notices
	if slices.Contains(*given, text) || e.IsSubquery() && len(*given) >= mostSubqueryNotices {
		return
	}
	*given = append(*given, text)
	e.Observer.OnNotice(text)
}

// Report passes on progress, at most ten times a second. Any goroutine may call it.
func (e *Env) Report(p value.Progress) {
	if e.Observer.OnProgress == nil || !e.Observer.turn.TryLock() {
		return
	}
	defer e.Observer.turn.Unlock()
	if time.Since(e.run.lastProgress) >= progressInterval && e.Ctx.Err() == nil {
		e.run.lastProgress = time.Now()
		e.Observer.OnProgress(p)
	}
}

// Runtime lends the statement's threads, memory and progress line to a model.
func (e *Env) Runtime(task string) models.Runtime {
	return models.Runtime{
		Threads:   e.Threads,
		OnReserve: e.Reserve,
		OnProgress: func(p models.Progress) {
			e.Report(value.Progress{Task: task, Done: p.Done, Total: p.Total, Detail: p.Detail})
		},
	}
}
