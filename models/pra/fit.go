package pra

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/kgdb/kgdb/models"
)

// fitter minimises the loss over examples, plus the penalties on the weights,
// by Adagrad (Duchi et al., 2011) with the later iterates averaged.
type fitter struct {
	*config
	curves    *curves
	examples  []example
	weights   []weights
	intercept float32 // of the logistic loss; it changes no ranking

	// blended are the weights under the example last scored, and gradient is by those.
	blended, gradient []vector
	states            []fitState
	scores, slopes    []float32
}

// fitState is what the optimiser remembers of one feature.
type fitState struct {
	squares weights
	// freedom multiplies its steps and loosens its penalty.
	freedom float32
	// examples counts those that have the feature, which share its penalty.
	examples float32
}

func (t *trainer) newFitter(examples []example) *fitter {
	f := &fitter{
		config: &t.config, curves: loadCurves(), examples: examples,
		blended: make([]vector, len(t.rules.features)), gradient: make([]vector, len(t.rules.features)), intercept: -float32(math.Log(float64(t.graph.Nodes))),
	}
	for _, feature := range t.rules.features {
		f.weights, f.states = append(f.weights, feature.weights), append(f.states, fitState{freedom: freedom(feature, t.step)})
	}
	return f
}

// freedom is how large f's weights are expected to be. A short path is likelier
// to matter than a long one, and having an answer already can rule a node out.
func freedom(f feature, step models.Step) float32 {
	switch {
	case f.kind == pathKind && len(f.path) < shortDepth:
		return float32(math.Pow(5.0/3, float64(shortDepth-len(f.path))))
	case f.kind == agreementKind:
		return 8
	case f.kind == degreeKind && slices.Equal(f.path, models.Path{step}):
		return 5
	}
	return 1
}

// fit makes so many passes over the examples.
func (f *fitter) fit(ctx context.Context, epochs int, random *rand.Rand) error {
	const snapshotsPerEpoch = 16
	order := random.Perm(len(f.examples))
	mean, snapshots := make([]weights, len(f.weights)), 0
	for epoch := range epochs {
		shuffle(order, random)
		for batch := range slices.Chunk(order, len(order)/snapshotsPerEpoch+1) {
			for _, i := range batch {
				if err := ctx.Err(); err != nil {
					return err
				}
				f.learn(&f.examples[i], epoch == 0)
			}
			if 2*epoch >= epochs-1 {
				snapshots++
				approach(mean, f.weights, 1/float32(snapshots))
			}
		}
	}
	f.weights = mean
	return nil
}

// approach moves mean a share of the way to latest.
func approach(mean, latest []weights, share float32) {
	for i := range mean {
		for k, weight := range latest[i].usual {
			mean[i].usual[k] += share * (weight - mean[i].usual[k])
		}
		mean[i].slopes = mean[i].slopes.plus(share, latest[i].slopes.plus(-1, mean[i].slopes))
	}
}

// learn takes one step.
func (f *fitter) learn(ex *example, first bool) {
	f.differentiate(ex)
	for at := range f.gradient {
		if g := &f.gradient[at]; g[0] != 0 {
			if first {
				f.states[at].examples++
			}
			f.descend(&f.weights[at], g, ex.departure, &f.states[at])
			*g = vector{}
		}
	}
}

// differentiate adds the example's gradient.
func (f *fitter) differentiate(ex *example) {
	f.score(ex)
	if f.logistic {
		f.logisticSlopes(ex)
	} else {
		f.softmaxSlopes(ex)
	}
	f.accumulate(ex)
}

// descend moves one feature's weights against g, and then by its share of the
// penalties. The squared one eases as the weights grow, like a Student prior:
// a few features matter greatly and most not at all.
func (f *fitter) descend(w *weights, g *vector, departure standing, state *fitState) {
	const rate, slopeRate, easing = 0.3, 0.15, 4
	share, u := 1/max(1, state.examples), &w.usual
	l1, l2 := share*f.l1, share*f.l2
	eased := l2 / (state.freedom*state.freedom + easing*(u[0]*u[0]+u[1]*u[1]+u[2]*u[2]+u[3]*u[3]))
	for k, slope := range g {
		u[k] = stepDown(u[k], slope, pace(&state.squares.usual[k], slope, rate*state.freedom), l1, eased)
	}
	byEdges, byAnswers, squares := departure.edges*g.shifted(), departure.answers*g.shifted(), &state.squares.slopes
	w.slopes.edges = stepDown(w.slopes.edges, byEdges, pace(&squares.edges, byEdges, slopeRate), l1, l2)
	w.slopes.answers = stepDown(w.slopes.answers, byAnswers, pace(&squares.answers, byAnswers, slopeRate), l1, l2)
}

// pace adds slope to a weight's sum of squares, and returns the size of its step.
func pace(squares *float32, slope, rate float32) float32 {
	const damping = 0.1
	*squares += slope * slope
	return rate / float32(math.Sqrt(float64(*squares+damping)))
}

// stepDown moves a weight against its slope, and then by the penalties.
func stepDown(weight, slope, step, l1, l2 float32) float32 {
	if weight -= step * slope; l1 > 0 {
		weight -= min(max(weight, -step*l1), step*l1)
	}
	return weight / (1 + step*l2)
}

// blend fills blended.
func (f *fitter) blend(ex *example) {
	for at := range f.blended {
		f.blended[at].under(&f.weights[at], ex.departure)
	}
}

// score fills scores, and makes room for as many slopes.
func (f *fitter) score(ex *example) {
	f.scores = f.scores[:0]
	curves, weights := f.curves, f.blended
	f.blend(ex)
	for _, c := range ex.candidates {
		var score float32
		for _, t := range ex.terms[c.from:c.to] {
			score += curves.value(t, &weights[t.slot])
		}
		f.scores = append(f.scores, score)
	}
	f.slopes = append(f.slopes[:0], f.scores...)
}

// softmaxSlopes sets slopes to the loss's derivative by each score. Each right
// answer r is set against the wrong ones alone: Σ −log(eʳ / (eʳ + Σ eʷ)).
func (f *fitter) softmaxSlopes(ex *example) {
	if ex.right == len(ex.candidates) {
		clear(f.slopes)
		return
	}
	// The graph is incomplete: an unclaimed node that outscores the right answers
	// is likely to be one of them, and must not teach against its own evidence.
	const benefitOfDoubt = 0.1
	var usual, wrong, missed float32
	for _, score := range f.scores[:ex.right] {
		usual += score / float32(ex.right)
	}
	top := slices.Max(f.scores[ex.right:])
	for i := ex.right; i < len(f.slopes); i++ {
		c := &ex.candidates[i]
		if f.slopes[i] = c.stands * exp(f.scores[i]-top); c.unclaimed && f.scores[i] > usual {
			f.slopes[i] *= benefitOfDoubt
		}
		wrong += f.slopes[i]
	}
	for i := range ex.right {
		miss := wrong / (wrong + exp(f.scores[i]-top))
		f.slopes[i], missed = -miss, missed+miss
	}
	for i := ex.right; i < len(f.slopes); i++ {
		f.slopes[i] *= missed / wrong
	}
}

// logisticSlopes is the same for the paper's loss, which judges each candidate
// alone. It also moves the intercept.
func (f *fitter) logisticSlopes(ex *example) {
	const interceptRate = 0.02
	// One bad step must not swamp Adagrad's memory, so the wrong answers
	// together push no harder than this many times the right ones can.
	const mostPush = 4
	var pulled, pushed float32
	for i, c := range ex.candidates {
		p := 1 / (1 + exp(-f.scores[i]-f.intercept))
		if i < ex.right {
			f.slopes[i], pulled = p-1, pulled+1-p
		} else {
			f.slopes[i], pushed = p*c.stands, pushed+p*c.stands
		}
	}
	allowed := min(pushed, mostPush*float32(ex.right))
	for i := ex.right; i < len(f.slopes); i++ {
		f.slopes[i] *= allowed / pushed
	}
	f.intercept += interceptRate * (pulled - allowed) / float32(ex.right)
}

// accumulate carries the slopes to the weights, less the candidates too weak to matter.
func (f *fitter) accumulate(ex *example) {
	const negligible = 0.001
	curves, gradient := f.curves, f.gradient
	for i, c := range ex.candidates {
		slope := f.slopes[i]
		if -negligible < slope && slope < negligible {
			continue
		}
		for _, t := range ex.terms[c.from:c.to] {
			g, x := &gradient[t.slot], &curves[t.measure%measures]
			g[0] += slope * x[0]
			g[1] += slope * x[1]
			g[2] += slope * x[2]
			g[3] += slope * x[3] * t.scale
		}
	}
}
