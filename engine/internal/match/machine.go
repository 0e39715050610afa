package match

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/storage"
)

const (
	// noNode is the value of a parameter that names no node. It has no edges.
	noNode storage.NodeID = math.MaxUint32
	// workPerCheck is how many small operations may pass between looks at the
	// context. The dearest, a point read, takes a few microseconds.
	workPerCheck = 4096
	// smallMemory is how much text may go unreserved, and how large a buffer
	// may be kept for the next run.
	smallMemory = 64 << 10
	// tooMany is where counts saturate.
	tooMany = math.MaxInt64
)

// machine is the state that the steps of a plan share while it runs.
type machine struct {
	env *stmt.Env
	tx  *storage.Tx
	// values holds the current binding, by slot: an id, or a weight's bits.
	values []uint64
	texts  texts
	work   int
	// owed is memory taken and not yet reserved.
	owed int64
	// large says that the run's buffers are not worth keeping.
	large bool
}

// halt is the panic that unwinds a run when it is cancelled or out of memory.
type halt struct{ err error }

// catch turns a halt into an error. Defer it.
func catch(err *error) {
	switch r := recover().(type) {
	case nil:
	case halt:
		*err = r.err
	default:
		panic(r)
	}
}

func must(err error) {
	if err != nil {
		panic(halt{err})
	}
}

// tick counts work, and now and then halts if the statement was cancelled.
func (m *machine) tick(work int) {
	if m.work += work; m.work >= workPerCheck {
		m.checkContext()
	}
}

func (m *machine) checkContext() {
	m.work = 0
	must(m.env.Ctx.Err())
}

// charge counts memory taken, or given up if negative, and halts past the budget.
func (m *machine) charge(bytes int) {
	if m.owed += int64(bytes); m.owed > smallMemory {
		must(m.env.Reserve(m.owed))
		m.owed = 0
	} else if m.owed < 0 {
		m.env.Release(-m.owed)
		m.owed = 0
	}
}

// grow makes room in s for n more items, at the budget's expense.
func grow[T any](m *machine, s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	s, err := stmt.Grow(m.env, s, n)
	must(err)
	m.large = m.large || cap(s)*int(unsafe.Sizeof(s[0])) > smallMemory
	return s
}

// push is append at the budget's expense.
func push[T any](m *machine, s []T, item T) []T { return append(grow(m, s, 1), item) }

// sortFunc is slices.SortFunc for slices long enough to need cancelling.
func sortFunc[T any](m *machine, s []T, compare func(a, b T) int) {
	slices.SortFunc(s, func(a, b T) int {
		m.tick(1)
		return compare(a, b)
	})
}

func (m *machine) node(s slot) storage.NodeID { return storage.NodeID(m.values[s]) }

func (m *machine) relation(s slot) storage.RelationID { return storage.RelationID(m.values[s]) }

func (m *machine) weight(s slot) float64 { return math.Float64frombits(m.values[s]) }

// times multiplies counts, saturating at tooMany.
func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high != 0 {
		return tooMany
	}
	return min(low, tooMany)
}

// plus adds counts, saturating at tooMany.
func plus(a, b uint64) uint64 { return min(a+b, tooMany) }
