package render

import (
	"encoding/json"
	"io"
	"math"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/value"
)

func TestFormats(t *testing.T) {
	result := newResult("t", "n")
	result.Add(value.Text("=1+1"), value.Float(-0.30000000000000004))
	result.Add(value.Text("a\tb\n\x1b[0m\u009b"), value.Int(7))
	result.Add(value.Text(`<b>|_x_ a_b "q"`), value.Bool(true))
	result.Add(value.Text("-5"), value.Value{})
	rows := []string{`{"t":"=1+1","n":-0.30000000000000004}`, `{"t":"a\tb\n\u001B[0m\u009B","n":7}`, `{"t":"<b>|_x_ a_b \"q\"","n":true}`, `{"t":"-5","n":null}`}
	for format, want := range map[Format]string{
		TSV:   "t\tn\n=1+1\t-0.30000000000000004\n" + `a\tb\n\x1b[0m\u009b` + "\t7\n<b>|_x_ a_b \"q\"\ttrue\n-5\t\n",
		CSV:   "t,n\n'=1+1,-0.30000000000000004\n\"a\tb\n\x1b[0m\u009b\",7\n\"<b>|_x_ a_b \"\"q\"\"\",true\n-5,\n",
		JSON:  "[" + strings.Join(rows, ",") + "]\n",
		JSONL: strings.Join(rows, "\n") + "\n",
		Markdown: `| t | n |
| --- | ---: |
| =1+1 | -0.30000000000000004 |
| a\\tb\\n\\x1b\[0m\\u009b | 7 |
| \<b\>\|\_x\_ a_b "q" | true |
| -5 |  |
`,
	} {
		var got strings.Builder
		if err := write(t, &got, format, result); err != nil || got.String() != want {
			t.Errorf("%s gave %v and\n%s\nwant\n%s", format, err, &got, want)
		}
	}
}

func TestJSONIsValidWithoutRowsAndWithInfinity(t *testing.T) {
	var got strings.Builder
	result := newResult("n")
	_ = write(t, &got, JSON, result)
	result.Add(value.Float(math.Inf(1)))
	if _ = write(t, &got, JSON, result); got.String() != "[]\n[{\"n\":null}]\n" {
		t.Errorf("got %q", &got)
	}
}

func TestEveryStartOfAFormulaIsNeutralised(t *testing.T) {
	for _, text := range []string{"=a", "+a", "-1+a", "@a", "\t=a", "\r=a", "  =a", "-Inf"} {
		if got := neutralise(text); got != "'"+text {
			t.Errorf("%q gave %q", text, got)
		}
	}
}

func FuzzTextStaysText(f *testing.F) {
	f.Add("a\"\\\x7f\u202e😀\xff")
	f.Fuzz(func(t *testing.T, text string) {
		quoted, back := AppendQuoted(nil, text), ""
		if err := json.Unmarshal(quoted, &back); err != nil || back != text && utf8.ValidString(text) {
			t.Errorf("%s read back as %q, %v", quoted, back, err)
		}
		if shown := EscapeControls(text) + string(quoted); strings.ContainsFunc(shown, isControl) || !utf8.ValidString(shown) {
			t.Errorf("%q could drive a terminal", shown)
		}
	})
}

func TestPlainLengthSeesEveryByteAtEveryPlace(t *testing.T) {
	for b := range 256 {
		for at := range 20 {
			text, want := []byte(strings.Repeat("~ ", 10)), 20
			if text[at] = byte(b); b < ' ' || b > '~' || b == '"' || b == '\\' {
				want = at
			}
			if got := PlainLength(text); got != want {
				t.Fatalf("%q: got %d, want %d", text, got, want)
			}
		}
	}
}

func write(t *testing.T, w io.Writer, format Format, result *result) error {
	return Write(t.Context(), w, format, result.columns, func(yield func([]value.Value) bool) error {
		slices.Values(result.rows)(yield)
		return nil
	})
}

type result struct {
	columns []string
	rows    [][]value.Value
}

func newResult(columns ...string) *result { return &result{columns: columns} }

func (r *result) Add(row ...value.Value) { r.rows = append(r.rows, row) }
