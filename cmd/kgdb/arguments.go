package main

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"github.com/spf13/pflag"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/parquet"
	"github.com/kgdb/kgdb/engine/xlsx"
	"github.com/kgdb/kgdb/repl"
)

const usage = `kgdb is an embedded graph database that also predicts what its graph is missing.

Usage:
  kgdb [FILE] [flags]    open or create FILE; without it, a temporary database
  kgdb URL [flags]       the same on a database that a server holds
  kgdb serve [FILE]      serve FILE to other programs over HTTP
  kgdb demo [FILE]       take a short tour, and leave its sample in a new FILE

With no -c or -f, kgdb opens a shell on a terminal, and otherwise runs standard
input as a script. In the shell, .help explains the statements.

Flags:
  -c, --command STATEMENTS  run statements; -c and -f repeat, and run in order
  -f, --file SCRIPT         run a script; its paths are relative to it
      --param NAME=VALUE    set the parameter $NAME; repeats
      --format FORMAT       table, fields, csv, tsv, json, jsonl or markdown
                            (default: table on a terminal, else tsv)
      --read-only           change nothing, and share FILE with other readers
      --threads N           use at most N threads (default: every core)
      --memory SIZE         bound results, writes and training, as in 512MB or 8GB
                            (default: a quarter of the memory, at most 4GB)
      --timeout D           stop a statement after D, such as 500ms or 2m
  -q, --quiet               print no summaries, notices or progress
      --version             print the version
  -h, --help                print this help

Flags of serve, besides --read-only, --threads, --memory, --timeout and --quiet:
      --listen ADDRESS      a loopback address (default: 127.0.0.1:7432)
      --dir DIR             let statements reach the files in DIR (default: none)
      --idle-timeout D      give up on a silent client after D (default: 5m)
      --child               stop when standard input ends; print errors as JSON too

A server and its clients take their token from KGDB_TOKEN. Without it, serve
makes one and prints it.

Examples:
  kgdb kb.kgdb -c "LOAD 'edges.tsv'"
  kgdb kb.kgdb -c 'RANK t WHERE IsA($who, t)' --param who=Charlotte --format json

Rows go to standard output, and all else to standard error. The exit status is
0, 1 if a statement or the file failed, 2 for wrong usage, or 130 after Ctrl-C.
`

// arguments is the command line.
type arguments struct {
	repl.Config
	// scripts are the values of -c and -f, in their order.
	scripts []script
	// subcommand is empty for the shell and scripts.
	subcommand    string
	serve         serveArguments
	help, version bool
}

const (
	demoCommand   = "demo"
	serveCommand  = "serve"
	tokenVariable = "KGDB_TOKEN"
)

type script struct {
	value  string
	isFile bool
}

func parseArguments(words []string) (*arguments, error) {
	a := &arguments{Config: repl.Config{Params: map[string]string{}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}}
	a.Formats = []engine.FileFormat{parquet.Format(), xlsx.Format()}
	a.Token = os.Getenv(tokenVariable)
	a.serve.address = netip.MustParseAddrPort(defaultAddress)
	flags := a.flags()
	err := flags.Parse(words)
	if err == nil {
		err = cmp.Or(a.takeOperands(flags.Args()), a.checkFlags(flags))
	}
	if err != nil {
		return nil, &engine.Error{Kind: err, Message: err.Error(), Hint: "kgdb --help shows the usage"}
	}
	return a, nil
}

// flags leaves their descriptions to usage.
func (a *arguments) flags() *pflag.FlagSet {
	flags := pflag.NewFlagSet("kgdb", pflag.ContinueOnError)
	flags.FuncP("command", "c", "", a.addScript(false))
	flags.FuncP("file", "f", "", a.addScript(true))
	flags.Func("param", "", a.addParam)
	flags.StringVar(&a.Format, "format", "", "")
	flags.BoolVar(&a.ReadOnly, "read-only", false, "")
	flags.IntVar(&a.Threads, "threads", 0, "")
	flags.Func("memory", "", a.setMemory)
	flags.DurationVar(&a.Timeout, "timeout", 0, "")
	flags.BoolVarP(&a.Quiet, "quiet", "q", false, "")
	flags.Func("listen", "", a.serve.setAddress)
	flags.Func("dir", "", a.serve.setDir)
	flags.DurationVar(&a.serve.IdleTimeout, "idle-timeout", 0, "")
	flags.BoolVar(&a.serve.child, "child", false, "")
	flags.BoolVar(&a.version, "version", false, "")
	flags.BoolVarP(&a.help, "help", "h", false, "")
	return flags
}

func (a *arguments) addScript(isFile bool) func(string) error {
	return func(value string) error {
		a.scripts = append(a.scripts, script{value, isFile})
		return nil
	}
}

func (a *arguments) addParam(param string) error {
	name, value, found := strings.Cut(strings.TrimPrefix(param, "$"), "=")
	if !found || name == "" {
		return errors.New("write NAME=VALUE")
	}
	a.Params[name] = value
	return nil
}

func (a *arguments) setMemory(size string) (err error) {
	if a.MemoryLimit, err = units.RAMInBytes(size); err != nil || a.MemoryLimit < units.MiB {
		return errors.New("write a size of 1MB or more, such as 512MB or 8GB")
	}
	return nil
}

// takeOperands reads [demo|serve] [FILE], and then checks the whole.
func (a *arguments) takeOperands(operands []string) error {
	if len(operands) > 0 && (operands[0] == demoCommand || operands[0] == serveCommand) {
		a.subcommand = operands[0]
		operands = operands[1:]
	}
	if len(operands) > 0 && operands[0] != ":memory:" { // as users of SQLite spell no file
		a.File = operands[0]
	}
	switch {
	case len(operands) > 1:
		return fmt.Errorf("unexpected argument %q: there is one FILE, and statements follow -c", operands[1])
	case a.Format != "" && !slices.Contains(repl.Formats(), a.Format):
		return fmt.Errorf("--format must be one of %s, not %q", strings.Join(repl.Formats(), ", "), a.Format)
	case a.Threads < 0 || a.Timeout < 0:
		return errors.New("--threads and --timeout cannot be negative")
	case a.serve.IdleTimeout < 0:
		return errors.New("--idle-timeout cannot be negative")
	case a.subcommand == demoCommand && (a.ReadOnly || a.scripts != nil):
		return errors.New("the demo takes no -c, -f or --read-only")
	case a.subcommand != "" && repl.IsURL(a.File):
		return fmt.Errorf("%s needs a FILE, not a URL", a.subcommand)
	case a.ReadOnly && a.File == "":
		return errors.New("--read-only needs the FILE of an existing database")
	}
	return nil
}

// checkFlags refuses a flag that would have no effect.
func (a *arguments) checkFlags(flags *pflag.FlagSet) error {
	refuse := func(reason string, names ...string) error {
		if i := slices.IndexFunc(names, flags.Changed); i >= 0 {
			return fmt.Errorf("--%s %s", names[i], reason)
		}
		return nil
	}
	if a.subcommand == serveCommand {
		return refuse("is not a flag of kgdb serve", "command", "file", "param", "format")
	}
	if err := refuse("is a flag of kgdb serve alone", "listen", "dir", "idle-timeout", "child"); err != nil || !repl.IsURL(a.File) {
		return err
	}
	return refuse("is the server's to choose: give it to kgdb serve", "read-only", "threads", "memory")
}
