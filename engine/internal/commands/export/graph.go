package export

import (
	"bufio"
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/interrupt"
	"github.com/kgdb/kgdb/internal/phrase"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// graph is one snapshot on its way to a file.
type graph struct {
	env       *stmt.Env
	tx        *storage.Tx
	format    formats.Format
	relations []*storage.Relation
	// The user lets these be lost.
	dropWeights, dropDeclarations, dropProperties bool
	texts                                         nodeTexts
}

func planGraph(env *stmt.Env, format formats.Format, with []query.Option) (job, error) {
	g := &graph{env: env, format: format}
	if err := cmp.Or(options.Check(with, options.Overwrite.Name, "drop"), g.readDrop(options.Find(with, "drop"))); err != nil {
		return nil, err
	}
	return func(w io.Writer) (what string, err error) {
		err = env.Read(func(tx *storage.Tx) error {
			g.tx = tx
			count, err := g.write(w)
			what = phrase.Count(count, "edge")
			return err
		})
		return what, err
	}, nil
}

func (g *graph) readDrop(option *query.Option) error {
	if option == nil {
		return nil
	}
	dropped, err := options.Texts(g.env, *option)
	for _, what := range dropped {
		switch strings.ToLower(what) {
		case "weights":
			g.dropWeights = true
		case "declarations":
			g.dropDeclarations = true
		case "properties":
			g.dropProperties = true
		default:
			return value.Errorf(value.ErrInvalid, option.Pos, "drop takes weights, declarations and properties, not %s", query.QuoteNode(what))
		}
	}
	return err
}

func (g *graph) write(w io.Writer) (count int, err error) {
	g.relations = slices.SortedFunc(g.tx.Relations(), func(a, b *storage.Relation) int { return cmp.Compare(a.Name, b.Name) })
	if err := cmp.Or(g.checkRelations(), g.texts.read(g.env, g.tx)); err != nil {
		return 0, err
	}
	if g.format == formats.Parquet {
		return g.writeTable(w)
	}
	line, appendEdge, err := g.start()
	if err != nil {
		return 0, err
	}
	out := bufio.NewWriterSize(interrupt.Writer(g.env.Ctx, w), 256<<10)
	_, _ = out.Write(line) // The error sticks.
	for e := range g.edges() {
		if line, err = appendEdge(line[:0], e); err != nil {
			return 0, err
		}
		if len(line) > rows.MaxBytes {
			return 0, value.Errorf(value.ErrLimit, query.Position{}, "the edge %s needs a longer line than LOAD reads", e)
		}
		if _, err := out.Write(line); err != nil {
			return 0, err
		}
		count++
		g.report(count)
	}
	return count, cmp.Or(g.env.Ctx.Err(), out.Flush())
}

// writeTable writes the columns source, relation and target, then weight if any
// is not 1, and properties, as JSON, if any edge has some.
func (g *graph) writeTable(w io.Writer) (count int, err error) {
	columns := []value.Column{value.TextColumn("source"), value.TextColumn("relation"), value.TextColumn("target")}
	hasWeights := g.hasWeights()
	if hasWeights {
		columns = append(columns, value.FloatColumn("weight"))
	}
	hasProperties := slices.ContainsFunc(g.relations, g.writesProperties)
	if hasProperties {
		columns = append(columns, value.TextColumn(layout.PropertiesName))
	}
	err = encode(g.env, w, columns, func(yield func([]value.Value) bool) error {
		var row []value.Value
		for e := range g.edges() {
			row = append(row[:0], value.Text(string(e.source)), value.Text(string(e.relation)), value.Text(string(e.target)))
			if hasWeights {
				row = append(row, value.Float(e.weight))
			}
			if len(e.properties) > 0 {
				row = append(row, value.Text(string(appendProperties(nil, e.properties))))
			} else if hasProperties {
				row = append(row, value.Value{})
			}
			if !yield(row) {
				break
			}
			count++
			g.report(count)
		}
		return g.env.Ctx.Err()
	})
	return count, err
}

func (g *graph) hasWeights() bool {
	for _, r := range g.relations {
		for batch := range g.batches(r.ID) {
			if slices.ContainsFunc(batch, func(e storage.Edge) bool { return e.Weight != 1 }) {
				return true
			}
		}
	}
	return false
}

func (g *graph) report(count int) {
	if count%(1<<16) == 0 {
		g.env.Report(value.Progress{Task: "exporting", Done: int64(count), Total: g.countEdges()})
	}
}

// holdsDeclarations reports whether the file will say which relations are symmetric.
func (g *graph) holdsDeclarations() bool { return g.format == formats.JSONL && !g.dropDeclarations }

func (g *graph) checkRelations() error {
	for _, r := range g.relations {
		if !mayDropQuietly(r.Declaration) && g.format != formats.JSONL && !g.dropDeclarations {
			return g.cannotHold("the declaration of %s", query.QuoteName(r.Name)).
				WithHint("export to .jsonl, which holds everything, or add WITH (drop = declarations)")
		}
		if g.writesProperties(r) && g.format != formats.JSONL && g.format != formats.Parquet {
			return g.cannotHold("the properties of %s", query.QuoteName(r.Name)).
				WithHint("export to .jsonl, which holds everything, or add WITH (drop = properties)")
		}
	}
	return nil
}

// mayDropQuietly reports whether d says no more than LOAD … AS would: the type
// of one end, which the nodes there still share once they are loaded back, and
// how prose was cut.
func mayDropQuietly(d storage.Declaration) bool {
	hasOpenEnd := d.Declared[0] == storage.Untyped || d.Declared[1] == storage.Untyped
	return hasOpenEnd && !d.Symmetric && !d.Guess && !d.Label
}

func (g *graph) writesProperties(r *storage.Relation) bool {
	return !g.dropProperties && len(r.PropertyNames()) > 0
}

func (g *graph) cannotHold(format string, args ...any) *value.Error {
	return value.Errorf(value.ErrInvalid, query.Position{}, string(g.format)+" cannot hold "+format, args...)
}

func (g *graph) countEdges() (count int64) {
	for _, r := range g.relations {
		if count += int64(r.Edges); r.Symmetric && !g.holdsDeclarations() {
			count += int64(r.Edges)
		}
	}
	return count
}
