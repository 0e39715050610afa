package literal

import (
	"cmp"
	"fmt"
	"math/big"
	"math/rand/v2"
	"strings"
	"testing"
)

func TestKinds(t *testing.T) {
	for kind, names := range map[Kind][]string{
		Number: {"007", "-.5", "+5", "1e5", "1E-400", strings.Repeat("9", 400), `"7"`, `"7"^^<http://x#int>`},
		Time: {"2020-01", "2020-02-29", "2020-01-02Z", "2020-01-02 10:00", "2020-01-02T10:00:01.5+0530",
			"-0500-01-01T00:00:00Z", `"2020-01-02"^^<http://x#date>`},
		Text: {"", "-", ".", "5.", "1e", "0x10", "Inf", "1_000", "--5", "2021-02-29", "2020-13", "2020-1-2",
			"2020-01-02T10", "2020-01-02 notes", `"7" inches`, `"`},
	} {
		for _, name := range names {
			if got := Parse(name).Kind; got != kind {
				t.Errorf("%q is of kind %d, want %d", name, got, kind)
			}
		}
	}
}

func TestNumbersCompareAsRationals(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	draw := func() string {
		return pick("", "-", "+") + pick("0", "00", "9007199254740992", "9007199254740993", "90071992547409930", "1") +
			pick("", ".0", ".1", ".10000000000000000001") + pick("", "e1", "e-1", "E+400", "e-400")
	}
	for range 5000 {
		a, b := draw(), draw()
		exactA, _ := new(big.Rat).SetString(a)
		exactB, _ := new(big.Rat).SetString(b)
		if got, want := Compare(Parse(a), Parse(b)), exactA.Cmp(exactB); got != want {
			t.Fatalf("Compare(%s, %s) = %d, want %d", a, b, got, want)
		}
	}
	if Compare(OfFloat(0.1), Parse("0.10")) != 0 || Compare(OfFloat(1<<53), Parse("9007199254740993")) >= 0 {
		t.Error("a float does not compare as its shortest decimal")
	}
}

func TestOrder(t *testing.T) {
	sorted := []string{
		"-1e999", "-1e998", "-3", `"2"^^<http://x#int>`, "007", "7", "9999999999999999998", "09999999999999999999", "1e999",
		"-0500-01-01", "-0044-03-15", "2020-01", "2020-01-02T01:00+02:00", "2020-01-02", "2020-01-02T00:00:00.25Z", "2020-01-02 00:00:00.5",
		"1a", `"Anne"@en`, "Bell", `"Currer"`, "year:9", "year:10", "year:2020-01-02", "year:unknown", "zebra",
	}
	for i, a := range sorted {
		for j, b := range sorted {
			if got := Order(a, b); got != cmp.Compare(i, j) {
				t.Errorf("Order(%s, %s) = %d", a, b, got)
			}
		}
	}
}

func TestTimestamp(t *testing.T) {
	for name, want := range map[string]string{
		"1995": "1995 true", `"1995"^^<http://x#gYear>`: "1995 true", "2021-07-02T12:00": "2021.5 true",
		"2021-01-01T01:00+01:00": "2021 true", "soon": "0 false",
	} {
		if got := fmt.Sprint(Timestamp(name)); got != want {
			t.Errorf("Timestamp(%s) = %s, want %s", name, got, want)
		}
	}
}
