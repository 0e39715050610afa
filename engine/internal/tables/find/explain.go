package find

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// explainTable is EXPLAIN.
type explainTable struct {
	find    *findTable
	analyze bool
}

func bindExplain(env *stmt.Env, s *query.Explain) (stmt.Table, error) {
	find, err := newFindTable(env, s.Find)
	return explainTable{find, s.Analyze}, err
}

func (t explainTable) Columns() []value.Column {
	columns := []value.Column{value.TextColumn("step"), value.TextColumn("variables"), value.TextColumn("conditions"), value.FloatColumn("estimate")}
	if t.analyze {
		columns = append(columns, value.IntColumn("rows"))
	}
	return columns
}

// Prepare trains no model for a query that will not run.
func (t explainTable) Prepare(env *stmt.Env) error {
	if !t.analyze {
		return nil
	}
	return t.find.Prepare(env)
}

func (t explainTable) Scan(tx *storage.Tx, batch stmt.Batch, sink stmt.Sink) (stmt.Outcome, error) {
	return batch.Each(tx, sink, t.scan)
}

func (t explainTable) scan(env *stmt.Env, tx *storage.Tx, yield stmt.Yield) (outcome stmt.Outcome, err error) {
	defer halt.Catch(&err)
	if t.analyze {
		start := time.Now()
		_, err := t.find.Scan(tx, stmt.Batch{env}, func(int, ...value.Value) bool { return true })
		halt.On(err)
		outcome.Summary = fmt.Sprintf("ran in %.3f s", time.Since(start).Seconds())
	}
	for _, line := range t.find.Explain(env, tx) {
		row := []value.Value{
			value.Text(strings.Repeat("  ", line.Depth) + line.Action), value.Text(line.Variables), value.Text(line.Conditions),
			value.Float(math.Ceil(min(line.Estimate, math.MaxInt64))), value.Int(line.Rows),
		}
		yield(row[:len(t.Columns())]...)
	}
	return outcome, nil
}

// Explain implements exec.Planned. It adds the rows of the copies that have the same plan.
func (t *findTable) Explain(env *stmt.Env, tx *storage.Tx) []exec.Line {
	lines := t.explain(env, tx)
	for _, twin := range t.copies {
		if twin.plan == nil {
			continue
		}
		more := twin.explain(env, tx)
		if slices.EqualFunc(lines, more, func(a, b exec.Line) bool { return a.Action == b.Action && a.Conditions == b.Conditions }) {
			for i := range lines {
				lines[i].Rows += more[i].Rows
			}
		}
	}
	return lines
}

func (t *findTable) explain(env *stmt.Env, tx *storage.Tx) []exec.Line {
	if t.plan == nil {
		t.findPlan(env, tx)
	} else if t.machine.Tx != tx { // The fork in which it ran has ended.
		t.machine.Start(env, tx)
	}
	lines := t.machine.Explain(t.plan.Pipeline)
	estimate := t.plan.Rows
	if t.groups != nil {
		if t.rows.Keys == 0 {
			estimate = 1
		}
		lines = append(lines, exec.Line{Action: "group", Variables: t.machine.Labels(t.rows.Keys), Estimate: estimate, Rows: t.totals.offered})
	}
	last := exec.Line{Conditions: t.orderText(), Estimate: min(estimate, float64(t.limit)), Rows: t.totals.passed}
	switch limited := t.limit != stmt.NoLimit; {
	case t.rows.Order != nil && limited:
		last.Action = "top"
	case t.rows.Order != nil:
		last.Action = "sort"
	case limited || t.offset > 0:
		last.Action = "limit"
	default:
		return lines
	}
	return append(lines, last)
}

func (t *findTable) orderText() string {
	var keys []string
	for _, o := range t.statement.OrderBy {
		key := o.Expr.String()
		if o.Column > 0 {
			key = t.rows.Headings[o.Column-1].Name
		}
		if o.Descending {
			key += " DESC"
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, ", ")
}
