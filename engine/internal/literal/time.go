package literal

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Timestamp returns the place of a name on a model's time axis. A number is
// itself, and a time is its year with a fraction, so that years and dates can
// share the axis: 2021-07-02T12:00 is 2021.5.
func Timestamp(name string) (float64, bool) {
	v := Parse(name)
	if v.Kind != Time {
		return v.Float, v.Kind == Number && !math.IsInf(v.Float, 0)
	}
	t, _ := ParseTime(v.Text)
	start := time.Date(t.Year(), time.January, 1, 0, 0, 0, 0, time.UTC)
	return float64(t.Year()) + t.Sub(start).Seconds()/start.AddDate(1, 0, 0).Sub(start).Seconds(), true
}

// ParseTime reads [+-]YYYY-MM[-DD[Thh:mm[:ss[.fraction]]][zone]] and returns it
// in UTC. A space may stand for the T. The standard library's layouts would
// need a try for each optional part, and take no year before 0.
func ParseTime(text string) (time.Time, bool) {
	sign, text := cutSign(text)
	s := timeScanner{rest: text, ok: true}
	year := sign * s.number(4, 0, 9999)
	s.expect("-")
	month := s.number(2, 1, 12)
	day := 1
	var clock time.Duration
	if s.accept("-") {
		day = s.number(2, 1, 31)
		if s.accept("T") || s.accept(" ") {
			clock = s.timeOfDay()
		}
		clock -= s.zoneOffset()
	}
	if !s.ok || s.rest != "" {
		return time.Time{}, false
	}
	date := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
	return date.Add(clock), date.Day() == day // time.Date turns 30 February into March.
}

// timeScanner reads the parts of a time. Any mismatch clears ok for good.
type timeScanner struct {
	rest string
	ok   bool
}

func (s *timeScanner) accept(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *timeScanner) expect(prefix string) { s.ok = s.accept(prefix) && s.ok }

// number reads exactly that many digits.
func (s *timeScanner) number(size, least, most int) int {
	digits, _ := cutDigits(s.rest)
	if len(digits) < size {
		s.ok = false
		return 0
	}
	n, _ := strconv.Atoi(digits[:size])
	s.rest = s.rest[size:]
	s.ok = s.ok && least <= n && n <= most
	return n
}

func (s *timeScanner) timeOfDay() time.Duration {
	clock := time.Duration(s.number(2, 0, 24)) * time.Hour
	s.expect(":")
	clock += time.Duration(s.number(2, 0, 59)) * time.Minute
	if !s.accept(":") {
		return clock
	}
	clock += time.Duration(s.number(2, 0, 60)) * time.Second
	if !s.accept(".") && !s.accept(",") {
		return clock
	}
	var fraction string
	fraction, s.rest = cutDigits(s.rest)
	s.ok = s.ok && fraction != ""
	unit := time.Second
	for _, digit := range fraction {
		unit /= 10
		clock += time.Duration(digit-'0') * unit
	}
	return clock
}

// zoneOffset reads nothing, Z, ±hh, ±hhmm or ±hh:mm.
func (s *timeScanner) zoneOffset() time.Duration {
	var sign time.Duration
	switch {
	case s.accept("+"):
		sign = 1
	case s.accept("-"):
		sign = -1
	default:
		s.accept("Z")
		return 0
	}
	offset := time.Duration(s.number(2, 0, 14)) * time.Hour
	if s.accept(":") || s.rest != "" {
		offset += time.Duration(s.number(2, 0, 59)) * time.Minute
	}
	return sign * offset
}
