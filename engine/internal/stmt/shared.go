package stmt

import (
	"slices"

	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/query"
	"github.com/kgdb/kgdb/storage"
)

// ShareSubqueries is for a statement that binds or matches its conditions more
// than once in one state of the graph, as a write does for each edge that it
// lists. A subquery without inputs then still runs once, which READ needs since
// a pipe cannot be read again. scans is how often the conditions will be matched.
func (e *Env) ShareSubqueries(scans int) {
	e.run.shared = &sharedTables{keepRows: scans > 1}
}

type sharedTables struct {
	keepRows    bool
	byStatement map[query.Statement]Table
}

// bind returns the one table of s. A FIND is not shared, so that the planner can still see into it.
func (t *sharedTables) bind(e *Env, s query.Statement, bind func(*Env, query.Statement) (Table, error)) (Table, error) {
	if _, isFind := s.(*query.Find); isFind || !e.IsSubquery() || e.HasInputs() {
		return bind(e, s)
	}
	if table, isBound := t.byStatement[s]; isBound {
		return table, nil
	}
	table, err := bind(e, s)
	if err != nil {
		return nil, err
	}
	if t.keepRows {
		table = &keptTable{Table: table}
	}
	if t.byStatement == nil {
		t.byStatement = map[query.Statement]Table{}
	}
	t.byStatement[s] = table
	return table, nil
}

// keptTable materializes a table without inputs at its first scan.
type keptTable struct {
	Table
	prepared, scanned bool
	cells             []value.Value
}

func (t *keptTable) Prepare(env *Env) error {
	if t.prepared {
		return nil
	}
	t.prepared = true
	return t.Table.Prepare(env)
}

func (t *keptTable) Scan(tx *storage.Tx, batch Batch, sink Sink) (Outcome, error) {
	if !t.scanned {
		if err := t.keep(tx, batch); err != nil {
			return Outcome{}, err
		}
		t.scanned = true
	}
	row := make([]value.Value, len(t.Columns()))
	for kept := range slices.Chunk(t.cells, len(row)) {
		copy(row, kept) // The sink may overwrite it.
		if !sink(0, row...) {
			break
		}
	}
	return Outcome{}, nil
}

func (t *keptTable) keep(tx *storage.Tx, batch Batch) (failure error) {
	env := batch[0]
	_, err := t.Table.Scan(tx, batch, func(_ int, cells ...value.Value) bool {
		if t.cells, failure = Grow(env, t.cells, len(cells)); failure != nil {
			return false
		}
		t.cells = append(t.cells, cells...)
		size := 0
		for _, cell := range cells {
			if cell.Kind() == value.TextKind {
				size += len(cell.String())
			}
		}
		failure = env.Reserve(int64(size))
		return failure == nil
	})
	if failure != nil {
		return failure
	}
	return err
}
