// Package exec runs physical plans: the last of the stages bind, plan and execute.
//
// A plan is a [Pipeline] of operators in the push model (Neumann, Efficiently
// Compiling Efficient Query Plans, 2011). They share one binding, an array of
// 64-bit words in the [Machine], indexed by slot. An operator writes the slots
// that it binds and calls the next, so nothing is copied between operators and
// the loops nest as in a hand-written join. Nodes stay ids until the last
// consumer, which groups, sorts and names them.
//
// Every call carries a multiplicity: the number of ways to bind the variables
// that were counted and not listed.
//
// An error in arithmetic does not stop a run at once, since a later condition
// may reject the row. The row goes on with the error attached, passes the tests
// that cannot be evaluated, and raises it only at the end of the pipeline.
//
// Cancellation and the memory budget stop a run by package halt, so callers
// need halt.Guard.
package exec

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
)

// Consumer takes bindings, one at a time, from the machine.
type Consumer interface {
	// push takes a binding with its multiplicity. It returns false once it wants no more.
	push(m *Machine, ways uint64) bool
}

// Operator is a Consumer that extends or tests each binding and passes it on.
type Operator interface {
	Consumer
	Base() *Stage
	reset(extent)
}

// extent is how much an operator forgets when it is reset.
type extent uint8

const (
	// ofInputs is all that depends on constants. The transaction stays the same.
	ofInputs extent = iota
	// ofRun is all that refers to the transaction.
	ofRun
)

// Stage is what all operators have.
type Stage struct {
	next Consumer
	// The rest is for EXPLAIN.
	Action     string
	Binds      bind.VarSet
	Conditions []*bind.Condition
	Estimate   float64
	rows       uint64
}

// Base returns s.
func (s *Stage) Base() *Stage { return s }

func (s *Stage) reset(extent) {}

func (s *Stage) pass(m *Machine, ways uint64) bool {
	s.rows++
	m.tick(1)
	return s.next.push(m, ways)
}

// Pipeline is a chain of operators.
type Pipeline struct {
	Operators []Operator
	first     Consumer
	// These are the operators that hold something back until the pipeline ends.
	joins     []*Join
	distincts []*Distinct
}

// NewPipeline joins operators to each other, and the last of them to a consumer.
func NewPipeline(operators []Operator, last Consumer) *Pipeline {
	p := &Pipeline{Operators: operators, first: last}
	for _, o := range slices.Backward(operators) {
		o.Base().next = p.first
		p.first = o
	}
	for _, o := range operators {
		switch o := o.(type) {
		case *Extend:
			o.findOnward()
		case *Join:
			p.joins = append(p.joins, o)
		case *Distinct:
			p.distincts = append(p.distincts, o)
		}
	}
	return p
}

// Run pushes the machine's binding through the pipeline, and reports whether
// its consumer would take more.
func (p *Pipeline) Run(m *Machine) bool { return p.push(m, 1) }

func (p *Pipeline) push(m *Machine, ways uint64) bool {
	for _, d := range p.distincts {
		d.seen.reset()
	}
	more := p.first.push(m, ways)
	for _, j := range p.joins {
		more = more && j.flush(m)
		j.waiting.reset()
	}
	return more
}

// NewInputs forgets the results for the last values of the inputs.
func (p *Pipeline) NewInputs() { p.reset(ofInputs) }

// Release forgets the transaction, but keeps buffers for another run.
func (p *Pipeline) Release() { p.reset(ofRun) }

func (p *Pipeline) reset(e extent) {
	for _, o := range p.Operators {
		o.reset(e)
	}
}

// Yield is the Consumer that calls a function, which may read the binding.
type Yield func() (more bool)

func (y Yield) push(m *Machine, _ uint64) bool {
	m.raisePending()
	return y()
}

// consumerFunc ends the pipeline of an operator that has one inside it.
type consumerFunc func(m *Machine, ways uint64) bool

func (f consumerFunc) push(m *Machine, ways uint64) bool { return f(m, ways) }
