package ranking

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/kgdb/kgdb/models"
)

// Limits on what calibration takes from training, and on its cost.
const (
	fewestEdgesToSpare = 40
	mostHeldEdges      = 400 // of one relation
	mostHeldInAll      = 4000
)

// lottery gives each edge and node a fixed number from 0 up to 1.
type lottery uint64

func (l lottery) edge(e models.Edge) float64 {
	return l.with(uint64(e.Relation)).with(uint64(e.Source)<<32 | uint64(e.Target)).number()
}

func (l lottery) node(n models.Node) float64 { return l.with(uint64(n)).number() }

// with mixes a key in.
func (l lottery) with(key uint64) lottery {
	return lottery(models.Mix(uint64(l) + (key+1)*models.MixStep))
}

func (l lottery) number() float64 { return float64(l>>11) / (1 << 53) }

// Separate draws keep the edges that calibrate apart from those that test.
const (
	drawCalibration = iota
	drawTest
)

// holdout chooses the edges that calibrate a model.
type holdout struct {
	lottery
	// rates holds the share that is held out of each relation, and counts about
	// how many edges or sources that is.
	rates, counts []float64
	// allowances holds the count that a relation's part of the work would pay for.
	allowances []float64
	// bySource holds out all of a source's edges or none.
	bySource bool
}

func newHoldout(g *models.Graph, task models.Task, bySource bool) holdout {
	byRelation := func() []float64 { return make([]float64, len(g.Relations)) }
	h := holdout{lottery(task.Settings.Seed()).with(drawCalibration), byRelation(), byRelation(), byRelation(), bySource}
	size := func(r models.Relation) float64 { return float64(g.Relations[r].Edges) }
	roots := 0.0
	for _, r := range task.For {
		roots += math.Sqrt(size(r))
	}
	for _, r := range task.For {
		if size(r) < fewestEdgesToSpare {
			continue
		}
		units := size(r)
		if h.bySource {
			units = float64(len(g.Sources([]models.Step{r.Forward()})[r.Forward()]))
		}
		h.allowances[r] = min(mostHeldEdges, mostHeldInAll*math.Sqrt(size(r))/roots)
		h.counts[r] = min(lostShare*units, h.allowances[r])
		h.rates[r] = h.counts[r] / units
	}
	return h
}

func (h holdout) holdsAny() bool { return floats.Sum(h.counts) > 0 }

func (h holdout) has(e models.Edge) bool {
	if h.bySource {
		return h.node(e.Source) < h.rates[e.Relation]
	}
	return h.edge(e) < h.rates[e.Relation]
}
