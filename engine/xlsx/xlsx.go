// Package xlsx lets kgdb read Excel workbooks. A program that wants that names
// it in its options, and only then links the code:
//
//	engine.Open(path, &engine.Options{Formats: []engine.FileFormat{xlsx.Format()}})
//
// A workbook is a zip archive of XML parts (ECMA-376, part 1, section 18). The
// strings that its cells share are held in memory, and one sheet is read as a
// stream. A cell gives its value and not its look: a number has all its digits,
// a formula its last result, and a date is in ISO 8601.
//
// The usual library, excelize, builds over a megabyte of tables as any program
// that links it starts; hence this reader.
package xlsx

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"io"
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Format returns the format xlsx.
func Format() engine.FileFormat { return engine.FileFormat{Name: "xlsx", Open: open} }

// workbook is what a sheet's cells refer to.
type workbook struct {
	archive *zip.Reader
	reserve func(bytes int64) error
	// sharedText has the shared strings end to end, and sharedEnds where each ends.
	sharedText []byte
	sharedEnds []int
	// styles has the format of numbers for each style of cell.
	styles   []numberFormat
	from1904 bool
}

type sheetEntry struct {
	Name  string `xml:"name,attr"`
	State string `xml:"state,attr"`
	ID    string `xml:"id,attr"`
}

type relationship struct {
	ID     string `xml:"Id,attr"`
	Type   string `xml:"Type,attr"`
	Target string `xml:"Target,attr"`
}

// part returns the name of the target of a part in that folder.
func (r relationship) part(folder string) string {
	if name, isAbsolute := strings.CutPrefix(r.Target, "/"); isAbsolute {
		return name
	}
	return path.Join(folder, r.Target)
}

func open(file rows.File) (*rows.Table, error) {
	archive, err := input.OpenZip(file.SectionReader)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, rows.BadInput(0, "this is not a whole xlsx workbook").WithHint("if it has a password or is an .xls file, save it as plain .xlsx; if it is text, add FORMAT csv")
	} else if err != nil {
		return nil, err
	}
	w := &workbook{archive: archive, reserve: file.Reserve}
	var book struct {
		Properties struct {
			Date1904 bool `xml:"date1904,attr"`
		} `xml:"workbookPr"`
		Sheets []sheetEntry `xml:"sheets>sheet"`
	}
	var links struct {
		All []relationship `xml:"Relationship"`
	}
	folder := "xl/" // where Excel keeps the parts; some other writers have none
	if slices.ContainsFunc(archive.File, func(f *zip.File) bool { return f.Name == "workbook.xml" }) {
		folder = ""
	}
	if err := errors.Join(w.unmarshal(folder+"workbook.xml", &book), w.unmarshal(folder+"_rels/workbook.xml.rels", &links)); err != nil {
		return nil, err
	}
	w.from1904 = book.Properties.Date1904
	chosen, notices, err := chooseSheet(book.Sheets, file.Sheet)
	var sheetPart string
	for i := 0; i < len(links.All) && err == nil; i++ {
		switch link := links.All[i]; {
		case link.ID == chosen.ID:
			sheetPart = link.part(folder)
		case strings.HasSuffix(link.Type, "/sharedStrings"):
			err = w.readSharedStrings(link.part(folder))
		case strings.HasSuffix(link.Type, "/styles"):
			err = w.readStyles(link.part(folder))
		}
	}
	if err != nil {
		return nil, err
	}
	tokens, _, err := w.open(sheetPart)
	return &rows.Table{Decoder: &sheet{workbook: w, xml: tokens}, Notices: notices}, err
}

// chooseSheet takes one by its name or its number from 1, or else the first that is not hidden.
func chooseSheet(sheets []sheetEntry, wanted string) (_ sheetEntry, notices []string, _ error) {
	var names []string
	for _, s := range sheets {
		names = append(names, s.Name)
	}
	at := slices.IndexFunc(sheets, func(s sheetEntry) bool {
		return strings.EqualFold(s.Name, wanted) || wanted == "" && (s.State == "" || s.State == "visible")
	})
	if number, err := strconv.Atoi(wanted); at < 0 && err == nil && number >= 1 && number <= len(sheets) {
		at = number - 1
	}
	switch {
	case at < 0 && wanted == "":
		return sheetEntry{}, nil, rows.BadInput(0, "the workbook shows no sheets")
	case at < 0:
		err := rows.BadInput(0, "the workbook has no sheet %s", rows.Show(wanted)).WithHint("its sheets are %s", input.ShowSome(names))
		err.Kind = value.ErrNotFound
		return sheetEntry{}, nil, err
	case wanted == "" && len(sheets) > 1:
		notices = []string{"this is the sheet " + rows.Show(names[at]) + ", and the option sheet chooses among " + input.ShowSome(names)}
	}
	return sheets[at], notices, nil
}

// open returns a part's tokens and its size. A part holds nothing that must be closed.
func (w *workbook) open(part string) (*xml.Decoder, int64, error) {
	at := slices.IndexFunc(w.archive.File, func(f *zip.File) bool { return strings.EqualFold(f.Name, part) })
	if at < 0 {
		return nil, 0, rows.BadInput(0, "the workbook lacks its part %s", rows.Show(part))
	}
	contents, err := w.archive.File[at].Open()
	if err != nil {
		return nil, 0, err
	}
	return xml.NewDecoder(contents), int64(w.archive.File[at].UncompressedSize64), nil
}

func (w *workbook) unmarshal(part string, into any) error {
	tokens, size, err := w.open(part)
	if err == nil {
		err = w.reserve(2 * size)
	}
	if err == nil {
		err = tokens.Decode(into)
	}
	if errors.Is(err, io.EOF) {
		return io.ErrUnexpectedEOF
	}
	return err
}

func (w *workbook) readSharedStrings(part string) error {
	tokens, size, err := w.open(part)
	if err == nil {
		err = w.reserve(2 * size)
	}
	for err == nil {
		var token xml.Token
		token, err = tokens.Token()
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "si" {
			w.sharedText, err = appendText(w.sharedText, tokens)
			w.sharedEnds = append(w.sharedEnds, len(w.sharedText))
		}
	}
	if err == io.EOF { //nolint:errorlint // Only a clean end will do.
		return nil
	}
	return err
}

func (w *workbook) sharedString(number []byte) ([]byte, bool) {
	i, err := strconv.Atoi(string(number))
	switch {
	case err != nil || i < 0 || i >= len(w.sharedEnds):
		return nil, false
	case i == 0:
		return w.sharedText[:w.sharedEnds[0]], true
	}
	return w.sharedText[w.sharedEnds[i-1]:w.sharedEnds[i]], true
}

func (w *workbook) readStyles(part string) error {
	type format struct {
		ID   int    `xml:"numFmtId,attr"`
		Code string `xml:"formatCode,attr"`
	}
	var styles struct {
		Custom []format `xml:"numFmts>numFmt"`
		Cells  []format `xml:"cellXfs>xf"`
	}
	if err := w.unmarshal(part, &styles); err != nil {
		return err
	}
	custom := map[int]numberFormat{}
	for _, f := range styles.Custom {
		custom[f.ID] = formatOfCode(f.Code)
	}
	for _, style := range styles.Cells {
		f, isCustom := custom[style.ID]
		if !isCustom {
			f = builtInFormat(style.ID)
		}
		w.styles = append(w.styles, f)
	}
	return nil
}
