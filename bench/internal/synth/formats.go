package synth

import (
	"archive/zip"
	"bufio"
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go"
	"github.com/ulikunitz/xz"
)

func textOf(shape Shape, size int, seed uint64) string {
	var text bytes.Buffer
	w := bufio.NewWriter(&text)
	shape(w, size, seed)
	_ = w.Flush()
	return text.String()
}

func lines(shape Shape, size int, seed uint64) []string {
	return strings.Split(strings.TrimSuffix(textOf(shape, size, seed), "\n"), "\n")
}

// Triples writes Graph with a line of that format for each triple.
func Triples(format string) Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		for _, line := range lines(Graph, size, seed) {
			cells := strings.Split(line, "\t")
			_, _ = fmt.Fprintf(w, format+"\n", cells[0], cells[1], cells[2])
		}
	}
}

// Turtle writes Graph with prefixed names, and each run of one subject as one statement.
func Turtle(w *bufio.Writer, size int, seed uint64) {
	_, _ = w.WriteString("@prefix x: <http://example.org/>")
	subject := ""
	for _, line := range lines(Graph, size, seed) {
		cells := strings.Split(line, "\t")
		if cells[0] == subject {
			_, _ = fmt.Fprintf(w, " ;\n    x:%s x:%s", cells[1], cells[2])
		} else {
			_, _ = fmt.Fprintf(w, " .\nx:%s x:%s x:%s", cells[0], cells[1], cells[2])
		}
		subject = cells[0]
	}
	_, _ = w.WriteString(" .\n")
}

// Parquet writes Graph as pandas does by default: with dictionaries of up to 1 MiB, and Snappy.
func Parquet(w *bufio.Writer, size int, seed uint64) {
	type triple struct {
		Source   string `parquet:"source,optional,dict"`
		Relation string `parquet:"relation,optional,dict"`
		Target   string `parquet:"target,optional,dict"`
	}
	var table []triple
	for _, line := range lines(Graph, size, seed) {
		cells := strings.Split(line, "\t")
		table = append(table, triple{cells[0], cells[1], cells[2]})
	}
	_ = parquet.Write(w, table, parquet.Compression(&parquet.Snappy), parquet.DictionaryMaxBytes(1<<20)) // Errors stay in w.
}

// Records writes papers with a year, two authors and a title of eight words.
func Records(header, format string) Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		names, random := NewNames(seed), rand.New(rand.NewPCG(seed, 6))
		author := func() string {
			_, name, _ := strings.Cut(names.Node(random.IntN(size/5+1)), ":")
			return name
		}
		_, _ = w.WriteString(header)
		for i, title := range lines(Documents, size, seed) {
			_, _ = fmt.Fprintf(w, format+"\n", i, 1980+random.IntN(45), author(), author(), title)
		}
	}
}

// between puts a shape between two texts.
func between(start string, shape Shape, end string) Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		_, _ = w.WriteString(start)
		shape(w, size, seed)
		_, _ = w.WriteString(end)
	}
}

// JSONArray writes Graph, and one more edge, as a single array of objects.
var JSONArray = between("[", Triples(`{"source":"%s","relation":"%s","target":"%s"},`), `{"source":"a","relation":"last","target":"b"}]`)

// GraphML writes Graph's edges with their relations as labels.
var GraphML = between(`<graphml><key id="r" for="edge" attr.name="label"/><graph edgedefault="directed">`,
	Triples(`<edge source="%[1]s" target="%[3]s"><data key="r">%[2]s</data></edge>`), "</graph></graphml>")

// Workbook writes Graph as an xlsx file with one sheet.
func Workbook(w *bufio.Writer, size int, seed uint64) {
	const cell = `<c t="inlineStr"><is><t>%s</t></is></c>`
	archive := zip.NewWriter(w)
	addText(archive, "xl/workbook.xml", `<workbook xmlns:r="r"><sheets><sheet name="Edges" r:id="1"/></sheets></workbook>`)
	addText(archive, "xl/_rels/workbook.xml.rels", `<Relationships><Relationship Id="1" Target="edges.xml"/></Relationships>`)
	sheet := between("<worksheet><sheetData>", Triples("<row>"+cell+cell+cell+"</row>"), "</sheetData></worksheet>")
	addText(archive, "xl/edges.xml", textOf(sheet, size, seed))
	_ = archive.Close() // Errors stay in w.
}

// Zipped writes an archive that holds the shape as a file of that name.
func Zipped(name string, shape Shape) Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		archive := zip.NewWriter(w)
		addText(archive, name, textOf(shape, size, seed))
		_ = archive.Close() // Errors stay in w.
	}
}

// TextFiles writes an archive with a file for each line of Documents.
func TextFiles(w *bufio.Writer, size int, seed uint64) {
	archive := zip.NewWriter(w)
	for i, text := range lines(Documents, size, seed) {
		addText(archive, fmt.Sprintf("%d.txt", i), text)
	}
	_ = archive.Close() // Errors stay in w.
}

// addText leaves any error in the writer under the archive.
func addText(archive *zip.Writer, name, text string) {
	if file, err := archive.Create(name); err == nil {
		_, _ = io.WriteString(file, text)
	}
}

// Gzipped compresses a shape with gzip.
func Gzipped(shape Shape) Shape {
	return compressed(shape, func(w io.Writer) (io.WriteCloser, error) { return gzip.NewWriter(w), nil })
}

// InZstd compresses a shape with Zstandard.
func InZstd(shape Shape) Shape {
	return compressed(shape, func(w io.Writer) (io.WriteCloser, error) { return zstd.NewWriter(w) })
}

// InXz compresses a shape with xz.
func InXz(shape Shape) Shape {
	return compressed(shape, func(w io.Writer) (io.WriteCloser, error) { return xz.NewWriter(w) })
}

func compressed(shape Shape, newCompressor func(io.Writer) (io.WriteCloser, error)) Shape {
	return func(w *bufio.Writer, size int, seed uint64) {
		compressor, err := newCompressor(w)
		if err != nil {
			return // Without options, only w can be at fault, and it keeps its error.
		}
		text := bufio.NewWriterSize(compressor, 1<<20)
		shape(text, size, seed)
		_, _ = text.Flush(), compressor.Close() // Errors stay in w.
	}
}
