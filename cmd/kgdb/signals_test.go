//go:build unix

package main

import (
	"bufio"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
)

// running is a kgdb that has run "BEGIN; INSERT …" and waits for more input.
type running struct {
	*exec.Cmd
	stdin  io.WriteCloser
	stdout io.ReadCloser
	stderr strings.Builder
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T, file string) *running {
	r := &running{Cmd: exec.CommandContext(t.Context(), "kgdb", "--quiet", file)}
	r.Env, r.Stderr = append(os.Environ(), "GORACE=atexit_sleep_ms=0"), &r.stderr
	var err error
	r.stdin, err = r.StdinPipe()
	must(t, err)
	r.stdout, err = r.StdoutPipe()
	must(t, err)
	must(t, r.Start())
	_, err = io.WriteString(r.stdin, "INSERT r(a, kept); BEGIN; INSERT r(a, lost); SHOW TYPES;")
	must(t, err)
	_, err = bufio.NewReader(r.stdout).ReadString('\n')
	must(t, err)
	return r
}

func (r *running) wantExit(t *testing.T, status int, message string) {
	t.Helper()
	_ = r.Wait()
	if got := r.ProcessState.ExitCode(); got != status || r.stderr.String() != message {
		t.Errorf("got status %d and %q, want %d and %q", got, r.stderr.String(), status, message)
	}
}

func TestSignalRollsBack(t *testing.T) {
	for signal, status := range map[syscall.Signal]int{syscall.SIGINT: 130, syscall.SIGTERM: 143} {
		file := filepath.Join(t.TempDir(), "test.kgdb")
		r := start(t, file)
		must(t, r.Process.Signal(signal))
		r.wantExit(t, status, "Interrupted.\n")
		rows, err := exec.Command("kgdb", file, "-c", "FIND x WHERE r(a, x)").Output()
		if err != nil || string(rows) != "x\nkept\n" {
			t.Errorf("after %v: got %q, %v", signal, rows, err)
		}
	}
}

func TestClosedPipeIsQuiet(t *testing.T) {
	r := start(t, filepath.Join(t.TempDir(), "test.kgdb"))
	must(t, r.stdout.Close())
	_, err := io.WriteString(r.stdin, "SHOW TYPES;")
	must(t, err)
	r.wantExit(t, 141, "")
}
