package report

import (
	"math"
	"math/cmplx"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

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

// mapTopics places similar topics near each other, and then
// moves them apart until they no longer overlap. Points are complex numbers.
func mapTopics(terms [][]models.TopicTerm, shares []float64) []circle {
	const filled, smallest = 0.22, 1.2 // the share of the map under circles, and their least radius
	points := embed(affinities(terms))
	fit(points)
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

// affinities says how near each pair of topics should lie. Each topic ranks the others by the
// Bhattacharyya coefficient, Σ √(p q), and gives them 1 / rank². All the affinities sum to 1.
// Most topics share few terms, so the coefficients themselves would put them all equally far apart.
func affinities(terms [][]models.TopicTerm) *mat.Dense {
	p := mat.NewDense(len(terms), len(terms), nil)
	for y := range terms {
		probabilities := map[models.Node]float64{}
		for _, term := range terms[y] {
			probabilities[term.Node] = term.Probability
		}
		overlaps := make([]float64, len(terms))
		for z := range terms {
			for _, term := range terms[z] {
				overlaps[z] += math.Sqrt(term.Probability * probabilities[term.Node])
			}
		}
		overlaps[y] = -1
		for z, overlap := range overlaps {
			if z != y {
				rank := float64(floats.Count(func(other float64) bool { return other >= overlap }, overlaps))
				p.Set(y, z, p.At(y, z)+1/(rank*rank))
				p.Set(z, y, p.At(y, z))
			}
		}
	}
	p.Scale(1/mat.Sum(p), p)
	return p
}

// embed is t-SNE (van der Maaten and Hinton 2008). It descends the gradient
//
//	Σ_z (p_yz − k_yz / Σ k) k_yz (point_y − point_z), where k_yz = 1 / (1 + |point_y − point_z|²)
//
// The first rounds exaggerate p, so that clusters can pass through each other.
func embed(p *mat.Dense) []complex128 {
	const (
		rounds       = 400
		exaggeration = 3
		goldenAngle  = 2.399963
	)
	n, _ := p.Dims()
	points := make([]complex128, n)
	for z := range points {
		points[z] = cmplx.Rect(math.Sqrt(float64(z)/float64(n)), goldenAngle*float64(z))
	}
	kernel := func(offset complex128) float64 { return 1 / (1 + real(offset*cmplx.Conj(offset))) }
	// Any two places suit two topics.
	for round := 0; round < rounds && n > 2; round++ {
		before := slices.Clone(points)
		total := 0.0
		for y := range before {
			for z := range y {
				total += 2 * kernel(before[y]-before[z])
			}
		}
		attraction := 1 + exaggeration*max(0, 1-2*float64(round)/rounds)
		for y := range before {
			for z := range before {
				offset := before[y] - before[z]
				k := kernel(offset)
				points[y] -= complex(float64(n)*(attraction*p.At(y, z)-k/total)*k, 0) * offset
			}
		}
	}
	return points
}

// fit moves and scales the points to fill the map.
func fit(points []complex128) {
	const reach = 44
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
