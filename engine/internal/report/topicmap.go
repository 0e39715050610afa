package report

import (
	"math"
	"math/cmplx"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// mapTerms is the number of each topic's likeliest terms by which topics are compared.
const mapTerms = 300

// circle is a topic on a map of 100 × 100. Its area is in proportion to the topic's share.
type circle struct {
	X      float64 `json:"x"`
	Y      float64 `json:"y"`
	Radius float64 `json:"radius"`
}

// mapTopics places similar topics near each other, by multidimensional scaling, and
// then moves them apart until they no longer overlap. Points are complex numbers.
func mapTopics(terms [][]models.TopicTerm, shares []float64) []circle {
	const filled, smallest = 0.22, 1.2 // the share of the map under circles, and their least radius
	points := scale(distances(terms))
	radii := make([]float64, len(shares))
	for z, share := range shares {
		radii[z] = max(smallest, math.Sqrt(share*filled*100*100/math.Pi))
	}
	separate(points, radii)
	circles := make([]circle, len(points))
	for z, p := range points {
		circles[z] = circle{X: tenths(real(p)), Y: tenths(imag(p)), Radius: tenths(radii[z])}
	}
	return circles
}

// distances returns the Bhattacharyya distance of each pair of topics, −log Σ √(p q).
// Most topics share few terms, so a bounded measure would put them all equally far apart.
func distances(terms [][]models.TopicTerm) [][]float64 {
	const leastOverlap = 0.02
	d := make([][]float64, len(terms))
	for y := range terms {
		probabilities := map[models.Node]float64{}
		for _, term := range terms[y] {
			probabilities[term.Node] = term.Probability
		}
		for z := range terms {
			overlap := leastOverlap
			for _, term := range terms[z] {
				overlap += math.Sqrt(term.Probability * probabilities[term.Node])
			}
			d[y] = append(d[y], math.Log((1+2*leastOverlap)/overlap))
		}
	}
	return d
}

// scale lowers the stress Σ w (|p − q| − d)² by majorization, a point at a time, with w = d⁻²
// so that near topics count most (Gansner, Koren and North 2004). It fits the result to the map.
func scale(d [][]float64) []complex128 {
	const (
		rounds      = 200
		goldenAngle = 2.399963
		reach       = 44
	)
	points := make([]complex128, len(d))
	for z := range points {
		points[z] = cmplx.Rect(math.Sqrt(float64(z)/float64(len(d))), goldenAngle*float64(z))
	}
	for round := 0; round < rounds && len(points) > 1; round++ {
		for y := range points {
			var sum complex128
			var weights float64
			for z, q := range points {
				if z != y {
					weight := 1 / (d[y][z] * d[y][z])
					sum += complex(weight, 0) * (q + cmplx.Rect(d[y][z], cmplx.Phase(points[y]-q)))
					weights += weight
				}
			}
			points[y] = sum / complex(weights, 0)
		}
	}
	var xs, ys []float64
	for _, p := range points {
		xs = append(xs, real(p))
		ys = append(ys, imag(p))
	}
	middle := complex(slices.Min(xs)+slices.Max(xs), slices.Min(ys)+slices.Max(ys)) / 2
	extent := max(slices.Max(xs)-slices.Min(xs), slices.Max(ys)-slices.Min(ys), 1e-9) / 2
	for z := range points {
		points[z] = complex(50, 50) + (points[z]-middle)*complex(reach/extent, 0)
	}
	return points
}

// separate pushes overlapping circles apart, and keeps them on the map.
func separate(points []complex128, radii []float64) {
	const rounds = 100
	const gap = 0.5
	for range rounds {
		for y := range points {
			for z := range y {
				if overlap := radii[y] + radii[z] + gap - cmplx.Abs(points[y]-points[z]); overlap > 0 {
					push := cmplx.Rect(overlap/2, cmplx.Phase(points[y]-points[z]))
					points[y] += push
					points[z] -= push
				}
			}
			inside := func(v float64) float64 { return max(radii[y]+gap, min(v, 100-radii[y]-gap)) }
			points[y] = complex(inside(real(points[y])), inside(imag(points[y])))
		}
	}
}
