package pagerank

import (
	"context"
	"math"
	"slices"

	"github.com/kgdb/kgdb/internal/ids"
)

// Walk says how a walker restarts, and how exact the answer must be.
type Walk struct {
	// Restart is the probability of restarting at each move.
	Restart float64
	// Seeds are the distinct nodes where the walker restarts, chosen uniformly.
	// With none, it restarts at any node that has an edge.
	Seeds []ids.Node
	// Tolerance bounds the sum of the errors of all probabilities.
	Tolerance float64
}

// Solve returns some nodes and the probability of each. That of all others is 0.
// Do not modify the nodes.
func (c *Chain) Solve(ctx context.Context, w Walk) (nodes []ids.Node, probabilities []float64, err error) {
	s := solver{Chain: c, Walk: w}
	isolated := s.spreadRestarts()
	if len(c.nodes) == 0 || len(w.Seeds) > 0 && len(isolated) == len(w.Seeds) {
		return isolated, slices.Repeat([]float64{1 / float64(len(isolated))}, len(isolated)), nil
	}
	x := slices.Clone(s.start)
	if c.undirected {
		s.conjugateGradient(ctx, x)
	}
	x, stuck := s.powerIteration(ctx, x)
	if len(isolated) == 0 {
		return c.nodes, x, ctx.Err()
	}
	// Between two restarts, a walker spends one move at an isolated seed, and
	// 1 / P(restart) moves in the chain if it starts there.
	inChain := float64(len(w.Seeds)-len(isolated)) / (w.Restart + (1-w.Restart)*stuck)
	moves := inChain + float64(len(isolated))
	for i := range x {
		x[i] *= inChain / moves
	}
	return slices.Concat(c.nodes, isolated), append(x, slices.Repeat([]float64{1 / moves}, len(isolated))...), ctx.Err()
}

type solver struct {
	*Chain
	Walk
	// start is the distribution of restarts over the states.
	start []float64
}

// spreadRestarts fills s.start, and returns the seeds that are no states.
func (s *solver) spreadRestarts() (isolated []ids.Node) {
	if len(s.Seeds) == 0 {
		s.start = slices.Repeat([]float64{1 / float64(len(s.nodes))}, len(s.nodes))
		return nil
	}
	var states []uint32
	for _, seed := range s.Seeds {
		if state := s.stateOf[seed]; state == noState {
			isolated = append(isolated, seed)
		} else {
			states = append(states, state)
		}
	}
	s.start = make([]float64, len(s.nodes))
	for _, state := range states {
		s.start[state] = 1 / float64(len(states))
	}
	return isolated
}

// mostMoves is the number of moves that bring any distribution within the
// tolerance, since each shrinks the error by a factor of 1 − c.
func (s *solver) mostMoves() int {
	return int(math.Ceil(math.Log(s.Tolerance/2) / math.Log(1-s.Restart)))
}

// powerIteration moves the distribution x until it is within the tolerance, or
// ctx ends. It also returns the probability of the states that have no arc.
func (s *solver) powerIteration(ctx context.Context, x []float64) (_ []float64, stuck float64) {
	shares := make([]float64, len(x))
	next := make([]float64, len(x))
	settled := false
	for moves := 0; ; moves++ {
		stuck = s.sum(func(first, end int) (stuck float64) {
			for u := first; u < end; u++ {
				if s.degrees[u] == 0 {
					stuck += x[u]
				} else {
					shares[u] = x[u] / s.degrees[u]
				}
			}
			return stuck
		})
		if settled || moves == s.mostMoves() || ctx.Err() != nil {
			return x, stuck
		}
		restarting := s.Restart + (1-s.Restart)*stuck
		change := s.sum(func(first, end int) (change float64) {
			s.multiply(next, shares, first, end)
			for v := first; v < end; v++ {
				next[v] = (1-s.Restart)*next[v] + restarting*s.start[v]
				change += math.Abs(next[v] - x[v])
			}
			return change
		})
		x, next = next, x
		// All later changes add up to at most change·(1 − c)/c.
		settled = change*(1-s.Restart) <= s.Tolerance*s.Restart
	}
}

// conjugateGradient sets x to a distribution that power iteration has only to
// confirm. On an undirected graph, y = x/d solves the positive definite system
//
//	(diag(d) − (1 − c)·W)·y = c·s
//
// Conjugate gradients (Hestenes and Stiefel 1952), with d as the preconditioner,
// then need about 1/√c products with W where power iteration needs 1/c.
func (s *solver) conjugateGradient(ctx context.Context, x []float64) {
	y := make([]float64, len(x))
	residual := make([]float64, len(x))
	direction := make([]float64, len(x))
	image := x // the matrix times direction
	energy := s.sum(func(first, end int) (energy float64) {
		for v := first; v < end; v++ {
			residual[v] = s.Restart * s.start[v]
			direction[v] = residual[v] / s.degrees[v]
			energy += residual[v] * direction[v]
		}
		return energy
	})
	for i := 0; i < s.mostMoves() && ctx.Err() == nil; i++ {
		step := energy / s.sum(func(first, end int) (curvature float64) {
			s.multiply(image, direction, first, end)
			for v := first; v < end; v++ {
				image[v] = s.degrees[v]*direction[v] - (1-s.Restart)*image[v]
				curvature += direction[v] * image[v]
			}
			return curvature
		})
		before := energy
		energy = s.sum(func(first, end int) (energy float64) {
			for v := first; v < end; v++ {
				y[v] += step * direction[v]
				residual[v] -= step * image[v]
				energy += residual[v] * residual[v] / s.degrees[v]
			}
			return energy
		})
		kept := energy / before
		// The size of the residual is the change that one move would make to x.
		change := s.sum(func(first, end int) (change float64) {
			for v := first; v < end; v++ {
				direction[v] = residual[v]/s.degrees[v] + kept*direction[v]
				change += math.Abs(residual[v])
			}
			return change
		})
		if change <= s.Tolerance*s.Restart/2 {
			break
		}
	}
	s.toDistribution(x, y)
}

// toDistribution sets x to y·d, without the negative entries that an iterate may have, and scales it to add up to 1.
func (s *solver) toDistribution(x, y []float64) {
	total := s.sum(func(first, end int) (total float64) {
		for v := first; v < end; v++ {
			x[v] = max(y[v], 0) * s.degrees[v]
			total += x[v]
		}
		return total
	})
	for v := range x {
		x[v] /= total
	}
}
