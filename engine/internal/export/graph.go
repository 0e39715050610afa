package export

import (
	"bufio"
	"cmp"
	"io"
	"iter"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/options"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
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
	dropWeights, dropDeclarations bool
	// texts holds those of all nodes end to end, since targets come in no order.
	texts  []byte
	starts []int
}

// edge is an edge by name.
type edge struct {
	source, relation, target []byte
	weight                   float64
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
		default:
			return value.Errorf(value.ErrInvalid, option.Pos, "drop takes weights and declarations, not %s", query.QuoteNode(what))
		}
	}
	return err
}

func (g *graph) write(w io.Writer) (count int, err error) {
	g.relations = slices.SortedFunc(g.tx.Relations(), func(a, b *storage.Relation) int { return cmp.Compare(a.Name, b.Name) })
	if err := cmp.Or(g.checkDeclarations(), g.readTexts()); err != nil {
		return 0, err
	}
	line, appendEdge, err := g.start()
	if err != nil {
		return 0, err
	}
	out, total := bufio.NewWriterSize(w, 256<<10), g.countEdges()
	_, _ = out.Write(line) // The error sticks.
	for e := range g.edges() {
		if line, err = appendEdge(line[:0], e); err != nil {
			return 0, err
		}
		if len(line) > formats.MaxRowBytes {
			return 0, value.Errorf(value.ErrLimit, query.Position{}, "the edge %s needs a longer line than LOAD reads", e)
		}
		if _, err := out.Write(line); err != nil {
			return 0, err
		}
		if count++; count%(1<<16) == 0 {
			g.env.Report(value.Progress{Task: "exporting", Done: int64(count), Total: total})
		}
	}
	return count, cmp.Or(g.env.Ctx.Err(), out.Flush())
}

// holdsDeclarations reports whether the file will say which relations are symmetric.
func (g *graph) holdsDeclarations() bool { return g.format == formats.JSONL && !g.dropDeclarations }

func (g *graph) checkDeclarations() error {
	for _, r := range g.relations {
		if r.Declaration != (storage.Declaration{}) && g.format != formats.JSONL && !g.dropDeclarations {
			return g.cannotHold("the declaration of %s", query.QuoteName(r.Name)).
				WithHint("export to .jsonl, which holds everything, or add WITH (drop = declarations)")
		}
	}
	return nil
}

func (g *graph) cannotHold(format string, args ...any) *value.Error {
	return value.Errorf(value.ErrInvalid, query.Position{}, string(g.format)+" cannot hold "+format, args...)
}

func (g *graph) readTexts() error {
	bound := g.tx.NodeBound()
	if err := g.env.Reserve(8 * int64(bound)); err != nil {
		return err
	}
	g.starts = make([]int, bound+1)
	for n := range bound {
		before := cap(g.texts)
		if n%4096 == 0 && g.env.Ctx.Err() != nil {
			return g.env.Ctx.Err()
		}
		g.texts = g.tx.AppendText(g.texts, storage.NodeID(n))
		if g.starts[n+1] = len(g.texts); cap(g.texts) > before {
			if err := g.env.Reserve(int64(cap(g.texts) - before)); err != nil {
				return err
			}
		}
	}
	return nil
}

func (g *graph) text(n storage.NodeID) []byte { return g.texts[g.starts[n]:g.starts[n+1]] }

func (g *graph) countEdges() (count int64) {
	for _, r := range g.relations {
		if count += int64(r.Edges); r.Symmetric && !g.holdsDeclarations() {
			count += int64(r.Edges)
		}
	}
	return count
}

// edges yields the edges by relation, and stops early if the statement is
// cancelled. Without its declaration, a symmetric pair is two edges.
func (g *graph) edges() iter.Seq[edge] {
	return func(yield func(edge) bool) {
		count := 0
		for _, r := range g.relations {
			name, bothWays := []byte(r.Name), r.Symmetric && !g.holdsDeclarations()
			for stored := range g.tx.Edges(r.ID) {
				e := edge{g.text(stored.Source), name, g.text(stored.Target), stored.Weight}
				if g.dropWeights {
					e.weight = 1
				}
				if count++; count%4096 == 0 && g.env.Ctx.Err() != nil || !yield(e) {
					return
				}
				if bothWays && stored.Source != stored.Target && !yield(edge{e.target, name, e.source, e.weight}) {
					return
				}
			}
		}
	}
}

func (e edge) String() string {
	return query.QuoteName(string(e.relation)) + "(" + names.Brief(string(e.source)) + ", " + names.Brief(string(e.target)) + ")"
}
