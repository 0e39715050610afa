package load

import (
	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/clauses"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Triples passes found the edges of a file one at a time, with the types that
// relations declare. Of with, it reads only the options that ReadingOptions names.
func Triples(env *stmt.Env, file query.Term, format query.Name, with []query.Option, found func(source, relation, target string, line int) error) error {
	s := clauses.Statement{File: file, Format: format, With: with}
	options, err := s.Options(env)
	if err != nil {
		return err
	}
	reader, err := s.Open(env.Ctx, env, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	if reader.HoldsRecords() {
		return value.Errorf(value.ErrInvalid, file.Pos, "a file of %s holds no triples", reader.Format())
	}
	return env.Read(func(tx *storage.Tx) error {
		return s.Read(env, reader, textSink{newTyper(readSchema(tx, nil, "", true)), found})
	})
}

type textSink struct {
	types *typer
	found func(source, relation, target string, line int) error
}

func (s textSink) Add(row *formats.Row) error {
	_, err := s.types.apply(row)
	for i := 0; i < len(row.Edges) && err == nil; i++ {
		e := &row.Edges[i]
		err = s.found(string(e.Source), string(e.Relation), string(e.Target), row.Line)
	}
	return err
}

func (textSink) Close() error { return nil }
