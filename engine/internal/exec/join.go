package exec

import (
	"cmp"
	"slices"

	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/internal/halt"
)

// A batch of inputs starts small, since nothing is known of the rows that each
// gives, and grows while those rows stay within cacheBytes.
const (
	firstBatch, largestBatch = 16, 1 << 16
	batchGrowth              = 4
	cacheBytes               = 16 << 20
	// bytesPerInput is about the memory of an input's environment and its waiting binding.
	bytesPerInput = 320
	// cachesPerBudget keeps a batch a small part of a small budget.
	cachesPerBudget = 8
)

// JoinMethod is the way in which a Join runs its table.
type JoinMethod uint8

// The methods. The first two are for a table without inputs among the variables.
const (
	// Stream passes rows on as the table gives them. It is for a join that runs once.
	Stream JoinMethod = iota
	// Materialize runs the table once, and hashes its rows by the columns that are bound.
	Materialize
	// PerInput runs the table for each new combination of inputs (a lateral join).
	PerInput
	// Batched is PerInput that holds bindings back until it has a batch of them. It
	// suits only the outermost pipeline, since others must answer for each binding.
	Batched
)

// Join joins bindings with the rows of a subquery.
type Join struct {
	Stage
	// MayStop says that the operators after it may want only the first rows.
	MayStop bool
	// Unrepeated says that no two bindings have the same inputs, so that rows are not worth keeping.
	Unrepeated bool
	// Least, if set, is a constant that a later test wants the table's column Floored to reach.
	Least   *bind.Expr
	Floored int

	subquery *bind.Subquery
	method   JoinMethod
	bound    bind.VarSet
	// boundSlots and inputSlots are those of bound and of the subquery's inputs.
	boundSlots, inputSlots []bind.Slot

	rows     rowIndex
	complete bool // says that a materialized table has run
	waiting  waitingBindings
	// batchSize is the number of bindings at which the waiting ones are answered.
	batchSize int

	// These buffers serve one call.
	key, row, saved []uint64
	inputs          []value.Value
	envs            []stmt.Env
	batch           stmt.Batch
}

// NewJoin returns the join with a subquery, for bindings of the variables in bound.
func NewJoin(s *bind.Subquery, method JoinMethod, bound bind.VarSet) *Join {
	j := &Join{subquery: s, method: method, bound: bound, boundSlots: bound.Slots(), batchSize: 1}
	for _, input := range s.Inputs {
		j.inputSlots = append(j.inputSlots, input.Slot)
	}
	if method == Batched {
		j.batchSize = firstBatch
	}
	return j
}

// waitingBindings are those whose inputs are yet to be asked about.
type waitingBindings struct {
	words   []uint64
	entries []waitingBinding
}

type waitingBinding struct {
	ways    uint64
	pending error
	// key is the number of its inputs in the join's rows.
	key int
}

func (w *waitingBindings) reset() {
	w.words = w.words[:0]
	w.entries = w.entries[:0]
}

func (j *Join) reset(e extent) {
	if e == ofRun || j.inputSlots != nil {
		j.rows.reset()
		j.complete = false
	}
	if e == ofRun {
		clear(j.envs[:cap(j.envs)])
		j.batchSize = min(j.batchSize, firstBatch)
	}
}

func (j *Join) push(m *Machine, ways uint64) bool {
	switch j.method {
	case Stream:
		return j.stream(m, ways)
	case Materialize:
		return j.probe(m, ways)
	}
	if m.holds(j.inputSlots, failed) {
		return j.passWithoutRow(m, ways)
	}
	w := &j.waiting
	w.words = gather(grow(m, w.words, len(j.boundSlots)), m.words, j.boundSlots)
	w.entries = add(m, w.entries, waitingBinding{ways: ways, pending: m.pending})
	return len(w.entries) < j.batchSize || j.flush(m)
}

// passWithoutRow lets a binding whose input has an error go on to raise it.
func (j *Join) passWithoutRow(m *Machine, ways uint64) bool {
	for _, c := range j.subquery.Columns {
		if !j.bound.Covers(c.Vars) && c.Kind != bind.ValueKind {
			return true
		} else if !j.bound.Covers(c.Vars) {
			m.words[c.Slot] = failed
		}
	}
	return j.pass(m, ways)
}

// addInputs notes the inputs of the current binding for the next scan.
func (j *Join) addInputs(m *Machine) {
	j.inputs = grow(m, j.inputs, len(j.inputSlots))
	for _, input := range j.subquery.Inputs {
		j.inputs = append(j.inputs, m.Value(input))
	}
}

// scan runs the table for the count combinations in j.inputs, and passes each
// usable row to take, as words.
func (j *Join) scan(m *Machine, count int, take func(input int, row []uint64) bool) {
	env := m.Env.SubqueryFor(j.subquery.InputNames, j.demand(m))
	width := len(j.inputSlots)
	j.envs = grow(m, j.envs[:0], count)[:count]
	j.batch = grow(m, j.batch[:0], count)
	for i := range count {
		j.envs[i] = *env
		j.envs[i].SetInputs(j.inputs[i*width : (i+1)*width])
		j.batch = append(j.batch, &j.envs[i])
	}
	columns := len(j.subquery.Table.Columns())
	var stopped error
	_, err := j.subquery.Table.Scan(m.Tx, j.batch, func(input int, cells ...value.Value) (more bool) {
		defer halt.Catch(&stopped) // The table may be calling from another goroutine.
		for row := range slices.Chunk(cells, columns) {
			if m.tick(1); j.convert(m, row) && !take(input, j.row) {
				return false
			}
		}
		return true
	})
	j.inputs = j.inputs[:0]
	halt.On(cmp.Or(stopped, value.At(j.subquery.Pos, err)))
}

func (j *Join) demand(m *Machine) stmt.Demand {
	d := stmt.Demand{MayStop: j.MayStop && j.method == Stream, Shares: m.Shares}
	if j.Least != nil {
		if least, ok := scalar.Number(m.Tx, m.Value(j.Least)); ok {
			d.Floor = stmt.Floor{Column: j.Floored, Least: least.Float()}
		}
	}
	return d
}

// convert puts a row's words in j.row, and reports whether it has one for each column.
func (j *Join) convert(m *Machine, cells []value.Value) bool {
	j.row = j.row[:0]
	for i := range j.subquery.Columns {
		c := &j.subquery.Columns[i]
		word, ok := m.convert(cells[c.Index], &c.Target)
		if !ok {
			return false
		}
		j.row = append(j.row, word)
	}
	return true
}

// emit passes on the binding joined with a row, if the two agree.
func (j *Join) emit(m *Machine, row []uint64, ways uint64) bool {
	for i := range j.subquery.Columns {
		if !m.accept(&j.subquery.Columns[i].Target, row[i], j.bound) {
			return true
		}
	}
	return j.pass(m, ways)
}

func (j *Join) emitAll(m *Machine, key int, ways uint64) bool {
	width := len(j.subquery.Columns)
	for i := j.rows.lists[key].first; i >= 0; i = j.rows.next[i] {
		if m.tick(1); !j.emit(m, j.rows.words[int(i)*width:][:width], ways) {
			return false
		}
	}
	return true
}

func (j *Join) stream(m *Machine, ways uint64) bool {
	more := true
	j.addInputs(m)
	j.scan(m, 1, func(_ int, row []uint64) bool {
		more = j.emit(m, row, ways)
		return more
	})
	return more
}

// probe is a hash join whose build side is the table.
func (j *Join) probe(m *Machine, ways uint64) bool {
	if !j.complete {
		j.addInputs(m)
		j.scan(m, 1, func(_ int, row []uint64) bool {
			key, _ := j.rows.addKey(m, j.joinKey(m, row))
			j.rows.addRow(m, key, row)
			return true
		})
		j.complete = true
	}
	j.row = j.row[:0]
	for _, c := range j.subquery.Columns {
		j.row = append(j.row, m.words[c.Slot])
	}
	key, found := j.rows.keys.find(j.joinKey(m, j.row)...)
	return !found || j.emitAll(m, key, ways)
}

// joinKey returns a key that is the same for all rows that agree in the bound columns.
func (j *Join) joinKey(m *Machine, row []uint64) []uint64 {
	j.key = j.key[:0]
	for i, c := range j.subquery.Columns {
		switch {
		case !j.bound.Covers(c.Vars):
		case c.Kind == bind.ValueKind && row[i] != failed:
			j.key = append(j.key, scalar.Hash(m.Tx, m.decode(c.Kind, row[i])))
		default:
			j.key = append(j.key, row[i])
		}
	}
	return j.key
}

// flush answers the waiting bindings, in order. It leaves the machine's binding
// as it was, since the operators before the join may be in the middle of it.
func (j *Join) flush(m *Machine) (more bool) {
	w := &j.waiting
	if len(w.entries) == 0 {
		return true
	}
	j.saved = gather(j.saved[:0], m.words, j.boundSlots)
	pending := m.pending
	j.ask(m)
	more = true
	for i := 0; i < len(w.entries) && more; i++ {
		scatter(m.words, j.boundSlots, w.words[i*len(j.boundSlots):])
		m.pending = w.entries[i].pending
		more = j.emitAll(m, w.entries[i].key, w.entries[i].ways)
	}
	w.reset()
	scatter(m.words, j.boundSlots, j.saved)
	m.pending = pending
	return more
}

// ask runs the table for those inputs of the waiting bindings whose rows are not at hand.
func (j *Join) ask(m *Machine) {
	fits := func(bytes int) bool { return bytes <= cacheBytes && m.Env.Budget.Allows(cachesPerBudget*int64(bytes)) }
	if j.Unrepeated || !fits(j.rows.bytes()) {
		j.rows.reset()
	}
	w := &j.waiting
	firstNew, bytesBefore := len(j.rows.lists), j.rows.bytes()
	for i := range w.entries {
		scatter(m.words, j.boundSlots, w.words[i*len(j.boundSlots):])
		isNew := true
		if j.Unrepeated {
			w.entries[i].key = j.rows.addList(m)
		} else {
			j.key = gather(j.key[:0], m.words, j.inputSlots)
			w.entries[i].key, isNew = j.rows.addKey(m, j.key)
		}
		if isNew {
			j.addInputs(m)
		}
	}
	if count := len(j.rows.lists) - firstNew; count > 0 {
		j.scan(m, count, func(input int, row []uint64) bool {
			j.rows.addRow(m, firstNew+input, row)
			return true
		})
	}
	used := j.rows.bytes() - bytesBefore + len(w.entries)*bytesPerInput
	if j.method == Batched && fits(batchGrowth*used) {
		j.batchSize = min(batchGrowth*j.batchSize, largestBatch)
	}
}

// rowIndex holds rows of words by key, each key's in order of arrival.
type rowIndex struct {
	keys  tupleTable
	lists []rowList // by key
	words []uint64
	next  []int32 // by row: the next one of its key, or -1
}

type rowList struct{ first, last int32 }

func (x *rowIndex) reset() {
	x.keys.reset()
	x.lists = x.lists[:0]
	x.words = x.words[:0]
	x.next = x.next[:0]
}

func (x *rowIndex) bytes() int {
	const bytesPerKey = 40
	return 8*len(x.words) + 4*len(x.next) + bytesPerKey*len(x.lists)
}

func (x *rowIndex) addKey(m *Machine, key []uint64) (number int, isNew bool) {
	if number, isNew = x.keys.add(m, key...); isNew {
		x.addList(m)
	}
	return number, isNew
}

// addList starts a list of rows, and returns its number.
func (x *rowIndex) addList(m *Machine) int {
	x.lists = add(m, x.lists, rowList{first: -1})
	return len(x.lists) - 1
}

func (x *rowIndex) addRow(m *Machine, key int, row []uint64) {
	number, l := int32(len(x.next)), &x.lists[key]
	x.words = append(grow(m, x.words, len(row)), row...)
	x.next = add(m, x.next, -1)
	if l.first < 0 {
		l.first = number
	} else {
		x.next[l.last] = number
	}
	l.last = number
}
