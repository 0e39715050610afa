package load

import (
	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Triples passes found the edges that LOAD would store from a file, declared
// types applied, one at a time. Of with, it reads only the options that
// ReadingOptions names.
func Triples(env *stmt.Env, file query.Term, format query.Name, with []query.Option, found func(source, relation, target string, line int) error) error {
	options, err := readingOptions(env, format, with)
	if err != nil {
		return err
	}
	if options.Format == formats.Lines {
		return value.Errorf(value.ErrInvalid, format.Pos, "a file of lines holds no triples")
	}
	return withFile(env, file, options, func(reader *formats.Reader) error {
		return env.Read(func(tx *storage.Tx) error {
			types := newTyper(readSchema(tx, nil, "", true))
			report, err := reader.Read(formats.Consumer{
				Threads: 1, Reserve: env.Reserve, Progress: env.Report,
				NewSink: func(int) formats.Sink { return textSink{types, found} },
			})
			notify(env, report)
			return err
		})
	})
}

type textSink struct {
	types *typer
	found func(source, relation, target string, line int) error
}

func (s textSink) Add(line int, edges []formats.Edge) error {
	if err := s.types.apply(edges); err != nil {
		return err
	}
	return s.found(string(edges[0].Source), string(edges[0].Relation), string(edges[0].Target), line)
}

func (textSink) Close() error { return nil }
