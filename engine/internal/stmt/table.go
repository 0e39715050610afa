package stmt

import (
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// Table is a statement that returns rows and changes nothing. The same contract
// serves the top level, EXPORT and subqueries (compare Cozo's FixedRule).
//
// A table lasts for one run of a statement, which has three phases:
//
//  1. The function given to HandleTable binds it: it checks what it can without
//     long work, and settles the columns.
//  2. Prepare finds or trains the views that it needs, outside any transaction.
//  3. Scan runs in the read transaction: once at the top level, and once for
//     each batch of inputs in a subquery.
//
// An input is a variable that the enclosing statement binds. It acts as a
// parameter whose value is known only in Scan. An input that is null, or names
// no node, gives no rows and is no error.
type Table interface {
	Columns() []value.Column
	Prepare(env *Env) error
	// Scan pushes the rows for every input of the batch. Those of one input come
	// in order, but the inputs may come in any order.
	Scan(tx *storage.Tx, batch Batch, sink Sink) (Outcome, error)
}

// Batch holds an environment for each combination of input values. They differ
// in nothing else. At the top level, and without inputs, there is exactly one.
type Batch []*Env

// Sink takes whole rows, end to end, for the input at that index of the batch.
// It may overwrite cells but does not keep the slice. It returns false once it
// wants no more rows for any input. Only one goroutine may call it at a time.
type Sink func(input int, cells ...value.Value) (more bool)

// Outcome is what a table has to say besides its rows. A subquery's is dropped.
type Outcome struct {
	// Summary is a line for people, or empty.
	Summary string
	// Evidence is what WHY or PATH found, in a form that can be drawn.
	Evidence *value.Evidence
}

// Yield is a Sink for one input.
type Yield func(cells ...value.Value) (more bool)

// ScanFunc gives the rows for one combination of inputs.
type ScanFunc func(env *Env, tx *storage.Tx, yield Yield) (Outcome, error)

// Each scans the inputs one after another, for a table that gains nothing from a batch.
func (b Batch) Each(tx *storage.Tx, sink Sink, scan ScanFunc) (outcome Outcome, err error) {
	input, more := 0, true
	yield := func(cells ...value.Value) bool {
		more = more && sink(input, cells...)
		return more
	}
	for ; input < len(b) && more && err == nil; input++ {
		if err = b[input].Ctx.Err(); err == nil {
			outcome, err = scan(b[input], tx, yield)
		}
	}
	return outcome, err
}

// NewTable returns the table of a statement that needs no view.
func NewTable(scan ScanFunc, columns ...value.Column) Table { return simpleTable{scan, columns} }

type simpleTable struct {
	scan    ScanFunc
	columns []value.Column
}

func (t simpleTable) Columns() []value.Column { return t.columns }

func (simpleTable) Prepare(*Env) error { return nil }

func (t simpleTable) Scan(tx *storage.Tx, batch Batch, sink Sink) (Outcome, error) {
	return batch.Each(tx, sink, t.scan)
}

// Scan runs a prepared table at the top level, in a read transaction. It turns
// nodes into their texts, so the cells outlive that transaction.
func (e *Env) Scan(t Table, yield Yield) (outcome Outcome, err error) {
	err = e.Read(func(tx *storage.Tx) (err error) {
		e.alone[0] = e
		outcome, err = t.Scan(tx, e.alone[:], func(_ int, cells ...value.Value) bool {
			for i, cell := range cells {
				if cell.Kind() == value.NodeKind {
					cells[i] = value.Text(cell.Text(tx))
				}
			}
			return yield(cells...)
		})
		return err
	})
	return outcome, err
}
