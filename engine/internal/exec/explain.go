package exec

import (
	"strings"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/storage"
)

// Line is one row of EXPLAIN.
type Line struct {
	// Depth counts the operators that it is inside.
	Depth                         int
	Action, Variables, Conditions string
	Estimate                      float64
	// Rows is the number of bindings that it has passed on.
	Rows uint64
}

// Planned is a table that has a plan of its own to show.
type Planned interface {
	// Explain returns the lines of its latest plan, and plans if it has none.
	Explain(env *stmt.Env, tx *storage.Tx) []Line
}

// Explain describes a pipeline.
func (m *Machine) Explain(p *Pipeline) []Line { return m.explain([]*Pipeline{p}) }

// Labels lists some variables.
func (m *Machine) Labels(variables bind.VarSet) string {
	var labels []string
	for _, v := range variables.Slots() {
		labels = append(labels, m.Query.Variables[v].Label)
	}
	return strings.Join(labels, ", ")
}

// explain describes a pipeline of which several goroutines may each have a copy.
func (m *Machine) explain(copies []*Pipeline) (lines []Line) {
	for i, o := range copies[0].Operators {
		stage := o.Base()
		line := Line{Action: stage.Action, Variables: m.Labels(stage.Binds), Estimate: stage.Estimate}
		var twins []Operator
		for _, p := range copies {
			twins = append(twins, p.Operators[i])
			line.Rows += p.Operators[i].Base().rows
		}
		inner := m.explainInside(twins)
		if _, isJoin := o.(*Join); isJoin || inner == nil {
			line.Conditions = conditionText(stage.Conditions)
		}
		lines = append(append(lines, line), indent(inner)...)
	}
	return lines
}

func (m *Machine) explainInside(twins []Operator) []Line {
	var copies []*Pipeline
	for _, twin := range twins {
		switch o := twin.(type) {
		case *Join:
			if table, ok := o.subquery.Table.(Planned); ok {
				return table.Explain(m.Env.Subquery(o.subquery.InputNames), m.Tx)
			}
		case *Optional:
			return m.Explain(o.inner)
		case *HashJoin:
			return m.Explain(o.build)
		case *Union:
			return m.explainBranches(o.branches)
		case *Subplan:
			if len(o.branches) > 1 {
				return m.explainBranches(o.branches)
			}
			copies = append(copies, o.branches[0])
		case *ParallelCount:
			for _, c := range o.Copies {
				copies = append(copies, c.branches[0])
			}
		}
	}
	if copies == nil {
		return nil
	}
	return m.explain(copies)
}

func (m *Machine) explainBranches(branches []*Pipeline) (lines []Line) {
	for _, branch := range branches {
		last := branch.Operators[len(branch.Operators)-1].Base()
		lines = append(lines, Line{Action: "branch", Estimate: last.Estimate, Rows: last.rows})
		lines = append(lines, indent(m.Explain(branch))...)
	}
	return lines
}

func indent(lines []Line) []Line {
	for i := range lines {
		lines[i].Depth++
	}
	return lines
}

func conditionText(conditions []*bind.Condition) string {
	texts := make([]string, len(conditions))
	for i, c := range conditions {
		texts[i] = c.Text()
	}
	return strings.Join(texts, ", ")
}
