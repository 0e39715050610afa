package wire

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/kgdb/kgdb/engine/internal/render"
	"github.com/kgdb/kgdb/engine/internal/value"
)

// Labelled is a cell that people see in another form.
type Labelled struct {
	Text    string `json:"text"`
	Display string `json:"display"`
}

// AppendColumns appends the Event of these columns, at a fraction of AppendEvent's cost.
func AppendColumns(dst []byte, names []string) []byte {
	dst = append(dst, `{"columns":[`...)
	for i, name := range names {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = render.AppendQuoted(dst, name)
	}
	return append(dst, "]}\n"...)
}

// AppendRow appends a row as a line.
func AppendRow(dst []byte, row []value.Value) []byte {
	dst = append(dst, '[')
	for i, cell := range row {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = AppendCell(dst, cell)
	}
	return append(dst, "]\n"...)
}

// AppendCell appends a cell as JSON. A float always has a point or an exponent,
// so that the reader can tell it from a whole number.
func AppendCell(dst []byte, cell value.Value) []byte {
	switch cell.Kind() {
	case value.TextKind:
		return appendText(dst, cell.String(), cell.Display())
	case value.IntKind:
		return strconv.AppendInt(dst, cell.Int(), 10)
	case value.BoolKind:
		return strconv.AppendBool(dst, cell.Bool())
	case value.FloatKind:
		if f := cell.Float(); !math.IsNaN(f) && !math.IsInf(f, 0) {
			return appendFloat(dst, f)
		}
	}
	return append(dst, "null"...)
}

func appendText(dst []byte, text, display string) []byte {
	if display == text {
		return render.AppendQuoted(dst, text)
	}
	dst = render.AppendQuoted(append(dst, `{"text":`...), text)
	dst = render.AppendQuoted(append(dst, `,"display":`...), display)
	return append(dst, '}')
}

func appendFloat(dst []byte, f float64) []byte {
	start := len(dst)
	dst = strconv.AppendFloat(dst, f, 'g', -1, 64)
	if !bytes.ContainsAny(dst[start:], ".e") {
		dst = append(dst, ".0"...)
	}
	return dst
}

// ReadRow reads what AppendRow wrote.
func ReadRow(in *jsontext.Decoder) (row []value.Value, err error) {
	if _, err := in.ReadToken(); err != nil {
		return nil, err
	}
	for in.PeekKind() != ']' {
		cell, err := readCell(in)
		if err != nil {
			return nil, err
		}
		row = append(row, cell)
	}
	_, err = in.ReadToken()
	return row, err
}

func readCell(in *jsontext.Decoder) (value.Value, error) {
	if in.PeekKind() == '{' {
		var cell Labelled
		err := json.UnmarshalDecode(in, &cell)
		return value.Labelled(cell.Text, cell.Display), err
	}
	token, err := in.ReadToken()
	if err != nil {
		return value.Value{}, err
	}
	switch token.Kind() {
	case '"':
		return value.Text(token.String()), nil
	case '0':
		return Number(token.String()), nil
	case 't', 'f':
		return value.Bool(token.Bool()), nil
	case 'n':
		return value.Value{}, nil
	}
	return value.Value{}, fmt.Errorf("%v is no cell", token)
}

// Number returns a JSON number as a value. One that is out of range stays text,
// so that a long id keeps its digits.
func Number(digits string) value.Value {
	if strings.ContainsAny(digits, ".eE") {
		if f, err := strconv.ParseFloat(digits, 64); err == nil {
			return value.Float(f)
		}
	} else if n, err := strconv.ParseInt(digits, 10, 64); err == nil {
		return value.Int(n)
	}
	return value.Text(digits)
}
