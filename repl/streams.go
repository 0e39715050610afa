package repl

import (
	"bytes"
	"errors"
	"io"
	"os"
	"syscall"

	"github.com/jedib0t/go-pretty/v6/text"
	"golang.org/x/term"

	"github.com/kgdb/kgdb/engine"
)

// defaultWidth is for a terminal that does not know its own.
const defaultWidth = 80

// screen is an output stream, which may be a terminal.
type screen struct {
	io.Writer
	// width returns the columns of the terminal, and is nil if there is none.
	width  func() int
	colour bool
}

func newScreen(w io.Writer) screen {
	if !isTerminal(w) {
		return screen{Writer: w}
	}
	width := func() int {
		if columns, _, err := term.GetSize(int(w.(*os.File).Fd())); err == nil && columns > 0 {
			return columns
		}
		return defaultWidth
	}
	return screen{Writer: w, width: width, colour: os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"}
}

// isTerminal reports whether a standard stream is a terminal.
func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

func (s screen) isTerminal() bool { return s.width != nil }

func (s screen) widthOr(otherwise int) int {
	if s.isTerminal() {
		return s.width()
	}
	return otherwise
}

// The styles of text.
const (
	plain  = text.Reset
	bold   = text.Bold
	faint  = text.Faint
	red    = text.FgRed
	green  = text.FgGreen
	yellow = text.FgYellow
	cyan   = text.FgCyan
)

func (s screen) paint(style text.Color, words string) string {
	if !s.colour || style == plain {
		return words
	}
	return style.EscapeSeq() + words + text.EscapeReset
}

// printableLines passes whole lines on, with their control characters written out.
type printableLines struct {
	out     io.Writer
	pending []byte // the start of a line, which may end inside a character
}

func (w *printableLines) Write(p []byte) (int, error) {
	var shown []byte
	for piece := range bytes.Lines(p) {
		w.pending = append(w.pending, piece...)
		if line, whole := bytes.CutSuffix(w.pending, []byte("\n")); whole {
			shown = append(append(shown, engine.Printable(string(line))...), '\n')
			w.pending = w.pending[:0]
		}
	}
	if _, err := w.out.Write(shown); err != nil {
		return 0, err
	}
	return len(p), nil
}

// IsClosedPipe reports whether err says that the reader of the output has gone.
func IsClosedPipe(err error) bool {
	const windowsNoData = syscall.Errno(232) // ERROR_NO_DATA, which is no errno elsewhere
	return errors.Is(err, syscall.EPIPE) || errors.Is(err, windowsNoData)
}
