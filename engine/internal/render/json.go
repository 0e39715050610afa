package render

import (
	"bufio"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/value"
)

// writeObjects writes each row as an object, with the given punctuation.
func writeObjects(out *bufio.Writer, result table, start, between, after, end string) error {
	_, _ = out.WriteString(start) // A failure shows in the next write too.
	separator := ""
	err := result.each(func(row []value.Value) error {
		line := append(out.AvailableBuffer(), separator...)
		separator = between
		_, err := out.Write(append(appendObject(line, result.columns, row), after...))
		return err
	})
	if err == nil {
		_, err = out.WriteString(end)
	}
	return err
}

func appendObject(dst []byte, columns []string, row []value.Value) []byte {
	dst = append(dst, '{')
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = appendJSONValue(append(AppendQuoted(dst, columns[i]), ':'), cell)
	}
	return append(dst, '}')
}

func appendJSONValue(dst []byte, cell value.Value) []byte {
	switch kind := cell.Kind(); {
	case kind == value.TextKind:
		return AppendQuoted(dst, cell.String())
	case kind == value.NullKind, kind == value.FloatKind && (math.IsNaN(cell.Float()) || math.IsInf(cell.Float(), 0)):
		return append(dst, "null"...)
	}
	return append(dst, cell.String()...)
}

// AppendQuoted appends text as a string that is valid in both JSON and
// N-Triples. Unlike encoding/json it escapes every control character, since the
// output may go to a terminal.
func AppendQuoted[T string | []byte](dst []byte, text T) []byte {
	plain := PlainLength(text)
	dst = append(append(dst, '"'), text[:plain]...)
	for _, r := range string(text[plain:]) {
		switch {
		case r == '"' || r == '\\':
			dst = append(dst, '\\', byte(r))
		case r == '\n':
			dst = append(dst, `\n`...)
		case r == '\r':
			dst = append(dst, `\r`...)
		case r == '\t':
			dst = append(dst, `\t`...)
		case isControl(r):
			dst = fmt.Appendf(dst, `\u%04X`, r)
		default:
			dst = utf8.AppendRune(dst, r)
		}
	}
	return append(dst, '"')
}
