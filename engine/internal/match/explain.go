package match

import (
	"fmt"
	"math"
	"strings"
	"time"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

func explain(env *stmt.Env, s *query.Explain) (value.Result, error) {
	f, err := newFinder(s.Find)
	if err != nil {
		return value.Result{}, err
	}
	e := explainer{finder: f, result: value.Table("step", "variables", "conditions", "estimate")}
	err = env.Read(func(tx *storage.Tx) (err error) {
		defer catch(&err)
		start := time.Now()
		if f.prepare(env, tx); s.Analyze {
			e.result.Columns = append(e.result.Columns, "rows")
			found := f.run()
			e.analyzed, e.found = true, found.Len()
			e.result.Summary = fmt.Sprintf("ran in %.3f s", time.Since(start).Seconds())
		}
		e.addSteps([][]step{f.plan.steps}, "")
		e.addOutput()
		return nil
	})
	return e.result, err
}

// explainer writes a row for each step of a plan.
type explainer struct {
	*finder
	result   value.Result
	analyzed bool
	found    int
}

func (e *explainer) add(action string, variables varSet, detail string, estimate float64, rows uint64) {
	var labels []string
	for _, v := range variables.slots() {
		labels = append(labels, e.variables[v].label)
	}
	e.result.Add(value.Text(action), value.Text(strings.Join(labels, ", ")), value.Text(detail), value.Float(math.Ceil(min(estimate, tooMany))))
	if e.analyzed {
		e.result.Add(value.Int(rows))
	}
}

// addSteps describes a chain, of which several goroutines may each have a copy.
func (e *explainer) addSteps(copies [][]step, indent string) {
	for i, s := range copies[0] {
		var rows uint64
		var inner [][]step
		for _, steps := range copies {
			rows += steps[i].base().rows
			inner = append(inner, innerChains(steps[i])...)
		}
		stage := s.base()
		if inner == nil {
			e.add(indent+stage.action, stage.binds, clauseText(stage.clauses), stage.estimate, rows)
			continue
		}
		e.add(indent+stage.action, 0, "", stage.estimate, rows)
		e.addSteps(inner, indent+"  ")
	}
}

func innerChains(s step) (chains [][]step) {
	switch s := s.(type) {
	case *subplan:
		chains = append(chains, s.steps)
	case *parallelCount:
		for _, c := range s.copies {
			chains = append(chains, c.steps)
		}
	}
	return chains
}

func clauseText(clauses []*clause) string {
	texts := make([]string, len(clauses))
	for i, c := range clauses {
		texts[i] = c.text()
	}
	return strings.Join(texts, ", ")
}

func (e *explainer) addOutput() {
	rows, estimate := &e.rows, e.plan.rows
	if e.groups != nil {
		if rows.keys == 0 {
			estimate = 1
		}
		e.add("group", rows.keys, "", estimate, uint64(rows.offered))
	}
	estimate = min(estimate, float64(rows.limit))
	switch limited := rows.limit != stmt.NoLimit; {
	case rows.order != nil && limited:
		e.add("top", 0, e.orderText(), estimate, uint64(e.found))
	case rows.order != nil:
		e.add("sort", 0, e.orderText(), estimate, uint64(e.found))
	case limited || rows.offset > 0:
		e.add("limit", 0, "", estimate, uint64(e.found))
	}
}

func (e *explainer) orderText() string {
	var keys []string
	for _, o := range e.statement.OrderBy {
		key := o.Expr.String()
		if o.Column > 0 {
			key = e.statement.Columns[o.Column-1].Heading()
		}
		if o.Descending {
			key += " DESC"
		}
		keys = append(keys, key)
	}
	return strings.Join(keys, ", ")
}
