package render

import (
	"bufio"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/kgdb/kgdb/engine/internal/value"
)

func writeMarkdown(out *bufio.Writer, result value.Result) error {
	rule := markdownRule(result)
	return eachRow(result, escapeMarkdown, func(cells []string) error {
		_, err := out.WriteString("| " + strings.Join(cells, " | ") + " |\n" + rule)
		rule = ""
		return err
	})
}

// markdownRule returns the line under the header, which aligns numbers right.
func markdownRule(result value.Result) string {
	var rule strings.Builder
	for i := range result.Columns {
		if result.Len() > 0 && (result.Cells[i].Kind() == value.IntKind || result.Cells[i].Kind() == value.FloatKind) {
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
