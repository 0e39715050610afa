package main

import (
	"errors"
	"fmt"
	"os"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/alecthomas/kong"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/repl"
)

// usage is written out, since kong's own would show the default command as a
// word to type.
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
	Param    []string `sep:"none"`
	Format   string
	ReadOnly bool
	Threads  int
	Timeout  time.Duration
	Quiet    bool `short:"q"`
	Version  kong.VersionFlag

	Open struct {
		File    string `arg:"" optional:""`
		Command string `short:"c" type:"script"`
		Script  string `short:"f" name:"file" type:"script"`
	} `cmd:"" default:"withargs"`
	Demo struct {
		File string `arg:"" optional:""`
	} `cmd:""`

	demo    bool
	scripts []script
	params  map[string]string
}

// script is the value of a -c or -f.
type script struct {
	value  string
	isFile bool
}

// parseArguments exits after --help and --version.
func parseArguments(words []string) (*arguments, error) {
	a := &arguments{params: map[string]string{}}
	parser := kong.Must(a, kong.Name("kgdb"), kong.NamedMapper("script", kong.MapperFunc(a.addScript)),
		kong.Vars{"version": fmt.Sprintf("kgdb %s (%s, %s/%s)", version(), runtime.Version(), runtime.GOOS, runtime.GOARCH)},
		kong.Help(func(_ kong.HelpOptions, ctx *kong.Context) error {
			_, err := ctx.Stdout.Write([]byte(usage))
			return err
		}))
	parsed, err := parser.Parse(words)
	if err == nil {
		a.demo = parsed.Selected().Name == "demo"
		err = a.check()
	}
	if err != nil {
		return nil, &engine.Error{Kind: err, Message: err.Error(), Hint: "kgdb --help shows the usage"}
	}
	return a, nil
}

// addScript keeps -c and -f in one list, in order. It takes any next word, since
// statements may start with a comment's dashes.
func (a *arguments) addScript(ctx *kong.DecodeContext, _ reflect.Value) error {
	token := ctx.Scan.Pop()
	if token.IsEOL() {
		return errors.New("needs a value")
	}
	a.scripts = append(a.scripts, script{fmt.Sprint(token.Value), ctx.Value.Name == "file"})
	return nil
}

func (a *arguments) check() error {
	for _, param := range a.Param {
		name, value, found := strings.Cut(strings.TrimPrefix(param, "$"), "=")
		if !found || name == "" {
			return fmt.Errorf("--param needs NAME=VALUE, not %q", param)
		}
		a.params[name] = value
	}
	switch {
	case a.Format != "" && !slices.Contains(repl.Formats(), a.Format):
		return fmt.Errorf("--format must be one of %s, not %q", strings.Join(repl.Formats(), ", "), a.Format)
	case a.Threads < 0 || a.Timeout < 0:
		return errors.New("--threads and --timeout cannot be negative")
	case a.ReadOnly && a.Open.File == "":
		return errors.New("--read-only needs the FILE of an existing database, and no demo")
	}
	return nil
}

func (a *arguments) config(file string) repl.Config {
	return repl.Config{
		File: file, ReadOnly: a.ReadOnly, Threads: a.Threads, Format: a.Format, Params: a.params,
		Timeout: a.Timeout, Quiet: a.Quiet, Stdin: os.Stdin, Stdout: os.Stdout, Stderr: os.Stderr,
	}
}
