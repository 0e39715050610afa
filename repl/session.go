// Package repl is kgdb's shell and script runner. It sends rows to standard
// output, and all that is meant for people to standard error.
package repl

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/internal/interrupt"
	"github.com/kgdb/kgdb/query"
)

// Config says what a Session opens and how it behaves.
type Config struct {
	// File is the database, or the URL of its server. The empty name gives a temporary one.
	File string
	// Options open a file. The session sets their Files, OnNotice and OnProgress.
	engine.Options
	// Token is the one that the server asks for.
	Token string
	// Format is one of Formats. The default is table on a terminal, else tsv.
	Format string
	// Width fits tables to so many columns, as if on a terminal, where there is
	// none. With 0 they are whole.
	Width int
	// Params are the values of parameters, by name or number.
	Params map[string]string
	// Timeout bounds each statement; 0 means no bound.
	Timeout time.Duration
	// Quiet drops summaries, notices and progress.
	Quiet bool

	Stdin          io.Reader
	Stdout, Stderr io.Writer
}

// ErrQuit is what running a script returns when it reaches .quit.
var ErrQuit = errors.New("quit")

// Session is an open database with the settings that dot commands change.
type Session struct {
	conn     connection
	file     string
	stdin    io.Reader
	out      screen
	messages *messages

	format  string
	width   int
	params  map[string]string
	timeout time.Duration
	timer   bool
}

// Open opens the database that config names.
func Open(config Config) (*Session, error) { return OpenContext(context.Background(), config) }

// OpenContext is Open that stops waiting for a server when ctx ends.
func OpenContext(ctx context.Context, config Config) (*Session, error) {
	s := &Session{
		file: config.File, stdin: config.Stdin, out: newScreen(config.Stdout),
		messages: &messages{screen: newScreen(config.Stderr), quiet: config.Quiet},
		format:   cmp.Or(config.Format, string(engine.TSV)), params: map[string]string{}, timeout: config.Timeout,
		width: config.Width,
	}
	if config.Format == "" && s.out.isTerminal() {
		s.format = tableFormat
	}
	maps.Copy(s.params, config.Params)
	var err error
	if s.conn, err = connect(ctx, config, s.messages); err != nil {
		return nil, err
	}
	return s, nil
}

// Close rolls back an open transaction and closes the database.
func (s *Session) Close() error { return s.conn.close() }

// Finish returns an error if the scripts have left a transaction open.
func (s *Session) Finish() error {
	if s.conn.InTransaction() {
		return &engine.Error{Kind: engine.ErrAborted, Message: "a transaction was left open, and is rolled back", Hint: "end it with COMMIT;"}
	}
	return nil
}

// script says where statements come from.
type script struct {
	// name stands before the line and column of an error. The shell has none.
	name string
	// dir is where relative paths start.
	dir string
	// data is what LOAD '-' reads, if anything.
	data io.Reader
	// depth counts the .read commands that led here.
	depth int
}

// RunText runs the statements in text, up to the first error, which it places
// in a script of the given name.
func (s *Session) RunText(ctx context.Context, name, text string) error {
	return s.run(ctx, script{name: name, data: interrupt.Reader(ctx, s.stdin)}, strings.NewReader(text))
}

// RunFile runs a script up to its first error. The path "-" is standard input.
func (s *Session) RunFile(ctx context.Context, path string) error {
	stdin := interrupt.Reader(ctx, s.stdin)
	if path == "-" {
		return s.run(ctx, script{name: "<stdin>"}, stdin)
	}
	return s.runFile(ctx, script{data: stdin}, path)
}

func (s *Session) runFile(ctx context.Context, from script, path string) error {
	file, err := os.Open(path)
	if err != nil {
		return fmt.Errorf("cannot read the script: %w", err)
	}
	defer file.Close()
	return s.run(ctx, script{name: path, dir: filepath.Dir(path), data: from.data, depth: from.depth + 1}, file)
}

func (s *Session) run(ctx context.Context, from script, text io.Reader) error {
	scanner := query.NewScanner(text)
	for scanner.Scan() {
		if err := s.runSource(ctx, from, scanner.Source()); err != nil {
			return locate(err, from.name, scanner.Source())
		}
	}
	if long, ok := errors.AsType[*query.Error](scanner.Err()); ok {
		return locate(&engine.Error{Kind: engine.ErrLimit, Message: long.Message, Hint: long.Hint}, from.name, scanner.Source())
	}
	return scanner.Err()
}

func (s *Session) runSource(ctx context.Context, from script, source query.Source) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if strings.HasPrefix(source.Text, ".") {
		return s.runCommand(ctx, from, source.Text)
	}
	start := time.Now()
	summary, err := s.execute(ctx, from, source.Text)
	took := time.Since(start)
	if err != nil {
		return err
	}
	s.messages.summary(summary)
	if s.timer {
		s.messages.line(faint, "Time: "+roundDuration(took).String())
	}
	return nil
}

// execute runs a statement, prints its rows and returns its summary. The timeout
// covers both, since a large result streams.
func (s *Session) execute(ctx context.Context, from script, text string) (summary string, err error) {
	if s.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, s.timeout)
		defer cancel()
	}
	rows, err := s.conn.query(ctx, statement{text: text, params: s.params, from: from, labels: s.isForPeople()})
	s.messages.endProgress()
	if err == nil {
		defer rows.Close()
		err = s.print(ctx, rows)
		summary = rows.Result().Summary
	}
	if errors.Is(err, context.DeadlineExceeded) && ctx.Err() != nil { // and not a server's own timeout
		err = &engine.Error{Kind: err, Message: fmt.Sprintf("the statement timed out after %v", s.timeout), Hint: "ask for less, or raise --timeout"}
	}
	return summary, err
}

const (
	tableFormat  = "table"
	fieldsFormat = "fields"
)

func (s *Session) isForPeople() bool { return s.format == tableFormat || s.format == fieldsFormat }

// Formats returns the names of the ways to print rows.
func Formats() []string {
	return []string{tableFormat, fieldsFormat, string(engine.CSV), string(engine.TSV), string(engine.JSON), string(engine.JSONL), string(engine.Markdown)}
}

func (s *Session) print(ctx context.Context, rows resultRows) error {
	if s.format == string(engine.CSV) && s.out.isTerminal() { // The other formats have escapes of their own.
		return rows.Write(ctx, &printableLines{out: s.out}, engine.CSV)
	}
	if !s.isForPeople() {
		return rows.Write(ctx, s.out, engine.Format(s.format))
	}
	if rows.Columns() == nil {
		return nil
	}
	t := newTable(ctx, rows, s.out, s.out.widthOr(s.width), s.format == fieldsFormat)
	if err := cmp.Or(rows.Err(), ctx.Err()); err != nil {
		return err
	}
	_, err := io.WriteString(s.out, t.render()+"\n")
	if err == nil {
		s.messages.caption(t.caption())
	}
	return err
}

// roundDuration keeps three digits.
func roundDuration(d time.Duration) time.Duration {
	unit := time.Nanosecond
	for d/unit >= 1000 {
		unit *= 10
	}
	return d.Round(unit)
}
