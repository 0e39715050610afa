package repl

import (
	"context"
	"errors"
	"io"
	"os"
	"os/signal"
	"slices"
	"strings"

	"github.com/chzyer/readline"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

const (
	welcome   = "End statements with ; and press Tab to complete. .help explains, .quit leaves."
	firstTime = `The database is empty. Try:
  INSERT HasFather(Charlotte, Patrick), IsA(Patrick, writer);
  FIND t WHERE HasFather(Charlotte, ?f), IsA(?f, t);
  LOAD 'edges.tsv';  -- source, relation and target on each line
For a sample to explore, leave and run: kgdb demo demo.kgdb`
)

// Interactive reports whether standard input is a terminal.
func Interactive(stdin io.Reader) bool { return isTerminal(stdin) }

// Shell reads statements from the terminal until Ctrl-D, .quit or the end of
// ctx. Ctrl-C cancels only the statement that is running.
func (s *Session) Shell(ctx context.Context, version string) error {
	// Between statements too, the signal must not end the process.
	interrupts := make(chan os.Signal, 1)
	signal.Notify(interrupts, os.Interrupt)
	defer signal.Stop(interrupts)

	e, err := newEditor(ctx, s)
	if err != nil {
		return err
	}
	defer e.close()
	s.greet(ctx, version)
	for err == nil || errors.Is(err, readline.ErrInterrupt) {
		var entry string
		if entry, err = e.readEntry(s.prompt()); err == nil {
			err = s.runEntry(ctx, entry)
		}
	}
	if s.conn.InTransaction() {
		s.messages.notice("the open transaction is rolled back")
	}
	if errors.Is(err, io.EOF) || errors.Is(err, ErrQuit) {
		return ctx.Err()
	}
	return err
}

func (s *Session) greet(ctx context.Context, version string) {
	where := s.file
	if where == "" {
		where = "a temporary database (run kgdb FILE to keep one)"
	}
	s.messages.aside(bold, "kgdb "+version+" on "+where)
	s.messages.aside(plain, welcome)
	if relations, err := s.conn.Complete(ctx, engine.RelationNames, "", 1); err == nil && len(relations) == 0 {
		for line := range strings.SplitSeq(firstTime, "\n") {
			s.messages.aside(faint, line)
		}
	}
}

func (s *Session) prompt() string {
	if s.conn.InTransaction() {
		return "kgdb*> "
	}
	return "kgdb> "
}

// runEntry reports a statement's error, and returns only one that ends the shell.
func (s *Session) runEntry(ctx context.Context, entry string) error {
	running, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	err := s.run(running, script{}, strings.NewReader(entry))
	if err == nil || errors.Is(err, ErrQuit) || ctx.Err() != nil || IsClosedPipe(err) {
		return err
	}
	s.messages.print(describe(s.messages.screen, err))
	return nil
}

// asCommand reads a newcomer's first guesses as the commands that they mean.
func asCommand(line string) string {
	switch word, topic := cutWord(strings.ToLower(strings.Trim(line, " ;")), " "); word {
	case "help", "?":
		return ".help " + topic
	case "quit", "exit", `\q`:
		return ".quit"
	}
	return line
}

// isFinished reports whether the entry has no statement still open.
func isFinished(entry string) bool {
	sources := slices.Collect(query.Split(entry))
	return len(sources) == 0 || sources[len(sources)-1].Complete
}
