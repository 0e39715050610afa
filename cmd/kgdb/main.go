// Command kgdb is the shell, script runner and server of the kgdb graph database.
package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"syscall"

	"github.com/kgdb/kgdb/repl"
)

// The exit statuses. After a signal it is 128 plus the signal's number, as in a
// Unix shell.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitAfterSignal = 128
)

func main() {
	arguments, err := parseArguments(os.Args[1:])
	switch {
	case err != nil:
		repl.Report(os.Stderr, err)
		os.Exit(exitUsage)
	case arguments.help:
		fmt.Print(usage)
	case arguments.version:
		fmt.Printf("kgdb %s (%s, %s/%s)\n", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	default:
		// A closed pipe becomes an error, so that the database is still closed.
		signal.Ignore(syscall.SIGPIPE)
		ctx := cancelOnSignal(arguments.opensShell())
		os.Exit(exitStatus(ctx, arguments.run(ctx)))
	}
}

// exitStatus also reports the error, if it is news to the user.
func exitStatus(ctx context.Context, err error) int {
	received, signalled := errors.AsType[signalError](context.Cause(ctx))
	switch {
	case err == nil:
		return 0
	case repl.IsClosedPipe(err):
		return exitAfterSignal + int(syscall.SIGPIPE)
	case signalled:
		repl.Report(os.Stderr, ctx.Err())
		return exitAfterSignal + int(received)
	}
	repl.Report(os.Stderr, err)
	return exitFailed
}

// signalError is the signal that ended a context.
type signalError syscall.Signal

func (e signalError) Error() string { return syscall.Signal(e).String() }

// cancelOnSignal returns a context that the first signal ends. A second one
// kills the process. The shell keeps Ctrl-C for itself.
func cancelOnSignal(shell bool) context.Context {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	if shell {
		signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP)
	} else {
		signal.Notify(signals, syscall.SIGTERM, os.Interrupt)
	}
	go func() {
		cancel(signalError((<-signals).(syscall.Signal)))
		signal.Stop(signals)
	}()
	return ctx
}

func (a *arguments) opensShell() bool {
	return a.subcommand == "" && len(a.scripts) == 0 && repl.Interactive(os.Stdin)
}

func (a *arguments) run(ctx context.Context) error {
	switch a.subcommand {
	case demoCommand:
		return runDemo(ctx, a.Config)
	case serveCommand:
		return a.runServer(ctx)
	}
	return withSession(ctx, a.Config, func(session *repl.Session) error {
		if a.opensShell() {
			return session.Shell(ctx, version())
		}
		if err := runScripts(ctx, session, a.scripts); err != nil && !errors.Is(err, repl.ErrQuit) {
			return err
		}
		return session.Finish()
	})
}

func withSession(ctx context.Context, config repl.Config, use func(*repl.Session) error) error {
	session, err := repl.OpenContext(ctx, config)
	if err != nil {
		return err
	}
	err = use(session)
	if closeErr := session.Close(); err == nil {
		return closeErr
	}
	return err
}

func runScripts(ctx context.Context, session *repl.Session, scripts []script) (err error) {
	if len(scripts) == 0 {
		return session.RunFile(ctx, "-")
	}
	commands := 0
	for i := 0; i < len(scripts) && err == nil; i++ {
		if scripts[i].isFile {
			err = session.RunFile(ctx, scripts[i].value)
		} else {
			commands++
			err = session.RunText(ctx, fmt.Sprintf("<command %d>", commands), scripts[i].value)
		}
	}
	return err
}

// version is the module's, which the go command takes from the repository's tag
// or commit.
func version() string {
	if info, ok := debug.ReadBuildInfo(); ok {
		return info.Main.Version
	}
	return "(unknown)"
}
