package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

const (
	// maxCells bounds a side of the grid, and so the page: larger matrices are summed into that many bands.
	maxCells = 140
	shades   = 24
)

// heatMap is a square matrix whose rows and columns are grouped by topic.
type heatMap struct {
	RowTitle, ColumnTitle string
	// Cells is the number of rows and of columns.
	Cells int
	// Shades draws all cells of one darkness as a single path.
	Shades []shade
	Bands  []band
	// Notes, for small matrices, tell a cell's value when it is pointed at.
	Notes []point
	// Most is the value of the darkest cell.
	Most float64
}

type shade struct {
	Opacity float64
	Path    string
}

// band is a topic's stretch of both axes. Only those with room enough are listed.
type band struct {
	Topic         int
	Start, Middle float64
}

// grid sums a square matrix of some size into at most maxCells rows and columns.
type grid struct {
	size, cells int
	sums        []float64
}

func newGrid(size int) grid {
	cells := min(size, maxCells)
	return grid{size, cells, make([]float64, cells*cells)}
}

func (g grid) add(row, column int, v float64) {
	g.sums[g.cellOf(row)*g.cells+g.cellOf(column)] += v
}

func (g grid) cellOf(index int) int { return index * g.cells / g.size }

// draw shades by the square root, since a few cells hold most of the mass. Topic t has sizes[t] rows.
func (g grid) draw(sizes []int, rowTitle, columnTitle string) *heatMap {
	most := slices.Max(g.sums)
	var paths [shades][]byte
	for i, sum := range g.sums {
		// One stored link must show, but a model expects a trace of one everywhere.
		if level := int(math.Round(shades * math.Sqrt(sum/most))); sum >= 1 || sum > 0 && level > 0 {
			level = max(level, 1) - 1
			paths[level] = fmt.Appendf(paths[level], "M%d %dh1", i%g.cells, i/g.cells)
		}
	}
	m := &heatMap{RowTitle: rowTitle, ColumnTitle: columnTitle, Cells: g.cells, Bands: g.bands(sizes), Most: most}
	for level, path := range paths {
		if path != nil {
			m.Shades = append(m.Shades, shade{math.Round(100*float64(level+1)/shades) / 100, string(path)})
		}
	}
	return m
}

func (g grid) bands(sizes []int) (bands []band) {
	const labelRoom = 11
	unit := side / float64(g.size)
	start := 0
	lastLabel := -float64(labelRoom)
	for topic, size := range sizes {
		middle := unit * (float64(start) + float64(size)/2)
		if room := float64(labelRoom * max(2, len(strconv.Itoa(topic+1))) / 2); size > 0 && middle-lastLabel >= room {
			bands = append(bands, band{topic + 1, tenths(unit * float64(start)), tenths(middle)})
			lastLabel = middle
		}
		start += size
	}
	return bands
}

// blockMap draws the probability that a link joins two topics, or is nil for a model without links.
func blockMap(blocks [][]float64) *heatMap {
	const maxNoted = 30
	if len(blocks) == 0 {
		return nil
	}
	sums := newGrid(len(blocks))
	var notes []point
	for from, row := range blocks {
		for to, p := range row {
			sums.add(from, to, p)
			if len(blocks) <= maxNoted {
				notes = append(notes, point{X: float64(to), Y: float64(from), Note: fmt.Sprintf("from %d to %d: %.3g", from+1, to+1, p)})
			}
		}
	}
	m := sums.draw(slices.Repeat([]int{1}, len(blocks)), "from topic", "to topic")
	m.Notes = notes
	return m
}
