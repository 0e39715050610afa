package render

import (
	"bufio"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/value"
)

func writeMarkdown(out *bufio.Writer, result table) error {
	// The line under the header waits for the first row, which decides the alignment.
	ruled := false
	rule := func(row []value.Value) {
		if !ruled {
			_, _ = out.WriteString(markdownRule(row)) // A failure shows in the next write too.
		}
		ruled = true
	}
	rows := result.rows
	result.rows = func(yield func([]value.Value) bool) error {
		defer rule(make([]value.Value, len(result.columns)))
		return rows(func(row []value.Value) bool {
			rule(row)
			return yield(row)
		})
	}
	return eachRow(result, escapeMarkdown, func(cells []string) error {
		_, err := out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
		return err
	})
}

// markdownRule returns the line under the header, which aligns numbers right.
func markdownRule(row []value.Value) string {
	var rule strings.Builder
	for _, cell := range row {
		if cell.Kind() == value.IntKind || cell.Kind() == value.FloatKind {
			rule.WriteString("| ---: ")
		} else {
			rule.WriteString("| --- ")
		}
	}
	return rule.String() + "|\n"
}

// escapeMarkdown keeps text from ending its cell or turning into markup. An
// underscore inside a word is never emphasis, so such names stay readable.
func escapeMarkdown(text string) string {
	text = EscapeControls(text)
	var out strings.Builder
	for i, r := range text {
		if strings.ContainsRune("\\|`*[]<>&~$", r) || r == '_' && !insideWord(text, i) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return out.String()
}

func insideWord(text string, i int) bool {
	before, _ := utf8.DecodeLastRuneInString(text[:i])
	after, _ := utf8.DecodeRuneInString(text[i+1:])
	return unicode.In(before, unicode.Letter, unicode.Digit) && unicode.In(after, unicode.Letter, unicode.Digit)
}
