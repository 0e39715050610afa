package exec

import (
	"math"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/internal/halt"
	"github.com/kgdb/kgdb/storage"
)

const (
	// NoNode is the id of null, and of a parameter that names no node. It has no edges.
	NoNode storage.NodeID = math.MaxUint32
	// workPerCheck is how many small operations may pass between looks at the
	// context. The costliest, a point read, takes a few microseconds.
	workPerCheck = 4096
	// bytesPerTick is how much text counts as one operation.
	bytesPerTick = 256
	// smallMemory is how much text may go unreserved, and how large a buffer
	// may be kept for the next run.
	smallMemory = 64 << 10
	// maxCount is where counts saturate.
	maxCount = math.MaxInt64
)

// Machine is the state that the operators of a plan share while it runs. It
// serves one goroutine.
type Machine struct {
	Env   *stmt.Env
	Tx    *storage.Tx
	Query *bind.Query
	// Shares is set while the machine runs a share of some work.
	Shares stmt.Shares

	// words holds the current binding, by slot.
	words      []uint64
	dictionary dictionary
	lists      []list
	functions  scalar.Functions
	// starts counts the times that the constants have been resolved.
	starts int

	// pending is the error that the current binding raises if it reaches the end.
	pending error
	// failure is the error that the word failed stands for.
	failure error

	work int
	// owed is memory taken and not yet reserved.
	owed int64
	// large says that the run's buffers are not worth keeping.
	large bool
}

// NewMachine returns a machine for the plans of one query.
func NewMachine(q *bind.Query) *Machine {
	return &Machine{Query: q, words: make([]uint64, q.Slots), lists: make([]list, len(q.Lists))}
}

// Start resolves the query's constants for a run. If the machine has not been
// released since its last start in tx, only the inputs can have changed.
func (m *Machine) Start(env *stmt.Env, tx *storage.Tx) {
	m.Env = env
	m.starts++
	isFirst := m.Tx != tx
	if isFirst {
		m.Tx = tx
		m.functions = scalar.Functions{Tx: tx, Memory: env}
	}
	m.resolveConstants(isFirst)
}

// Threads returns how many goroutines the machine may keep busy.
func (m *Machine) Threads() int {
	if m.Shares.All > 0 {
		return 1
	}
	return m.Env.Threads
}

// Release forgets the run.
func (m *Machine) Release() {
	m.Env = nil
	m.Tx = nil
	m.functions = scalar.Functions{}
	m.dictionary.reset()
	m.owed = 0
}

// IsSmall reports whether the run's buffers may outlive its claim on the budget.
func (m *Machine) IsSmall() bool { return !m.large }

// Node returns the node in a slot.
func (m *Machine) Node(s bind.Slot) storage.NodeID { return storage.NodeID(m.words[s]) }

// Relation returns the relation in a slot.
func (m *Machine) Relation(s bind.Slot) storage.RelationID { return storage.RelationID(m.words[s]) }

// Type returns the type in a slot.
func (m *Machine) Type(s bind.Slot) storage.TypeID { return storage.TypeID(m.words[s]) }

// Give sets the variable that the caller binds to the id of a node or a relation.
func (m *Machine) Give(id uint32) { m.words[m.Query.Given] = uint64(id) }

// holds reports whether one of the slots has that word.
func (m *Machine) holds(slots []bind.Slot, word uint64) bool {
	return slices.ContainsFunc(slots, func(s bind.Slot) bool { return m.words[s] == word })
}

// tick counts work, and now and then halts if the statement was cancelled.
func (m *Machine) tick(work int) {
	if m.work += work; m.work >= workPerCheck {
		m.checkContext()
	}
}

func (m *Machine) checkContext() {
	m.work = 0
	halt.On(m.Env.Ctx.Err())
}

// passFailed passes on a binding for which an expression could not be evaluated.
func (s *Stage) passFailed(m *Machine, ways uint64, err error) bool {
	before := m.pending
	if before == nil {
		m.pending = err
	}
	m.failure = m.pending
	more := s.pass(m, ways)
	m.pending = before
	return more
}

// raisePending halts if the binding, which has passed every condition, has an error.
func (m *Machine) raisePending() {
	if m.pending != nil {
		err := m.pending
		m.pending = nil
		halt.With(err)
	}
}

// charge counts memory taken, or given up if negative, and halts past the budget.
func (m *Machine) charge(bytes int) {
	if m.owed += int64(bytes); m.owed > smallMemory {
		halt.On(m.Env.Reserve(m.owed))
		m.owed = 0
	} else if m.owed < 0 {
		m.Env.Release(-m.owed)
		m.owed = 0
	}
}

// grow makes room in s for n more items, at the budget's expense.
func grow[T any](m *Machine, s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	s, err := stmt.Grow(m.Env, s, n)
	halt.On(err)
	m.large = m.large || cap(s)*int(unsafe.Sizeof(s[0])) > smallMemory
	return s
}

// add is append at the budget's expense.
func add[T any](m *Machine, s []T, item T) []T { return append(grow(m, s, 1), item) }

// sortFunc is slices.SortFunc for slices long enough to need cancelling.
func sortFunc[T any](m *Machine, s []T, compare func(a, b T) int) {
	slices.SortFunc(s, func(a, b T) int {
		m.tick(1)
		return compare(a, b)
	})
}

// times multiplies counts, saturating at maxCount.
func times(a, b uint64) uint64 {
	high, low := bits.Mul64(a, b)
	if high != 0 {
		return maxCount
	}
	return min(low, maxCount)
}

// plus adds counts, saturating at maxCount.
func plus(a, b uint64) uint64 { return min(a+b, maxCount) }
