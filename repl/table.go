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
	scoreBar     = 8
)

// grid is a result laid out as a table.
type grid struct {
	screen  screen
	columns []*column
	// rows counts the result's rows, of which the columns may hold only the ends.
	rows               int
	hiddenColumns      int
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
func newTable(ctx context.Context, rows resultRows, s screen, width int) *grid {
	g := &grid{screen: s}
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
	if width > 0 {
		g.fit(width)
	}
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
			whole, largest = whole && v.Float() == math.Trunc(v.Float()), max(largest, math.Abs(v.Float()))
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

// fit narrows the widest columns of text, then gives up the bars, and then the
// last columns.
func (g *grid) fit(width int) {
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
		case len(g.columns) > 1:
			g.columns = g.columns[:len(g.columns)-1]
			g.hiddenColumns++
		default:
			return
		}
	}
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
	lines := make([]string, max(2, mostLines/g.rows))
	for n := range lines {
		if lines[n], cell = breakLine(cell, c.width); cell == "" {
			return strings.Join(lines[:n+1], "\n")
		}
	}
	g.cutCells = true
	last, _ := breakLine(lines[len(lines)-1], c.width-1)
	lines[len(lines)-1] = last + "…"
	return strings.Join(lines, "\n")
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
	if g.hiddenColumns > 0 {
		cuts = append(cuts, phrase.Count(g.hiddenColumns, "more column"))
	}
	if g.cutCells {
		cuts = append(cuts, "long text cut")
	}
	if cuts == nil {
		return phrase.Count(g.rows, "row"), false
	}
	return fmt.Sprintf("%s (%s; the tsv format shows all)", phrase.Count(g.rows, "row"), strings.Join(cuts, ", ")), true
}
