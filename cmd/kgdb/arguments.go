package main

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/docker/go-units"
	"github.com/spf13/pflag"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/repl"
)

const usage = `kgdb is an embedded graph database that also predicts what its graph is missing.

Usage:
  kgdb [FILE] [flags]    open or create FILE; without it, a temporary database
  kgdb demo [FILE]       take a short tour, and leave its sample in a new FILE

With no -c or -f, kgdb opens a shell on a terminal, and otherwise runs standard
input as a script. In the shell, .help explains the statements.

Flags:
  -c, --command STATEMENTS  run statements; -c and -f repeat, and run in order
  -f, --file SCRIPT         run a script; its paths are relative to it
      --param NAME=VALUE    set the parameter $NAME; repeats
      --format FORMAT       table, csv, tsv, json, jsonl or markdown
                            (default: table on a terminal, else tsv)
      --read-only           change nothing, and share FILE with other readers
      --threads N           use at most N threads (default: every core)
      --memory SIZE         bound results, writes and training, as in 512MB or 8GB
                            (default: a quarter of the memory, at most 4GB)
      --timeout D           stop a statement after D, such as 500ms or 2m
  -q, --quiet               print no summaries, notices or progress
      --version             print the version
  -h, --help                print this help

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
	scripts             []script
	demo, help, version bool
}

type script struct {
	value  string
	isFile bool
}

func parseArguments(words []string) (*arguments, error) {
	a := &arguments{Config: repl.Config{Params: map[string]string{}, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr}}
	flags := a.flags()
	err := flags.Parse(words)
	if err == nil {
		err = a.takeOperands(flags.Args())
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

// takeOperands reads [demo] [FILE], and then checks the whole.
func (a *arguments) takeOperands(operands []string) error {
	if a.demo = len(operands) > 0 && operands[0] == "demo"; a.demo {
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
	case a.demo && (a.ReadOnly || a.scripts != nil):
		return errors.New("the demo takes no -c, -f or --read-only")
	case a.ReadOnly && a.File == "":
		return errors.New("--read-only needs the FILE of an existing database")
	}
	return nil
}
