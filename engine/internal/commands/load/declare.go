package load

import (
	"cmp"
	"errors"
	"maps"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/commands/edit"
	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/engine/internal/words"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// keepSymmetry lets a load into a symmetric relation leave SYMMETRIC unsaid.
func keepSymmetry(tx *storage.Tx, d query.Declaration) query.Declaration {
	if r := tx.RelationNamed(d.Name.Text); r != nil && r.Symmetric {
		d.Symmetric = true
	}
	return d
}

// declareFromFile makes the file's declarations, as CREATE RELATION would.
func (l *loading) declareFromFile(tx *storage.Tx) error {
	for _, d := range l.report.Declarations {
		err := l.declare(tx, d)
		if e, ok := errors.AsType[*value.Error](err); ok {
			e.Kind = value.ErrBadInput
			e.Input = value.InputPlace{File: d.File, Line: d.Line}
			e.Hint = "change or remove this declaration"
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// declarePrefixes stores the file's prefixes.
func (l *loading) declarePrefixes(tx *storage.Tx) error {
	refused, err := names.AddPrefixes(tx, l.report.Prefixes)
	if len(refused) > 0 {
		l.note("in statements, %s keeps the meaning that an earlier file gave it", phrase.Some(refused, func(name string) string { return name + ":" }))
	}
	return err
}

func (l *loading) declare(tx *storage.Tx, d formats.Declaration) error {
	at := l.statement.File.Pos
	named := func(text string) query.Name {
		if text == "" {
			return query.Name{}
		}
		return query.Name{Pos: at, Text: text}
	}
	if r := tx.RelationNamed(d.Relation); r != nil && r.Edges > 0 && r.Guess != d.Guess {
		return value.Errorf(value.ErrInvalid, at, "%s would mix facts with the guesses of INSERT PREDICT", query.QuoteName(d.Relation))
	}
	if _, ok := words.ParseRules(d.Prose); d.Prose != "" && !ok {
		return value.Errorf(value.ErrInvalid, at, "%s is not a known way to cut prose into words", rows.Show(d.Prose))
	}
	declaration := query.Declaration{Name: named(d.Relation), Source: named(d.SourceType), Target: named(d.TargetType), Symmetric: d.Symmetric, Label: d.Label}
	if err := edit.Declare(l.env, tx, keepSymmetry(tx, declaration)); err != nil {
		return err
	}
	r := tx.RelationNamed(d.Relation)
	declared := r.Declaration
	declared.Guess = d.Guess
	declared.Prose = cmp.Or(d.Prose, declared.Prose)
	return tx.Declare(l.env.Ctx, r.ID, declared, l.env.Limits())
}

// declareFields declares the targets of the relations that a load of records
// made. Their sources stay open, for records of other types. A relation that got
// prose, new or not, remembers how it was cut.
func (l *loading) declareFields(tx *storage.Tx, firstNew storage.RelationID) error {
	for _, r := range slices.Collect(tx.Relations()) {
		declared := r.Declaration
		if r.ID >= firstNew {
			declared.Declared[storage.Backward], _ = r.Ends[storage.Backward].SharedType()
		}
		if _, gotProse := l.schema.prose.Load(r.Name); gotProse {
			declared.Prose = l.options.Records.Words.String()
		}
		if declared == r.Declaration {
			continue
		}
		if err := tx.Declare(l.env.Ctx, r.ID, declared, l.env.Limits()); err != nil {
			return err
		}
	}
	return nil
}

// declareUndirected makes a relation symmetric if the file calls all its edges
// undirected and it has no others. It returns the number of mirrored edges that
// symmetry makes needless.
func (l *loading) declareUndirected(tx *storage.Tx) (needless int, _ error) {
	for _, name := range slices.Sorted(maps.Keys(l.tally.directions)) {
		counts := l.tally.directions[name]
		r := tx.RelationNamed(name)
		if counts.oneWay == 0 && l.tally.unmarked == 0 && (r == nil || r.Edges == 0) {
			if err := edit.Declare(l.env, tx, query.Declaration{Name: query.Name{Pos: l.statement.File.Pos, Text: name}, Symmetric: true}); err != nil {
				return 0, err
			}
		}
		if r = tx.RelationNamed(name); r != nil && r.Symmetric {
			needless += counts.mirrored
		}
	}
	return needless, nil
}
