package harness

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"
)

// A Cost is a time or a size: less is better.
type Cost interface{ time.Duration | Bytes }

// Bytes is a size that prints in decimal megabytes.
type Bytes int64

func (b Bytes) String() string { return fmt.Sprintf("%.1f MB", float64(b)/1e6) }

// A Ratio compares kgdb with a peer at one job.
type Ratio struct {
	Work, Peer   string
	Ours, Theirs string
	// Factor is the peer's cost over kgdb's, so 2 is twice as fast or half the size.
	Factor float64
	// Target is the least factor aimed at, or 0 for none.
	Target float64
}

// Compare makes the Ratio of two costs.
func Compare[C Cost](work, peer string, ours, theirs C, target float64) Ratio {
	return Ratio{work, peer, Format(ours), Format(theirs), float64(theirs) / float64(ours), target}
}

// Format prints a cost briefly, with its unit.
func Format[C Cost](cost C) string {
	took, isTime := any(cost).(time.Duration)
	if !isTime {
		return fmt.Sprint(cost)
	}
	unit := time.Duration(1)
	for took >= 1000*unit {
		unit *= 10
	}
	return took.Round(unit).String()
}

// WriteRatios prints the comparisons as a Markdown table.
func WriteRatios(w io.Writer, ratios []Ratio) error { return WriteTable(w, RatioRows(ratios)) }

// RatioRows returns the comparisons as the rows of a table, with a header.
func RatioRows(ratios []Ratio) [][]string {
	rows := [][]string{{"Work", "kgdb", "Against", "Its cost", "Ratio", "Target"}}
	for _, r := range ratios {
		rows = append(rows, []string{r.Work, r.Ours, r.Peer, r.Theirs, fmt.Sprintf("%.2fx", r.Factor), r.verdict()})
	}
	return rows
}

func (r Ratio) verdict() string {
	switch {
	case r.Target == 0:
		return ""
	case r.Factor >= r.Target:
		return fmt.Sprintf("%.3gx, met", r.Target)
	}
	return fmt.Sprintf("%.3gx, MISSED", r.Target)
}

// WriteTable prints rows of equal length as an aligned Markdown table. The first row is the header.
func WriteTable(w io.Writer, rows [][]string) error {
	widths := make([]int, len(rows[0]))
	for _, row := range rows {
		for i, cell := range row {
			widths[i] = max(widths[i], utf8.RuneCountInString(cell))
		}
	}
	var out strings.Builder
	for n, row := range rows {
		for i, cell := range row {
			fmt.Fprintf(&out, "| %-*s ", widths[i], cell)
		}
		out.WriteString("|\n")
		if n == 0 {
			for _, width := range widths {
				out.WriteString("|" + strings.Repeat("-", width+2))
			}
			out.WriteString("|\n")
		}
	}
	_, err := io.WriteString(w, out.String())
	return err
}
