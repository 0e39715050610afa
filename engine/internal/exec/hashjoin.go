package exec

import (
	"github.com/kgdb/kgdb/engine/internal/bind"
	"github.com/kgdb/kgdb/engine/internal/scalar"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// JoinKey is the value by which a HashJoin finds its rows. One of the fields is set.
type JoinKey struct {
	Expr     *bind.Expr
	Property *bind.Property
}

// HashJoin joins on equal values, which no index of the graph can do. It runs a
// pipeline once, and hashes its bindings by a key. Each later binding is then joined
// with those whose key may equal its own. A later operator tests the equality itself,
// so rows whose keys have errors go on to that, as they would in a nested loop.
type HashJoin struct {
	Stage
	build *Pipeline
	slots []bind.Slot
	key   JoinKey
	probe *bind.Expr

	rows     rowIndex
	complete bool
	row      []uint64
}

// NewHashJoin returns the join with some operators, which bind those variables and read no others.
func NewHashJoin(build []Operator, binds bind.VarSet, key JoinKey, probe *bind.Expr) *HashJoin {
	j := &HashJoin{slots: binds.Slots(), key: key, probe: probe}
	j.build = NewPipeline(build, consumerFunc(j.keep))
	return j
}

func (j *HashJoin) reset(e extent) {
	if e == ofRun {
		j.build.reset(e)
		j.rows.reset()
		j.complete = false
	}
}

// hashOf returns the same word for equal values, and failed only for an error.
func hashOf(m *Machine, v value.Value, err error) uint64 {
	switch {
	case err != nil:
		return failed
	case scalar.IsNull(v):
		return null
	}
	return min(scalar.Hash(m.Tx, v), failed-1)
}

func (j *HashJoin) keyOf(m *Machine) (value.Value, error) {
	if j.key.Expr != nil {
		return m.eval(j.key.Expr)
	}
	return m.property(j.key.Property), nil
}

func (j *HashJoin) keep(m *Machine, _ uint64) bool {
	v, err := j.keyOf(m)
	key, _ := j.rows.addKey(m, []uint64{hashOf(m, v, err)})
	j.row = gather(j.row[:0], m.words, j.slots)
	j.rows.addRow(m, key, j.row)
	return true
}

func (j *HashJoin) push(m *Machine, ways uint64) bool {
	if !j.complete {
		j.build.Run(m)
		j.complete = true
	}
	v, err := m.eval(j.probe)
	switch hash := hashOf(m, v, err); hash {
	case failed:
		for key := range j.rows.lists {
			if !j.emit(m, key, ways) {
				return false
			}
		}
		return true
	case null:
	default:
		if key, found := j.rows.keys.find(hash); found && !j.emit(m, key, ways) {
			return false
		}
	}
	key, found := j.rows.keys.find(failed)
	return !found || j.emit(m, key, ways)
}

func (j *HashJoin) emit(m *Machine, key int, ways uint64) bool {
	for i := j.rows.lists[key].first; i >= 0; i = j.rows.next[i] {
		scatter(m.words, j.slots, j.rows.words[int(i)*len(j.slots):])
		if !j.pass(m, ways) {
			return false
		}
	}
	return true
}
