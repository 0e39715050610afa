package xlsx

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"strings"
	"testing"

	"github.com/kgdb/kgdb/engine"
)

const (
	sharedStrings = `<sst><si><t>from</t></si><si><r><t>t</t></r><r><t>o</t></r><rPh><t>x</t></rPh></si><si><t xml:space="preserve"> a_x0009_b </t></si></sst>`
	styles        = `<styleSheet><numFmts><numFmt numFmtId="164" formatCode="[Red]0.0&quot; days&quot;"/><numFmt numFmtId="165" formatCode="000"/>
		<numFmt numFmtId="166" formatCode="dd/mm/yyyy\ hh:mm"/></numFmts>
		<cellXfs><xf numFmtId="0"/><xf numFmtId="14"/><xf numFmtId="164"/><xf numFmtId="165"/><xf numFmtId="166"/><xf numFmtId="20"/></cellXfs></styleSheet>`
	edges = `<worksheet><sheetData><row r="1"><c r="A1" t="inlineStr"><is><t>A title</t></is></c></row>
		<row r="3"><c r="A3" t="s"><v>0</v></c><c r="C3" t="s"><v>1</v></c></row>
		<row><c t="s"><v>2</v></c><c/><c><f>1+0.1</f><v>1.1000000000000001</v></c></row></sheetData></worksheet>`
	values = `<worksheet><sheetData><row><c s="1"><v>45292</v></c><c s="2"><v>3</v></c><c s="3"><v>7</v></c><c s="4"><v>45292.5</v></c>
		<c s="5"><v>0.25</v></c><c t="b"><v>1</v></c><c t="e"><v>#N/A</v></c><c><v>1.5E+3</v></c></row></sheetData></worksheet>`
)

func workbookOf(t testing.TB, shared, styles, first string) []byte {
	return workbookIn(t, "xl/", shared, styles, first)
}

func TestPartsOutsideTheUsualFolder(t *testing.T) {
	want, _ := query(t, workbookOf(t, sharedStrings, styles, edges), "READ '-'")
	if got, err := query(t, workbookIn(t, "", sharedStrings, styles, edges), "READ '-'"); err != nil || got != want {
		t.Errorf("got %q and %v, want %q", got, err, want)
	}
}

func workbookIn(t testing.TB, folder, shared, styles, first string) []byte {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for name, text := range map[string]string{
		"xl/workbook.xml": `<workbook xmlns:r="r"><sheets><sheet name="Old" state="hidden" r:id="3"/><sheet name="Edges" r:id="1"/><sheet name="Values" r:id="2"/></sheets></workbook>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Target="a.xml"/><Relationship Id="2" Target="/xl/b.xml"/>
			<Relationship Id="4" Type="x/sharedStrings" Target="strings.xml"/><Relationship Id="5" Type="x/styles" Target="styles.xml"/></Relationships>`,
		"xl/a.xml": first, "xl/b.xml": values, "xl/strings.xml": shared, "xl/styles.xml": styles,
	} {
		w, err := archive.CreateHeader(&zip.FileHeader{Name: folder + strings.TrimPrefix(name, "xl/")})
		if err != nil {
			t.Fatal(err)
		}
		_, _ = io.WriteString(w, text)
	}
	if err := archive.Close(); err != nil {
		t.Fatal(err)
	}
	return out.Bytes()
}

// query runs a script with a workbook as standard input, and returns its last cells with bars between them.
func query(t testing.TB, book []byte, script string) (string, error) {
	db, err := engine.Open("", &engine.Options{Files: engine.Files{Stdin: bytes.NewReader(book)}, Formats: []engine.FileFormat{Format()}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	rows, err := db.Query(t.Context(), script)
	if err != nil {
		return "", err
	}
	var cells []string
	for rows.Next() {
		for _, cell := range rows.Values() {
			cells = append(cells, cell.String())
		}
	}
	return strings.Join(cells, "|"), rows.Err()
}

func TestCellsGiveTheirValues(t *testing.T) {
	const allValues = "2024-01-01|3|007|2024-01-01T12:00:00|06:00:00|true|#N/A|1500"
	for script, want := range map[string]string{
		"LOAD '-' INTO r; FIND s, t WHERE r(s, t)":                 "a\tb|1.1",
		"READ '-' WITH (skip = 3)":                                 "a\tb||1.1",
		"READ '-' WITH (sheet = values)":                           allValues,
		"READ '-' FORMAT xlsx WITH (sheet = 3)":                    allValues,
		"READ '-' WITH (sheet = New)":                              `its sheets are "Old", "Edges", "Values"`,
		"READ '-' WITH (sheet = Old)":                              "lacks its part",
		"LOAD '-' INTO r WITH (source = from, target = elsewhere)": `this is the sheet "Edges"`,
	} {
		got, err := query(t, workbookOf(t, sharedStrings, styles, edges), script)
		if got != want && (err == nil || !strings.Contains(err.Error(), want)) {
			t.Errorf("%s gave %q, %v; want %q", script, got, err, want)
		}
	}
}

func TestADamagedSheetIsRefused(t *testing.T) {
	for _, book := range [][]byte{
		workbookOf(t, sharedStrings, styles, edges[:len(edges)-30]),
		workbookOf(t, "<sst/>", styles, edges),
		workbookOf(t, sharedStrings, styles, edges)[:500],
	} {
		if _, err := query(t, book, "LOAD '-' FORMAT xlsx INTO r"); !errors.Is(err, engine.ErrBadInput) {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzWorkbook(f *testing.F) {
	f.Add(sharedStrings, styles, edges)
	f.Add(sharedStrings, styles, values)
	f.Fuzz(func(t *testing.T, shared, styles, sheet string) {
		if _, err := query(t, workbookOf(t, shared, styles, sheet), "READ '-'"); err != nil && !errors.Is(err, engine.ErrBadInput) {
			t.Fatal(err)
		}
	})
}
