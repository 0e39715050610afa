//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// served is a "kgdb serve" on a free port of loopback.
type served struct {
	running
	url, file string
}

// startServer puts the token that the server makes into the test's environment.
func startServer(t *testing.T, flags ...string) *served {
	t.Setenv("GORACE", "atexit_sleep_ms=0")
	t.Setenv(tokenVariable, "")
	s := &served{file: filepath.Join(t.TempDir(), "test.kgdb")}
	s.Cmd = exec.CommandContext(t.Context(), "kgdb", append([]string{"serve", s.file, "--listen", "localhost:0"}, flags...)...)
	s.Stderr = &s.stderr
	var err error
	s.stdin, err = s.StdinPipe()
	must(t, err)
	s.stdout, err = s.StdoutPipe()
	must(t, err)
	must(t, s.Start())
	t.Cleanup(func() { _ = s.Wait() })
	lines := bufio.NewScanner(s.stdout)
	lines.Scan()
	s.url = lines.Text()
	lines.Scan()
	t.Setenv(tokenVariable, strings.TrimPrefix(lines.Text(), tokenVariable+"="))
	return s
}

// transcript returns all that a run of kgdb prints but timings, and how it ends.
func transcript(stdin io.Reader, arguments ...string) string {
	command := exec.Command("kgdb", arguments...)
	command.Stdin = stdin
	output, _ := command.CombinedOutput()
	return regexp.MustCompile(`in [\d.]+ s`).ReplaceAllString(string(output), "") + command.ProcessState.String()
}

func TestScriptsPrintTheSameThroughAServer(t *testing.T) {
	s := startServer(t)
	file := filepath.Join(t.TempDir(), "local.kgdb")
	for _, arguments := range [][]string{
		{"-c", "CREATE RELATION name(_, text) LABEL; INSERT name(b, Bea), s(a, '-'); BEGIN; LOAD $file; COMMIT", "--param", "file=-"},
		{"-c", "FIND x, ?w WHERE r(a, x, ?w)", "--format", "table"},
		{"-c", "FIND x, ?w WHERE r(a, x, ?w)", "--format", "json"},
		{"-c", "SHOW RELATIONS;\nFIND x WHERE nme(b, x); SHOW TYPES"},
		{"-c", "LOAD '-' FORMAT nt"},
		{"-c", "BEGIN; INSERT r(a, lost)"},
		{"-c", "FIND x WHERE r(a, x)"},
	} {
		const data = "a\tr\tb\na\tr\tc\t0.25\n"
		want := transcript(strings.NewReader(data), append(arguments, file)...)
		if got := transcript(strings.NewReader(data), append(arguments, s.url)...); got != want {
			t.Errorf("%q printed\n%s\nwant\n%s", arguments, got, want)
		}
	}
}

func TestSilentInputHoldsNoScript(t *testing.T) {
	s := startServer(t)
	silent, writer, err := os.Pipe()
	must(t, err)
	defer silent.Close()
	defer writer.Close()
	for want, arguments := range map[string][]string{
		"--dir":     {s.url, "-c", "LOAD 'edges.tsv'"},
		"timed out": {s.url, "-c", "LOAD '-'", "--timeout", "200ms"},
	} {
		if got := transcript(silent, arguments...); !strings.Contains(got, want) {
			t.Errorf("%q printed %s", arguments, got)
		}
	}
}

func TestServerEndsCleanly(t *testing.T) {
	for name, stop := range map[string]func(*served) error{
		"SIGTERM":      func(s *served) error { return s.Process.Signal(syscall.SIGTERM) },
		"end of input": func(s *served) error { return s.stdin.Close() },
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, "--child")
			script := start(t, s.url)
			must(t, stop(s))
			s.wantExit(t, 0, "")
			_, err := io.WriteString(script.stdin, "COMMIT;")
			must(t, err)
			if script.Wait() == nil {
				t.Error("a COMMIT without a server succeeded")
			}
			if got := transcript(nil, s.file, "-q", "-c", "FIND x WHERE r(a, x)"); got != "x\nkept\nexit status 0" {
				t.Errorf("got %q", got)
			}
		})
	}
}

func TestKilledClientIsRolledBack(t *testing.T) {
	s := startServer(t)
	script := start(t, s.url)
	must(t, script.Process.Kill())
	_ = script.Wait()
	if got := transcript(nil, s.url, "-q", "-c", "INSERT r(b, c); FIND x WHERE r(a, x)"); got != "x\nkept\nexit status 0" {
		t.Errorf("got %q", got)
	}
}

func TestShellAttaches(t *testing.T) {
	dir := t.TempDir()
	s := startServer(t, "--dir", dir)
	term := onTerminal(t, t.TempDir(), "kgdb", s.url)
	term.await("kgdb> ")
	term.press("BEGIN;\r")
	term.await("kgdb*> ")
	term.enter("INSERT likes(ann, tea);", "1 edge")

	pipe := filepath.Join(dir, "pipe.tsv")
	must(t, syscall.Mkfifo(pipe, 0o600))
	term.press("LOAD 'pipe.tsv';\r")
	silent, err := os.OpenFile(pipe, os.O_WRONLY, 0) // opens once the statement runs
	must(t, err)
	defer silent.Close()
	term.press(ctrlC)
	term.await("Interrupted")
	term.await("kgdb*> ")

	term.press("FIND x WHERE lik\t")
	term.await("likes")
	term.enter("(ann, x);", "│ tea │")
	term.press("COMMIT;\r")
	term.await("kgdb> ")
	term.press(ctrlD)
	term.wantExit(0)
}

func TestOnlyLoopbackAddressesParse(t *testing.T) {
	for address, want := range map[string]bool{
		"127.0.0.1:0": true, "localhost:80": true, "[::1]:80": true,
		":80": false, "0.0.0.0:80": false, "[::]:80": false, "192.0.2.1:80": false, "localhost.invalid:80": false,
	} {
		if err := new(serveArguments).setAddress(address); (err == nil) != want {
			t.Errorf("%s gives %v", address, err)
		}
	}
}
