package render

import (
	"bufio"
	"encoding/csv"
	"strconv"
	"strings"
)

func writeCSV(out *bufio.Writer, result table) error {
	return eachRow(result, neutralise, csv.NewWriter(out).Write) // It adopts out as its buffer.
}

// neutralise puts an apostrophe before text that a spreadsheet would run as a
// formula, as OWASP advises. A signed number is harmless and stays a number.
func neutralise(text string) string {
	if text == "" || text[0] > '@' { // such as a letter
		return text
	}
	start := strings.TrimLeft(text, " \n")
	if start == "" || !strings.ContainsRune("=+-@\t\r", rune(start[0])) || isDecimal(text) {
		return text
	}
	return "'" + text
}

func isDecimal(text string) bool {
	_, err := strconv.ParseFloat(text, 64)
	return err == nil && strings.Trim(text, "+-.eE0123456789") == ""
}
