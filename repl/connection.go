package repl

import (
	"context"
	"errors"
	"io"
	"strings"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/client"
)

// connection is a database in this process, or one that a server holds.
type connection interface {
	query(ctx context.Context, s statement) (resultRows, error)
	Complete(ctx context.Context, kind engine.NameKind, prefix string, limit int) ([]string, error)
	InTransaction() bool
	// close rolls back an open transaction.
	close() error
}

// statement is one statement, with all that it may use.
type statement struct {
	text   string
	params map[string]string
	from   script
	labels bool
}

// resultRows is what engine.Rows and client.Rows have in common.
type resultRows interface {
	Columns() []string
	Next() bool
	Values() []engine.Value
	Err() error
	Result() engine.Result
	Write(ctx context.Context, w io.Writer, format engine.Format) error
	Close() error
}

// IsURL reports whether Config.File names a server.
func IsURL(file string) bool {
	return strings.HasPrefix(file, "http://") || strings.HasPrefix(file, "https://")
}

func connect(ctx context.Context, config Config, m *messages) (connection, error) {
	if IsURL(config.File) {
		conn, err := client.Open(ctx, config.File, config.Token)
		return remote{conn, m}, err
	}
	options := config.Options
	options.OnNotice = m.notice
	options.OnProgress = m.progress
	db, err := engine.Open(config.File, &options)
	if err != nil {
		return nil, err
	}
	return local{db.Conn(), db}, nil
}

type local struct {
	*engine.Conn
	db *engine.DB
}

func (l local) query(ctx context.Context, s statement) (resultRows, error) {
	l.SetFiles(engine.Files{Dir: s.from.dir, Anywhere: true, Stdin: s.from.data})
	var args []any
	for name, value := range s.params {
		args = append(args, engine.Named(name, value))
	}
	if s.labels {
		ctx = engine.WithLabels(ctx)
	}
	return l.Query(ctx, s.text, args...)
}

func (l local) close() error {
	l.Close()
	return l.db.Close()
}

type remote struct {
	*client.Conn
	messages *messages
}

// query uploads standard input only for a statement that needs it. The name '-'
// can hide in an option or a parameter, so the server is left to say so: without
// an upload it denies the statement, which then has changed nothing.
func (r remote) query(ctx context.Context, s statement) (resultRows, error) {
	request := client.Request{
		Text: s.text, Params: map[string]any{}, Labels: s.labels,
		OnNotice: r.messages.notice, OnProgress: r.messages.progress,
	}
	for name, value := range s.params {
		request.Params[name] = value
	}
	rows, err := r.Query(ctx, request)
	if errors.Is(err, engine.ErrDenied) && s.from.data != nil {
		request.Input = s.from.data
		return r.Query(ctx, request)
	}
	return rows, err
}

func (r remote) close() error {
	r.Close()
	return nil
}
