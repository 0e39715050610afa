// Package ridge writes one set as a weighted sum of some others, by ridge regression.
//
// A set is a vector of zeros and ones. With y the target, and the other sets as the
// rows of X, the weights are
//
//	α = (X·W·Xᵀ + Λ)⁻¹ · X·W·y
//
// where the diagonal W lets an element count for less the more sets have it, and Λ is a
// diagonal of penalties. Unlike a similarity, a weight allows for the other sets: ten
// near copies share what one of them would get alone.
//
// If y is a user's items and X holds all the other users, αᵀX ranks new items much as
// EASE does (Steck, WWW 2019). That is the same regression in its dual form. Taking only
// the nearest users, as Bell and Koren do (ICDM 2007), makes it cheap enough to solve for
// each question. So no matrix of weights has to be stored, and none can go stale or
// have seen a hidden edge.
package ridge

import (
	"math"
	"slices"
)

// Problem is some sets of small numbers. The target is the numbers below Target.
type Problem struct {
	// Members holds the sets' elements end to end. All are below Elements.
	Members []int32
	// Ends says where each set ends in Members.
	Ends             []int
	Target, Elements int
}

// Weights is what a regression finds of one set.
type Weights struct {
	// Joint is its α, and Alone what that would be without the other sets.
	Joint, Alone float32
	// Leverage is the inverse of its entry on the diagonal of X·W·Xᵀ + Λ.
	Leverage float32
}

// Solver is scratch space for one goroutine. The zero value is ready.
type Solver struct {
	rows    []row
	weights []Weights
	// These are by element. scales is the diagonal of W.
	scales, sums []float32
}

// row is a set, with its entries in the vectors of conjugate gradients.
type row struct {
	members                               []int32
	penalty, residual, direction, product float32
}

// Solve returns the weights of each set, which last until the next call. It takes up to so
// many steps of conjugate gradients, preconditioned by the diagonal. Each step costs two
// passes over the members.
func (s *Solver) Solve(p *Problem, steps int) []Weights {
	const tolerance = 1e-4
	s.scaleElements(p)
	first := s.start(p)
	for norm := first; steps > 0 && norm > tolerance*first; steps-- {
		length := norm / s.multiply()
		var next float32
		for i := range s.rows {
			r := &s.rows[i]
			s.weights[i].Joint += length * r.direction
			r.residual -= length * r.product
			next += r.residual * r.residual * s.weights[i].Leverage
		}
		for i := range s.rows {
			r := &s.rows[i]
			r.direction = r.residual*s.weights[i].Leverage + next/norm*r.direction
		}
		norm = next
	}
	return s.weights
}

// scaleElements sets W in proportion to 1/√(2 + sets with the element), with a mean of 1
// over the members.
func (s *Solver) scaleElements(p *Problem) {
	s.sums = slices.Grow(s.sums[:0], p.Elements)[:p.Elements]
	s.scales = append(s.scales[:0], make([]float32, p.Elements)...)
	for _, element := range p.Members {
		s.scales[element]++
	}
	var total float32
	for element, sets := range s.scales {
		s.scales[element] = 1 / float32(math.Sqrt(float64(2+sets)))
		total += sets * s.scales[element]
	}
	factor := float32(len(p.Members)) / total
	for element := range s.scales {
		s.scales[element] *= factor
	}
}

// start sets the residual to X·W·y, and returns its squared norm under the preconditioner.
// A set's penalty grows with its own size and with the mean size, so that one rule suits
// sparse graphs and dense ratings.
func (s *Solver) start(p *Problem) (norm float32) {
	const fixed = 10
	const perElement = 3
	const perMeanElement = 1.5
	s.rows = s.rows[:0]
	s.weights = s.weights[:0]
	from := 0
	for _, end := range p.Ends {
		r := row{members: p.Members[from:end]}
		from = end
		var size float32
		for _, element := range r.members {
			size += s.scales[element]
			if int(element) < p.Target {
				r.residual += s.scales[element]
			}
		}
		r.penalty = fixed + perElement*size + perMeanElement*float32(len(p.Members))/float32(len(p.Ends))
		leverage := 1 / (size + r.penalty)
		r.direction = r.residual * leverage
		norm += r.residual * r.direction
		s.rows = append(s.rows, r)
		s.weights = append(s.weights, Weights{Alone: r.direction, Leverage: leverage})
	}
	return norm
}

// multiply sets product to (X·W·Xᵀ + Λ)·direction, and returns direction·product.
func (s *Solver) multiply() (curvature float32) {
	sums := s.sums
	clear(sums)
	for _, r := range s.rows {
		for _, element := range r.members {
			sums[element] += r.direction
		}
	}
	for element, scale := range s.scales {
		sums[element] *= scale
	}
	for i := range s.rows {
		r := &s.rows[i]
		r.product = r.penalty*r.direction + gather(sums, r.members)
		curvature += r.direction * r.product
	}
	return curvature
}

// gather keeps four sums, since each addition to a single one would wait for the last.
func gather(values []float32, at []int32) float32 {
	var a, b, c, d float32
	for ; len(at) >= 4; at = at[4:] {
		a += values[at[0]]
		b += values[at[1]]
		c += values[at[2]]
		d += values[at[3]]
	}
	for _, i := range at {
		a += values[i]
	}
	return a + b + c + d
}
