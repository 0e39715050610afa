package engine

import (
	"context"
	"strings"
	"sync/atomic"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/budget"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/query"
)

// script is a parsed text of any number of statements. It holds no ids, so it
// stays valid whatever happens to the graph.
type script struct {
	statements []*statement
	// positional is the highest n of any parameter $n.
	positional int
	// isSelfContained says that it is one statement, which asks no model and runs no
	// other statement. So nothing that it starts can outlast it.
	isSelfContained bool
}

type statement struct {
	tree   query.Statement
	source query.Source
	plan   atomic.Value
	// hasColon says that it may hold a prefixed name.
	hasColon bool
	// wasQuick says that the statement last gave a small result in little time.
	wasQuick atomic.Bool
}

// describe returns err, if any, as the user should see it.
func (s *statement) describe(env *stmt.Env, err error) error {
	if err == nil {
		return nil
	}
	return locate(nameRelation(env, err), s.source, s.tree.Position())
}

func (db *DB) parse(ctx context.Context, text string) (*script, error) {
	if len(text) > longestCachedText {
		return db.parseLong(ctx, text)
	}
	if s := db.scripts.get(text); s != nil {
		return s, nil
	}
	s, err := parseScript(ctx, text, nil)
	if err == nil {
		db.scripts.add(text, s)
	}
	return s, err
}

// parseLong parses within the memory budget. The parser cannot be interrupted,
// so a caller whose context ends leaves it to finish its statement alone.
func (db *DB) parseLong(ctx context.Context, text string) (*script, error) {
	var s *script
	parsed := make(chan error, 1)
	go func() {
		claim := budget.Claim{Budget: db.shared.Budget}
		var err error
		s, err = parseScript(ctx, text, &claim)
		claim.ReleaseAll()
		parsed <- err
	}()
	select {
	case err := <-parsed:
		return s, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// parseWithin charges the syntax tree to claim, unless that is nil.
func parseWithin(claim *budget.Claim, text string) (query.Statement, error) {
	const bytesPerToken = 128 // the token, and its share of the tree
	if claim != nil {
		if err := claim.Reserve(bytesPerToken * int64(query.CountTokens(text))); err != nil {
			return nil, err
		}
	}
	return query.Parse(text)
}

func parseScript(ctx context.Context, text string, claim *budget.Claim) (*script, error) {
	s := &script{}
	for source := range query.Split(text) {
		tree, err := parseWithin(claim, source.Text)
		if err != nil {
			return nil, locate(err, source, query.Position{Line: 1, Column: 1})
		}
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		for _, parameter := range tree.Parameters() {
			s.positional = max(s.positional, parameter.Index)
		}
		s.statements = append(s.statements, &statement{tree: tree, source: source, hasColon: strings.Contains(source.Text, ":")})
	}
	s.isSelfContained = len(s.statements) == 1 && isSelfContained(s.statements[0].tree)
	return s, nil
}

func isSelfContained(tree query.Statement) bool {
	switch s := tree.(type) {
	case *query.Find:
		return !bind.HasSubquery(s.Where)
	case *query.Insert:
		return !bind.HasSubquery(s.Where)
	case *query.SetEdges:
		return !bind.HasSubquery(s.Where)
	case *query.Delete:
		return !bind.HasSubquery(s.Where)
	}
	return false
}

// Stmt is a prepared text. It runs where it was prepared, and is as safe for
// concurrent use as that DB, Conn or Tx. It needs no closing.
type Stmt struct {
	session *session
	script  *script
}

// Exec runs the statement and discards any rows.
func (s *Stmt) Exec(ctx context.Context, args ...any) (Result, error) {
	return s.session.runScript(ctx, s.script, call{args: args})
}

// Query runs the statement and returns its rows.
func (s *Stmt) Query(ctx context.Context, args ...any) (*Rows, error) {
	rows := new(Rows)
	result, err := s.session.runScript(ctx, s.script, call{args: args, rows: rows})
	if err != nil {
		return nil, err
	}
	rows.result = result
	return rows, nil
}
