package match

import (
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// Matcher runs the conditions of a statement other than FIND. It lasts as long
// as its transaction goes unwritten, and serves one goroutine.
type Matcher struct {
	program *program
	wanted  []slot
	yield   func() bool
}

// Prepare checks and plans conditions, of which there may be none. given is
// the node variable that EachWith binds, or is empty. The variables in wanted,
// which may include given, are what the Matcher's other methods number.
func Prepare(env *stmt.Env, tx *storage.Tx, where []query.Condition, given string, wanted []query.Term) (q *Matcher, err error) {
	defer catch(&err)
	p := newPattern(where, given)
	q = new(Matcher)
	for _, e := range wanted {
		q.wanted = append(q.wanted, p.wanted(e.Text, e.Pos))
	}
	if p.err != nil {
		return nil, p.err
	}
	q.program = newProgram(p, distinctRows, setOf(q.wanted)|p.given.bit(), yielder{q})
	q.program.prepare(env, tx, given != "")
	return q, nil
}

// Each calls yield for each distinct binding of the wanted variables, until it
// returns false. Only yield may read the binding.
func (q *Matcher) Each(yield func() bool) (err error) {
	defer catch(&err)
	q.yield = yield
	q.program.first.run(q.program.m, 1)
	return nil
}

// EachWith is Each with the given variable bound to n.
func (q *Matcher) EachWith(n storage.NodeID, yield func() bool) error {
	for _, s := range q.program.plan.steps {
		if d, ok := s.(*distinct); ok {
			d.release()
		}
	}
	q.program.m.values[q.program.given] = uint64(n)
	return q.Each(yield)
}

// Kind returns what wanted variable i stands for.
func (q *Matcher) Kind(i int) Kind { return q.program.kind(q.wanted[i]) }

// Value returns wanted variable i as a cell of a result.
func (q *Matcher) Value(i int) value.Value {
	return q.program.m.value(q.Kind(i), q.program.m.values[q.wanted[i]])
}

// Node returns wanted variable i, which is of NodeKind.
func (q *Matcher) Node(i int) storage.NodeID { return q.program.m.node(q.wanted[i]) }

// Relation returns wanted variable i, which is of RelationKind.
func (q *Matcher) Relation(i int) storage.RelationID { return q.program.m.relation(q.wanted[i]) }

// Weight returns wanted variable i, which is of WeightKind.
func (q *Matcher) Weight(i int) float64 { return q.program.m.weight(q.wanted[i]) }

type yielder struct{ *Matcher }

func (y yielder) run(*machine, uint64) bool { return y.yield() }
