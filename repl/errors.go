package repl

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/query"
)

// scriptError is the failure of one statement of a script.
type scriptError struct {
	error
	script string
	source query.Source
}

func (e *scriptError) Unwrap() error { return e.error }

// locate keeps the place that an error already has in a script that .read ran.
func locate(err error, script string, source query.Source) error {
	if _, placed := errors.AsType[*scriptError](err); placed {
		return err
	}
	return &scriptError{err, script, source}
}

// Report writes an error for people: its place, its cause, the line with a
// caret, and the way out.
func Report(w io.Writer, err error) {
	_, _ = fmt.Fprintln(w, describe(newScreen(w), err)) // There is nowhere left to report a failure.
}

func describe(s screen, err error) string {
	if errors.Is(err, context.Canceled) {
		return "Interrupted."
	}
	fault, ok := errors.AsType[*engine.Error](err)
	if !ok {
		fault = &engine.Error{Message: err.Error()}
	}
	message := fault.Message
	if fault.Input.File != "" {
		message = fault.Input.String() + ": " + message
	}
	report := s.paint(red, "error: ") + engine.Printable(message)
	if e, placed := errors.AsType[*scriptError](err); placed {
		line := max(fault.Line, 1)
		column := max(fault.Column, 1)
		report = s.paint(bold, e.place(line, column)) + report + e.excerpt(s, line, column)
	}
	if fault.Hint != "" {
		report += "\n" + s.paint(cyan, "hint: ") + engine.Printable(fault.Hint)
	}
	return report
}

func (e *scriptError) place(line, column int) string {
	if e.script == "" {
		return ""
	}
	line, column = e.source.Locate(line, column)
	return fmt.Sprintf("%s:%d:%d: ", engine.Printable(e.script), line, column)
}

// excerpt returns the statement's line, cut to the part around the column, and
// under it a caret.
func (e *scriptError) excerpt(s screen, line, column int) string {
	room := max(s.widthOr(104)-4, 20)
	lines := strings.SplitN(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(e.source.Text), "\n", line+1)
	if e.source.Text == "" || line > len(lines) {
		return ""
	}
	chars := []rune(strings.ReplaceAll(lines[line-1], "\t", " "))
	at := min(column-1, len(chars))
	start := max(0, min(at-room*2/3, len(chars)-room))
	before := engine.Printable(string(chars[start:at]))
	if start > 0 {
		before = "…" + before
	}
	indent := text.StringWidth(before)
	after := text.Snip(engine.Printable(string(chars[at:min(len(chars), at+2*room)])), max(room+1-indent, 10), "…")
	return "\n  " + before + after + "\n  " + strings.Repeat(" ", indent) + s.paint(red, "^")
}
