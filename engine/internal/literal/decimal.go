package literal

import (
	"cmp"
	"strconv"
	"strings"
)

// maxExponentDigits keeps a decimal's exponent within an int64.
const maxExponentDigits = 18

// decimal is the number sign × whole.fraction × 10^exponent.
type decimal struct {
	sign            int
	whole, fraction string
	exponent        int64
}

// parseDecimal reads the numbers that the language can spell: [+-] digits
// [. digits] [e [+-] digits], where the digits before a point may be left out.
func parseDecimal(text string) (d decimal, ok bool) {
	d.sign, text = cutSign(text)
	d.whole, text = cutDigits(text)
	if rest, hasPoint := strings.CutPrefix(text, "."); hasPoint {
		if d.fraction, text = cutDigits(rest); d.fraction == "" {
			return d, false
		}
	}
	if d.whole == "" && d.fraction == "" {
		return d, false
	}
	if text == "" {
		return d, true
	}
	if text[0] != 'e' && text[0] != 'E' {
		return d, false
	}
	_, unsigned := cutSign(text[1:])
	digits, rest := cutDigits(unsigned)
	if digits == "" || rest != "" || len(digits) > maxExponentDigits {
		return d, false
	}
	d.exponent, _ = strconv.ParseInt(text[1:], 10, 64)
	return d, true
}

func cutSign(text string) (sign int, rest string) {
	if rest, isNegative := strings.CutPrefix(text, "-"); isNegative {
		return -1, rest
	}
	return 1, strings.TrimPrefix(text, "+")
}

func cutDigits(text string) (digits, rest string) {
	end := 0
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return text[:end], text[end:]
}

// normalize returns d as sign × 0.digits × 10^exponent, with no zero at either
// end of digits. Zero has the sign 0.
func (d decimal) normalize() (sign int, digits string, exponent int64) {
	digits = strings.TrimLeft(d.whole+d.fraction, "0")
	if digits == "" {
		return 0, "", 0
	}
	return d.sign, strings.TrimRight(digits, "0"), d.exponent + int64(len(digits)-len(d.fraction))
}

func compareDecimals(a, b decimal) int {
	signA, digitsA, exponentA := a.normalize()
	signB, digitsB, exponentB := b.normalize()
	if signA != signB {
		return cmp.Compare(signA, signB)
	}
	return signA * cmp.Or(cmp.Compare(exponentA, exponentB), strings.Compare(digitsA, digitsB))
}
