package layout

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/query"
)

// chooseCommentMarker takes the usual marker that the file starts with, or else #.
func (g *guess) chooseCommentMarker(head rows.Chunk) {
	if g.options.Comment != nil {
		g.comment = []byte(*g.options.Comment)
		return
	}
	g.comment = []byte("#")
	for _, marker := range []string{"%", "!", "//"} {
		if bytes.HasPrefix(head.Text, []byte(marker)) {
			g.comment = []byte(marker)
		}
	}
}

func (t *Table) isMarked(text []byte) bool {
	return len(t.comment) > 0 && len(text) > 0 && text[0] == t.comment[0] && bytes.HasPrefix(text, t.comment)
}

// readsAsComment reports whether a marked line goes on as prose does, and not as a name like #golang.
func (t *Table) readsAsComment(text []byte) bool {
	rest := text[len(t.comment):]
	return len(bytes.TrimSpace(rest)) == 0 || rest[0] == ' ' || bytes.HasPrefix(rest, t.comment)
}

// passComments takes the comments out of the sample. At the start, a marked line
// is one unless it is as wide as the rows and starts like a name.
func (g *guess) passComments() {
	isMarked := func(row sampleRow) bool { return g.isMarked(row.Text) }
	unmarked := slices.DeleteFunc(slices.Clone(g.sample), isMarked)
	if len(unmarked) == 0 {
		unmarked = g.sample
	}
	width, _ := unmarked.usualWidth()
	isComment := func(row sampleRow) bool {
		return isMarked(row) && (g.options.Comment != nil || g.readsAsComment(row.Text) || len(row.cells) < min(width, 3))
	}
	for len(g.sample) > 0 && isComment(g.sample[0]) {
		g.preamble = append(g.preamble, g.sample[0])
		g.drop(1)
	}
	g.PassedOver = len(g.preamble)
	g.hasComments = len(g.preamble) > 0 || slices.ContainsFunc(g.sample, isComment)
	g.sample = slices.DeleteFunc(g.sample, isComment)
	if g.preambleSays("%%MatrixMarket") && len(g.sample) > 0 { // The first row is the matrix's size.
		size := g.sample[0].cells
		g.isOblong = len(size) > 1 && size[0] != size[1]
		g.drop(1)
		g.PassedOver++
	}
}

func (g *guess) preambleSays(words string) bool {
	return slices.ContainsFunc(g.preamble, func(row sampleRow) bool { return bytes.Contains(row.Text, []byte(words)) })
}

// IsComment reports whether a row among the data is a comment. One that could
// be either is a fault.
func (t *Table) IsComment(text []byte) (bool, *rows.Fault) {
	switch {
	case !t.isMarked(text):
		return false, nil
	case t.options.Comment == nil && !t.hasComments && !t.readsAsComment(text):
		return false, nil
	case bytes.IndexByte(bytes.TrimSpace(text), '\n') >= 0:
		return false, rows.Faultf(nil, "a quote in this comment runs on into the lines below").WithHint("remove it; if the line is data, add WITH (comment = none)")
	case t.options.Comment != nil:
		return true, nil
	}
	cells, _, _ := t.Split(nil, text, rows.MaxColumns) // A quote left open gives fewer.
	least := t.Width
	if t.options.Purpose == AsEdges {
		least = t.Edges.Least
	}
	if len(cells) < least || t.readsAsComment(text) && (len(cells) > t.Width || t.Syntax.(rows.Dialect).Delimiter == ' ') {
		return true, nil
	}
	return false, t.commentOrData()
}

func (t *Table) commentOrData() *rows.Fault {
	return rows.Faultf(nil, "this line could be a comment or data").
		WithHint("if names start with %s, add WITH (comment = none)", t.comment).
		WithFix("if all such lines are comments", rows.Clause{Name: "comment", Value: Literal(string(t.comment))})
}

// chooseDialect takes the delimiter on whose number of cells the most rows agree.
func (g *guess) chooseDialect(head rows.Chunk) {
	o, kind := g.options, g.file.Kind
	var lines []byte
	for rest := head; len(rest.Text) > 0 && len(lines) < 16<<10; {
		if line := (rows.Dialect{}).Cut(&rest); !g.isMarked(line.Text) {
			lines = append(lines, line.Text...)
		}
	}
	if len(lines) == 0 {
		lines = head.Text
	}
	text := rows.Chunk{Text: lines}
	dialectOf := func(delimiter byte) rows.Dialect {
		usuallyQuoted := kind == Commas || delimiter != '\t' && (kind != Tabs || !g.file.Named)
		return rows.Dialect{Delimiter: delimiter, Quoted: o.Quoted == On || o.Quoted == Detect && usuallyQuoted}
	}
	var d rows.Dialect
	switch {
	case o.Doubled || o.Delimiter == 0 && isCutByColons(text):
		g.Syntax = rows.Dialect{Delimiter: cmp.Or(o.Delimiter, ':'), Doubled: true}
		return
	case o.Delimiter != 0:
		d = dialectOf(o.Delimiter)
		d.Quoted = d.Quoted && (kind != Tabs || o.Quoted == On)
	case kind != Commas && bytes.IndexByte(lines, '\t') >= 0:
		d = dialectOf('\t')
	default:
		d = g.bestDialect(text, dialectOf, head)
	}
	if g.Syntax = d; !d.Quoted && o.Quoted == Detect && !g.file.Named && kind != NELL {
		g.noticeQuotes(d, head)
	}
}

// isCutByColons recognises MovieLens' files, whose rows start with a number and two colons.
func isCutByColons(text rows.Chunk) bool {
	s := sampleOf(rows.Dialect{Delimiter: ':', Doubled: true}, text, SampleRows, nil)
	width, agreeing := s.usualWidth()
	return width > 2 && agreeing == len(s) && all(s.column(0), isNumber) && bytes.IndexByte(text.Text, '\t') < 0
}

func (g *guess) bestDialect(text rows.Chunk, dialectOf func(byte) rows.Dialect, head rows.Chunk) rows.Dialect {
	best := dialectOf('\t')
	if g.file.Kind == Commas {
		best = dialectOf(',')
	}
	var bestScore []int
	var rival byte
	for _, delimiter := range []byte("\t,;|") {
		d := dialectOf(delimiter)
		score := g.scoreDialect(d, sampleOf(d, text, SampleRows, nil))
		switch sign := slices.Compare(score, bestScore); {
		case sign > 0:
			best = d
			bestScore = score
			rival = 0
		case sign == 0 && score != nil:
			rival = delimiter
		}
	}
	spaces := dialectOf(' ')
	spaced := sampleOf(spaces, text, SampleRows, nil)
	if g.isSpaced(spaced) && slices.Compare(g.scoreDialect(spaces, spaced)[:2], bestScore[:min(len(bestScore), 2)]) > 0 {
		return spaces
	}
	if rival != 0 {
		g.doubt(rows.Faultf(nil, "more than one separator fits these rows").In(rows.Dialect{}.Cut(&head)).
			WithHint("if it is %c, add WITH (delimiter = '%c')", rival, rival).
			WithFix("if it is "+string(best.Delimiter), rows.Clause{Name: "delimiter", Value: Literal(string(best.Delimiter))}))
	}
	return best
}

// scoreDialect returns what speaks for a dialect, the weightiest first, or nil
// if it cuts no row. A tab is seldom part of a name, so it settles a tie.
func (g *guess) scoreDialect(d rows.Dialect, s sample) []int {
	width, agreeing := s.usualWidth()
	if agreeing == 0 {
		return nil
	}
	namesHeader := slices.ContainsFunc(s[:min(len(s), headerRows)], func(row sampleRow) bool { return len(row.cells) > 1 && g.namesHeader(row.cells) })
	least := g.options.leastCells()
	fitsEdges := g.options.Purpose == AsEdges && (width == least || width == least+1 && slices.ContainsFunc(s.column(least), isNumber))
	point := func(holds bool) int {
		if holds {
			return 1
		}
		return 0
	}
	return []int{point(namesHeader), agreeing, point(d.Delimiter == '\t'), point(fitsEdges), width}
}

// isSpaced reports whether spaces part the cells. Names and prose hold spaces
// too, so nearly every row must agree, and only edges may go without numbers.
func (g *guess) isSpaced(s sample) bool {
	if len(s) > 1 && len(s[0].cells) != len(s[1].cells) { // a count, a title, or R's header
		s = s[1:]
	}
	width, agreeing := s.usualWidth()
	hasNumbers := false
	for i := range width {
		hasNumbers = hasNumbers || len(s) > 0 && all(s[min(1, len(s)-1):].column(i), isNumber)
	}
	if hasNumbers {
		return agreeing > 0 && 10*agreeing >= 9*len(s)
	}
	return agreeing > 0 && agreeing == len(s) && g.file.Kind == AnyText &&
		(g.options.Purpose == AsEdges || g.namesHeader(s[0].cells) || s[0].Text[0] == '"')
}

// LooksLikeTable tells a table from prose by its first lines, which one delimiter cuts alike.
func LooksLikeTable(lines []byte) bool {
	for _, delimiter := range []byte("\t,;| ") {
		s := sampleOf(rows.Dialect{Delimiter: delimiter, Quoted: delimiter != '\t'}, rows.Chunk{Text: lines}, headerRows, nil)
		s = slices.DeleteFunc(s, func(row sampleRow) bool { return row.Text[0] == '#' })
		_, agreeing := s.usualWidth()
		endsSentence := func(row sampleRow) bool {
			return bytes.ContainsAny(bytes.TrimSpace(row.Text[max(len(row.Text)-3, 0):]), ".!?")
		}
		if agreeing > 0 && agreeing == len(s) && (delimiter == '\t' || agreeing > 2 && !slices.ContainsFunc(s, endsSentence)) {
			return true
		}
	}
	return false
}

// noticeQuotes turns quoting on for tabs, if the sample shows that it was used.
func (g *guess) noticeQuotes(d rows.Dialect, head rows.Chunk) {
	g.watchQuotes = true
	if bytes.IndexByte(head.Text, '"') < 0 {
		return
	}
	s := slices.DeleteFunc(sampleOf(d, head, SampleRows, nil), func(row sampleRow) bool { return g.isMarked(row.Text) })
	for i, row := range s {
		if i == 0 && len(row.cells) > 1 && all(row.cells[:2], isInQuotes) || slices.ContainsFunc(row.cells, hasDoubledQuotes) {
			d.Quoted = true
			g.Syntax = d
			g.watchQuotes = false
		}
	}
	if at := quotedForCommas(s); at >= 0 && !d.Quoted {
		g.doubt(rows.Faultf(nil, "the cells with commas are in quotes, as a spreadsheet writes them").In(s[at].Chunk).
			WithHint("if the quotes are part of them, add WITH (quoted = false)").
			WithFix("if they are not", rows.Clause{Name: "quoted", Value: "true"}))
		d.Quoted = true
		g.Syntax = d
	}
}

// quotedForCommas recognises Excel's text with tabs, in which a cell is quoted
// just if it has a comma. It returns the first row with one, or -1.
func quotedForCommas(s sample) int {
	const leastCells = 2
	quoted := 0
	isData := func(row sampleRow) bool { return len(row.cells) > 1 } // and not a title
	for _, row := range s {
		if !isData(row) {
			continue
		}
		if slices.ContainsFunc(row.cells, func(cell string) bool { return isInQuotes(cell) != strings.Contains(cell, ",") }) {
			return -1
		}
		quoted += count(row.cells, isInQuotes)
	}
	if quoted < leastCells {
		return -1
	}
	return slices.IndexFunc(s, func(row sampleRow) bool { return isData(row) && slices.ContainsFunc(row.cells, isInQuotes) })
}

func isInQuotes(cell string) bool {
	return len(cell) >= 2 && cell[0] == '"' && cell[len(cell)-1] == '"'
}

// hasDoubledQuotes reports whether a cell is as a CSV writer gives one that holds a quote.
func hasDoubledQuotes(cell string) bool {
	if !isInQuotes(cell) {
		return false
	}
	inner := cell[1 : len(cell)-1]
	return strings.Contains(inner, `""`) && !strings.Contains(strings.ReplaceAll(inner, `""`, ""), `"`)
}

// CheckQuotes refuses a cell that shows, after the sample, that the file is quoted.
func (t *Table) CheckQuotes(cells [][]byte) *rows.Fault {
	for i := 0; t.watchQuotes && i < len(cells); i++ {
		if cell := cells[i]; len(cell) > 0 && cell[0] == '"' && hasDoubledQuotes(string(cell)) {
			return rows.Faultf(cell, "this cell is quoted as in CSV, unlike the first rows").
				WithHint("if the quotes are part of it, add WITH (quoted = false)").
				WithFix("if they are not", rows.Clause{Name: "quoted", Value: "true"})
		}
	}
	return nil
}

// Literal writes text as an option's value.
func Literal(text string) string {
	if query.QuoteNode(text) == text && !strings.Contains(text, ":") && text != "-" && !strings.EqualFold(text, "null") {
		return text
	}
	return "'" + strings.ReplaceAll(text, "'", "''") + "'"
}
