// Package load runs LOAD: it makes nodes of the values that package formats
// reads, and stores their edges all or none.
//
// A load has two phases. First the workers read the whole file into a batch,
// which spills to disk what memory cannot hold. They only read the graph, each
// through a fork of one snapshot: to give values their types (types.go), to join
// ids with stored records (join.go), and to compare a record with the stored one
// of its name (records.go). Then the batch is stored, and only that takes the write
// lock (conflict.go). So a bad row is found before the first write, and leaves the
// user's transaction as it was.
package load

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine/internal/commands/edit"
	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/clauses"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Handlers lists the package's statements.
func Handlers() []stmt.Handler { return []stmt.Handler{stmt.Handle(load)} }

// proseRecord is the type of the records of FORMAT lines and text, unless AS gives one.
const proseRecord = "document"

// memoryPerWorker gives a load with little working memory fewer workers, since each has buffers.
const memoryPerWorker = 8 << 20

// loading is one run of LOAD.
type loading struct {
	env       *stmt.Env
	statement clauses.Statement
	options   formats.Options
	replace   bool
	join      layout.Switch

	file *formats.Reader
	// record is the type of the records, or "" if the file holds edges.
	record string
	// phrases says that frequent pairs of words are joined.
	phrases bool
	schema  *schema
	batch   *storage.Batch
	assumed assumptions

	report  formats.Report
	tally   tally
	loaded  storage.Loaded
	removed int
}

func load(env *stmt.Env, s *query.Load) (value.Result, error) {
	env.ReserveAsLoad()
	start := time.Now()
	l := loading{env: env, statement: clauses.Statement{Keyword: "LOAD", File: s.File, Format: s.Format, Into: s.Into, As: s.As, With: s.With}}
	if err := cmp.Or(l.readOptions(), env.CanWrite(), edit.CheckType(s.As)); err != nil {
		return value.Result{}, err
	}
	defer l.close()
	if err := l.open(); err != nil {
		return value.Result{}, err
	}
	if l.file.HoldsRecords() {
		l.record = cmp.Or(s.As.Text, proseRecord)
	}
	if err := l.checkOptions(); err != nil {
		return value.Result{}, err
	}
	if err := l.run(); err != nil {
		return value.Result{}, value.At(s.File.Pos, err)
	}
	for _, notice := range l.report.Notices {
		env.Notice("%s", notice)
	}
	return value.Result{Changed: int64(l.loaded.Added + l.loaded.Reweighted + l.removed), Summary: l.summary(time.Since(start))}, nil
}

func (l *loading) open() (err error) {
	l.file, err = l.statement.Open(l.env.Ctx, l.env, l.options)
	return err
}

func (l *loading) close() {
	if l.file != nil {
		l.file.Close()
	}
	if l.batch != nil {
		l.batch.Close()
	}
}

func (l *loading) run() error {
	prepare := l.read
	if !l.needsLockToRead() {
		if err := l.env.Read(l.read); err != nil {
			return err
		}
		prepare = l.settleConflict
	}
	return l.env.Write(func(tx *storage.Tx) error {
		if err := prepare(tx); err != nil {
			return err
		}
		if err := l.store(tx); err != nil {
			return err
		}
		return l.noteNames(tx)
	})
}

func (l *loading) noteNames(tx *storage.Tx) error {
	if t := &l.tally; t.renamed > 0 {
		l.note("%s without an id differed from the stored ones of the same file name and line, and got new names such as %s; WITH (replace = true) replaces them instead",
			phrase.Count(t.renamed, "record"), query.QuoteNode(t.renamedExample))
	}
	return l.noteTwins(tx)
}

func (l *loading) readSchema(tx *storage.Tx) *schema {
	return readSchema(tx, l.statement.Into, l.record, spellsNodesInFull(l.file.Format()))
}

// spellsNodesInFull reports whether a format says itself which nodes have types.
func spellsNodesInFull(format formats.Format) bool { return format == formats.NELL || format.IsRDF() }

func (l *loading) note(format string, args ...any) {
	l.report.Notices = append(l.report.Notices, fmt.Sprintf(format, args...))
}

// read fills the batch, and does all else that needs no write.
func (l *loading) read(tx *storage.Tx) (err error) {
	env := l.env
	l.assumed = l.assume(tx)
	l.schema = l.readSchema(tx)
	if err := l.checkKinds(); err != nil {
		return err
	}
	limits := env.SpillingLimits()
	l.batch = tx.NewBatch(storage.BatchOptions{KeepHighest: l.file.Format() == formats.NELL, Limits: limits})
	workers := make([]*worker, max(min(int64(env.Threads), limits.Memory/memoryPerWorker), 1))
	for i := range workers {
		fork := tx.Fork()
		defer fork.Rollback()
		workers[i] = l.newWorker(fork, l.assumed.recordTypes)
	}
	l.report, err = l.file.Read(formats.Consumer{
		Threads: len(workers), Progress: env.Report,
		NewSink: func(worker, order int) formats.Sink { return workers[worker].open(l.batch, order) },
	})
	for _, w := range workers {
		l.tally.add(&w.tally)
	}
	if err != nil {
		return err
	}
	if err := l.checkAdoption(tx); err != nil {
		return err
	}
	env.Report(value.Progress{Task: "storing " + l.file.Name(), Detail: phrase.Count(l.report.Rows, "row")})
	return l.batch.Sort(env.Ctx)
}

func (l *loading) store(tx *storage.Tx) (err error) {
	if err := cmp.Or(l.adopt(tx), l.declarePrefixes(tx)); err != nil {
		return err
	}
	if into := l.statement.Into; into != nil {
		if err := edit.Declare(l.env, tx, keepSymmetry(tx, *into)); err != nil {
			return err
		}
	}
	// Symmetry must be known as the edges go in; only then can their types be checked.
	if err := l.declareFromFile(tx); err != nil {
		return err
	}
	needless, err := l.declareUndirected(tx)
	if err != nil {
		return err
	}
	l.removeStale(tx)
	firstNew := storage.RelationID(tx.RelationBound())
	if l.loaded, err = tx.Load(l.env.Ctx, l.batch); err != nil {
		return err
	}
	l.loaded.Duplicates -= needless
	if r := tx.RelationNamed(words.Type); r != nil && slices.Contains(l.batch.Relations(), r.Name) {
		// SEARCH needs the records' lengths.
		if err := tx.IndexSources(l.env.Ctx, r.ID, l.env.SpillingLimits()); err != nil {
			return err
		}
	}
	if err := l.cutOtherProse(tx); err != nil {
		return err
	}
	if l.record == "" {
		return l.declareFromFile(tx)
	}
	earlier := rulesOf(tx)
	if err := l.declareFields(tx, firstNew); err != nil {
		return err
	}
	if _, err := edit.UpdateWords(l.env, tx, l.tally.stale); err != nil {
		return err
	}
	if err := edit.RecountWords(l.env, tx, append(l.tally.withOtherProse, l.spreadOverRows(tx)...)); err != nil || !l.phrases {
		return err
	}
	return l.joinPhrases(tx, earlier)
}

// cutOtherProse makes the words of texts that came into a relation of prose as plain edges.
func (l *loading) cutOtherProse(tx *storage.Tx) error {
	loaded := l.batch.Relations()
	if l.record == "" && slices.Contains(loaded, words.Type) {
		return nil // The file has its own, as an export does.
	}
	for _, name := range loaded {
		r := tx.RelationNamed(name)
		if _, isCut := l.schema.prose.Load(name); isCut || r == nil || r.Prose == "" {
			continue
		}
		if _, err := edit.CutAll(l.env, tx, r.ID); err != nil {
			return err
		}
	}
	return nil
}

func rulesOf(tx *storage.Tx) map[storage.RelationID]string {
	rules := map[storage.RelationID]string{}
	for r := range tx.Relations() {
		rules[r.ID] = r.Prose
	}
	return rules
}

// joinPhrases reads the stored prose, since the file may be a stream that cannot be read twice.
func (l *loading) joinPhrases(tx *storage.Tx, earlier map[storage.RelationID]string) error {
	var relations []storage.RelationID
	for r := range tx.Relations() {
		if _, gotProse := l.schema.prose.Load(r.Name); gotProse {
			relations = append(relations, r.ID)
		}
	}
	l.env.Report(value.Progress{Task: "joining phrases"})
	count, err := edit.JoinPhrases(l.env, tx, relations, l.options.Records.Words, earlier)
	l.note("found %s", phrase.Count(count, "phrase"))
	return err
}

func (l *loading) summary(took time.Duration) string {
	var counts []string
	add := func(n int, noun, verb string) {
		counts = append(counts, strings.TrimSpace(phrase.Count(n, noun)+" "+verb))
	}
	addAny := func(n int, noun, verb string) {
		if n > 0 {
			add(n, noun, verb)
		}
	}
	if l.report.Files > 1 {
		add(l.report.Files, "file", "")
	}
	add(l.report.Rows, "row", "read")
	add(l.loaded.Added, "edge", "added")
	addAny(l.removed, "edge", "replaced")
	addAny(l.loaded.Reweighted, "weight", "changed")
	addAny(l.loaded.PropertiesSet, "property value", "set")
	add(l.loaded.Duplicates, "duplicate", "")
	add(l.report.Skipped, "row", "skipped")
	addAny(l.report.PassedOver, "other line", "passed over")
	text := fmt.Sprintf("loaded %s as %s: %s, in %.2f s", l.file.Name(), l.file.Format(), strings.Join(counts, ", "), took.Seconds())
	if l.tally.first != "" {
		text += fmt.Sprintf("; %s, first edge %s", phrase.Count(len(l.batch.Relations()), "relation"), l.tally.first)
	}
	return text
}
