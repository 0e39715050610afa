package repl

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/kgdb/kgdb/engine"
	"github.com/kgdb/kgdb/internal/phrase"
)

// Limits on a table that must fit a terminal.
const (
	mostRows     = 100 // past this, only rowsAtEnd are shown of each end
	rowsAtEnd    = 20
	mostLines    = 80 // for all the rows together, if each may still have two
	narrowColumn = 10
	// crampedColumn is the width below which wrapped text is too hard to read.
	crampedColumn = 20
	scoreBar      = 8
)

// grid is a result laid out as a table.
type grid struct {
	screen  screen
	columns []*column
	// rows counts the result's rows, of which the columns may hold only the ends.
	rows int
	// byField says that each field has a line, in place of a column. It is wrapped to fieldsWidth, unless that is 0.
	byField            bool
	fieldsWidth        int
	cutsRows, cutCells bool
}

// column holds printable cells, the heading first.
type column struct {
	cells   []string
	numeric bool
	// shares are the values, from 0 to 1, that bars show beside the cells.
	shares []float64
	width  int
}

// newTable cuts nothing if width is 0.
func newTable(ctx context.Context, rows resultRows, s screen, width int, byField bool) *grid {
	g := &grid{screen: s, fieldsWidth: width}
	var kept [][]engine.Value
	for ctx.Err() == nil && rows.Next() {
		g.rows++
		kept = append(kept, rows.Values())
		g.cutsRows = width > 0 && g.rows > mostRows
		if g.cutsRows {
			kept = slices.Delete(kept, rowsAtEnd, len(kept)-rowsAtEnd)
		}
	}
	for i, heading := range rows.Columns() {
		g.columns = append(g.columns, newColumn(heading, kept, i))
	}
	g.byField = byField || width > 0 && !g.fit(width) && g.rows > 0
	return g
}

func newColumn(heading string, rows [][]engine.Value, index int) *column {
	c := &column{cells: []string{engine.Printable(heading)}, numeric: len(rows) > 0}
	scores := slices.Contains([]string{"score", "probability", "similarity", "share"}, heading)
	decimals := decimalsFor(rows, index, scores)
	for _, row := range rows {
		v := row[index]
		c.cells = append(c.cells, cellText(v, decimals))
		c.numeric = c.numeric && v.Kind() != engine.TextKind && v.Kind() != engine.BoolKind
		if scores && v.Kind() == engine.FloatKind && v.Float() >= 0 && v.Float() <= 1 {
			c.shares = append(c.shares, v.Float())
		}
	}
	if len(c.shares) < len(rows) {
		c.shares = nil
	}
	for _, cell := range c.cells {
		c.width = max(c.width, text.StringWidth(cell))
	}
	return c
}

// decimalsFor returns 0 for a column of whole numbers, and else 3, or more where
// its largest number needs them to show two digits.
func decimalsFor(rows [][]engine.Value, index int, scores bool) int {
	whole, largest := !scores, 0.0
	for _, row := range rows {
		if v := row[index]; v.Kind() == engine.FloatKind {
			whole = whole && v.Float() == math.Trunc(v.Float())
			largest = max(largest, math.Abs(v.Float()))
		}
	}
	switch {
	case whole:
		return 0
	case largest > 0 && largest < 0.01:
		return 1 - int(math.Floor(math.Log10(largest)))
	}
	return 3
}

// cellText never rounds a number to zero.
func cellText(v engine.Value, decimals int) string {
	const mostDecimals = 8
	switch number, least := v.Float(), math.Pow10(-decimals); {
	case v.Kind() != engine.FloatKind || decimals == 0:
		return engine.Printable(v.Display())
	case decimals <= mostDecimals && number > 0 && number < least/2:
		return "<" + strconv.FormatFloat(least, 'f', decimals, 64)
	case decimals > mostDecimals || math.Abs(number) >= 1e15 || number < 0 && number > -least/2:
		return strconv.FormatFloat(number, 'e', 1, 64)
	}
	return strconv.FormatFloat(v.Float(), 'f', decimals, 64)
}

// fit narrows the widest columns of text, and then gives up the bars. It reports
// whether the table then fits and can be read.
func (g *grid) fit(width int) bool {
	for _, c := range g.columns {
		c.width = min(c.width, max(width, narrowColumn))
	}
	for g.width() > width {
		widest := slices.MaxFunc(g.columns, func(a, b *column) int { return a.slack() - b.slack() })
		barred := slices.IndexFunc(g.columns, func(c *column) bool { return c.shares != nil })
		switch {
		case barred >= 0 && widest.slack() <= narrowColumn:
			g.columns[barred].shares = nil
		case widest.slack() > 0:
			widest.width--
		default:
			return len(g.columns) == 1
		}
	}
	isCramped := func(c *column) bool {
		return c.width < crampedColumn && slices.ContainsFunc(c.cells[1:], func(cell string) bool { return text.StringWidth(cell) > 2*c.width })
	}
	return len(g.columns) == 1 || !slices.ContainsFunc(g.columns, isCramped)
}

// slack is how much narrower the column can be.
func (c *column) slack() int {
	if c.numeric {
		return 0
	}
	return c.width - narrowColumn
}

func (g *grid) width() int {
	width := len("|")
	for _, c := range g.columns {
		width += c.width + len("  |")
		if c.shares != nil {
			width += 1 + scoreBar
		}
	}
	return width
}

func (g *grid) render() string {
	if g.byField {
		return g.renderFields()
	}
	w := table.NewWriter()
	style := table.StyleRounded
	style.Format.Header = text.FormatDefault
	w.SetStyle(style)
	w.AppendHeader(g.row(func(c *column) string { return g.screen.paint(bold, text.Snip(g.aligned(c, 0), c.width, "…")) }))
	for i := 1; i < len(g.columns[0].cells); i++ {
		w.AppendRow(g.row(func(c *column) string { return g.cell(c, i) }))
		if g.cutsRows && i == rowsAtEnd {
			w.AppendRow(g.row(func(*column) string { return g.screen.paint(faint, "⋮") }))
		}
	}
	return w.Render()
}

func (g *grid) row(cell func(*column) string) (row table.Row) {
	for _, c := range g.columns {
		row = append(row, cell(c))
	}
	return row
}

func (g *grid) aligned(c *column, i int) string {
	if c.numeric {
		return text.AlignRight.Apply(c.cells[i], c.width)
	}
	return c.cells[i]
}

func (g *grid) cell(c *column, i int) string {
	cell := g.aligned(c, i)
	switch {
	case c.shares != nil:
		return cell + " " + g.screen.paint(cyan, bar(c.shares[i-1], scoreBar))
	case text.StringWidth(cell) <= c.width:
		return cell
	}
	return strings.Join(g.wrap(cell, c.width), "\n")
}

// wrap cuts a cell that needs more than its share of the lines.
func (g *grid) wrap(cell string, width int) []string {
	lines := make([]string, max(2, mostLines/g.rows))
	for n := range lines {
		if lines[n], cell = breakLine(cell, width); cell == "" {
			return lines[:n+1]
		}
	}
	g.cutCells = true
	last, _ := breakLine(lines[len(lines)-1], width-1)
	lines[len(lines)-1] = last + "…"
	return lines
}

// renderFields gives each field a line that starts with its heading, and parts the rows by empty lines.
func (g *grid) renderFields() string {
	const gap, narrowest = "  ", 3 // a wide character and an ellipsis
	headings := 0
	for _, c := range g.columns {
		headings = max(headings, text.StringWidth(c.cells[0]))
	}
	if g.fieldsWidth > 0 {
		headings = min(headings, max(g.fieldsWidth/3, 2))
	}
	var rows []string
	for i := 1; i < len(g.columns[0].cells); i++ {
		var fields []string
		for _, c := range g.columns {
			lines := []string{c.cells[i]}
			if g.fieldsWidth > 0 {
				lines = g.wrap(c.cells[i], max(g.fieldsWidth-headings-len(gap), narrowest))
			}
			heading := g.screen.paint(bold, text.Pad(text.Snip(c.cells[0], headings, "…"), headings, ' '))
			for _, line := range lines {
				fields = append(fields, strings.TrimRight(heading+gap+line, " "))
				heading = strings.Repeat(" ", headings)
			}
		}
		rows = append(rows, strings.Join(fields, "\n"))
		if g.cutsRows && i == rowsAtEnd {
			rows = append(rows, g.screen.paint(faint, "⋮"))
		}
	}
	return strings.Join(rows, "\n\n")
}

// breakLine cuts cell at width, or a little before it after a space or a
// path's slash.
func breakLine(cell string, width int) (line, rest string) {
	used := 0
	for at, r := range cell {
		if used += text.RuneWidth(r); used <= width {
			continue
		}
		if soft := strings.LastIndexAny(cell[:at], " /") + 1; soft > at/2 {
			at = soft
		}
		return cell[:at], cell[at:]
	}
	return cell, ""
}

// caption counts the rows, and says what render left out.
func (g *grid) caption() (caption string, cut bool) {
	var cuts []string
	if g.cutsRows {
		cuts = append(cuts, fmt.Sprintf("%d shown", 2*rowsAtEnd))
	}
	if g.cutCells {
		cuts = append(cuts, "long text cut")
	}
	if cuts == nil {
		return phrase.Count(g.rows, "row"), false
	}
	return fmt.Sprintf("%s (%s; the tsv format shows all)", phrase.Count(g.rows, "row"), strings.Join(cuts, ", ")), true
}
