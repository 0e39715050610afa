package export

import (
	"bytes"
	"iter"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/kgdb/kgdb/engine/internal/formats"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rdf"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/names"
	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// An appender appends an edge's line, or refuses an edge that its format cannot hold.
type appender func(line []byte, e edge) ([]byte, error)

// start returns the lines that come before the edges, and how to write those.
func (g *graph) start() (head []byte, _ appender, err error) {
	switch g.format {
	case formats.JSONL:
		head, err = g.declarations()
		return head, appendJSON, err
	case formats.TSV:
		head, appendRow := g.startTSV()
		return head, appendRow, nil
	}
	if g.format == formats.Turtle { // N-Triples is Turtle too, and the prefixes then come back with the edges.
		for name, iri := range g.prefixes() {
			head = rdf.AppendPrefix(head, name, iri)
		}
	}
	return head, g.appendTriple, nil
}

// prefixes yields those of the graph in order of name.
func (g *graph) prefixes() iter.Seq2[string, string] {
	return func(yield func(name, iri string) bool) {
		prefixes := names.Prefixes(g.tx)
		for _, name := range slices.Sorted(maps.Keys(prefixes)) {
			if g.dropDeclarations || !yield(name, prefixes[name]) {
				return
			}
		}
	}
}

// declarations has a line for each relation that its edges alone would not bring back.
func (g *graph) declarations() (lines []byte, _ error) {
	for name, iri := range g.prefixes() {
		line, err := json.Marshal(formats.Prefix{Name: name, IRI: iri})
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
	}
	types := g.tx.Types()
	for _, r := range g.relations {
		if g.dropDeclarations || r.Declaration == (storage.Declaration{}) && r.Edges > 0 {
			continue
		}
		line, err := json.Marshal(formats.Declaration{
			Relation: r.Name, SourceType: types[r.Declared[0]].Name, TargetType: types[r.Declared[1]].Name,
			Symmetric: r.Symmetric, Guess: r.Guess, Label: r.Label, Prose: r.Prose,
		})
		if err != nil {
			return nil, err
		}
		lines = append(append(lines, line...), '\n')
	}
	return lines, nil
}

func appendJSON(line []byte, e edge) ([]byte, error) {
	line = render.AppendQuoted(append(line, `{"source":`...), e.source)
	line = render.AppendQuoted(append(line, `,"relation":`...), e.relation)
	line = render.AppendQuoted(append(line, `,"target":`...), e.target)
	if e.weight != 1 {
		line = append(append(line, `,"weight":`...), value.Float(e.weight).String()...)
	}
	if len(e.properties) > 0 {
		line = appendProperties(append(line, `,"properties":`...), e.properties)
	}
	return append(line, "}\n"...), nil
}

// appendProperties appends a JSON object.
func appendProperties(line []byte, properties []storage.Property) []byte {
	opening := byte('{')
	for _, p := range properties {
		line = render.AppendQuoted(append(line, opening), []byte(p.Name))
		line = render.AppendQuoted(append(line, ':'), []byte(p.Value))
		opening = ','
	}
	return append(line, '}')
}

// startTSV writes the plain triples that other tools expect. It adds a column if
// there are weights, and a header if LOAD would not take the first rows for triples without one.
func (g *graph) startTSV() (header []byte, _ appender) {
	appendRow := g.tsvRow(g.hasWeights())
	var head []byte
	count := 0
	for e := range g.edges() {
		if count == 0 && layout.IsNELL(e.source, e.relation) {
			g.env.Notice("the names are like NELL's, so LOAD needs FORMAT tsv to leave them as they are")
		}
		line, err := appendRow(nil, e)
		if count++; err != nil || count > layout.SampleRows || len(head) > rows.ChunkBytes {
			break
		}
		head = append(head, line...)
	}
	if layout.ReadsAsTriples(head) {
		return nil, appendRow
	}
	return []byte("source\trelation\ttarget\tweight\n"), g.tsvRow(true)
}

func (g *graph) tsvRow(weighted bool) appender {
	return func(line []byte, e edge) ([]byte, error) {
		if layout.MayMislead(e.source, e.relation, e.target) {
			g.env.Notice("some names look like comments or quoted cells, so LOAD needs WITH (comment = none, quoted = false)")
		}
		for _, cell := range [...][]byte{e.source, e.relation, e.target} {
			if !fitsCell(cell) {
				return nil, g.cannotHold("%s: a name has a tab, a line break, a zero byte or a space at one end", e).
					WithHint("export to .jsonl, which holds everything")
			}
			line = append(append(line, cell...), '\t')
		}
		if weighted {
			return append(append(line, value.Float(e.weight).String()...), '\n'), nil
		}
		return append(line[:len(line)-1], '\n'), nil
	}
}

func fitsCell(text []byte) bool {
	return !bytes.ContainsAny(text[render.PlainLength(text):], "\t\n\r\x00") && len(bytes.TrimSpace(text)) == len(text) && !bytes.HasPrefix(text, []byte(rows.ByteOrderMark))
}

func (g *graph) appendTriple(line []byte, e edge) ([]byte, error) {
	if e.weight != 1 {
		return nil, g.cannotHold("the weight %s of %s", value.Float(e.weight), e).
			WithHint("export to .jsonl, which holds everything, or add WITH (drop = weights)")
	}
	line = append(rdf.AppendSubject(line, e.source), ' ')
	line = append(rdf.AppendPredicate(line, e.relation), ' ')
	return append(rdf.AppendObject(line, e.target), " .\n"...), nil
}
