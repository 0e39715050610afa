// Package adagrad gives each weight of a gradient descent its own step size
// (Duchi, Hazan and Singer, 2011):
//
//	step = rate / √(damping + Σ g²)
//
// The sum is over the weight's gradients so far, so a rare feature keeps taking
// large steps. The damping keeps a first, tiny gradient from taking a full one.
package adagrad

import "math"

// Step adds gradient² to a weight's sum of squares, and returns its step size.
func Step[F float32 | float64](squares *F, gradient, rate, damping F) F {
	*squares += gradient * gradient
	return rate / F(math.Sqrt(float64(*squares+damping)))
}
