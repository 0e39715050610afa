// Package phrase words counts and lists for the messages of every layer.
package phrase

import (
	"strconv"
	"strings"
)

// Count words a number of things, as in "1 row" and "1,024 rows".
func Count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	digits := strconv.Itoa(n)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits + " " + noun + "s"
}

// Some lists the first few items as "a, b, …", each as quote spells it.
func Some(items []string, quote func(string) string) string {
	const most = 8
	var listed []string
	for _, item := range items[:min(len(items), most)] {
		listed = append(listed, quote(item))
	}
	if len(items) > most {
		listed = append(listed, "…")
	}
	return strings.Join(listed, ", ")
}

// Or joins choices as "a, b or c".
func Or(choices []string) string {
	last := len(choices) - 1
	if last < 1 {
		return strings.Join(choices, "")
	}
	return strings.Join(choices[:last], ", ") + " or " + choices[last]
}
