//go:build unix

package repl

import (
	"os"
	"os/signal"
	"syscall"
	"time"
)

// suspend stops the job, as the terminal does for Ctrl-Z, and returns when it
// is resumed. Without job control, as in a container, the system drops the
// signal and nothing tells of that, so the wait is short. A true stop outlasts it.
func suspend() {
	resumed := make(chan os.Signal, 1)
	signal.Notify(resumed, syscall.SIGCONT)
	defer signal.Stop(resumed)
	_ = syscall.Kill(0, syscall.SIGTSTP) // A process may always signal its own group.
	select {
	case <-resumed:
	case <-time.After(200 * time.Millisecond):
	}
}
