package load

import (
	"cmp"
	"fmt"
	"time"

	"github.com/kgdb/kgdb/engine/internal/commands/edit"
	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// lineType is the type of the records of FORMAT lines, unless AS gives one.
const lineType = "document"

// loading is one run of LOAD.
type loading struct {
	env       *stmt.Env
	statement *query.Load
	file      *formats.Reader
	// record is the type of the records, or "" if the file holds edges.
	record string
	// rules say how the records' prose is cut into words.
	rules  words.Rules
	schema *schema
	report formats.Report
	loaded storage.Loaded
}

func load(env *stmt.Env, s *query.Load) (value.Result, error) {
	env.ReserveAsLoad()
	start, l := time.Now(), loading{env: env, statement: s}
	options, err := statementOptions(env, s)
	if err = cmp.Or(err, env.CanWrite()); err != nil {
		return value.Result{}, err
	}
	if options.Records != nil {
		l.rules = options.Records.Words
		l.record = cmp.Or(s.As.Text, lineType)
		if err := edit.CheckType(s.As); err != nil {
			return value.Result{}, err
		}
	}
	err = withFile(env, s.File, options, func(file *formats.Reader) error {
		l.file = file
		return env.Write(l.run)
	})
	if err != nil {
		return value.Result{}, err
	}
	notify(env, l.report)
	return value.Result{Changed: int64(l.loaded.Added + l.loaded.Reweighted), Summary: l.summary(time.Since(start))}, nil
}

// withFile opens the file that a statement names, and points errors at that name.
func withFile(env *stmt.Env, file query.Term, options formats.Options, use func(*formats.Reader) error) (err error) {
	defer func() { err = value.At(file.Pos, err) }()
	name, err := env.Text(file)
	if err != nil {
		return err
	}
	input, err := env.Files.Open(env.Ctx, name)
	if err != nil {
		return err
	}
	defer input.Close()
	reader, err := formats.Open(env.Ctx, input, options)
	if err != nil {
		return err
	}
	defer reader.Close()
	return use(reader)
}

func notify(env *stmt.Env, report formats.Report) {
	for _, notice := range report.Notices {
		env.Notice("%s", notice)
	}
}

// run reads the whole file before its first write, so that a bad row leaves the
// user's transaction as it was.
func (l *loading) run(tx *storage.Tx) error {
	l.schema = readSchema(tx, l.statement.Into, l.record, spellsNodesInFull(l.file.Format()))
	batch, err := l.read()
	if err != nil {
		return err
	}
	_, namesTaken := tx.Node(l.record + ":" + l.report.Unnamed)
	if err := l.store(tx, batch); err != nil {
		return err
	}
	if l.report.Unnamed != "" && namesTaken && l.loaded.Added > 0 {
		l.note("records without an id, such as %s, were loaded before from a file of this name, and these lines were added to them; another type after AS keeps two files apart",
			query.QuoteNode(l.record+":"+l.report.Unnamed))
	}
	return l.noteTwins(tx)
}

func (l *loading) note(format string, args ...any) {
	l.report.Notices = append(l.report.Notices, fmt.Sprintf(format, args...))
}

func (l *loading) read() (batch *storage.Batch, err error) {
	env := l.env
	batch = storage.NewBatch(storage.BatchOptions{KeepHighest: l.file.Format() == formats.NELL, Limits: env.Limits()})
	l.report, err = l.file.Read(formats.Consumer{
		Threads: env.Threads, Reserve: env.Reserve, Progress: env.Report,
		NewSink: func(order int) formats.Sink { return partSink{newTyper(l.schema), batch.Part(order)} },
	})
	return batch, err
}

// partSink puts the rows of one chunk into the batch.
type partSink struct {
	types *typer
	part  *storage.Part
}

func (s partSink) Add(_ int, edges []formats.Edge) error {
	if err := s.types.apply(edges); err != nil {
		return err
	}
	for i := range edges {
		e := &edges[i]
		if err := s.part.Add(e.Source, e.Relation, e.Target, e.Weight); err != nil {
			return err
		}
		for _, p := range e.Properties {
			if err := s.part.AddProperty(string(p.Name), p.Value); err != nil {
				return err
			}
		}
	}
	return nil
}

func (s partSink) Close() error { return s.part.Close() }

func (l *loading) store(tx *storage.Tx, batch *storage.Batch) (err error) {
	l.env.Report(value.Progress{Task: "storing " + l.file.Name(), Detail: phrase.Count(l.report.Rows, "row")})
	if into := l.statement.Into; into != nil {
		if err := edit.Declare(l.env, tx, keepSymmetry(tx, *into)); err != nil {
			return err
		}
	}
	// Symmetry must be known as the edges go in; only then can their types be checked.
	if err := l.declareFromFile(tx); err != nil {
		return err
	}
	firstNew := storage.RelationID(tx.RelationBound())
	if l.loaded, err = tx.Load(l.env.Ctx, batch); err != nil {
		return err
	}
	if l.record != "" {
		return l.declareFields(tx, firstNew)
	}
	return l.declareFromFile(tx)
}

func (l *loading) summary(took time.Duration) string {
	text := fmt.Sprintf("loaded %s as %s: %s read, %s added", l.file.Name(), l.file.Format(),
		phrase.Count(l.report.Rows, "row"), phrase.Count(l.loaded.Added, "edge"))
	if l.loaded.Reweighted > 0 {
		text += ", " + phrase.Count(l.loaded.Reweighted, "weight") + " changed"
	}
	if l.loaded.PropertiesSet > 0 {
		text += ", " + phrase.Count(l.loaded.PropertiesSet, "property value") + " set"
	}
	return fmt.Sprintf("%s, %s, %s skipped, in %.2f s", text,
		phrase.Count(l.loaded.Duplicates, "duplicate"), phrase.Count(l.report.Skipped, "row"), took.Seconds())
}
