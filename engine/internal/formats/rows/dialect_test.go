package rows

import (
	"encoding/csv"
	"slices"
	"strings"
	"testing"
)

// FuzzSplit checks the splitter against encoding/csv on what that package writes.
func FuzzSplit(f *testing.F) {
	f.Add("a,b", `say "hi"`, "two\nlines")
	f.Fuzz(func(t *testing.T, a, b, c string) {
		var text strings.Builder
		_ = csv.NewWriter(&text).WriteAll([][]string{{a, b, c}})
		d := Dialect{Delimiter: ',', Quoted: true}
		row := []byte(text.String())
		cells, _, fault := d.Split(nil, row, 4)
		end, _ := d.rowEnd(append(row, "x\n"...), true)
		same := func(cell []byte, want string) bool {
			return string(cell) == strings.TrimSpace(strings.ReplaceAll(want, "\r\n", "\n"))
		}
		if fault != nil || end != len(row) || !slices.EqualFunc(cells, []string{a, b, c}, same) {
			t.Fatalf("%q gave %q, the fault %v and the end %d", row, cells, fault, end)
		}
	})
}
