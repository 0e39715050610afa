package repl

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chzyer/readline"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/query"
)

// Readline gives these characters a meaning, or cannot draw them. While a line
// is edited, characters from Unicode's private use area stand in for them.
const (
	// newlineMark keeps a statement of several lines one entry of the history.
	newlineMark = "\U0010FFF0"
	// tabMark is a pasted tab, which must not ask for completion.
	tabMark = "\U0010FFF1"
	// deleteMark is the Delete key, which on an empty line must not leave.
	deleteMark = '\U0010FFF2'
)

func mark(entry string) string {
	return strings.ReplaceAll(strings.ReplaceAll(entry, "\n", newlineMark), "\t", tabMark)
}

func unmark(line string) string {
	return strings.ReplaceAll(strings.ReplaceAll(line, newlineMark, "\n"), tabMark, "\t")
}

// editor reads entries from the terminal: whole statements, or a dot command.
type editor struct {
	lines     *readline.Instance
	screen    screen
	history   history
	completer *completer
	stop      func() bool
}

func newEditor(ctx context.Context, s *Session) (*editor, error) {
	// The prompt goes where the user can see it, whichever stream is redirected.
	display := s.messages.screen
	out := readline.Stderr
	if !display.isTerminal() {
		display, out = s.out, readline.Stdout
	}
	e := &editor{screen: display, completer: &completer{ctx: ctx, session: s, screen: display}}
	var err error
	e.lines, err = readline.NewEx(&readline.Config{
		Stdin: readline.NewCancelableStdin(&keyboard{in: readline.Stdin}), Stdout: out,
		FuncGetWidth: func() int { return display.widthOr(defaultWidth) },
		HistoryLimit: historySize, DisableAutoSaveHistory: true, HistorySearchFold: true,
		AutoComplete: e.completer, Listener: e, Painter: e, EOFPrompt: "\n", FuncFilterInputRune: e.filterKey,
	})
	if err != nil {
		return nil, err
	}
	e.stop = context.AfterFunc(ctx, func() { _ = e.lines.Close() })
	entries, err := e.history.open()
	if err != nil {
		s.messages.notice(fmt.Sprintf("history will not be kept: %v", err))
	}
	for _, entry := range entries {
		e.remember(entry)
	}
	return e, nil
}

func (e *editor) close() {
	if e.stop() {
		_ = e.lines.Close()
	}
	e.history.close()
}

// remember adds an entry to what the arrow keys reach, and returns them to its
// end. An empty entry does only the latter.
func (e *editor) remember(entry string) {
	_ = e.lines.SaveHistory(mark(entry)) // Only a history file can fail, and readline has none.
}

// readEntry reads lines until no statement is open. Ctrl-C drops them.
func (e *editor) readEntry(prompt string) (string, error) {
	var entry strings.Builder
	e.lines.SetPrompt(prompt)
	for {
		e.completer.setEarlier(entry.String())
		line, err := e.lines.Readline()
		if err != nil {
			return "", err
		}
		e.remember("")
		first := entry.Len() == 0
		if line = unmark(line); first {
			line = asCommand(line)
		}
		entry.WriteString(line + "\n")
		if (first || strings.Contains(line, ";") || strings.Contains(line, "*/")) && isFinished(entry.String()) {
			break
		}
		e.lines.SetPrompt(fmt.Sprintf("%*s", len(prompt), "...> "))
	}
	if kept := strings.TrimSpace(entry.String()); kept != "" {
		e.remember(kept)
		e.history.add(kept)
	}
	return entry.String(), nil
}

// filterKey takes over Ctrl-Z. Readline would stop the parent process too, and
// wait for ever if nothing stopped.
func (e *editor) filterKey(key rune) (replacement rune, process bool) {
	if key != readline.CharCtrlZ {
		return key, true
	}
	e.lines.Clean()
	_ = e.lines.Terminal.ExitRawMode() // If the terminal has gone, the next read says so.
	suspend()
	_ = e.lines.Terminal.EnterRawMode()
	e.lines.Refresh()
	return readline.CharBell, true // which only ends a search or a completion
}

// OnChange implements readline.Listener.
func (e *editor) OnChange(line []rune, pos int, key rune) (newLine []rune, newPos int, changed bool) {
	switch {
	case key == deleteMark && pos > 0 && line[pos-1] == deleteMark:
		return slices.Delete(line, pos-1, min(pos+1, len(line))), pos - 1, true
	case key == readline.CharTab:
		return e.completer.rewrite(line, pos)
	}
	return nil, 0, false
}

// Paint implements readline.Painter.
func (e *editor) Paint(line []rune, _ int) []rune {
	const longestHighlighted = 500                  // Readline paints again for every character of a paste.
	typed := strings.TrimSuffix(string(line), "\n") // Enter adds a true line end.
	painted := unmark(typed)
	styles := [...]text.Color{query.KeywordClass: green, query.QuotedClass: yellow, query.PlaceholderClass: cyan}
	if len(line) <= longestHighlighted {
		painted = query.Highlight(painted, func(class query.Class, token string) string { return e.screen.paint(styles[class], token) })
	}
	return []rune(strings.NewReplacer("\n", "↵", "\t", " ", string(deleteMark), " ").Replace(painted) + string(line)[len(typed):])
}

// keyboard puts the marks into what the terminal sends.
type keyboard struct {
	in      io.Reader
	pending bytes.Buffer
}

func (k *keyboard) Read(p []byte) (int, error) {
	if k.pending.Len() == 0 {
		n, err := k.in.Read(p)
		if n == 0 {
			return 0, err
		}
		k.pending.WriteString(markKeys(string(p[:n])))
	}
	return k.pending.Read(p)
}

// markKeys takes tabs as pasted if more text arrives with them. A key comes alone.
func markKeys(keys string) string {
	pasted := strings.TrimRight(keys, "\t\r\n")
	keys = strings.ReplaceAll(pasted, "\t", tabMark) + keys[len(pasted):]
	return keyTranslations.Replace(keys)
}

var keyTranslations = strings.NewReplacer(
	"\r\n", "\r",
	"\x1b[3~", string(deleteMark),
	// Readline knows Home and End only as xterm sends them.
	"\x1b[1~", "\x1b[H", "\x1b[4~", "\x1b[F", // tmux, screen and Linux's console
	"\x1b[7~", "\x1b[H", "\x1b[8~", "\x1b[F", // rxvt
)
