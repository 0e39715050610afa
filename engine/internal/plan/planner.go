// Package plan turns a logical plan into a pipeline of operators: the second of
// the stages bind, plan and execute.
//
// The planner binds one variable at a time, as in a worst-case optimal join
// (Ngo et al. 2012). It starts from a partial plan with every condition pending,
// and repeats three steps until none is left:
//
//  1. Apply the conditions whose variables are all bound, the cheapest first.
//  2. Turn each independent part that binds no wanted variable into a count or a
//     semi-join, and drop the repeats that an unwanted variable has caused.
//  3. Choose a move that binds more variables (moves.go).
//
// Several first moves are each planned to the end and compared by cost. Later
// moves are greedy. Cardinalities come from the stored counts of edges and
// nodes, assuming independence (Selinger et al. 1979).
//
// A plan holds no ids, and stays correct whatever the graph holds. A [Planner]
// keeps it for as long as the sizes stay in the same orders of magnitude.
package plan

import (
	"math/bits"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/exec"
	"github.com/kgdb/kgdb/storage"
)

// mostKeptPlans bounds the plans that one query keeps for different sizes of its constants.
const mostKeptPlans = 8

// Goal says what the consumer of a plan needs.
type Goal struct {
	// Wanted are the variables that it reads.
	Wanted bind.VarSet
	// GroupKeys are those of them by which it groups.
	GroupKeys bind.VarSet
	// Counted are those of which it matters only whether they are null.
	Counted bind.VarSet
	// CountsBindings says that it needs the number of ways to bind all the
	// variables. Otherwise it gets each binding of Wanted once.
	CountsBindings bool
	// Repeats says that the plan runs many times in one transaction.
	Repeats bool
}

// Plan is a physical plan.
type Plan struct {
	*exec.Pipeline
	// Rows estimates the bindings that it gives.
	Rows float64
	// GroupKey is the goal's GroupKeys in the order of the plan's loops.
	GroupKey exec.Key
}

// Planner makes and keeps the plans of one query, for one machine and consumer.
type Planner struct {
	m        *exec.Machine
	goal     Goal
	consumer exec.Consumer
	anchors  []anchor
	kept     []keptPlan
	buffer   []storage.NodeID
}

type keptPlan struct {
	// sizes is a hash of the orders of magnitude that the plan was made for.
	sizes uint64
	plan  *Plan
}

// NewPlanner returns a planner for the machine's query.
func NewPlanner(m *exec.Machine, goal Goal, consumer exec.Consumer) *Planner {
	return &Planner{m: m, goal: goal, consumer: consumer, anchors: rivalAnchors(m.Query)}
}

// Plan returns a plan for the constants with which the machine has started.
// mayStop says that the consumer may stop it early.
func (p *Planner) Plan(mayStop bool) *Plan {
	sizes := p.measure(mayStop)
	for _, kept := range p.kept {
		if kept.sizes == sizes {
			kept.plan.NewInputs()
			return kept.plan
		}
	}
	given := p.m.Query.Given.Set()
	whole := &partial{
		estimator: newEstimator(p.m, p.anchors),
		wanted:    p.goal.Wanted | given, groupKeys: p.goal.GroupKeys, counted: p.goal.Counted,
		mayStop: mayStop, repeats: p.goal.Repeats, outermost: true,
		pending: p.m.Query.Conditions, bound: given, outer: given, rows: 1,
	}
	if p.goal.CountsBindings {
		whole.goal = allBindings
	}
	whole.complete()
	plan := &Plan{exec.NewPipeline(whole.operators, p.consumer), whole.rows, whole.keyOf(whole.groupKeys)}
	if len(p.kept) == mostKeptPlans {
		p.kept = p.kept[1:]
	}
	p.kept = append(p.kept, keptPlan{sizes, plan})
	return plan
}

// Release forgets the transaction, but keeps the plans.
func (p *Planner) Release() {
	for _, kept := range p.kept {
		kept.plan.Release()
	}
	p.m.Release()
}

func (p *Planner) measure(mayStop bool) (sizes uint64) {
	mix := func(size int) { sizes = sizes*67 + uint64(bits.Len(uint(size))) }
	if mayStop {
		mix(1)
	}
	m := p.m
	mix(m.Tx.NodeCount())
	for i := range m.Query.Constants {
		if c := &m.Query.Constants[i]; c.Kind == bind.RelationKind {
			mix(m.Tx.Relation(m.Relation(c.Slot)).Edges)
		}
	}
	for _, list := range m.Query.Lists {
		mix(len(m.Nodes(list)))
	}
	for _, c := range m.Query.Conditions {
		if usesNameIndex(c) {
			mix(len(m.PrefixOf(c.Like)))
		}
	}
	for i := range p.anchors {
		p.buffer = p.anchors[i].measure(m, p.buffer)
		mix(len(p.buffer) / 16)
	}
	return sizes
}
