package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
)

// mostShown bounds the bad rows, and the ignored fields, that a report names.
const mostShown = 5

// Report is what reading a file found, besides its edges.
type Report struct {
	// Rows counts the rows of data. Skipped counts those of them that gave no
	// edges because they were bad or too light.
	Rows, Skipped int
	// Declarations are in the file's order.
	Declarations []Declaration
	// Unnamed is the id given to the first record that had none, or "".
	Unnamed string
	// Notices say what was skipped or ignored, and why.
	Notices []string
}

// findings is one worker's share of a Report.
type findings struct {
	rows, bad, light, unweighted, graphNames int
	firstUnnamed                             int
	faults                                   []*value.Error
	declarations                             []Declaration
	ignoredFields                            map[string]bool
	// metFields holds the fields that options name and records had, in lower case.
	metFields map[string]bool
}

func newFindings() findings {
	return findings{ignoredFields: map[string]bool{}, metFields: map[string]bool{}}
}

func (f *findings) ignore(field []byte) {
	if len(f.ignoredFields) < mostShown && !f.ignoredFields[string(field)] {
		f.ignoredFields[string(field)] = true
	}
}

func (f *findings) merge(other findings) {
	f.rows += other.rows
	f.bad += other.bad
	f.light += other.light
	f.unweighted += other.unweighted
	f.graphNames += other.graphNames
	if other.firstUnnamed > 0 && (f.firstUnnamed == 0 || other.firstUnnamed < f.firstUnnamed) {
		f.firstUnnamed = other.firstUnnamed
	}
	f.faults = append(f.faults, other.faults...)
	f.declarations = append(f.declarations, other.declarations...)
	maps.Copy(f.ignoredFields, other.ignoredFields)
	maps.Copy(f.metFields, other.metFields)
}

func (r *Reader) report(f findings) Report {
	slices.SortFunc(f.declarations, func(a, b Declaration) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortFunc(f.faults, func(a, b *value.Error) int { return cmp.Compare(a.Input.Line, b.Input.Line) })
	report := Report{Rows: f.rows, Skipped: f.bad + f.light + f.unweighted, Declarations: f.declarations, Notices: r.notices}
	note := func(when bool, format string, args ...any) {
		if when {
			report.Notices = append(report.Notices, fmt.Sprintf(format, args...))
		}
	}
	for _, fault := range f.faults[:min(len(f.faults), mostShown)] {
		note(true, "skipped %s: %s", fault.Input, fault.Message)
	}
	note(f.bad > mostShown, "skipped %s in all", phrase.Count(f.bad, "bad row"))
	note(f.unweighted > 0, "skipped %s with a probability of NaN or 0", phrase.Count(f.unweighted, "row"))
	note(f.graphNames > 0, "dropped the graph name of %s: all graphs are merged into one", phrase.Count(f.graphNames, "quad"))
	ignored := slices.Sorted(maps.Keys(f.ignoredFields))
	for i, field := range ignored {
		ignored[i] = Show(field)
	}
	note(len(ignored) > 0, "ignored what is no part of an edge: %s", strings.Join(ignored, ", "))
	if f.firstUnnamed > 0 {
		report.Unnamed = string(appendLineID(nil, r.base, f.firstUnnamed))
	}
	return report
}
