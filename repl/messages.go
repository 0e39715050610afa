package repl

import (
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/engine"
)

// messages writes to standard error. On a terminal, its last line may be a
// progress report, which the next message replaces.
type messages struct {
	screen
	quiet bool

	mu sync.Mutex
	// first is the first report of the task on show, which came at since.
	first   engine.Progress
	since   time.Time
	showing bool
}

const eraseLine = "\r\x1b[K"

// print writes lines that are already safe for a terminal.
func (m *messages) print(lines string) {
	m.endProgress()
	_, _ = fmt.Fprintln(m, lines) // There is nowhere left to report a failure.
}

func (m *messages) line(style text.Color, words string) {
	m.print(m.paint(style, engine.Printable(words)))
}

// aside writes a line that --quiet drops.
func (m *messages) aside(style text.Color, words string) {
	if !m.quiet && words != "" {
		m.line(style, words)
	}
}

func (m *messages) summary(words string) { m.aside(plain, words) }
func (m *messages) notice(words string)  { m.aside(yellow, "notice: "+words) }

// caption follows a table. Even --quiet does not hide that the table was cut.
func (m *messages) caption(words string, cut bool) {
	if cut || !m.quiet {
		m.line(faint, words)
	}
}

func (m *messages) progress(p engine.Progress) {
	if m.quiet || !m.isTerminal() {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !m.showing || p.Task != m.first.Task || p.Total != m.first.Total || p.Done < m.first.Done {
		m.first = p
		m.since = time.Now()
		m.showing = true
	}
	line := progressLine(p, p.Done-m.first.Done, time.Since(m.since))
	_, _ = fmt.Fprint(m, eraseLine, text.Snip(line, m.width()-1, "…"))
}

func (m *messages) endProgress() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.showing {
		_, _ = fmt.Fprint(m, eraseLine)
	}
	m.showing = false
}

// progressLine expects the work to go on at its pace so far: steps in elapsed.
func progressLine(p engine.Progress, steps int64, elapsed time.Duration) string {
	const barWidth = 16
	const leastToJudge = 500 * time.Millisecond
	parts := []string{p.Task}
	if p.Total > 0 {
		share := min(float64(p.Done)/float64(p.Total), 1)
		parts = append(parts, fmt.Sprintf("▕%s▏%3.0f%%", bar(share, barWidth), 100*share))
	}
	switch {
	case elapsed < leastToJudge:
	case p.Total > p.Done && steps > 0:
		left := time.Duration(float64(elapsed) * float64(p.Total-p.Done) / float64(steps))
		parts = append(parts, max(left.Round(time.Second), time.Second).String()+" left")
	default:
		parts = append(parts, elapsed.Round(time.Second).String()+" so far")
	}
	return engine.Printable(strings.TrimSpace(strings.Join(append(parts, p.Detail), "  ")))
}

// bar draws a share, from 0 to 1, in width cells of eight steps each.
func bar(share float64, width int) string {
	eighths := int(share*float64(8*width) + 0.5)
	drawn := strings.Repeat("█", eighths/8)
	if part := eighths % 8; part > 0 {
		drawn += string([]rune("▏▎▍▌▋▊▉")[part-1])
	}
	return fmt.Sprintf("%-*s", width, drawn)
}

// SetQuiet changes Config.Quiet, and returns what it was.
func (s *Session) SetQuiet(quiet bool) (was bool) {
	was = s.messages.quiet
	s.messages.quiet = quiet
	return was
}
