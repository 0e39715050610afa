// Package graphml reads GraphML (graphml.graphdrawing.org) as one of two tables.
//
// The table of edges has the columns source, target and directed, and the table
// of nodes has id. Each has a further column for each key that the file declares
// for it, so a weight or a label is found by its name, as in any table. The keys
// come before the graph, so the file is read as a stream.
package graphml

import (
	"bytes"
	"cmp"
	"encoding/xml"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

type decoder struct {
	xml *xml.Decoder
	// element is "node" or "edge", whichever gives the rows.
	element  string
	names    []string
	defaults [][]byte
	columnOf map[string]int // by the id of a key
	nodeKeys []string
	// directed has the default of each open graph, since graphs nest.
	directed []string
	// open has the rows of the open elements, since a node may hold a graph.
	open []row
}

type row struct {
	line  int
	cells [][]byte
}

// Open reads the keys of a file. Its text is UTF-8, whatever it declares.
func Open(text io.Reader, nodes bool) (*rows.Table, error) {
	d := &decoder{xml: xml.NewDecoder(text), element: "edge", names: []string{"source", "target", "directed"}, columnOf: map[string]int{}}
	if nodes {
		d.element = "node"
		d.names = []string{"id"}
	}
	d.defaults = make([][]byte, len(d.names))
	d.xml.CharsetReader = func(_ string, in io.Reader) (io.Reader, error) { return in, nil }
	for len(d.directed) == 0 {
		if err := d.Decode(nil); errors.Is(err, io.EOF) {
			return nil, rows.BadInput(0, "the file holds no GraphML graph")
		} else if err != nil {
			return nil, err
		}
	}
	table := &rows.Table{Decoder: d, Names: d.names, Relation: rows.UnnamedRelation}
	if !nodes && len(d.nodeKeys) > 0 {
		table.Notices = []string{"the nodes have data too (" + strings.Join(d.nodeKeys, ", ") + "), which LOAD with AS and a type reads"}
	}
	return table, nil
}

// Decode implements rows.Decoder for one token.
func (d *decoder) Decode(out *rows.Packer) error {
	token, err := d.xml.Token()
	switch token := token.(type) {
	case xml.StartElement:
		err = d.start(token)
	case xml.EndElement:
		switch token.Name.Local {
		case "graph":
			d.directed = d.directed[:len(d.directed)-1]
		case d.element:
			last := d.open[len(d.open)-1]
			d.open = d.open[:len(d.open)-1]
			return out.Add(last.line, last.cells...)
		}
	}
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return rows.BadInput(syntax.Line, "bad XML: %s", syntax.Msg)
	}
	return err
}

func (d *decoder) start(e xml.StartElement) error {
	const maxNesting = 1000
	line, _ := d.xml.InputPos()
	switch name := e.Name.Local; {
	case len(d.directed)+len(d.open) > maxNesting:
		return rows.OverLimit(line, "graphs are nested deeper than the limit of %d", maxNesting)
	case name == "key":
		return d.key(e, line)
	case name == "graph":
		d.directed = append(d.directed, cmp.Or(attribute(e, "edgedefault"), "directed"))
	case name == "hyperedge":
		return rows.BadInput(line, "a hyperedge cannot be stored: an edge has two ends")
	case name == "data":
		text, err := d.text()
		if column, known := d.columnOf[attribute(e, "key")]; known && len(d.open) > 0 {
			d.open[len(d.open)-1].cells[column] = text
		}
		return err
	case name == d.element && len(d.directed) == 0:
		return rows.BadInput(line, "the %s is outside any graph", name)
	case name == d.element:
		cells := slices.Clone(d.defaults)
		if name == "node" {
			cells[0] = []byte(attribute(e, "id"))
		} else {
			cells[0] = []byte(attribute(e, "source"))
			cells[1] = []byte(attribute(e, "target"))
			cells[2] = []byte(cmp.Or(attribute(e, "directed"), d.directed[len(d.directed)-1]))
		}
		d.open = append(d.open, row{line, cells})
	case name == "edge":
		return d.xml.Skip() // Its data is not that of the node around it.
	}
	return nil
}

// key adds a column. Those without a name are left out: editors keep their drawings in them.
func (d *decoder) key(e xml.StartElement, line int) error {
	var contents struct {
		Default string `xml:"default"`
	}
	if err := d.xml.DecodeElement(&contents, &e); err != nil {
		return err
	}
	name := attribute(e, "attr.name")
	domain := cmp.Or(attribute(e, "for"), "all")
	if name == "" && attribute(e, "yfiles.type") == "" {
		name = attribute(e, "id")
	}
	switch {
	case len(d.directed) > 0:
		return rows.BadInput(line, "a key is declared after the start of the graph")
	case len(d.names)+len(d.nodeKeys) >= rows.MaxColumns:
		return rows.OverLimit(line, "the file has more than the limit of %d keys", rows.MaxColumns)
	case name == "":
		return nil
	case domain == "node" && !slices.Contains(d.nodeKeys, name):
		d.nodeKeys = append(d.nodeKeys, name)
	}
	if domain != d.element && domain != "all" {
		return nil
	}
	if strings.EqualFold(name, d.names[0]) || d.element == "edge" && (strings.EqualFold(name, "target") || strings.EqualFold(name, "directed")) {
		name = d.element + "_" + name
	}
	// networkx declares a key for each type that an attribute's values have.
	column := slices.Index(d.names, name)
	if column < 0 {
		column = len(d.names)
		d.names = append(d.names, name)
		d.defaults = append(d.defaults, []byte(strings.TrimSpace(contents.Default)))
	}
	d.columnOf[attribute(e, "id")] = column
	return nil
}

// text reads the rest of an element, and returns the text in it.
func (d *decoder) text() (text []byte, _ error) {
	for depth := 1; depth > 0; {
		token, err := d.xml.Token()
		if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			depth++
		case xml.EndElement:
			depth--
		case xml.CharData:
			if text = append(text, token...); len(text) > rows.MaxBytes {
				return nil, rows.ErrTooLong
			}
		}
	}
	return bytes.TrimSpace(text), nil
}

func attribute(e xml.StartElement, name string) string {
	for _, a := range e.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
