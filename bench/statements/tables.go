package main

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/kgdb/kgdb/bench/internal/harness"
)

// distance is how many times longer the statement took than it should. A failure is the furthest.
func (t timing) distance() float64 {
	if t.err != nil {
		return math.Inf(1)
	}
	return float64(t.usual) / float64(t.should)
}

func (t timing) outcome() string {
	if t.err != nil {
		firstLine, _, _ := strings.Cut(t.err.Error(), "\n")
		return fmt.Sprintf("FAILED (%.150s)", firstLine)
	}
	return harness.Format(t.usual)
}

// brief is the statement as a table shows it.
func (t timing) brief() string {
	text := strings.TrimSuffix(t.text, replace)
	return "`" + strings.ReplaceAll(text, "|", `\|`) + "`"
}

func writeDistances(w io.Writer, all []timing, top int) error {
	slices.SortStableFunc(all, func(a, b timing) int { return cmp.Compare(b.distance(), a.distance()) })
	table := [][]string{{"Distance", "Graph", "Route", "Should take", "First run", "Rows", "Statement", "Took"}}
	for _, t := range all[:min(top, len(all))] {
		table = append(table, []string{
			fmt.Sprintf("%.1fx", t.distance()), t.graph.String(), t.route, harness.Format(t.should), harness.Format(t.first),
			strconv.Itoa(t.rows), t.brief(), t.outcome(),
		})
	}
	return harness.WriteTable(w, table)
}

// writeGrowth lists the statements that cost too much more on ten times the data: over 15 times for one that
// reads a whole graph or relation, and over 3 times for a point statement, unless its answer grows too.
func writeGrowth(w io.Writer, all []timing) error {
	const fewRows = 10
	table, compared := [][]string{{"Growth", "Allowed", "Graph", "Route", "At a tenth", "Took", "Rows", "Statement"}}, 0
	for _, large := range all {
		i := slices.IndexFunc(all, func(t timing) bool {
			return t.graph.name == large.graph.name && t.graph.count < large.graph.count && t.route == large.route && t.text == large.text
		})
		if i < 0 || large.err != nil || all[i].err != nil {
			continue
		}
		compared++
		small, allowed := all[i], 15.0
		if large.cost.isPoint() && large.rows <= 3*max(small.rows, fewRows) {
			allowed = 3
		}
		if growth := float64(large.usual) / float64(small.usual); growth > allowed {
			table = append(table, []string{
				fmt.Sprintf("%.1fx", growth), fmt.Sprintf("%.0fx", allowed), large.graph.String(), large.route, small.outcome(), large.outcome(),
				fmt.Sprintf("%d, %d", small.rows, large.rows), large.brief(),
			})
		}
	}
	if compared == 0 {
		return nil
	}
	if _, err := fmt.Fprintf(w, "\nOn ten times the data, %d of %d timings grew more than is allowed.\n\n", len(table)-1, compared); err != nil {
		return err
	}
	return harness.WriteTable(w, table)
}
