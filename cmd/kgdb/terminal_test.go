//go:build unix

package main

import (
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/creack/pty"
)

// terminal is a pseudo-terminal on which a program runs.
type terminal struct {
	t       *testing.T
	program *exec.Cmd
	keys    io.Writer
	output  chan string // closed at the end
	unread  string
}

// onTerminal runs a program in a session of its own, with home as its home and working directory.
func onTerminal(t *testing.T, home, name string, arguments ...string) *terminal {
	program := exec.CommandContext(t.Context(), name, arguments...)
	program.Dir = home
	program.Env = append(os.Environ(), "HOME="+home, "TERM=xterm", "NO_COLOR=1", "GORACE=atexit_sleep_ms=0")
	master, err := pty.StartWithSize(program, &pty.Winsize{Rows: 40, Cols: 120})
	must(t, err)
	term := &terminal{t: t, program: program, keys: master, output: make(chan string)}
	go func() {
		defer close(term.output)
		buffer := make([]byte, 4096)
		for {
			n, err := master.Read(buffer)
			if err != nil {
				return
			}
			term.output <- string(buffer[:n])
		}
	}()
	t.Cleanup(func() {
		_ = master.Close()
		for range term.output {
			continue
		}
		_ = program.Wait()
	})
	return term
}

func openShell(t *testing.T) *terminal {
	term := onTerminal(t, t.TempDir(), "kgdb")
	term.await("kgdb> ")
	return term
}

// await returns what the terminal shows up to and including want.
func (term *terminal) await(want string) string {
	term.t.Helper()
	hung := time.After(time.Minute)
	for !strings.Contains(term.unread, want) {
		select {
		case more, open := <-term.output:
			if !open {
				term.t.Fatalf("the program ended before %q, with %q", want, term.unread)
			}
			term.unread += more
		case <-hung:
			term.t.Fatalf("no %q in %q", want, term.unread)
		}
	}
	before, after, _ := strings.Cut(term.unread, want)
	term.unread = after
	return before + want
}

func (term *terminal) press(keys string) {
	term.t.Helper()
	_, err := io.WriteString(term.keys, keys)
	must(term.t, err)
}

// enter types a line, and waits for its answer and the next prompt.
func (term *terminal) enter(keys, answer string) string {
	term.t.Helper()
	term.press(keys + "\r")
	return term.await(answer) + term.await("> ")
}

func (term *terminal) wantExit(status int) {
	term.t.Helper()
	for range term.output {
		continue
	}
	_ = term.program.Wait()
	if got := term.program.ProcessState.ExitCode(); got != status {
		term.t.Errorf("got the status %d, want %d", got, status)
	}
}

const ctrlC, ctrlD, ctrlZ, up, left, deleteKey = "\x03", "\x04", "\x1a", "\x1b[A", "\x1b[D", "\x1b[3~"

func TestShellSession(t *testing.T) {
	home := t.TempDir()
	term := onTerminal(t, home, "kgdb", "test.kgdb")
	term.await("The database is empty")
	term.await("kgdb> ")
	term.press("INSERT\r")
	term.await("...> ")
	term.enter("likes(ann, tea);", "1 edge")
	term.enter("FIND x WHERE lkes(ann, x);", "likes")
	term.enter("help", "RANK")
	term.press("FIND x WHERE" + ctrlC)
	term.await("^C")
	term.await("kgdb> ")
	term.press("FIND x WHERE lik\t")
	term.await("likes")
	term.enter("(ann, x);", "│ tea │")
	term.press("BEGIN;\r")
	term.await("kgdb*> ")
	term.enter("INSERT likes(ann, lost);", "1 edge")
	term.press(ctrlD)
	term.await("the open transaction is rolled back")
	term.wantExit(0)

	term = onTerminal(t, home, "kgdb", "test.kgdb")
	term.await("kgdb> ")
	if shown := term.enter(up+up+up, "1 row"); !strings.Contains(shown, "│ tea │") {
		t.Errorf("the history led to %q", shown)
	}
	term.press("exit\r")
	term.wantExit(0)
}

func TestEditingKeys(t *testing.T) {
	term := openShell(t)
	term.enter(deleteKey+"INSERT r(a, bx);"+left+left+left+deleteKey, "1 edge")
	for _, keys := range []struct{ home, end string }{
		{"\x1b[H", "\x1b[F"},   // xterm
		{"\x1bOH", "\x1bOF"},   // the same in application mode
		{"\x1b[1~", "\x1b[4~"}, // tmux, screen and Linux's console
		{"\x1b[7~", "\x1b[8~"}, // rxvt
	} {
		term.enter("x WHERE"+keys.home+"FIND "+keys.end+" r(a, x);", "│ b │")
	}
}

func TestStoredEscapeCodesDoNotReachTheTerminal(t *testing.T) {
	const title = "\x1b]0;title\a\u009b2J"
	home := t.TempDir()
	must(t, os.WriteFile(filepath.Join(home, "edges.csv"), []byte("a,r,b"+strings.Repeat(title, 4000)+"\n"), 0o600))
	for _, format := range []string{"table", "csv", "tsv", "json", "jsonl", "markdown"} {
		term := onTerminal(t, home, "kgdb", "--quiet", "--format", format, "-c", "LOAD 'edges.csv'; FIND x WHERE r(a, x); FIND count(*) AS done WHERE r(a, ?x)")
		shown := term.await("done")
		if strings.ContainsAny(shown, "\x1b\a\u009b") || !strings.Contains(shown, "title") || strings.Contains(shown, `\xc2`) {
			t.Errorf("%s showed %.200q", format, shown)
		}
		term.wantExit(0)
	}
	piped := exec.Command("kgdb", "--format", "csv", "-c", "LOAD 'edges.csv'; FIND x WHERE r(a, x)")
	piped.Dir = home
	if rows, err := piped.Output(); err != nil || strings.Count(string(rows), title) != 4000 {
		t.Errorf("a pipe got %.200q and %v", rows, err)
	}
}

func TestCtrlZWithoutJobControl(t *testing.T) {
	openShell(t).enter("INSERT r(a,"+ctrlZ+" b);", "1 edge")
}

func TestCtrlZSuspendsTheJob(t *testing.T) {
	term := onTerminal(t, t.TempDir(), "sh", "-m", "-c", "kgdb; echo suspended; fg")
	term.await("kgdb> ")
	term.press("INSERT r(a," + ctrlZ)
	term.await("suspended")
	term.await("kgdb> INSERT r(a,")
	term.enter(" b);", "1 edge")
	term.press(ctrlD)
	term.wantExit(0)
}

func TestCtrlCCancelsOnlyTheStatement(t *testing.T) {
	term := openShell(t)
	pipe := filepath.Join(term.program.Dir, "pipe.tsv")
	must(t, syscall.Mkfifo(pipe, 0o600))
	term.press("LOAD 'pipe.tsv';\r")
	silent, err := os.OpenFile(pipe, os.O_WRONLY, 0) // opens once the statement runs
	must(t, err)
	defer silent.Close()
	term.press(ctrlC)
	term.await("Interrupted")
	term.await("kgdb> ")
	term.enter("INSERT r(a, b);", "1 edge")
}

func TestSignalEndsTheShell(t *testing.T) {
	term := openShell(t)
	must(t, term.program.Process.Signal(syscall.SIGTERM))
	term.wantExit(143)
}
