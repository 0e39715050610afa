package formats

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"fmt"
	"net/url"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rdf"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/internal/parallel"
)

// rdfParser reads lines of N-Triples or N-Quads, or the triples that the decoder of Turtle gives.
type rdfParser struct {
	format  Format
	scanner rdf.Scanner
	cells   [][]byte
	blanks  heldEdges
	// fileIRI is the base that a hint offers.
	fileIRI string
	// graphProperty keeps the name of a quad's graph, unless it is "".
	graphProperty string
}

// graphColumn is how the option properties calls the fourth term of a quad.
const graphColumn = "graph"

func (f *file) openRDF() {
	o := &f.options
	// Turtle's base is the place of the document. Its folder is left out, so that the nodes do not depend on it.
	fileIRI := "file:///" + url.PathEscape(f.Base)
	if o.Format == Turtle {
		turtle := rdf.NewTurtle(f.source, cmp.Or(o.Base, fileIRI))
		f.source = rows.NewDecoded(f.ctx, turtle)
		f.syntax = rows.Packed{}
		f.found.prefixes = turtle.Prefixes
	}
	f.columns = edgeColumns
	f.newParser = func() parser {
		p := &rdfParser{format: o.Format, fileIRI: fileIRI}
		if len(o.Properties) > 0 {
			p.graphProperty = o.Properties[0].As
		}
		if o.Base != "" {
			p.scanner.Base = []byte(o.Base)
		}
		return p
	}
}

func (p *rdfParser) parse(r *row) *Fault {
	statement, fault := p.read(r.text)
	switch {
	case fault != nil:
		return fault
	case statement.Predicate == nil:
		r.ignored = true
		return nil
	case statement.Graph != nil && p.graphProperty == "":
		r.found.graphNames++
		statement.Graph = nil
	}
	e := Edge{Source: rows.Normalise(statement.Subject), Relation: rows.Normalise(statement.Predicate), Target: rows.Normalise(statement.Object), Weight: 1}
	if statement.Blank != [2]bool{} {
		p.blanks.hold(&e, statement.Graph, statement.Blank, r.Line)
		r.ignored = true // for now
		return nil
	}
	p.add(r, e, statement.Graph)
	return nil
}

// add gives the row its edge, with the name of its graph if that is not empty.
func (p *rdfParser) add(r *row, e Edge, graph []byte) {
	if len(graph) > 0 {
		r.properties = append(r.properties, Property{p.graphProperty, rows.Normalise(graph)})
		e.Properties = r.properties
	}
	r.Edges = append(r.Edges, e)
}

func (p *rdfParser) read(text []byte) (rdf.Statement, *Fault) {
	if p.format == Turtle {
		p.cells, _, _ = rows.Packed{}.Split(p.cells[:0], text, rows.MaxColumns)
		return rdf.Unpack(p.cells), nil
	}
	if fault := rows.CheckUTF8(text); fault != nil {
		return rdf.Statement{}, fault
	}
	statement, err := p.scanner.Parse(text, p.format == NQuads)
	if err == nil {
		return statement, nil
	}
	fault := rows.Faultf(text[err.Offset:], "%s", err.Message)
	switch {
	case err.NeedsBase:
		fault = fault.WithFix("give the IRI that it is relative to", rows.Clause{Name: "base", Value: layout.Literal(p.fileIRI)})
	case err.Format != "":
		fault = fault.WithFix("if the file is "+err.Format, rows.Clause{Name: "FORMAT", Value: err.Format})
	}
	return statement, fault
}

// heldEdges are those with blank nodes. A blank node's label gets a suffix drawn
// from the file's name and from all such edges in it, so that two files' labels
// stay apart while one file loaded twice gives the same nodes. Since a stream
// cannot be read twice, the edges wait until its end.
type heldEdges struct {
	text     []byte
	edges    []heldEdge
	reserved int64
	// digest is a sum, so it does not depend on how the work was shared.
	digest uint64
}

type heldEdge struct {
	line    int
	lengths [4]uint32
	blank   [2]bool
}

func (h *heldEdges) hold(e *Edge, graph []byte, blank [2]bool, line int) {
	start := len(h.text)
	held := heldEdge{line: line, blank: blank}
	for i, text := range [...][]byte{e.Source, e.Relation, e.Target} {
		h.text = append(append(h.text, text...), ' ')
		held.lengths[i] = uint32(len(text))
	}
	sum := sha256.Sum256(h.text[start:])
	h.digest += binary.LittleEndian.Uint64(sum[:])
	h.text = append(append(h.text, graph...), ' ') // The suffix does not depend on whether graphs are kept.
	held.lengths[3] = uint32(len(graph))
	h.edges = append(h.edges, held)
}

// unreserved returns the memory taken since the last call.
func (h *heldEdges) unreserved() int64 {
	const edgeBytes = 32
	before := h.reserved
	h.reserved = int64(cap(h.text) + edgeBytes*cap(h.edges))
	return h.reserved - before
}

// releaseBlanks passes on the held edges, now that the whole file is known.
func releaseBlanks(workers []*worker) {
	var digest uint64
	for _, w := range workers {
		digest += w.parser.(*rdfParser).blanks.digest
	}
	sum := sha256.Sum256(fmt.Append(nil, workers[0].Local, " ", digest))
	suffix := fmt.Appendf(nil, "_%x", sum[:6])
	parallel.Run(len(workers), func(i int) {
		w := workers[i]
		w.fill(w.queue.next+i, func(sink Sink) error { return w.release(w.parser.(*rdfParser), suffix, sink) })
	})
}

func (w *worker) release(p *rdfParser, suffix []byte, sink Sink) error {
	held := &p.blanks
	r := w.row
	text := bytes.NewBuffer(held.text)
	for i, edge := range held.edges {
		if i%rowsPerCheck == 0 && w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		r.reset(rows.Chunk{Line: edge.line})
		next := func(length uint32, isBlank bool) []byte {
			term := text.Next(int(length) + 1)[:length]
			if isBlank {
				return r.join(term, suffix)
			}
			return term
		}
		e := Edge{Source: next(edge.lengths[0], edge.blank[0]), Relation: next(edge.lengths[1], false), Target: next(edge.lengths[2], edge.blank[1]), Weight: 1}
		p.add(r, e, next(edge.lengths[3], false))
		if err := w.deliver(nil, sink); err != nil {
			return err
		}
	}
	return nil
}
