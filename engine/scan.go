package engine

import (
	"database/sql"
	"fmt"
	"time"

	"github.com/kgdb/kgdb/engine/internal/literal"
	"github.com/kgdb/kgdb/storage"
)

// Scan copies the current row into dest, one for each column. Each is a
// *string, *int, *int64, *float64, *float32, *bool, *time.Time, *[]byte, *Value, *any or sql.Scanner.
// Text that is a number, or a time in ISO 8601, scans as one.
func (r *Rows) Scan(dest ...any) error {
	switch {
	case r.row == nil:
		return &Error{Kind: ErrInvalid, Message: "Scan has no row", Hint: "call Next first"}
	case len(dest) != len(r.row):
		return &Error{Kind: ErrInvalid, Message: fmt.Sprintf("Scan got %d destinations for the columns %q", len(dest), r.Columns())}
	}
	for i, v := range r.row {
		if err := scan(dest[i], v); err != nil {
			e := &Error{Kind: ErrInvalid, Message: fmt.Sprintf("column %s: %v", r.columns[i].Name, err)}
			if typ, _ := storage.Split(v.String()); typ != "" {
				e.Hint = "ask for name(x), which leaves out the node's type"
			}
			return e
		}
	}
	return nil
}

func scan(dest any, v Value) error {
	switch to := dest.(type) {
	case *string:
		*to = v.String()
	case *[]byte:
		*to = []byte(v.String())
	case *Value:
		*to = v
	case *any:
		// A text that repeats the last row's stays, since boxing it again is an allocation.
		if last, isText := (*to).(string); !isText || v.Kind() != TextKind || v.String() != last {
			*to = Native(v)
		}
	case *int:
		return scanAs(to, v)
	case *int64:
		return scanAs(to, v)
	case *float64:
		return scanAs(to, v)
	case *float32:
		return scanAs(to, v)
	case *bool:
		return scanAs(to, v)
	case *time.Time:
		instant, ok := literal.ParseTime(literal.Lexical(v.String()))
		if !ok {
			return fmt.Errorf("%q is no date or time in ISO 8601", v.String())
		}
		*to = instant
	case sql.Scanner:
		return to.Scan(Native(v))
	default:
		return fmt.Errorf("cannot scan into %T", dest)
	}
	return nil
}

// scanAs converts as database/sql does.
func scanAs[T int | int64 | float32 | float64 | bool](to *T, v Value) error {
	native := Native(v)
	if same, ok := native.(T); ok {
		*to = same
		return nil
	}
	var converted sql.Null[T]
	if err := converted.Scan(native); err != nil {
		return err
	}
	if !converted.Valid {
		return fmt.Errorf("cannot scan null into %T", to)
	}
	*to = converted.V
	return nil
}
