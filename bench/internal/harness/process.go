// Package harness holds what every benchmark needs: timing, the cost of a child process,
// a freshly built kgdb, and a table of ratios to a peer.
package harness

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// Usage is what one child process cost and printed.
type Usage struct {
	Wall, CPU time.Duration
	// Peak is the largest resident size in bytes, mapped files included. Linux starts a child's count
	// from its parent's own peak, so measure memory before the benchmark itself has grown.
	Peak           int64
	Stdout, Stderr string
}

// Run runs cmd to its end, capturing both outputs. A failure carries the child's standard error.
func Run(cmd *exec.Cmd) (Usage, error) {
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	wall, err := Time(cmd.Run)
	if err != nil {
		return Usage{}, fmt.Errorf("%s: %w: %s", filepath.Base(cmd.Path), err, strings.TrimSpace(stderr.String()))
	}
	state := cmd.ProcessState
	return Usage{wall, state.UserTime() + state.SystemTime(), peakBytes(state), stdout.String(), stderr.String()}, nil
}

func peakBytes(state *os.ProcessState) int64 {
	peak := state.SysUsage().(*syscall.Rusage).Maxrss
	if runtime.GOOS == "darwin" {
		return peak
	}
	return peak << 10
}

// Root returns the folder of kgdb's source. The working directory must be inside the bench module.
func Root() (string, error) {
	listed, err := Run(exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/kgdb/kgdb"))
	return strings.TrimSpace(listed.Stdout), err
}

// BuildKgdb builds the command as it is released, or with build tags, into dir, and returns the binary's path.
func BuildKgdb(dir string, tags ...string) (string, error) {
	binary, err := filepath.Abs(filepath.Join(dir, "kgdb"))
	if err != nil {
		return "", err
	}
	root, err := Root()
	if err != nil {
		return "", err
	}
	build := exec.Command("go", "build", "-tags="+strings.Join(tags, ","), "-o", binary, "./cmd/kgdb")
	build.Dir = root
	build.Env = append(os.Environ(), "CGO_ENABLED=0")
	_, err = Run(build)
	return binary, err
}

// Kgdb runs the statements in a new process on the database file. Rows come back as TSV with a header.
func Kgdb(binary, file string, statements ...string) (Usage, error) {
	args := []string{file}
	for _, statement := range statements {
		args = append(args, "-c", statement)
	}
	return Run(exec.Command(binary, args...))
}

// Peer finds a peer's program on PATH, or says how to install it.
func Peer(program, install string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%s is not on PATH; install it with: %s", program, install)
	}
	return path, nil
}

// FileSize returns the size of a file in bytes.
func FileSize(path string) (int64, error) {
	info, err := os.Stat(path)
	if err != nil {
		return 0, err
	}
	return info.Size(), nil
}
