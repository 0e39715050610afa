package main

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/repl"
)

// sample is a script and the files that it loads.
//
//go:embed demo/sample.kgq demo/links.tsv demo/proteins.jsonl
var sample embed.FS

// tour is shown and run a paragraph at a time.
//
//go:embed demo/tour.kgq
var tour string

func runDemo(ctx context.Context, config repl.Config) error {
	if _, err := os.Lstat(config.File); err == nil {
		return &engine.Error{
			Kind: engine.ErrExists, Message: config.File + " already exists",
			Hint: "give the demo a new file, or open this one with: kgdb " + config.File,
		}
	}
	// The tour is for people, wherever it goes.
	config.Format = cmp.Or(config.Format, "table")
	config.Width = 100
	if err := withSession(ctx, config, func(session *repl.Session) error { return showTour(ctx, session, config) }); err != nil {
		return err
	}
	if config.File == "" {
		narrate(config, "\nTo keep the sample and explore it: kgdb demo demo.kgdb && kgdb demo.kgdb")
	} else {
		narrate(config, "\nThe sample and its models are in the file. To explore them: kgdb "+engine.Printable(config.File))
	}
	return nil
}

func showTour(ctx context.Context, session *repl.Session, config repl.Config) error {
	if err := loadSample(ctx, session); err != nil {
		return err
	}
	for paragraph := range strings.SplitSeq(strings.TrimSpace(tour), "\n\n") {
		narrate(config, "\n"+paragraph)
		if err := session.RunText(ctx, "tour.kgq", paragraph); err != nil {
			return err
		}
	}
	return nil
}

func loadSample(ctx context.Context, session *repl.Session) error {
	dir, err := os.MkdirTemp("", "kgdb-demo-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := os.CopyFS(dir, sample); err != nil {
		return err
	}
	defer session.SetQuiet(session.SetQuiet(true))
	return session.RunFile(ctx, filepath.Join(dir, "demo", "sample.kgq"))
}

func narrate(config repl.Config, words string) {
	if !config.Quiet {
		_, _ = fmt.Fprintln(config.Stderr, words)
	}
}
