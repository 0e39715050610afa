package formats

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// adjacencyParser reads lines of a source and any number of targets: an adjacency
// list, or Cytoscape's simple interaction format, which has the relation after the
// source. Tabs part the cells if the file has any, and otherwise spaces.
type adjacencyParser struct {
	rows.Dialect
	// relation is nil if each line has its own.
	relation []byte
	cells    [][]byte
}

func (f *file) openAdjacency(head rows.Chunk) {
	d := rows.Dialect{Delimiter: ' '}
	if bytes.IndexByte(head.Text, '\t') >= 0 {
		d.Delimiter = '\t'
	}
	var relation []byte
	if f.options.Format == AdjList {
		relation = []byte(cmp.Or(f.options.Into, rows.UnnamedRelation))
	} else if rest := head; layout.IsSIFHeader(d, d.Cut(&rest).Text) {
		head = rest
	}
	f.source.Unread(head)
	f.columns = edgeColumns
	f.newParser = func() parser { return &adjacencyParser{Dialect: d, relation: relation} }
}

func (p *adjacencyParser) parse(r *row) *Fault {
	text, fault := rows.Clean(r.text)
	if fault != nil {
		return fault
	}
	cells, rest, _ := p.Split(p.cells[:0], text, maxRowEdges+2)
	p.cells = slices.DeleteFunc(cells, func(cell []byte) bool { return len(cell) == 0 })
	isComment := p.relation != nil && text[0] == '#' // as networkx writes them
	switch {
	case len(p.cells) <= 1 || isComment: // A node without edges cannot be stored.
		r.ignored = true
		r.found.passedOver++
		return nil
	case len(p.cells) == 2 && p.relation == nil:
		return rows.Faultf(nil, "there are 2 cells, where a source, a relation and a target are needed")
	case len(rest) > 0:
		return tooManyValues()
	}
	relation, targets := p.relation, p.cells[1:]
	if relation == nil {
		relation, targets = targets[0], targets[1:]
	}
	for _, target := range targets {
		r.Edges = append(r.Edges, Edge{Source: p.cells[0], Relation: relation, Target: target, Weight: 1})
	}
	return nil
}
