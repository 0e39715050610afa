package engine

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/kgdb/kgdb/engine/internal/stmt"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Named returns the argument for the parameter $name. It is sql.Named.
func Named(name string, value any) sql.NamedArg { return sql.Named(name, value) }

// convertArgs converts a caller's arguments. More by position than the text has
// places for is a mistake; named ones may go unused. The result lies in room, which
// is zero, if it fits.
func convertArgs(room []stmt.Arg, args []any, places int) ([]stmt.Arg, error) {
	bound := slices.Grow(room, len(args))[:len(args)]
	anyNamed := false
	for i, arg := range args {
		if named, ok := arg.(sql.NamedArg); ok {
			bound[i].Name, arg = norm.NFC.String(strings.TrimPrefix(named.Name, "$")), named.Value
			anyNamed = true
		}
		if bound[i].Name == "" {
			places--
		}
		err := convert(&bound[i], arg)
		if err == nil && places < 0 {
			err = errors.New("the statement has no parameter for it")
		}
		if err != nil {
			return nil, &Error{Kind: ErrInvalid, Message: fmt.Sprintf("argument %d: %v", i+1, err)}
		}
	}
	if anyNamed {
		slices.SortStableFunc(bound, func(a, b stmt.Arg) int { return cmp.Compare(a.Name, b.Name) })
	}
	return bound, nil
}

func convert(to *stmt.Arg, arg any) (err error) {
	if s, ok := arg.(string); ok { // the commonest case, and worth no reflection
		to.Value, err = text(s)
		return err
	}
	list := reflect.ValueOf(arg)
	if _, own := arg.(driver.Valuer); own || list.Kind() != reflect.Slice || list.Type().Elem().Kind() == reflect.Uint8 {
		to.Value, err = scalar(arg)
		return err
	}
	to.List = make([]Value, list.Len())
	for i := 0; i < list.Len() && err == nil; i++ {
		to.List[i], err = scalar(list.Index(i).Interface())
	}
	return err
}

func scalar(arg any) (Value, error) {
	if v, ok := arg.(Value); ok {
		arg = Native(v)
	}
	plain, err := driver.DefaultParameterConverter.ConvertValue(arg)
	if err != nil {
		return Value{}, err
	}
	switch v := plain.(type) {
	case nil:
		return Value{}, nil
	case string:
		return text(v)
	case []byte:
		return text(string(v))
	case int64:
		return value.Int(v), nil
	case float64:
		return value.Float(v), nil
	case bool:
		return value.Bool(v), nil
	case time.Time: // in UTC, so that one instant names one node
		return value.Text(v.UTC().Format(time.RFC3339Nano)), nil
	}
	return Value{}, fmt.Errorf("%T is no string, number, bool or time", plain)
}

func text(s string) (Value, error) {
	if !utf8.ValidString(s) {
		return Value{}, errors.New("the text is not UTF-8")
	}
	return value.Text(norm.NFC.String(s)), nil
}
