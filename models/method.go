package models

import (
	"context"

	"github.com/kgdb/kgdb/internal/parallel"
)

// Method is a way to learn a model from a graph. What its models can answer
// is told by the further interfaces that they implement, such as Ranker.
type Method interface {
	// Name is the word after USING, in capitals.
	Name() string
	// Options lists what WITH may set, besides Seed.
	Options() []Option
	// Reads lists the relations whose changes can make task's model stale, or
	// nil for all of them.
	Reads(task Task) []Relation
	// Train fits a model to a complete graph. The result must not depend on
	// task.Threads.
	Train(ctx context.Context, g *Graph, task Task) (Model, error)
	// Decode reads what the model's Encode wrote, or fails without panicking.
	Decode(d *Decoder) (Model, error)
}

// As returns a method as one with a further capability T, such as Profiler, if
// it has it. It looks through wrappers, which have an Unwrap method.
func As[T Method](method Method) (capable T, ok bool) {
	for {
		if capable, ok = method.(T); ok {
			return capable, true
		}
		wrapper, wraps := method.(interface{ Unwrap() Method })
		if !wraps {
			return capable, false
		}
		method = wrapper.Unwrap()
	}
}

// Model is a trained model. It is immutable and safe for concurrent use, and
// holds no graph: each question brings the live one, which may have gained or
// lost nodes, types, relations and edges since training.
type Model interface {
	// Encode writes the model. Every id must go through the encoder's methods
	// for ids, which translate them, so order by id does not survive.
	Encode(e *Encoder)
	// Describe lists what DESCRIBE MODEL shows.
	Describe() []Fact
}

// Checker is a model that can vouch for the bulk that decoding passed over.
type Checker interface {
	// Check reads all of it, and returns ErrMalformed if it is not sound.
	Check(ctx context.Context) error
}

// Check reads whatever decoding m left unread.
func Check(ctx context.Context, m Model) error {
	if checker, ok := m.(Checker); ok {
		return checker.Check(ctx)
	}
	return nil
}

// Fact is one line of a model's description.
type Fact struct {
	Name, Value string
	// Of lists the relations that the line is about, whose names follow Name.
	Of []Relation
}

// Task says what to train.
type Task struct {
	// For and From are the relations named in those clauses, in ascending order.
	For, From []Relation
	// All is set for FOR *. For then lists every relation, and one that is too
	// small to learn from must not fail the others.
	All      bool
	Settings Settings
	// Previous is the model being refreshed, if any, in the graph's ids.
	Previous Model
	// HeldOut, if set, marks edges of For that will calibrate the model. They
	// are in the graph as evidence, but must not be fitted as answers unless
	// the method can take an edge's influence out when it is hidden.
	HeldOut func(Edge) bool
	// Number, if set, reads a node's name as a number, for the time option.
	Number func(Node) (float64, bool)
	// EdgeTime is set if the time option names a property of edges. It dates a
	// stored edge, or gives NaN.
	EdgeTime func(Edge) float64
	// Words is the type of the nodes that are words, or Untyped if none is.
	Words Type
	Runtime
}

// Runtime is what a long computation may use. Its zero value means one
// thread, no limit on memory and no reports.
type Runtime struct {
	Threads int
	// OnProgress may be called from any goroutine, as often as is convenient.
	OnProgress func(Progress)
	// OnReserve claims memory until the computation ends, or refuses it.
	OnReserve func(bytes int64) error
}

// Progress says how far a computation has come.
type Progress struct {
	// Done and Total count steps of about equal cost. Total is 0 if unknown.
	Done, Total int64
	// Detail is a short note, such as the sweep and the likelihood.
	Detail string
}

// Workers is the number of goroutines to use.
func (r Runtime) Workers() int { return max(1, r.Threads) }

// Report tells the user how far the computation has come.
func (r Runtime) Report(p Progress) {
	if r.OnProgress != nil {
		r.OnProgress(p)
	}
}

// Parallel does the jobs from 0 to count-1 on the runtime's threads, until one
// fails or ctx ends, and reports its progress with this detail.
func (r Runtime) Parallel(ctx context.Context, detail string, count int, job func(ctx context.Context, i int) error) error {
	return parallel.For(ctx, r.Workers(), count, func(ctx context.Context, _, i int) error {
		r.Report(Progress{Done: int64(i), Total: int64(count), Detail: detail})
		return job(ctx, i)
	})
}

// Reserve must be called before an allocation whose size the data or the
// options decide, so that one that is too large is an error and not a crash.
func (r Runtime) Reserve(bytes int64) error {
	if r.OnReserve == nil {
		return nil
	}
	return r.OnReserve(bytes)
}

// DataError says that the graph or the options cannot give the model or the
// answer that was asked for.
type DataError struct {
	// Relation is the relation at fault, or NoRelation. Methods know no names,
	// so the message reads on from that relation's name: "has only 3 edges".
	Relation Relation
	Message  string
	// Hint is the way out.
	Hint string
}

func (e *DataError) Error() string {
	if e.Relation == NoRelation {
		return e.Message
	}
	return "the relation " + e.Message
}
