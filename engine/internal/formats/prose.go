package formats

import (
	"bytes"
	"io"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// proseParser takes each row as the text of a record: a line, or a whole file.
type proseParser struct {
	*record
	syntax rows.Syntax
	// id is that of a whole file.
	id []byte
}

var proseField = field{relation: []byte(defaultText), prose: true}

func (f *file) openProseLines() {
	f.columns = []string{defaultText}
	f.newParser = func() parser { return &proseParser{record: newRecord(f), syntax: f.syntax} }
}

// openText reads the file as one record, named by its path without .txt.
func (f *file) openText(text io.Reader) {
	f.source = rows.NewDecoded(f.ctx, wholeText{text})
	f.syntax = rows.Packed{}
	f.columns = []string{layout.DefaultID, defaultText}
	id := f.Local
	if stem := id[:max(len(id)-len(".txt"), 0)]; stem != "" && strings.EqualFold(id[len(stem):], ".txt") {
		id = stem
	}
	isUnnamed := f.Name == "stdin"
	f.newParser = func() parser {
		p := &proseParser{record: newRecord(f), syntax: f.syntax}
		if !isUnnamed || f.options.Purpose == layout.AsCells {
			p.id = []byte(strings.ToValidUTF8(id, "?"))
		}
		return p
	}
}

// wholeText decodes a file as one row with one cell.
type wholeText struct{ io.Reader }

func (t wholeText) Decode(out *rows.Packer) error {
	text, err := io.ReadAll(io.LimitReader(t, rows.MaxBytes))
	if err == nil {
		err = out.Add(1, bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")))
	}
	if err != nil {
		return err
	}
	return io.EOF
}

func (p *proseParser) parse(r *row) *Fault {
	text, fault := rows.Clean(p.syntax.Text(r.text))
	switch {
	case fault != nil:
		return fault
	case p.options.Purpose == layout.AsCells && p.id != nil:
		r.Cells = [][]byte{p.id, bytes.TrimSpace(text)}
		return nil
	case p.options.Purpose == layout.AsCells:
		r.Cells = [][]byte{bytes.TrimSpace(text)}
		return nil
	}
	p.start()
	p.enter(r, proseField)
	p.add(r, proseField, text)
	r.ID = p.id
	return p.finish(r)
}
