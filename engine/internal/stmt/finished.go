package stmt

import (
	"github.com/kgdb/kgdb/engine/internal/value"
	"github.com/kgdb/kgdb/storage"
)

// Finished is the table of a handler that returns all its rows at once.
func Finished(result value.Result) Table {
	var columns []value.Column
	for _, name := range result.Columns {
		columns = append(columns, value.AnyColumn(name))
	}
	return NewTable(func(_ *Env, _ *storage.Tx, yield Yield) (Outcome, error) {
		yield(result.Cells...)
		return Outcome{result.Summary, result.Evidence}, nil
	}, columns...)
}
