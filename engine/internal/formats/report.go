package formats

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/kgdb/kgdb/engine/internal/formats/input"
	"github.com/kgdb/kgdb/engine/internal/formats/layout"
	"github.com/kgdb/kgdb/engine/internal/formats/rows"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/phrase"
)

// mostShown bounds the bad rows that a report names.
const mostShown = 5

// Report is what reading found, besides the rows.
type Report struct {
	Files int
	// Rows counts the rows of data. Skipped counts those of them that gave nothing
	// because they were bad, too light, or had a null end.
	Rows, Skipped int
	// PassedOver counts the other lines but blank ones and headers: comments and titles.
	PassedOver int
	// Declarations are in the files' order.
	Declarations []Declaration
	// Prefixes maps those that the files declare to their IRIs.
	Prefixes map[string]string
	// Notices say what was skipped or ignored, and why.
	Notices []string
}

// findings is one worker's or one file's share of a Report.
type findings struct {
	files, rows, passedOver                      int
	bad, light, unweighted, nullEnds, graphNames int

	faults       []*value.Error
	declarations []Declaration
	prefixes     map[string]string
	notices      []string
	// ignored holds columns and keys that were not read, and met those that
	// options name and rows had, in lower case.
	ignored, met set
}

type set map[string]bool

func (s *set) add(name string) {
	if *s == nil {
		*s = set{}
	}
	if len(*s) < rows.MaxColumns {
		(*s)[name] = true
	}
}

func (f *findings) add(other findings) {
	f.files += other.files
	f.rows += other.rows
	f.passedOver += other.passedOver
	f.bad += other.bad
	f.light += other.light
	f.unweighted += other.unweighted
	f.nullEnds += other.nullEnds
	f.graphNames += other.graphNames
	f.faults = append(f.faults, other.faults...)
	f.declarations = append(f.declarations, other.declarations...)
	for name, iri := range other.prefixes {
		f.addPrefix(name, iri)
	}
	for _, notice := range other.notices {
		if !slices.Contains(f.notices, notice) && len(f.notices) < mostShown {
			f.notices = append(f.notices, notice)
		}
	}
	for name := range other.ignored {
		f.ignored.add(name)
	}
	for name := range other.met {
		f.met.add(name)
	}
}

func (f *findings) addPrefix(name, iri string) {
	if f.prefixes == nil {
		f.prefixes = map[string]string{}
	}
	f.prefixes[name] = string(rows.Normalise([]byte(iri)))
}

// sort puts one file's findings in the order of its lines.
func (f *findings) sort() {
	slices.SortFunc(f.declarations, func(a, b Declaration) int { return cmp.Compare(a.Line, b.Line) })
	slices.SortFunc(f.faults, func(a, b *value.Error) int { return cmp.Compare(a.Input.Line, b.Input.Line) })
}

func (r *Reader) report(f findings) (Report, error) {
	if f.bad > 0 && f.bad == f.rows {
		first := f.faults[0]
		first.Message = "every row is bad: " + first.Message
		return Report{}, first
	}
	if f.nullEnds > 0 && f.nullEnds+f.bad == f.rows {
		return Report{}, r.first.unreadable(rows.BadInput(0, "no row has both its ends").WithHint("check the choice of columns"))
	}
	report := Report{
		Files: f.files, Rows: f.rows, Skipped: f.bad + f.light + f.unweighted + f.nullEnds, PassedOver: f.passedOver,
		Declarations: f.declarations, Prefixes: f.prefixes, Notices: f.notices,
	}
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
	note(f.graphNames > 0, "dropped the graph name of %s: all graphs are merged into one; WITH (properties = graph) keeps it", phrase.Count(f.graphNames, "quad"))
	note(len(r.files.PassedOver) > 0, "passed over %s", input.ShowSome(r.files.PassedOver))
	note(len(f.ignored) > 0, "ignored %s; the options weight and properties keep a column", input.ShowSome(slices.Sorted(maps.Keys(f.ignored))))
	return report, r.checkKeysMet(f)
}

// checkKeysMet catches a misspelt key, which JSON cannot show until its end.
func (r *Reader) checkKeysMet(found findings) error {
	o := &r.first.options
	if o.Format != JSONL && o.Format != JSON || found.rows == 0 || o.Purpose == layout.AsCells {
		return nil
	}
	names := o.namedFields()
	for _, property := range o.Properties {
		names = append(names, property.Name)
	}
	if weight := o.Chosen[layout.Weight]; weight != "" && weight != layout.None {
		names = append(names, weight)
	}
	for _, name := range names {
		if _, isNumber := rows.ParseDecimal([]byte(name)); !found.met[strings.ToLower(name)] && !isNumber {
			err := r.first.invalid("no row has the field %s", rows.Show(name)).WithHint("check its spelling in the options")
			err.Kind = value.ErrNotFound
			return err
		}
	}
	return nil
}
