// Package hashsplit splits edges and nodes at random by hashing them. Each gets
// a fixed number from 0 up to 1, and those below p are a sample of about that
// share. The sample takes no memory, does not depend on the order of visits,
// and lies within every larger sample of the same split.
package hashsplit

import "github.com/kgdb/kgdb/models"

// Split is one way to number edges and nodes. Its value is its seed.
type Split uint64

// With returns a split that is independent of s, and of those with other keys.
func (s Split) With(key uint64) Split { return Split(models.Mix(uint64(s) + (key+1)*models.MixStep)) }

// Calibration returns the split that holds edges out for calibration.
func Calibration(seed uint64) Split { return Split(seed).With(0) }

// Test returns the split that holds edges out for evaluation.
func Test(seed uint64) Split { return Split(seed).With(1) }

// SecondStage returns the split that holds edges out of a model's first stage.
func SecondStage(seed uint64) Split { return Split(seed).With(100) }

// Node returns a node's number.
func (s Split) Node(n models.Node) float64 { return s.With(uint64(n)).number() }

// Edge returns an edge's number.
func (s Split) Edge(e models.Edge) float64 {
	return s.With(uint64(e.Relation)).With(uint64(e.Source)<<32 | uint64(e.Target)).number()
}

// Pair is Edge, except that an edge whose reverse is also in g shares a number with it.
func (s Split) Pair(g *models.Graph, e models.Edge) float64 {
	if e.Target < e.Source && g.HasReverse(e) {
		e.Source, e.Target = e.Target, e.Source
	}
	return s.Edge(e)
}

func (s Split) number() float64 { return float64(s>>11) / (1 << 53) }
