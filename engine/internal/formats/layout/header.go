package layout

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
)

// DefaultID is the field that names a record unless the statement chooses another.
const DefaultID = "id"

// sureClues is the number of clues that show a header whose names are unknown.
// Fewer, but some, are a doubt.
const sureClues = 2

func (o *Options) leastCells() int {
	if o.Purpose == AsEdges && o.Into == "" && !o.choosesEnds() {
		return 3
	}
	return 2
}

// findHeader takes the header and any titles above it out of the sample.
func (g *guess) findHeader() {
	o := g.options
	if g.Names = o.Columns; len(g.sample) == 0 {
		return
	}
	width, _ := g.sample.usualWidth()
	first := max(slices.IndexFunc(g.sample, func(row sampleRow) bool {
		filled := row.filled()
		if filled > 0 && filled == width-1 && row.cells[0] == "" { // An index column has no name.
			filled++
		}
		return filled >= min(width, o.leastCells()) && (o.Purpose == AsEdges || len(row.cells) >= width-1)
	}), 0)
	if o.Header != Off && o.Columns == nil {
		if at := g.headerByNames(first); at >= 0 {
			g.takeHeader(at)
			return
		}
	}
	row := g.sample[first]
	clues := 0
	if o.Header == Detect && g.file.Kind != NELL {
		clues = g.headerClues(row, g.sample[first+1:])
	}
	switch {
	case o.Header == On, o.Header == Detect && o.Columns != nil && slices.EqualFunc(row.cells, o.Columns, strings.EqualFold):
	case o.Columns == nil && clues >= sureClues:
		g.headerGuessed = true
	case o.Columns == nil && clues == 0 && o.Header == Detect && g.headerFromComment(width):
		return
	case o.Columns == nil && o.Purpose == AsRecords:
		if o.Header == Off || clues == 0 && readsAsData(row, g.sample[first+1:]) {
			g.doubtRecordNames(row)
			return
		}
	case clues > 0 && (o.Columns == nil || clues >= sureClues):
		g.doubtHeader(row)
	default:
		g.passTitles(first)
		return
	}
	g.takeHeader(first)
}

// headerByNames returns the index of the row whose names show it to be the header, or -1.
func (g *guess) headerByNames(first int) int {
	fullest := 0
	for i, row := range g.sample[:min(len(g.sample), headerRows)] {
		switch {
		case !g.namesHeader(g.cellsAsNames(row)):
		case i <= first || g.options.Purpose != AsEdges && row.filled() > fullest:
			return i
		case g.options.Purpose == AsEdges && namesEdges(row.cells, g.options):
			g.doubt(rows.Faultf(nil, "this row looks like a header, but line %d above it looks like data", g.sample[first].Line).In(row.Chunk).
				WithHint("if all the rows are data, add WITH (header = false)").WithFix(startsHere(row)))
			return i
		case g.options.Purpose == AsRecords && g.options.Header == Detect && i == first+1 && strings.EqualFold(row.cells[0], cmp.Or(g.options.ID, DefaultID)):
			g.doubt(rows.Faultf(nil, "this row looks like a header, and so does line %d above it", g.sample[first].Line).In(row.Chunk).
				WithHint("if it is data, add WITH (header = true)").WithFix(startsHere(row)))
			return i
		}
		fullest = max(fullest, row.filled())
	}
	return -1
}

// startsHere is the fix that passes over all that is above a row.
func startsHere(row sampleRow) (when string, fix rows.Clause) {
	return "if the table starts here", rows.Clause{Name: "skip", Value: strconv.Itoa(row.Line - 1)}
}

// namesHeader reports whether cells hold a name that the statement asks for, or names that are known.
func (g *guess) namesHeader(cells []string) bool {
	o := g.options
	wanted := slices.Clone(o.Chosen[:])
	for _, property := range o.Properties {
		if g.file.Kind != NELL {
			wanted = append(wanted, property.Name)
		}
	}
	if o.Purpose != AsEdges {
		wanted = append(wanted, cmp.Or(o.ID, DefaultID))
	}
	for _, name := range wanted {
		if name != "" && name != None && !isNumber(name) && indexOfName(cells, name) >= 0 {
			return true
		}
	}
	if o.endsByType(cells) != nil || isRecBole(cells) {
		return true
	}
	if o.Purpose == AsRecords {
		return isNeo4j(cells) || len(cells) == 1 && strings.EqualFold(cells[0], "text")
	}
	return len(candidatesIn(cells).ends) > 0 || candidatesIn(cells).roles() >= 2
}

// cellsAsNames returns a row's cells without the mark of a comment before the first.
func (g *guess) cellsAsNames(row sampleRow) []string {
	names := slices.Clone(row.cells)
	if len(names) > 0 && g.isMarked(row.Text) {
		names[0] = strings.TrimSpace(strings.TrimLeft(names[0], string(g.comment)))
		if names[0] == "" && g.Syntax.(rows.Dialect).Delimiter == ' ' {
			return names[1:]
		}
	}
	return names
}

func (g *guess) takeHeader(at int) {
	header := g.sample[at]
	if header.fault != nil {
		g.doubt(header.fault.In(header.Chunk))
	} else if _, fault := rows.Clean(g.Text(header.Text)); fault != nil {
		g.doubt(fault.In(header.Chunk))
	}
	if _, isText := g.Syntax.(rows.Dialect); isText && slices.ContainsFunc(header.cells, func(name string) bool { return strings.Contains(name, "\r") }) {
		g.doubt(rows.Faultf(nil, "the header holds a bare carriage return").In(header.Chunk).WithHint("end all lines in the same way"))
	}
	g.Header = rows.Chunk{Text: bytes.Clone(header.Text), Line: header.Line}
	g.PassedOver += at
	g.drop(at + 1)
	if g.options.Columns == nil {
		names := g.cellsAsNames(header)
		if hasRowNames(names, g.sample) {
			names = slices.Insert(names, 0, "")
		}
		g.setNames(names)
	}
}

// headerFromComment takes the last comment for the header, as SNAP writes it.
// It may be as wide as the rows by chance, so for edges its names must be known.
func (g *guess) headerFromComment(width int) bool {
	if len(g.preamble) == 0 {
		return false
	}
	last := g.preamble[len(g.preamble)-1]
	names := g.cellsAsNames(last)
	isPlausible := g.options.Purpose != AsEdges && g.Syntax.(rows.Dialect).Delimiter == '\t' && width > 1
	if len(names) != width || !isPlausible && !g.namesHeader(names) {
		return false
	}
	g.Header = rows.Chunk{Text: bytes.Clone(last.Text), Line: last.Line}
	g.PassedOver--
	g.setNames(names)
	return true
}

// setNames gives the columns their names, without the marks of pandas, RecBole and Neo4j.
func (g *guess) setNames(names []string) {
	g.Names = make([]string, len(names))
	for i, name := range names {
		if name != "Unnamed: 0" && name != "__index_level_0__" {
			g.Names[i] = string(rows.Normalise([]byte(strings.ToValidUTF8(name, "?"))))
		}
	}
	if isRecBole(names) {
		for i, name := range g.Names {
			g.Names[i], _, _ = strings.Cut(name, ":")
		}
		g.headerGuessed = true // It is the header, but its names may be any.
	}
	if !isNeo4j(names) {
		return
	}
	for i, name := range g.Names {
		field, kind, _ := cutNeo4j(name)
		switch {
		case name == "~id" || name == "~label":
			g.Names[i] = name[1:]
		case kind == "START_ID" || kind == "END_ID" || kind == "TYPE":
		case kind == "IGNORE":
			g.Names[i] = ""
		case kind == "ID" && (field == "" || !strings.EqualFold(field, g.options.ID)):
			g.Names[i] = DefaultID
		case kind == "LABEL" || strings.HasSuffix(kind, "[]"):
			g.Names[i] = cmp.Or(field, "labels")
			g.Lists = append(g.Lists, g.Names[i])
		default:
			g.Names[i] = field
		}
	}
}

// cutNeo4j reads a name in the header of neo4j-admin import: field:KIND(id space).
func cutNeo4j(name string) (field, kind, space string) {
	field, kind, _ = strings.Cut(name, ":")
	kind, _, _ = strings.Cut(kind, "{")
	kind, space, _ = strings.Cut(kind, "(")
	return field, strings.ToUpper(kind), strings.TrimSuffix(space, ")")
}

// isNeo4j also recognises Neptune's files for Gremlin, whose fields have types in the same way.
func isNeo4j(names []string) bool {
	return slices.Contains(names, "~id") || slices.ContainsFunc(names, func(name string) bool {
		_, kind, _ := cutNeo4j(name)
		return strings.Contains(name, ":"+kind) && (kind == "ID" || kind == "START_ID")
	})
}

// isRecBole recognises the header of RecBole's atomic files, which gives each field a type.
func isRecBole(names []string) bool {
	return all(names, func(name string) bool {
		field, kind, _ := strings.Cut(strings.TrimSuffix(name, "_seq"), ":")
		return field != "" && (kind == "token" || kind == "float")
	})
}

// hasRowNames recognises R's write.table, whose header has no cell for the rows' names.
func hasRowNames(names []string, body sample) bool {
	for i, row := range body {
		if len(row.cells) != len(names)+1 || row.Text[0] != '"' && (len(body) < manyRows || row.cells[0] != strconv.Itoa(i+1)) {
			return false
		}
	}
	return len(body) > 0 && len(distinct(body.column(0))) == len(body)
}

// headerClues counts the ways in which a row differs from those below it as a header would.
func (g *guess) headerClues(row sampleRow, body sample) (clues int) {
	cells := g.cellsAsNames(row)
	isTriples := g.options.leastCells() == 3
	if len(body) == 0 || len(cells) == 0 {
		return 0
	}
	if cells[0] == "" && !slices.Contains(cells[1:], "") && len(body.column(0)) == len(body) && len(distinct(body.column(0))) == len(body) {
		return sureClues // an index, as pandas and R write it
	}
	if isDefaultNumbering(cells) && !all(body.column(0), isNumber) {
		return sureClues
	}
	if slices.ContainsFunc(cells, isNumber) || recurs(cells, body) {
		return 0
	}
	overNumbers, overOtherShape := 0, 0
	for i, cell := range cells {
		switch column := body.column(i); {
		case cell == "":
		case all(column, isNumber):
			overNumbers++
		case len(column) > 1 && shapeOf(cell) != shapeOf(column[0]) && all(column, func(c string) bool { return shapeOf(c) == shapeOf(column[0]) }):
			overOtherShape++
		}
	}
	clues = overNumbers
	if isTriples && len(cells) == 3 && overNumbers == 1 && len(body) < manyRows && all(body.column(2), isNumber) {
		clues = 0 // A few triples may well have numbers for their targets.
	}
	usual := slices.Clone(cells)
	if isTriples && len(usual) > 1 {
		usual[1] = "" // name, label and type are usual relations too
	}
	for _, holds := range []bool{
		overOtherShape > 0 && overOtherShape+overNumbers == len(cells),
		overOtherShape > 0 && len(body) >= manyRows,
		slices.ContainsFunc(usual, isUsualName),
		strings.EqualFold(cells[0], DefaultID),
		numberedPair(cells) != nil && !slices.ContainsFunc(body, func(r sampleRow) bool { return numberedPair(r.cells) != nil }),
		g.isMarked(row.Text) && g.comment[0] == '#' && !slices.ContainsFunc(body, func(r sampleRow) bool { return g.isMarked(r.Text) }),
		hasRowNames(cells, body),
	} {
		if holds {
			clues++
		}
	}
	return clues
}

// isDefaultNumbering recognises the names that programs give to columns that have none: 0, 1, 2 or V1, V2, V3.
func isDefaultNumbering(names []string) bool {
	countsFrom := func(stem string, start int) bool {
		for i, name := range names {
			if name != stem+strconv.Itoa(start+i) {
				return false
			}
		}
		return len(names) > 1
	}
	return countsFrom("", 0) || slices.ContainsFunc([]string{"V", "X", "c", "_c", "column"}, func(stem string) bool {
		return countsFrom(stem, 0) || countsFrom(stem, 1)
	})
}

// recurs reports whether one of the cells is also in the body, as data would be.
func recurs(cells []string, body sample) bool {
	set := distinct(cells)
	return slices.ContainsFunc(body, func(row sampleRow) bool {
		return !slices.Equal(row.cells, cells) && slices.ContainsFunc(row.cells, func(cell string) bool { return cell != "" && set[cell] })
	})
}

// shape is what the cells of a column tend to share.
type shape struct{ capital, digit, path bool }

func shapeOf(cell string) shape {
	first, _ := utf8.DecodeRuneInString(cell)
	return shape{unicode.IsUpper(first), strings.ContainsAny(cell, "0123456789"), strings.ContainsAny(cell, ":/")}
}

var usualNames = strings.Fields("id name label title description source target from to node user item parent child weight score type")

// isUsualName reports whether a cell is a usual name for a column, such as name, user_id or movieId.
func isUsualName(cell string) bool {
	lower := strings.ToLower(cell)
	return slices.Contains(usualNames, lower) || strings.HasSuffix(cell, "Id") ||
		slices.ContainsFunc([]string{"_id", " id", "_name", " name"}, func(end string) bool { return strings.HasSuffix(lower, end) })
}

// numberedPair returns the first two columns with names like protein1 and protein2, or nil.
func numberedPair(names []string) []int {
	for i, name := range names {
		for _, ends := range [...][2]string{{"1", "2"}, {"_a", "_b"}, {"_A", "_B"}, {" A", " B"}} {
			stem, found := strings.CutSuffix(name, ends[0])
			if found && len(stem) >= 3 && !strings.ContainsAny(stem, "0123456789:/") {
				if j := slices.Index(names, stem+ends[1]); j >= 0 {
					return []int{i, j}
				}
			}
		}
	}
	return nil
}

// readsAsData reports whether the first row of some records cannot well be their header.
func readsAsData(row sampleRow, body sample) bool {
	for i, cell := range row.cells {
		if isNumber(cell) && i == 0 || isProse(cell) && len(row.cells) > 1 && all(body.column(i), isProse) || slices.Contains(body.column(i), cell) {
			return true
		}
	}
	return false
}

func isProse(cell string) bool { return strings.Count(cell, " ") >= 3 }

func (g *guess) doubtHeader(row sampleRow) {
	fault := rows.Faultf(nil, "this row could be a header or data").In(row.Chunk).WithHint("if it is data, add WITH (header = false)")
	if g.isMarked(row.Text) {
		fault = fault.WithHint("if it is data, add WITH (header = false), and if it is a comment, WITH (comment = '#')")
	}
	g.doubt(fault.WithFix("if it is a header", rows.Clause{Name: "header", Value: "true"}))
	g.headerGuessed = len(row.cells) > 2
}

// doubtRecordNames offers names for the columns of records that have no header.
func (g *guess) doubtRecordNames(row sampleRow) {
	var names []string
	for i := range g.sample.widest() {
		column := g.sample.column(i)
		switch {
		case 2*count(column, isProse) > len(column) && !slices.Contains(names, "text"):
			names = append(names, "text")
		case i == 0 && len(distinct(column)) == len(g.sample):
			names = append(names, DefaultID)
		default:
			names = append(names, "c"+strconv.Itoa(i+1))
		}
	}
	g.doubt(rows.Faultf(nil, "records need names for their columns, and this row looks like data").In(row.Chunk).
		WithHint("if it is a header, add WITH (header = true)").
		WithFix("if not, name the columns", rows.Clause{Name: "columns", Value: "(" + strings.Join(names, ", ") + ")"}))
}

// passTitles deals with short rows above a table that has no header.
func (g *guess) passTitles(n int) {
	if n == 0 {
		return
	}
	top := g.sample[0]
	g.countsFirst = n == 1 && len(top.cells) == 1 && isNumber(top.cells[0])
	if g.options.SkipErrors || top.fault != nil { // They are bad rows like any other.
		g.sample = g.sample[n:]
		return
	}
	if _, fault := rows.Clean(g.Text(top.Text)); fault != nil {
		g.doubt(fault.In(top.Chunk))
		return
	}
	g.doubt(rows.Faultf(nil, "the row has fewer cells than those below it").In(top.Chunk).
		WithFix("if the table starts at line "+strconv.Itoa(g.sample[n].Line), rows.Clause{Name: "skip", Value: strconv.Itoa(g.sample[n].Line - 1)}))
	g.drop(n)
}

// IsSIFHeader reports whether a row names a source, a relation and a target. The format has no header, but files do.
func IsSIFHeader(d rows.Dialect, row []byte) bool {
	s := sampleOf(d, rows.Chunk{Text: row}, 1, nil)
	if len(s) == 0 || len(s[0].cells) != 3 {
		return false
	}
	c := candidatesIn(s[0].cells)
	return slices.Equal(c.sources, []int{0}) && slices.Equal(c.targets, []int{2})
}
