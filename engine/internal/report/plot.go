package report

import (
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/kgdb/kgdb/models"
	"github.com/kgdb/kgdb/models/metrics"
)

// side is the width and height of every figure's drawing area in page.html.
const side = 280

// plot is a line chart in drawing coordinates.
type plot struct {
	XTitle, YTitle string
	XTicks, YTicks []tick
	Points         []point
	Ranges         []span
	// Diagonal draws the line on which x equals y.
	Diagonal bool
	x, y     axis
}

type tick struct {
	At    float64
	Label string
}

// A point with a radius shows as a dot, which tells its note when pointed at.
type point struct {
	X, Y, Radius float64
	Note         string
}

// span is an error bar.
type span struct{ X, Low, High float64 }

// axis runs from one multiple of a round step to another.
type axis struct{ low, high, step float64 }

// axisOver returns an axis of about five steps that covers low to high.
func axisOver(low, high float64) axis {
	if high-low < 1e-6 {
		low, high = low-0.5, high+0.5
	}
	step := math.Pow(10, math.Floor(math.Log10((high-low)/5)))
	for _, factor := range []float64{2, 2.5, 2} { // 1, 2, 5, 10
		if (high-low)/step > 6 {
			step *= factor
		}
	}
	return axis{math.Floor(low/step) * step, math.Ceil(high/step) * step, step}
}

// share is how far along the axis v lies, from 0 to 1.
func (a axis) share(v float64) float64 { return (v - a.low) / (a.high - a.low) }

func (a axis) ticks(place func(float64) float64) []tick {
	decimals := max(0, -int(math.Floor(math.Log10(a.step))))
	ticks := make([]tick, int(math.Round((a.high-a.low)/a.step))+1)
	for i := range ticks {
		v := a.low + float64(i)*a.step
		ticks[i] = tick{place(v), strconv.FormatFloat(v, 'f', decimals, 64)}
	}
	return ticks
}

func newPlot(xTitle string, x axis, yTitle string, y axis) *plot {
	p := &plot{XTitle: xTitle, YTitle: yTitle, x: x, y: y}
	p.XTicks, p.YTicks = x.ticks(p.placeX), y.ticks(p.placeY)
	return p
}

func (p *plot) placeX(x float64) float64 { return tenths(p.x.share(x) * side) }

func (p *plot) placeY(y float64) float64 { return tenths((1 - p.y.share(y)) * side) }

func (p *plot) add(x, y, radius float64, note string) {
	p.Points = append(p.Points, point{p.placeX(x), p.placeY(y), tenths(radius), note})
}

func tenths(v float64) float64 { return math.Round(10*v) / 10 }

// likelihoodPlot traces training, or is nil if the model kept no trace.
func likelihoodPlot(trace []models.Likelihood) *plot {
	const maxPoints = 400
	if len(trace) == 0 {
		return nil
	}
	last := trace[len(trace)-1]
	low, high := last.PerToken, last.PerToken
	for _, l := range trace {
		low = min(low, l.PerToken)
		high = max(high, l.PerToken)
	}
	p := newPlot("sweep", axisOver(0, float64(max(last.Sweep, 5))), "log-likelihood per token", axisOver(low, high))
	for i := 0; i < len(trace)-1; i += 1 + len(trace)/maxPoints {
		p.add(float64(trace[i].Sweep), trace[i].PerToken, 0, "")
	}
	p.add(float64(last.Sweep), last.PerToken, 3.5, fmt.Sprintf("%.4f after %d sweeps", last.PerToken, last.Sweep))
	return p
}

// calibrationPlot sets held-out scores against how often they came true, or is nil if there were none.
func calibrationPlot(bins metrics.Reliability) *plot {
	p := newPlot("score", axisOver(0, 1), "share that came true", axisOver(0, 1))
	p.Diagonal = true
	for _, bin := range pooled(bins) {
		score := bin.Expected / bin.Count
		right := bin.Right / bin.Count
		p.add(score, right, 4, fmt.Sprintf("%.0f answers scored %.2f on average, and %.2f of them were right", bin.Count, score, right))
		low, high := wilson(right, bin.Count)
		p.Ranges = append(p.Ranges, span{p.placeX(score), p.placeY(low), p.placeY(high)})
	}
	if len(p.Points) == 0 {
		return nil
	}
	return p
}

// pooled joins each bin of too few answers to its neighbours below, since one answer's share is only ever 0 or 1.
func pooled(bins metrics.Reliability) (pools []metrics.Bin) {
	const enough = 10
	var pool metrics.Bin
	for i, bin := range slices.Backward(bins[:]) {
		pool = metrics.Bin{Count: pool.Count + bin.Count, Expected: pool.Expected + bin.Expected, Right: pool.Right + bin.Right}
		// The lowest bin holds nearly every candidate, and would swallow any other.
		if pool.Count >= enough || pool.Count > 0 && i <= 1 {
			pools = append(pools, pool)
			pool = metrics.Bin{}
		}
	}
	return pools
}

// wilson returns the 95% interval of a share seen in n trials (Wilson, 1927).
func wilson(share, n float64) (low, high float64) {
	const z = 1.96
	middle := share + z*z/(2*n)
	half := z * math.Sqrt(max(0, share*(1-share))/n+z*z/(4*n*n))
	return (middle - half) / (1 + z*z/n), (middle + half) / (1 + z*z/n)
}
