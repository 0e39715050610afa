package server

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/wire"
	"github.com/kgdb/kgdb/query"
)

// task is what a request asks for.
type task struct {
	run func(context.Context, *engine.Conn, *answer) (engine.Result, error)
	// transaction is the id of the one to run in, or empty.
	transaction string

	// Only a query has these.
	text  string
	input io.Reader
	hold  bool
}

func (h *Handler) read(path string, in *body) (task, error) {
	switch path {
	case wire.QueryPath:
		return h.readQuery(in)
	case wire.CompletePath:
		return readComplete(in)
	case wire.ReportPath:
		return readReport(in)
	case wire.PingPath:
		ping := func(context.Context, *engine.Conn, *answer) (engine.Result, error) {
			return engine.Result{}, h.db.Ping()
		}
		return task{run: ping}, in.decode(&wire.Ping{})
	}
	return task{}, failure(engine.ErrNotFound, "there is nothing at %q", path).WithHint("send statements to %s", wire.QueryPath)
}

func (h *Handler) readQuery(in *body) (task, error) {
	var q wire.Query
	if err := in.decode(&q); err != nil {
		return task{}, err
	}
	if q.Hold && in.upload != nil && q.Transaction == "" {
		// An upload that the statements leave unread would hide that the client has left.
		return task{}, failure(engine.ErrInvalid, "a request with an upload cannot hold a new transaction").WithHint("send BEGIN first")
	}
	args := make([]any, 0, len(q.Params))
	for name, raw := range q.Params {
		arg, ok := argument(raw)
		if !ok {
			return task{}, failure(engine.ErrInvalid, "the parameter $%s must be a string, a number, true, false, null or a list of those", name)
		}
		args = append(args, engine.Named(name, arg))
	}
	run := func(ctx context.Context, conn *engine.Conn, out *answer) (engine.Result, error) {
		if q.Labels {
			ctx = engine.WithLabels(ctx)
		}
		rows, err := conn.Query(ctx, q.Query, args...)
		if err != nil {
			return engine.Result{}, h.explainDenied(err)
		}
		defer rows.Close()
		err = out.table(ctx, rows, q.Batches)
		return rows.Result(), err
	}
	return task{run: run, transaction: q.Transaction, text: q.Query, input: in.upload, hold: q.Hold}, nil
}

// argument returns a parameter's value as the engine takes it.
func argument(raw jsontext.Value) (arg any, ok bool) {
	switch raw.Kind() {
	case '"':
		text, err := jsontext.AppendUnquote(nil, raw)
		return string(text), err == nil
	case '0':
		return wire.Number(string(raw)), true
	case 't', 'f':
		return raw.Kind() == 't', true
	case 'n':
		return nil, true
	case '[':
		var items []jsontext.Value
		ok = json.Unmarshal(raw, &items) == nil
		list := make([]any, len(items))
		for i := 0; i < len(items) && ok; i++ {
			if ok = items[i].Kind() != '['; ok {
				list[i], ok = argument(items[i])
			}
		}
		return list, ok
	}
	return nil, false
}

// explainDenied replaces the engine's hint, which is for the author of the program.
func (h *Handler) explainDenied(err error) error {
	if e, ok := errors.AsType[*engine.Error](err); ok && errors.Is(e, engine.ErrDenied) && h.options.Dir == "" {
		return e.WithHint("start the server with --dir, or upload data with the request and read it as '-'")
	}
	return err
}

func readComplete(in *body) (task, error) {
	c := wire.Complete{Limit: 100}
	if err := in.decode(&c); err != nil {
		return task{}, err
	}
	kind := slices.Index(wire.NameKinds[:], c.Kind)
	if kind < 0 {
		return task{}, failure(engine.ErrInvalid, "unknown kind of name %q", c.Kind).WithHint("use %s", strings.Join(wire.NameKinds[:], ", "))
	}
	run := func(ctx context.Context, conn *engine.Conn, out *answer) (engine.Result, error) {
		names, err := conn.Complete(ctx, engine.NameKind(kind), c.Prefix, c.Limit)
		if err == nil {
			err = out.table(ctx, &column{name: "name", cells: names}, c.Batches)
		}
		return engine.Result{}, err
	}
	return task{run: run, transaction: c.Transaction}, nil
}

func readReport(in *body) (task, error) {
	var r wire.Report
	if err := in.decode(&r); err != nil {
		return task{}, err
	}
	run := func(ctx context.Context, conn *engine.Conn, out *answer) (engine.Result, error) {
		page, err := report(ctx, conn, r.Model)
		if err == nil {
			err = out.table(ctx, &column{name: "html", cells: []string{page}}, r.Batches)
		}
		return engine.Result{}, err
	}
	return task{run: run, transaction: r.Transaction}, nil
}

// report runs EXPORT MODEL in a private directory, since the client may reach no other.
func report(ctx context.Context, conn *engine.Conn, model string) (string, error) {
	dir, err := os.MkdirTemp("", "kgdb-report-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	conn.SetFiles(engine.Files{Dir: dir})
	_, err = conn.Exec(ctx, "EXPORT MODEL "+query.QuoteName(model)+" TO 'report.html'")
	if e, ok := errors.AsType[*engine.Error](err); ok {
		e.Line, e.Column = 0, 0 // The client never saw that statement.
	}
	if err != nil {
		return "", err
	}
	page, err := os.ReadFile(filepath.Join(dir, "report.html"))
	return string(page), err
}
