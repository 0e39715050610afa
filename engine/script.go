package engine

import (
	"context"
	"sync/atomic"

	"github.com/kgdb/kgdb/query"
)

// Parsing costs more than a lookup, so short texts keep their syntax trees.
const (
	cachedScripts     = 512
	longestCachedText = 4 << 10
)

// script is a parsed text of any number of statements. It holds no ids, so it
// stays valid whatever happens to the graph.
type script struct {
	statements []*statement
	// positional is the highest n of any parameter $n.
	positional int
}

type statement struct {
	tree   query.Statement
	source query.Source
	plan   atomic.Value
}

func (db *DB) parse(ctx context.Context, text string) (*script, error) {
	if len(text) > longestCachedText {
		return parseScript(ctx, text)
	}
	if s, ok := db.scripts.Get(text); ok {
		return s, nil
	}
	s, err := parseScript(ctx, text)
	if err == nil {
		db.scripts.Add(text, s)
	}
	return s, err
}

func parseScript(ctx context.Context, text string) (*script, error) {
	s := &script{}
	for source := range query.Split(text) {
		tree, err := query.Parse(source.Text)
		if err != nil {
			return nil, locate(err, source, query.Position{Line: 1, Column: 1})
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, parameter := range tree.Parameters() {
			s.positional = max(s.positional, parameter.Index)
		}
		s.statements = append(s.statements, &statement{tree: tree, source: source})
	}
	return s, nil
}

// Stmt is a prepared text. It runs where it was prepared, and is as safe for
// concurrent use as that DB, Conn or Tx. It needs no closing.
type Stmt struct {
	session *session
	script  *script
}

// Exec runs the statement and discards any rows.
func (s *Stmt) Exec(ctx context.Context, args ...any) (Result, error) {
	result, err := s.session.runScript(ctx, s.script, args, nil)
	return outcome(result), err
}

// Query runs the statement and returns its rows.
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	result, err := s.session.runScript(ctx, s.script, args, nil)
	if err != nil {
		return nil, err
	}
	return &Rows{result: result}, nil
}
