package formats

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"fmt"

	"github.com/kgdb/kgdb/engine/internal/formats/ntriples"
)

// rdfParser reads N-Triples or N-Quads.
type rdfParser struct {
	quads   bool
	scanner ntriples.Scanner
	blanks  heldEdges
}

func (p *rdfParser) parse(r *row) *Fault {
	if fault := checkUTF8(r.text); fault != nil {
		return fault
	}
	statement, err := p.scanner.Parse(r.text, p.quads)
	switch {
	case err != nil:
		return Faultf(r.text[err.Offset:], "%s", err.Message).WithHint("%s", err.Hint)
	case statement.Predicate == nil:
		r.ignored = true
		return nil
	case statement.InGraph:
		r.found.graphNames++
	}
	t := triple{normalise(statement.Subject), normalise(statement.Predicate), normalise(statement.Object)}
	if statement.Blank != [2]bool{} {
		p.blanks.hold(&t, statement.Blank, r.line)
		r.ignored = true // for now
		return nil
	}
	return t.addTo(r, 1)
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
	lengths [weightRole]uint32
	blank   [2]bool
}

func (h *heldEdges) hold(t *triple, blank [2]bool, line int) {
	start, edge := len(h.text), heldEdge{line: line, blank: blank}
	for part := range weightRole {
		h.text, edge.lengths[part] = append(append(h.text, t[part]...), ' '), uint32(len(t[part]))
	}
	sum := sha256.Sum256(h.text[start:])
	h.digest += binary.LittleEndian.Uint64(sum[:])
	h.edges = append(h.edges, edge)
}

// unreserved returns the memory taken since the last call.
func (h *heldEdges) unreserved() int64 {
	const edgeBytes = 24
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
	sum := sha256.Sum256(fmt.Append(nil, workers[0].base, " ", digest))
	suffix := fmt.Appendf(nil, "_%x", sum[:6])
	together(workers, func(w *worker) {
		w.fill(w.queue.next+w.index, func(sink Sink) error { return w.release(&w.parser.(*rdfParser).blanks, suffix, sink) })
	})
}

func (w *worker) release(held *heldEdges, suffix []byte, sink Sink) error {
	r, text := &w.row, bytes.NewBuffer(held.text)
	for i, edge := range held.edges {
		if i%4096 == 0 && w.ctx.Err() != nil {
			return w.ctx.Err()
		}
		r.reset(nil, edge.line)
		var t triple
		for part, length := range edge.lengths {
			t[part] = text.Next(int(length) + 1)[:length]
		}
		for end, part := range [2]role{sourceRole, targetRole} {
			if edge.blank[end] {
				t[part] = r.join(t[part], suffix)
			}
		}
		if err := w.deliver(t.addTo(r, 1), sink); err != nil {
			return err
		}
	}
	return nil
}
