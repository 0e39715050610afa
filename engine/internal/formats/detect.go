package formats

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// Format is a kind of data file.
type Format string

// The formats. The last two are read only by a program that adds them.
const (
	TSV      Format = "tsv"
	CSV      Format = "csv"
	JSONL    Format = "jsonl"
	JSON     Format = "json"
	Frame    Format = "frame"
	NTriples Format = "nt"
	NQuads   Format = "nq"
	Turtle   Format = "ttl"
	GraphML  Format = "graphml"
	SIF      Format = "sif"
	AdjList  Format = "adjlist"
	NELL     Format = "nell"
	Lines    Format = "lines"
	Text     Format = "text"
	Parquet  Format = "parquet"
	XLSX     Format = "xlsx"
)

// All lists the formats.
var All = []Format{TSV, CSV, Parquet, XLSX, JSONL, JSON, Frame, NTriples, NQuads, Turtle, GraphML, SIF, AdjList, NELL, Lines, Text}

// IsRDF reports whether the format is a syntax of RDF.
func (f Format) IsRDF() bool { return f == NTriples || f == NQuads || f == Turtle }

func (f Format) isDelimited() bool { return f == TSV || f == CSV || f == NELL }

func (f Format) isProse() bool { return f == Lines || f == Text }

// holdsOnlyEdges reports whether the rows are edges, and have no columns to choose from.
func (f Format) holdsOnlyEdges() bool { return f.IsRDF() || f == SIF || f == AdjList }

// formatOf returns the format that an extension stands for, or "".
func formatOf(extension string) Format {
	switch extension {
	case "tab":
		return TSV
	case "ndjson":
		return JSONL
	case "pq":
		return Parquet
	case "xlsm":
		return XLSX
	case "turtle":
		return Turtle
	case "tsv", "csv", "jsonl", "json", "nt", "nq", "ttl", "graphml", "sif", "adjlist", "parquet", "xlsx":
		return Format(extension)
	}
	return ""
}

// foreignFormat is one that cannot be read, and a command that converts the file {}.
type foreignFormat struct {
	name       string
	extensions []string
	// mark is found near the start of such a file, if it is not empty.
	mark    string
	command string
}

func viaRDFLib(syntax string) string {
	return "python -m rdflib.tools.rdfpipe -i " + syntax + " -o nt {} > graph.nt"
}

func viaNetworkX(reader string) string {
	return `python -c "import sys, networkx as nx; nx.write_edgelist(nx.` + reader + `(sys.argv[1]), 'edges.tsv', delimiter='\t')" {}`
}

var foreignFormats = []foreignFormat{
	{"RDF/XML", []string{"owl", "rdf"}, "<rdf:RDF", viaRDFLib("xml")},
	{"JSON-LD", []string{"jsonld"}, `"@context"`, viaRDFLib("json-ld")},
	{"TriG", []string{"trig"}, "", viaRDFLib("trig")},
	{"GEXF", []string{"gexf"}, "<gexf", viaNetworkX("read_gexf")},
	{"GML", []string{"gml"}, "", viaNetworkX("read_gml")},
	{"Pajek's format", []string{"net", "paj"}, "", viaNetworkX("read_pajek")},
	{"OBO", []string{"obo"}, "", "robot convert -i {} -o graph.ttl"},
	{"a tar archive", []string{"tar", "tgz"}, "\x00ustar", "tar -xf {}"},
	{"a workbook that is not xlsx", []string{"xls", "ods"}, "", "soffice --headless --convert-to xlsx {}"},
}

// detect chooses the format of a file by its extension, or else by the start of
// its text. A table whose name says nothing is tsv.
func (f *file) detect(start []byte, isOneOfSeveral bool) (Format, error) {
	if bytes.HasPrefix(start, []byte(frameMark)) {
		return Frame, nil
	}
	format := formatOf(f.Extension)
	o := &f.options
	text := bytes.TrimSpace(start)
	startsWith := func(marks ...string) bool {
		return slices.ContainsFunc(marks, func(mark string) bool { return bytes.HasPrefix(text, []byte(mark)) })
	}
	declaresPrefix := bytes.Contains(start, []byte("@prefix ")) && startsWith("@prefix", "@base", "#") || startsWith("PREFIX ")
	isMarkup := startsWith("<", "{", "[") && !bytes.Contains(firstLine(text), []byte("\t"))
	for _, foreign := range foreignFormats {
		isMarked := foreign.mark != "" && bytes.Contains(start, []byte(foreign.mark)) && (isMarkup || foreign.mark[0] == 0)
		if !declaresPrefix && slices.Contains(foreign.extensions, f.Extension) || isMarked && (format == "" || format == JSON && o.Purpose == layout.AsEdges) {
			return "", f.invalid("this is %s, which kgdb does not read", foreign.name).WithHint("convert it first: %s", f.conversion(foreign))
		}
	}
	describesTable := o.Into != "" || o.Delimiter != 0 || o.Header != layout.Detect || o.Columns != nil || o.ID != "" || o.Chosen != [layout.Direction]string{}
	switch {
	case format != "":
	case declaresPrefix:
		format = Turtle
	case isMarkup && bytes.Contains(start, []byte("<graphml")):
		format = GraphML
	case isMarkup && startsWith("<") && bytes.HasSuffix(firstLine(text), []byte(".")):
		format = NTriples
	case isMarkup && startsWith("<") && (f.Extension == "xml" || startsWith("<?xml")):
		return "", f.invalid("this is XML, but not GraphML").WithHint("convert it to a table or to JSON first")
	case isMarkup && startsWith(`{"`, "{\n", "{\r", "[{", "[[", `["`, "[\n", "[\r"):
		format = JSON
	case isOneOfSeveral && !describesTable && !layout.LooksLikeTable(start[:bytes.LastIndexByte(start, '\n')+1]):
		format = Text
	case o.Delimiter != 0 && f.Extension != "" && f.Extension != "txt":
		format = CSV
	}
	return cmp.Or(format, TSV), nil
}

// conversion returns the shell command that converts the file.
func (f *file) conversion(from foreignFormat) string {
	quote := func(name string) string { return "'" + strings.ReplaceAll(name, "'", `'\''`) + "'" }
	if f.Archive == "" {
		return strings.ReplaceAll(from.command, "{}", quote(f.Name))
	}
	return "unzip " + quote(f.Archive) + " && " + strings.ReplaceAll(from.command, "{}", quote(strings.TrimPrefix(f.Name, f.Archive+"/")))
}

// checkDownload refuses what a failed download leaves under a data file's name.
func (f *file) checkDownload(start []byte) error {
	line := bytes.ToLower(firstLine(bytes.TrimSpace(start)))
	switch {
	case bytes.HasPrefix(line, []byte("version https://git-lfs.")):
		return f.invalid("this is a Git LFS pointer, not the data").WithHint("fetch the data with git lfs pull")
	case bytes.HasPrefix(line, []byte("<!doctype html")) && !f.options.Format.isProse() && !strings.HasPrefix(f.Extension, "htm"):
		return f.invalid("this is a web page, not the data").WithHint("download it again, from the link to the raw file")
	}
	return nil
}

func firstLine(text []byte) []byte {
	line, _, _ := bytes.Cut(text, []byte("\n"))
	return bytes.TrimSpace(line)
}

// checkOptions refuses options that the format would ignore.
func (f *file) checkOptions() error {
	o, format := &f.options, f.options.Format
	isJSON := format == JSON || format == JSONL
	hasColumns := !format.holdsOnlyEdges() && !format.isProse()
	keepsGraph := format == NQuads && len(o.Properties) == 1 && strings.EqualFold(o.Properties[0].Name, graphColumn)
	hasLines := format != JSON && format != Frame && format != Parquet && format != GraphML && format != Text
	for _, option := range []struct {
		name           string
		given, applies bool
	}{
		{"INTO", o.Into != "", hasColumns && format != NELL || format == AdjList},
		{"AS", o.Purpose == layout.AsRecords, !format.holdsOnlyEdges() && format != NELL},
		{"header", o.Header != layout.Detect, format.isDelimited() || format == XLSX},
		{"delimiter", o.Delimiter != 0, format.isDelimited()},
		{"quoted", o.Quoted != layout.Detect, format.isDelimited()},
		{"comment", o.Comment != nil, format.isDelimited()},
		{"skip", o.Skip > 0, hasLines},
		{"encoding", o.Encoding != nil, format != Parquet && format != XLSX},
		{"sheet", o.Sheet != "", format == XLSX || isJSON},
		{"base", o.Base != "", format.IsRDF()},
		{"null", o.Nulls != nil, hasColumns},
		{"columns", o.Columns != nil, hasColumns},
		{"properties", o.Properties != nil, hasColumns || keepsGraph},
		{"source", o.Chosen[layout.Source] != "", hasColumns},
		{"relation", o.Chosen[layout.Relation] != "", hasColumns},
		{"target", o.Chosen[layout.Target] != "", hasColumns},
		{"weight", o.Chosen[layout.Weight] != "", hasColumns},
	} {
		if option.given && !option.applies {
			return f.invalid("%s does not apply to %s", option.name, format).WithHint("%s", f.hint("", "leave it out", []rows.Clause{{Name: option.name}}))
		}
	}
	return nil
}
