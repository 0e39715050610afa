package ranking

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/kgdb/kgdb/models"
)

// Pair is a scored edge, stored or not.
type Pair struct {
	Source, Target models.Node
	Score          float64
}

func betterFirst(a, b Pair) int {
	return cmp.Or(cmp.Compare(b.Score, a.Score), cmp.Compare(a.Source, b.Source), cmp.Compare(a.Target, b.Target))
}

// shortlist keeps the best-scored pairs of those offered by any goroutine, in
// memory proportional to its limit. The result does not depend on their order.
type shortlist struct {
	limit int
	// symmetric makes a pair and its reverse one entry, with the better score.
	symmetric bool
	reserve   func(bytes int64) error

	mu       sync.Mutex
	pairs    []Pair
	floor    Pair // the best that has been dropped
	reserved int
}

func newShortlist(limit int, symmetric bool, rt models.Runtime) *shortlist {
	return &shortlist{limit: limit, symmetric: symmetric, reserve: rt.Reserve, floor: Pair{Score: math.Inf(-1)}}
}

// bar returns a pair that any other must beat to enter.
func (l *shortlist) bar() Pair {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.floor
}

func (l *shortlist) add(pairs []Pair) error {
	const bytesPerPair = 64 // with room to grow and to find repeats
	l.mu.Lock()
	defer l.mu.Unlock()
	if needed := len(l.pairs) + len(pairs); needed > l.reserved {
		if err := l.reserve(int64(needed-l.reserved) * bytesPerPair); err != nil {
			return err
		}
		l.reserved = needed
	}
	if l.pairs = append(l.pairs, pairs...); len(l.pairs)/2 > l.limit {
		l.trim()
	}
	return nil
}

// finish returns the list, unless the search failed: a cancelled one must not
// wait for a sort.
func (l *shortlist) finish(err error) ([]Pair, error) {
	if err != nil {
		return nil, err
	}
	return l.trim(), nil
}

// trim returns the list, best first.
func (l *shortlist) trim() []Pair {
	slices.SortFunc(l.pairs, betterFirst)
	if l.symmetric {
		l.dropReverses()
	}
	if len(l.pairs) > l.limit {
		l.floor, l.pairs = l.pairs[l.limit], l.pairs[:l.limit]
	}
	return l.pairs
}

func (l *shortlist) dropReverses() {
	seen := make(map[[2]models.Node]bool, len(l.pairs))
	l.pairs = slices.DeleteFunc(l.pairs, func(p Pair) bool {
		seen[[2]models.Node{p.Source, p.Target}] = true
		return p.Source != p.Target && seen[[2]models.Node{p.Target, p.Source}]
	})
}
